//! Hitscan shots: what is hit on screen is what the server scores.

use std::time::Duration;

use glam::Vec3;
use tickwire_session::{BuiltInButtons, ClientEvent, ClientStats, Ray};
use tickwire_sim::BotMode;
use tickwire_testkit::skirmish::{BARRICADE, PISTOL};
use tickwire_testkit::{Fate, Guest, Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Button, Channel, EntityId, Reason};

/// Picks a hitbox of one of some bots, and fires at it if the shot would hit anyone as drawn.
pub fn shoot_at_some_hitbox(game: &mut Match, player: Player, bots: &[EntityId], rng: &mut fastrand::Rng) {
    let (eye, bot) = (game.eye(player), bots[rng.usize(..bots.len())]);
    let part = game.client(player).hitboxes(bot)[rng.usize(..21)].bounding_sphere().0;
    let hit = game.client(player).trace(Ray::between(eye, part, 0.0).into(), Default::default());
    if hit.is_some_and(|(contact, _)| contact.target.is_some()) {
        game.fire_at(player, part);
    }
}

/// Fires so many shots, each at some hitbox of one of 23 roaming bots, while roaming too.
fn marksman(link: Link, max_rewind: Duration, shots: u64) -> ClientStats {
    let mut game = Match::on(levels::arena()).options(|options| options.max_rewind = max_rewind).link(link);
    let bots = game.add_bots(23, BotMode::Roam);
    let player = game.join_as(Guest { fps: 144, ..Guest::default() });
    game.wield(player, PISTOL);
    game.strafe(player, seconds(2));
    let mut rng = fastrand::Rng::with_seed(7);
    while game.stats(player).shots_on_drawn_target < shots {
        game.run(ms(rng.u64(7..40)));
        shoot_at_some_hitbox(&mut game, player, &bots, &mut rng);
    }
    let stats = game.settle().stats(player);
    let (drawn, confirmed, capped) = (stats.shots_on_drawn_target, stats.shots_confirmed, stats.shots_capped);
    println!("{link:?}, rewind {max_rewind:?}: {confirmed} of {drawn} confirmed, {capped} capped");
    assert_eq!(game.server().stats().faults, [0; 6]);
    stats
}

#[test]
fn with_no_loss_and_under_the_cap_all_of_10_000_shots_on_a_drawn_target_are_confirmed() {
    let stats = marksman(Link::rtt_ms(150).jitter_ms(15), ms(300), 10_000);
    assert_eq!((stats.shots_confirmed, stats.shots_capped), (stats.shots_on_drawn_target, 0));
}

#[test]
fn with_rewind_turned_off_most_of_those_shots_miss() {
    let stats = marksman(Link::rtt_ms(150).jitter_ms(15), Duration::ZERO, 1000);
    assert!(stats.shots_confirmed < stats.shots_on_drawn_target / 2);
}

#[test]
fn at_100_ms_with_jitter_and_3_percent_loss_99_percent_are_confirmed_and_under_1_percent_capped() {
    let stats = marksman(Link::rtt_ms(100).jitter_ms(15).loss(0.03), ms(300), 5000);
    assert!(stats.shots_confirmed * 100 >= stats.shots_on_drawn_target * 99);
    assert!(stats.shots_capped * 100 < stats.shots_on_drawn_target);
}

#[test]
fn rewind_stops_at_300_ms_and_the_shooter_is_told() {
    for (rtt, hits, capped) in [(220, 1, 0), (450, 0, 1)] {
        let mut game = Match::on(levels::flat()).link(Link::rtt_ms(rtt));
        let (shooter, target) = (game.join(), game.join_as(Guest { link: Some(Link::PERFECT), ..Guest::default() }));
        game.place(target, Vec3::new(-18.0, 0.0, 0.0));
        game.strafe(target, ms(600));
        game.fire_at_drawn(shooter, target);
        game.run(ms(rtt.into()) / 2);
        let (viewer, id) = (Some(game.id(shooter)), game.id(target));
        let behind = game.position(target).x - game.server().hitboxes(viewer, id)[0].bounding_sphere().0.x;
        assert!(behind < 6.0 * 0.3 + 0.02, "{behind}");
        assert_eq!(game.settle().hits_on(target), hits);
        assert_eq!(
            game.count(shooter, |event| matches!(event, ClientEvent::ShotConfirmed(shot) if shot.capped)),
            capped
        );
    }
}

#[test]
fn two_taps_in_one_tick_are_two_shots_each_with_its_own_aim() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    let (left, shooter, right) = (game.join(), game.join_as(Guest { fps: 500, ..Guest::default() }), game.join());
    game.wield(shooter, PISTOL);
    let tick = game.settle().client(shooter).time().unwrap().0;
    game.run_until("a tick to begin", |game| game.client(shooter).time().unwrap().0 != tick);
    for target in [left, right] {
        game.fire_at_drawn(shooter, target);
        game.run(ms(4));
    }
    game.input(shooter).set_aim(0.0, 1.0);
    game.run_until("the first shot", |game| !game.referee().shots().is_empty());
    assert_eq!([game.hits_on(left), game.hits_on(right)], [1, 1]);
}

#[test]
fn under_heavy_loss_every_screen_hears_of_every_shot_once() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100).jitter_ms(20).loss(0.2));
    let (shooter, watcher) = (game.join(), game.join());
    game.wield(shooter, PISTOL);
    for _ in 0..200 {
        game.tap(shooter, Button::FIRE);
        game.run(ms(50));
    }
    game.run(seconds(5));
    let fired = game.referee().shots().len();
    assert!(fired >= 198);
    assert_eq!(game.count(watcher, |event| matches!(event, ClientEvent::Fired(_))), fired);
    assert_eq!(game.count(shooter, |event| matches!(event, ClientEvent::Fired(_))), 200);
    assert_eq!(game.count(shooter, |event| matches!(event, ClientEvent::ShotConfirmed(_))), fired);
    assert_eq!(game.count(shooter, |event| matches!(event, ClientEvent::ShotCancelled(_))), 200 - fired);
}

#[test]
fn a_shot_that_is_held_up_is_neither_cancelled_nor_lost_even_if_its_shooter_has_gone() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(60));
    let (shooter, watcher) = (game.join(), game.join());
    [shooter, watcher].into_iter().for_each(|player| game[player].down.treat(Channel::Shots, Fate::Hold));
    game.fire_at_drawn(shooter, watcher);
    game.settle();
    assert_eq!(game.count(shooter, |event| matches!(event, ClientEvent::ShotCancelled(_))), 0);
    game.server().kick(game.id(shooter), Reason::new("Gone."));
    game.settle()[watcher].down.clear();
    assert_eq!(game.settle().count(watcher, |event| matches!(event, ClientEvent::Fired(_))), 1);
}

#[test]
fn anothers_shot_plays_when_the_view_reaches_its_tick() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    let (shooter, watcher) = (game.join(), game.join_as(Guest { fps: 240, ..Guest::default() }));
    game.tap(shooter, Button::FIRE);
    game.run_until("the shot", |game| game.referee().shots().len() == 1);
    let tick = game.server().tick();
    game.run_until("its sound", |game| game.count(watcher, |event| matches!(event, ClientEvent::Fired(_))) == 1);
    assert_eq!(game.client(watcher).view_time().unwrap().older, tick);
}

#[test]
fn a_target_that_died_after_the_shooter_saw_it_is_not_killed_twice() {
    let mut game = Match::on(levels::flat());
    game.referee().damage = 100;
    let (quick, target) = (game.join(), game.join());
    let slow = game.join_as(Guest { link: Some(Link::rtt_ms(200)), ..Guest::default() });
    game.place(slow, Vec3::new(-14.0, 0.0, 0.0));
    [quick, slow].into_iter().for_each(|shooter| game.fire_at_drawn(shooter, target));
    assert_eq!((game.settle().hits_on(target), game.referee().shots().len()), (1, 2));
    assert_eq!([quick, slow].map(|shooter| game.stats(shooter).shots_on_drawn_target), [1, 0]);
}

#[test]
fn a_structure_stops_shots_until_it_is_despawned() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    let (shooter, target) = (game.join(), game.join());
    game.place(shooter, Vec3::Z * 5.0);
    game.place(target, Vec3::Z * -5.0);
    let barricade = game.spawn(BARRICADE, Vec3::ZERO);
    game.settle().fire_at_drawn(shooter, target);
    assert_eq!(game.settle().referee().shots()[0].contact.target, Some(barricade));
    game.server().despawn(barricade);
    game.settle().fire_at_drawn(shooter, target);
    assert_eq!(game.settle().hits_on(target), 1);
}
