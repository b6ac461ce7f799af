//! Owning, drawing and loading weapons, for players, bots and turrets.

use glam::Vec3;
use tickwire_session::{Ammo, Arsenal, BuiltInButtons, Burst, Charging, ClientEvent, Rounds, Weapon};
use tickwire_sim::BotMode;
use tickwire_testkit::armoury::armed_with;
use tickwire_testkit::skirmish::BARRICADE;
use tickwire_testkit::{Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Button, EntityId, RecordBuf};

use crate::guns::{fired, range};

fn loaded(name: &str, interval: f32, magazine: u16, reserve: u16) -> Weapon {
    let (magazine, reserve) = (Rounds::Own(magazine), Some(Rounds::Own(reserve)));
    let ammo = Ammo { magazine, reserve, reload_seconds: Some(0.5), reloads_singly: false };
    Weapon { ammo: Some(ammo), ..Weapon::new(name, interval) }
}

/// A pistol that all carry, and two rifles for the second slot.
fn shop() -> [Weapon; 3] {
    let rifle = |name| Weapon { slot: Some(1), is_carried: false, ..loaded(name, 0.0, 5, 7) };
    [Weapon::new("pistol", 0.0), rifle("rifle"), rifle("carbine")]
}

fn change<T>(game: &Match, player: Player, change: impl FnOnce(&mut Arsenal<&mut RecordBuf>) -> T) -> T {
    change(&mut game.server().arsenal_mut(game.id(player)).unwrap())
}

fn shown<T>(game: &mut Match, viewer: Player, id: EntityId, read: impl FnOnce(Arsenal) -> T) -> T {
    let client = game.client(viewer);
    read(client.arsenal(client.view(id).unwrap().identity).unwrap())
}

/// Asks for a slot, taps fire, waits, and returns the weapons that fired on the player's screen.
fn try_slot(game: &mut Match, player: Player, slot: u8, wait: u64) -> Vec<u8> {
    let before = fired(game, player).len();
    game.wield(player, slot);
    game.tap(player, Button::FIRE);
    game.run(ms(wait));
    fired(game, player)[before..].iter().map(|shot| shot.weapon).collect()
}

#[test]
fn two_soldiers_carry_different_weapons_and_each_sees_only_the_others_hand() {
    let (mut game, ann) = range(shop());
    let bob = game.join();
    assert_eq!(try_slot(&mut game, ann, 1, 500), [0]);
    assert_eq!([change(&game, ann, |it| it.give(1)), change(&game, bob, |it| it.give(2))], [None, None]);
    game.settle();
    assert_eq!([try_slot(&mut game, ann, 1, 500), try_slot(&mut game, bob, 1, 500)], [[1], [2]]);
    let id = game.id(bob);
    let all = |it: Arsenal| (it.in_hand(), [0, 1, 2].map(|weapon| it.owns(weapon)), it.ammo(2));
    assert_eq!(shown(&mut game, bob, id, all), (Some(2), [true, false, true], Some(4)));
    assert_eq!(shown(&mut game, ann, id, all), (Some(2), [false, false, true], Some(0)));
    assert_eq!(change(&game, bob, |it| (it.give(1), it.ammo(2))), (Some(2), Some(4)));
    let late = game.join();
    assert_eq!(shown(game.settle(), late, id, |it| it.in_hand()), Some(1));
}

#[test]
fn the_rules_choice_of_weapon_holds_until_the_player_makes_another() {
    let (mut game, player) = range(shop());
    let (id, corrections) = (game.id(player), game.stats(player).corrections);
    assert!(change(&game, player, |it| !it.select(1) && it.give(1).is_none() && it.select(1)));
    game.watch(player, seconds(1), |game| assert_eq!(game.server().arsenal(id).unwrap().in_hand(), Some(1)));
    assert_eq!(game.input(player).weapon_slot(), 1);
    assert_eq!([try_slot(&mut game, player, 0, 300), try_slot(&mut game, player, 1, 300)], [[0], [1]]);
    assert_eq!(game.settle().stats(player).corrections, corrections + 1);
    assert!(change(&game, player, |it| it.take(1)));
    assert_eq!(game.settle().input(player).weapon_slot(), 0);
    change(&game, player, |it| it.take(0));
    assert_eq!(shown(game.settle(), player, id, |it| it.in_hand()), None);
    assert!(try_slot(&mut game, player, 0, 300).is_empty());
}

#[test]
fn a_shot_of_a_weapon_that_the_rules_took_or_blocked_is_cancelled_pellet_by_pellet() {
    let spoilers: [fn(&mut Arsenal<&mut RecordBuf>); 2] = [|it| assert!(it.take(0)), |it| it.block(1.0).unwrap()];
    for spoil in spoilers {
        let (mut game, player) = range([Weapon { pellets: 4, ..Weapon::new("shotgun", 0.0) }]);
        change(&game, player, spoil);
        game.tap(player, Button::FIRE);
        assert!(game.settle().referee().shots().is_empty());
        assert_eq!(game.count(player, |event| matches!(event, ClientEvent::ShotCancelled(_))), 4);
    }
}

#[test]
fn a_weapon_waits_for_its_draw_and_no_switch_or_drop_shortens_its_cooldown() {
    let sniper = Weapon { cooldown: 2.0, draw_seconds: 0.3, ..Weapon::new("sniper", 0.0) };
    let (mut game, player) = range([Weapon::new("pistol", 0.0), sniper]);
    let corrections = game.stats(player).corrections;
    let shots = [(1, 250), (1, 100), (1, 100), (0, 100), (1, 400), (1, 100)]
        .map(|(slot, wait)| try_slot(&mut game, player, slot, wait));
    assert_eq!(shots, [vec![], vec![], vec![1], vec![0], vec![], vec![]]);
    assert_eq!(game.stats(player).corrections, corrections);
    change(&game, player, |it| (it.take(1), it.give(1), it.select(1)));
    game.run(ms(800));
    assert_eq!([try_slot(&mut game, player, 1, 600), try_slot(&mut game, player, 1, 100)], [vec![], vec![1]]);
    assert_eq!(game.settle().referee().shots().len(), 3);
}

#[test]
fn each_weapon_counts_its_own_rounds_and_a_shot_cuts_a_single_reload_short() {
    let mut shotgun = loaded("shotgun", 0.0, 4, 9);
    shotgun.ammo.as_mut().unwrap().reloads_singly = true;
    let (mut game, player) = range([Weapon { automatic: true, ..loaded("rifle", 0.05, 5, 7) }, shotgun]);
    let (id, corrections) = (game.id(player), game.stats(player).corrections);
    let rounds = |game: &mut Match, weapon| shown(game, player, id, |it| (it.ammo(weapon), it.reserve(weapon)));
    game.hold(player, Button::FIRE, seconds(3));
    assert_eq!((fired(&game, player).len(), rounds(&mut game, 0)), (12, (Some(0), Some(0))));
    (0..4).for_each(|_| assert_eq!(try_slot(&mut game, player, 1, 50), [1]));
    game.run(ms(1100));
    assert_eq!(rounds(&mut game, 1), (Some(2), Some(7)));
    assert_eq!(try_slot(&mut game, player, 1, 2000), [1]);
    assert_eq!(rounds(&mut game, 1), (Some(1), Some(7)));
    assert_eq!((game.referee().shots().len(), game.stats(player).corrections), (17, corrections));
}

#[test]
fn a_turret_keeps_its_rate_bursts_and_reloads_with_no_commands() {
    let mut spec = armed_with([]);
    let burst = Some(Burst { shots: 2, interval: 0.1 });
    spec.types[usize::from(BARRICADE)].weapons = vec![Weapon { burst, ..loaded("gun", 0.4, 4, 2) }];
    let mut game = Match::on(levels::flat()).playing(spec).link(Link::rtt_ms(100));
    let player = game.join();
    game.place(player, Vec3::Z * 10.0);
    let turret = game.spawn(BARRICADE, Vec3::ZERO);
    game.each_tick(move |server| _ = server.fire(turret, 0, Some(Vec3::Z), Some(Vec3::Y * 1.2)));
    let hits = [50, 300, 500, 2000].map(|wait| {
        game.run(ms(wait));
        game.hits_on(player)
    });
    assert_eq!(hits, [1, 2, 4, 6]);
    assert_eq!(fired(&game, player).len(), 6);

    let mine = game.spawn(BARRICADE, Vec3::Z * 5.0);
    assert!(game.settle().server().fire(mine, 0, Some(Vec3::Z), Some(Vec3::new(0.0, 1.2, 5.0))));
    game.server().despawn(mine);
    assert_eq!((game.settle().hits_on(player), fired(&game, player).len()), (7, 7));
}

#[test]
fn a_bot_takes_the_weapon_that_suits_the_distance_and_puts_an_empty_one_away() {
    let suited = |weapon, distance| Weapon { bot_distance: Some(distance), ..weapon };
    let charging = Some(Charging { seconds: 0.2, least: 1.0 });
    let bow = Weapon { charging, ..Weapon::new("bow", 0.1) };
    let unowned = Weapon { is_carried: false, ..Weapon::new("cannon", 0.1) };
    let weapons = [suited(bow, 300.0), suited(loaded("shotgun", 0.2, 3, 0), 8.0), suited(unowned, 8.0)];
    let (mut game, _) = range(weapons);
    game.add_bots(1, BotMode::Fight);
    let used = |game: &mut Match| game.referee().shots().iter().map(|shot| shot.weapon).collect::<Vec<_>>();
    game.run_until("five shots", |game| used(game).len() == 5);
    assert_eq!(used(&mut game), [1, 1, 1, 0, 0]);
}
