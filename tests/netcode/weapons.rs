//! Slots, fire rate, ammo and reloads, as the owner predicts them and the server enforces them.

use tickwire_session::{BuiltInButtons, ClientEvent};
use tickwire_testkit::skirmish::{AMMO, PISTOL, RESERVE, RIFLE};
use tickwire_testkit::{Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Button, TickRate, Value};

fn rifleman() -> (Match, Player) {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200));
    let player = game.join();
    (game, player)
}

fn shown_rounds(game: &Match, player: Player) -> [Value; 2] {
    [AMMO, RESERVE].map(|field| game.shown_field(player, game.id(player), field))
}

#[test]
fn a_held_rifle_fires_ten_a_second_at_any_tick_rate() {
    for per_second in [20, 60, 128] {
        let mut game = Match::on(levels::flat()).options(|options| options.rate = TickRate::new(per_second).unwrap());
        let player = game.join();
        game.hold(player, Button::FIRE, ms(1950));
        assert_eq!(game.settle().referee().shots().len(), 20, "at {per_second} Hz");
    }
}

#[test]
fn ammo_falls_at_once_and_never_jumps_back() {
    let (mut game, player) = rifleman();
    game.tap(player, Button::FIRE);
    game.run(ms(40));
    assert_eq!(game.field(game.id(player), AMMO), Value::Int(30));
    game.watch(player, seconds(1), |game| assert_eq!(shown_rounds(game, player)[0], Value::Int(29)));
    assert_eq!(game.field(game.id(player), AMMO), Value::Int(29));
}

#[test]
fn an_empty_rifle_reloads_from_its_reserve_and_cannot_fire_meanwhile() {
    let (mut game, player) = rifleman();
    game.set_field(game.id(player), RESERVE, Value::Int(12));
    game.settle().hold(player, Button::FIRE, ms(3800));
    assert_eq!(shown_rounds(&game, player), [Value::Int(0), Value::Int(12)]);
    game.run(ms(200));
    assert_eq!(shown_rounds(&game, player), [Value::Int(12), Value::Int(0)]);
    game.hold(player, Button::FIRE, seconds(4));
    assert_eq!(game.settle().referee().shots().len(), 42);
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::Fired(_))), 42);
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::ShotCancelled(_))), 0);
}

#[test]
fn a_switch_of_slot_is_predicted_and_ends_a_reload() {
    let (mut game, player) = rifleman();
    game.tap(player, Button::FIRE);
    game.tap(player, Button::RELOAD);
    game.run(ms(500));
    game.wield(player, PISTOL);
    game.tap(player, Button::FIRE);
    game.run(ms(40));
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::Fired(shot) if shot.weapon == PISTOL)), 1);
    game.wield(player, RIFLE);
    game.run(seconds(2));
    assert_eq!(game.field(game.id(player), AMMO), Value::Int(29));
    game.tap(player, Button::RELOAD);
    game.run(ms(1060));
    assert_eq!(shown_rounds(&game, player), [Value::Int(30), Value::Int(8999)]);
}

#[test]
fn taps_faster_than_the_weapon_allows_fire_no_faster() {
    let (mut game, player) = rifleman();
    for _ in 0..190 {
        (0..2).for_each(|_| game.tap(player, Button::FIRE));
        game.run(ms(10));
    }
    assert!((17..=20).contains(&game.settle().referee().shots().len()));
}

#[test]
fn a_shot_that_the_server_had_no_round_for_is_cancelled() {
    let (mut game, player) = rifleman();
    [AMMO, RESERVE].into_iter().for_each(|field| game.set_field(game.id(player), field, Value::Int(0)));
    game.tap(player, Button::FIRE);
    assert!(game.settle().referee().shots().is_empty());
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::Fired(_))), 1);
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::ShotCancelled(_))), 1);
}
