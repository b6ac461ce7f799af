//! The main job from end to end: join, walk and shoot.

use glam::{Vec2, Vec3};
use tickwire_session::{ClientEvent, Role};
use tickwire_sim::BotMode;
use tickwire_testkit::{Guest, Link, Match, Way, levels, seconds};
use tickwire_wire::EntityId;

#[test]
fn two_players_join_and_each_sees_the_other_walk() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(80));
    let (walker, watcher) = (game.join(), game.join());
    let (id, start) = (game.id(walker), game.position(walker));
    game.walk(walker, Vec2::Y, seconds(2));
    game.settle();
    assert!((game.position(walker) - start).abs_diff_eq(Vec3::NEG_Z * 12.0, 0.2), "{}", game.position(walker));
    assert_eq!(game.drawn(walker, id), game.position(walker));
    assert!(game.drawn(watcher, id).abs_diff_eq(game.position(walker), 0.001));
    assert_eq!(game.client(walker).view(id).unwrap().role, Role::Predictive);
    assert_eq!(game.client(watcher).view(id).unwrap().role, Role::Ghost);
}

#[test]
fn a_shot_on_the_drawn_target_hits_at_200_ms() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200));
    let (shooter, target) = (game.join(), game.join());
    game.place(target, Vec3::new(-18.0, 0.0, 0.0));
    game.strafe(target, seconds(2));
    game.fire_at_drawn(shooter, target);
    assert_eq!(game.settle().hits_on(target), 1);
    assert_eq!(game.count(shooter, |event| matches!(event, ClientEvent::ShotConfirmed(_))), 1);
    assert_eq!(game.count(target, |event| matches!(event, ClientEvent::Fired(_))), 1);
}

fn fight(seed: u64) -> Match {
    let mut game = Match::on(levels::arena()).options(|options| options.seed = seed);
    game.referee().damage = 25;
    let host = game.join_as(Guest { way: Way::Host, ..Guest::default() });
    let link = Link::rtt_ms(120).jitter_ms(20).loss(0.03);
    let guest = game.join_as(Guest { link: Some(link), fps: 144, ..Guest::default() });
    game.add_bots(10, BotMode::Fight);
    [host, guest].into_iter().for_each(|player| game.client(player).set_autopilot(Some(BotMode::Fight), seed));
    game.run(seconds(30));
    assert_eq!(game.id(host), EntityId::HOST);
    for player in [host, guest] {
        let stats = game.stats(player);
        assert!(stats.shots_confirmed > 10 && stats.characters_seen == 12 && stats.packets_dropped == 0, "{stats:?}");
    }
    game
}

#[test]
fn a_host_a_guest_and_bots_fight_and_the_same_seed_gives_the_same_match() {
    let (mut first, mut again, mut other) = (fight(1), fight(1), fight(2));
    assert!(first.referee().kills > 20);
    assert_eq!(first.server().stats().faults, [0; 6]);
    assert!(first.referee().events == again.referee().events);
    assert!(first.referee().events != other.referee().events);
}
