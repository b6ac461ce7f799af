//! Detail fields go to the owner and its spectators alone.

use tickwire_session::BuiltInButtons;
use tickwire_testkit::skirmish::{AMMO, DASH_COOLDOWN, ORDERS, RESERVE};
use tickwire_testkit::{Guest, Link, Match, Packet, Player, levels, seconds};
use tickwire_wire::{Button, Value};

/// Plays one match in which a player's details depend on `secret`, and returns every byte that another player got.
/// If no byte depends on the secret, no packet carries it, however it might have been encoded.
fn overheard(secret: i64, spectates: std::ops::Range<i64>) -> Vec<Packet> {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100).loss(0.03));
    let owner = game.join();
    let id = game.id(owner);
    let confide = |game: &mut Match, value: i64| {
        game.set_field(id, AMMO, Value::Int(20 + value % 10));
        game.set_field(id, RESERVE, Value::Int(value));
        game.set_field(id, DASH_COOLDOWN, Value::Float(value as f64 % 7.0));
        game.set_field(id, ORDERS, Value::Text(format!("plan {value}")));
    };
    confide(&mut game, secret);
    let other = game.knock(Guest::default());
    game[other].down.record();
    game.strafe(owner, seconds(3));
    for round in 0..6 {
        // Rounds 2 and 3, and the seconds either side of them, hold nothing secret.
        confide(&mut game, if (1..=3).contains(&round) { 555 } else { secret + round });
        game.tap(owner, Button::FIRE);
        game.run(seconds(1));
        game.server().watch(game.id(other), spectates.contains(&round).then_some(id)).unwrap();
        game.run(seconds(1));
    }
    game[other].down.take()
}

#[test]
fn no_packet_to_a_player_depends_on_anothers_detail_fields() {
    let packets = overheard(111, 0..0);
    println!("{} packets are the same to the byte, whatever another player's details are", packets.len());
    assert!(packets.len() > 800 && packets == overheard(888, 0..0));
}

#[test]
fn a_spectator_gets_details_while_it_watches_and_neither_before_nor_after() {
    assert!(overheard(111, 1..3) == overheard(888, 1..3));
    assert!(overheard(111, 1..5) != overheard(888, 1..5));
}

#[test]
fn a_late_joiner_without_a_character_spectates_one_player_and_then_another() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    let players = [game.join(), game.join()];
    for (player, rounds) in players.into_iter().zip([7, 8]) {
        game.set_field(game.id(player), AMMO, Value::Int(rounds));
        game.set_field(game.id(player), ORDERS, Value::Text(format!("plan {rounds}")));
    }
    game.referee().benches_newcomers = true;
    let spectator = game.join();
    let shown = |game: &Match, field| players.map(|each: Player| game.shown_field(spectator, game.id(each), field));
    assert_eq!((game.client(spectator).views().len(), shown(&game, AMMO)), (2, [30, 30].map(Value::Int)));
    for (watched, ammo) in [(0, [7, 30]), (1, [30, 8])] {
        let id = game.id(players[watched]);
        game.server().watch(game.id(spectator), Some(id)).unwrap();
        assert_eq!((game.settle().client(spectator).watched(), shown(&game, AMMO)), (Some(id), ammo.map(Value::Int)));
        assert_eq!(shown(&game, ORDERS)[watched], game.field(id, ORDERS));
    }
    game.client(players[1]).leave(tickwire_wire::Reason::new("Bye."));
    assert_eq!(game.settle().client(spectator).watched(), None);
}
