//! Seeded storms of random and damaged packets. Neither end may panic.

use fastrand::Rng;
use glam::{Vec2, Vec3};
use tickwire_session::{BuiltInButtons, PlatformMotion, Ray, TriggerAction};
use tickwire_sim::BotMode;
use tickwire_testkit::skirmish::{BARRICADE, MOTTO, chat, dash_button};
use tickwire_testkit::{Fate, Guest, Link, Match, Player, Tap, Way, levels, ms};
use tickwire_wire::{Button, Channel, Value};

/// A match with some of everything, so that packets of every kind are there to damage.
fn busy_match(seed: u64) -> Match {
    let lift = levels::slab(Vec3::new(4.0, 2.0, 0.0), 1.0, PlatformMotion::BackAndForth(0.1));
    let level = levels::furnished("busy", vec![lift], vec![levels::zone(TriggerAction::PickUp(0.5))]);
    let mut game = Match::on(level).options(|options| options.seed = seed).link(Link::rtt_ms(40));
    game.referee().damage = 30;
    game.add_bots(4, BotMode::Fight);
    game.spawn(BARRICADE, Vec3::Z * 6.0);
    game
}

/// Damages a share of the packets on a tap, and now and then puts noise on any channel in their place.
fn damage(tap: &Tap, seed: u64, unreliable_share: f32, reliable_share: f32) {
    let mut rng = Rng::with_seed(seed);
    tap.filter(move |packet| {
        let bytes = &mut packet.bytes;
        if rng.f32() < if packet.channel.is_reliable() { reliable_share } else { unreliable_share } {
            match rng.u8(..40) {
                0 => {
                    *bytes = (0..rng.usize(..80)).map(|_| rng.u8(..)).collect();
                    packet.channel = Channel::ALL[rng.usize(..Channel::ALL.len())];
                }
                1 | 2 => bytes.truncate(rng.usize(..bytes.len())),
                _ => (0..rng.u8(1..3)).for_each(|_| {
                    let at = rng.usize(..bytes.len());
                    bytes[at] ^= 1 << rng.u8(..8);
                }),
            }
        }
        Fate::Pass
    });
}

/// Has a player do everything that a player can, and read all that a game would, for three seconds or until it is out.
fn play(game: &mut Match, player: Player, rng: &mut Rng) {
    game.client(player).set_wants_checked(true);
    for _ in 0..60 {
        if game[player].farewell().is_some() {
            break;
        }
        let (now, client) = (game.now(), game.client(player));
        let ids: Vec<_> = client.views().iter().map(|view| view.identity.id).collect();
        for id in ids {
            client.hitboxes(id);
            (0..7).for_each(|field| _ = client.field(id, field));
            _ = client.write_field(id, MOTTO, &Value::Text(rng.u8(..).to_string()));
        }
        _ = client.send_message(now, chat("hello", &[Vec3::ONE]));
        _ = (
            client.trace(Ray::between(Vec3::Y, Vec3::Z * 30.0, 0.5).into(), Default::default()),
            client.platform(0),
            client.is_trigger_enabled(0),
        );
        client.input().set_aim(rng.f32() * 7.0, rng.f32() - 0.6);
        client.input().set_direction(Vec2::from_angle(rng.f32() * 7.0));
        game.wield(player, rng.u8(..4));
        game.tap(player, [Button::FIRE, Button::FIRE, Button::JUMP, Button::RELOAD, dash_button()][rng.usize(..5)]);
        game.run(ms(50));
    }
    game.client(player).leave(tickwire_wire::Reason::new("Done."));
    game.frame(player);
    game.stall(player, ms(1_000_000));
}

#[test]
fn the_server_outlasts_a_barrage_and_an_honest_player_plays_on() {
    let mut faults = 0;
    for seed in 0..10 {
        let (mut game, mut rng) = (busy_match(seed), Rng::with_seed(seed));
        let honest = game.join();
        for round in 0..20 {
            let vandal = game.knock(Guest { way: Way::Loopback, ..Guest::default() });
            game.run(ms(if round % 5 == 0 { 0 } else { 300 }));
            damage(&game[vandal].up, rng.u64(..), 0.4, 0.4);
            play(&mut game, vandal, &mut rng);
        }
        faults += game.server().stats().faults.iter().sum::<u64>();
        assert_eq!((game[honest].farewell(), game.stats(honest).packets_dropped), (None, 0));
        assert!(game.server().entities().all(|entity| entity.body().position.abs().max_element() < 100.0));
    }
    assert!(faults > 3000, "{faults}");
}

#[test]
fn a_client_outlasts_a_barrage() {
    let (mut dropped, mut applied) = (0, 0);
    for seed in 0..10 {
        let (mut game, mut rng) = (busy_match(seed), Rng::with_seed(seed));
        for round in 0..40 {
            let victim = game.knock(Guest { way: Way::Loopback, ..Guest::default() });
            game.run(ms(if round % 5 == 0 { 0 } else { 300 }));
            damage(&game[victim].down, rng.u64(..), 0.3, if round % 2 == 0 { 0.1 } else { 0.0 });
            play(&mut game, victim, &mut rng);
            (dropped, applied) = (dropped + game.stats(victim).packets_dropped, applied + game.stats(victim).snapshots);
        }
    }
    assert!(dropped > 1000 && applied > 10_000, "{dropped} dropped, {applied} applied");
}
