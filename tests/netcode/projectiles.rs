//! Rockets and grenades: flown at once by their shooter, and declared by the server.

use std::f32::consts::FRAC_PI_2;

use glam::{Vec2, Vec3};
use tickwire_session::{BuiltInButtons, ClientEvent, ShotView};
use tickwire_testkit::skirmish::{GRENADE, HEALTH, ROCKET};
use tickwire_testkit::{Fate, Guest, Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Button, Channel, Reason, Value};

fn impacts(game: &Match, player: Player) -> Vec<ShotView> {
    let impact = |event: &ClientEvent| if let ClientEvent::Impact(shot) = event { Some(*shot) } else { None };
    game[player].events.iter().filter_map(impact).collect()
}

/// A shooter at 200 ms with a rocket in hand, which faces another player so many metres away.
fn duel(distance: f32) -> (Match, Player, Player) {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200));
    let (shooter, target) = (game.join(), game.join_as(Guest { link: Some(Link::PERFECT), ..Guest::default() }));
    game.wield(shooter, ROCKET);
    game.place(shooter, Vec3::Z * 10.0);
    game.place(target, Vec3::Z * (10.0 - distance));
    (game, shooter, target)
}

#[test]
fn the_shooters_rocket_flies_at_once_at_full_speed_and_ends_where_the_servers_does() {
    let (mut game, shooter, watcher) = duel(-5.0);
    let eye = game.eye(shooter);
    game.tap(shooter, Button::FIRE);
    game.run(ms(100));
    let flown = game.client(shooter).projectiles()[0].position.distance(eye);
    assert!((28.0 * 0.06..=28.0 * 0.1).contains(&flown), "{flown}");
    game.run(seconds(2));
    let blast = game.referee().blasts()[0].contact.point;
    for player in [shooter, watcher] {
        assert_eq!(impacts(&game, player).iter().map(|shot| shot.contact.point).collect::<Vec<_>>(), [blast]);
        assert!(game.client(player).projectiles().is_empty());
    }
}

#[test]
fn a_rocket_jump_at_200_ms_causes_no_correction() {
    let (mut game, jumper, _) = duel(-5.0);
    game.input(jumper).set_aim(0.0, -FRAC_PI_2);
    game.input(jumper).set_direction(Vec2::Y);
    game.run(ms(300));
    game.tap(jumper, Button::JUMP);
    game.tap(jumper, Button::FIRE);
    let mut peak = 0.0f32;
    game.watch(jumper, seconds(3), |game| peak = peak.max(game.position(jumper).y));
    println!("a rocket jump of {peak:.1} m at 200 ms: {} corrections", game.stats(jumper).corrections);
    assert!(peak > 4.0);
    assert_eq!(game.stats(jumper).corrections, 0);
}

#[test]
fn a_direct_hit_hides_the_rocket_until_the_server_declares_blast_and_damage() {
    let (mut game, shooter, target) = duel(10.0);
    game.referee().damage = 50;
    game.fire_at_drawn(shooter, target);
    game.run_until("it to hide", |game| game.client(shooter).projectiles().iter().any(|each| !each.is_visible()));
    assert!(impacts(&game, shooter).is_empty());
    game.watch(shooter, seconds(2), |game| {
        assert!(game.client(shooter).projectiles().iter().all(|each| !each.is_visible()))
    });
    for player in [shooter, target] {
        assert_eq!(
            impacts(&game, player).iter().map(|shot| shot.contact.target).collect::<Vec<_>>(),
            [Some(game.id(target))]
        );
    }
    assert!(matches!(game.field(game.id(target), HEALTH), Value::Int(50..=52)));
    assert!(game.position(target).z < -0.1, "the blast pushes its victim");
}

#[test]
fn a_wrongly_predicted_hit_shows_again_and_flies_on() {
    let (mut game, shooter, target) = duel(3.0);
    game.fire_at_drawn(shooter, target);
    game.aim_at(shooter, game.position(target) + Vec3::Y * 1.6);
    game.teleport(game.id(target), Vec3::new(10.0, 0.01, 10.0));
    let mut story = Vec::new();
    game.watch(shooter, seconds(2), |game| {
        story.extend(game.client(shooter).projectiles().first().map(|each| each.is_visible()))
    });
    story.dedup();
    assert_eq!(story, [true, false, true]);
    let (blast, seen) = (game.referee().blasts()[0].contact, impacts(&game, shooter));
    assert!(blast.target.is_none() && blast.point.z < -3.0);
    assert_eq!(seen.iter().map(|shot| shot.contact).collect::<Vec<_>>(), [blast]);
}

#[test]
fn a_hit_that_the_shooter_did_not_predict_is_still_confirmed_to_it() {
    let (mut game, shooter, target) = duel(-5.0);
    game.place(shooter, Vec3::Z * -16.0);
    game.tap(shooter, Button::FIRE);
    game.run(ms(200));
    game.teleport(game.id(target), Vec3::new(0.0, 0.01, -22.0));
    let id = Some(game.id(target));
    assert_eq!(game.settle().referee().blasts()[0].contact.target, id);
    assert_eq!(impacts(&game, shooter).len(), 1);
    assert_eq!(
        game.count(shooter, |event| matches!(event, ClientEvent::ShotConfirmed(shot) if shot.contact.target == id)),
        1
    );
}

#[test]
fn a_grenade_bounces_and_goes_off_at_the_same_place_on_every_machine() {
    let (mut game, thrower, watcher) = duel(-5.0);
    game.wield(thrower, GRENADE);
    game.tap(thrower, Button::FIRE);
    let mut is_rising = Vec::new();
    game.watch(watcher, seconds(3), |game| {
        is_rising.extend(game.client(watcher).projectiles().first().map(|each| each.velocity().y > 0.0))
    });
    is_rising.dedup();
    assert!(is_rising.len() >= 4, "{is_rising:?}");
    let blast = game.referee().blasts()[0].contact;
    assert_eq!([thrower, watcher].map(|player| impacts(&game, player)[0].contact), [blast; 2]);
}

#[test]
fn a_late_joiner_sees_a_grenade_that_is_already_in_flight() {
    let (mut game, thrower, _) = duel(-5.0);
    game.wield(thrower, GRENADE);
    game.tap(thrower, Button::FIRE);
    game.run(ms(300));
    let late = game.join_as(Guest { link: Some(Link::rtt_ms(40)), ..Guest::default() });
    let blast = game.settle().referee().blasts()[0].contact;
    assert_eq!(impacts(&game, late).iter().map(|shot| shot.contact).collect::<Vec<_>>(), [blast]);
    assert_eq!(game.count(late, |event| matches!(event, ClientEvent::Fired(_))), 0);
}

#[test]
fn a_rocket_whose_shooter_has_left_still_stops_at_its_victim() {
    let (mut game, shooter, target) = duel(25.0);
    game.fire_at_drawn(shooter, target);
    game.run(ms(300));
    game.server().kick(game.id(shooter), Reason::new("Gone."));
    game.run(seconds(4));
    assert_eq!(
        impacts(&game, target).iter().map(|shot| shot.contact.target).collect::<Vec<_>>(),
        [Some(game.id(target))]
    );
}

#[test]
fn a_rocket_that_the_server_never_launched_is_taken_back() {
    let (mut game, shooter, _) = duel(-5.0);
    game[shooter].up.treat(Channel::State, Fate::Drop);
    game.tap(shooter, Button::FIRE);
    game.run(ms(200));
    game[shooter].up.clear();
    assert_eq!(game.client(shooter).projectiles().len(), 1);
    assert!(game.settle().client(shooter).projectiles().is_empty() && impacts(&game, shooter).is_empty());
    assert_eq!(game.count(shooter, |event| matches!(event, ClientEvent::ShotCancelled(_))), 1);
}

#[test]
fn field_fault_each_observer_sees_each_short_lived_projectile_and_its_impact_once() {
    let mut game = Match::on(levels::flat()).options(|options| options.snapshot_interval = 3);
    game = game.link(Link::rtt_ms(100).jitter_ms(20).loss(0.05));
    let (shooter, near, slow) = (game.join(), game.join(), game.join_as(Guest { fps: 15, ..Guest::default() }));
    game.wield(shooter, ROCKET);
    for round in 0..20 {
        // Half of them meet the wall, and half a soldier, within two ticks.
        game.teleport(game.id(near), Vec3::new(if round % 2 == 0 { 10.0 } else { 0.0 }, 0.01, -23.5));
        game.place(shooter, Vec3::Z * if round % 2 == 0 { -23.3 } else { -22.6 });
        game.tap(shooter, Button::FIRE);
        game.settle();
    }
    assert_eq!(game.referee().blasts().iter().filter(|blast| blast.contact.target.is_some()).count(), 10);
    for player in [shooter, near, slow] {
        assert_eq!(
            (game.count(player, |event| matches!(event, ClientEvent::Fired(_))), impacts(&game, player).len()),
            (20, 20)
        );
    }
}
