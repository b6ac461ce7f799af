//! Who gets which entity, and how often.

use glam::{Vec2, Vec3};
use tickwire_session::ClientEvent;
use tickwire_sim::BotMode;
use tickwire_testkit::skirmish::{self, HEALTH, SOLDIER};
use tickwire_testkit::{Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Channel, EntityId, Value};

fn has(game: &mut Match, viewer: Player, id: EntityId) -> bool {
    game.client(viewer).view(id).is_some_and(|view| view.is_relevant)
}

fn filter(game: &mut Match, id: EntityId, viewer: Player, is_relevant: Option<bool>) {
    let viewer = game.id(viewer);
    game.server().entity_mut(id).unwrap().exposure.set_for(viewer, is_relevant);
}

fn within_ten_metres() -> Match {
    let mut spec = skirmish::spec();
    spec.types[usize::from(SOLDIER)].relevance_distance = Some(10.0);
    Match::on(levels::flat()).playing(spec).link(Link::rtt_ms(100))
}

fn snapshots(game: &mut Match, player: Player) -> Vec<Vec<u8>> {
    let packets = game[player].down.take();
    packets.into_iter().filter(|packet| packet.channel == Channel::State).map(|packet| packet.bytes).collect()
}

#[test]
fn an_entity_hidden_past_the_history_and_changed_meanwhile_returns_whole_and_current() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100).loss(0.02));
    let (viewer, spy) = (game.join(), game.join());
    let id = game.id(spy);
    filter(&mut game, id, viewer, Some(false));
    game.run(ms(500));
    let last_seen = game.drawn(viewer, id);
    game.set_field(id, HEALTH, Value::Int(12));
    game.walk(spy, Vec2::X, seconds(2));
    game.run(seconds(4));
    assert!(!has(&mut game, viewer, id));
    assert_eq!((game.drawn(viewer, id), game.shown_field(viewer, id, HEALTH)), (last_seen, Value::Int(100)));

    filter(&mut game, id, viewer, None);
    game.run_until("the spy returns", |game| has(game, viewer, id));
    assert!(game.drawn(viewer, id).distance(game.position(spy)) < 0.002);
    assert_eq!(game.shown_field(viewer, id, HEALTH), Value::Int(12));
    assert_eq!(game.count(viewer, |event| matches!(event, ClientEvent::RelevanceChanged(..))), 2);
    assert_eq!(game.count(viewer, |event| matches!(event, ClientEvent::Shown(shown) if shown.id == id)), 1);
}

#[test]
fn a_far_entity_is_left_out_and_one_at_the_edge_does_not_flicker() {
    let mut game = within_ten_metres();
    let (viewer, other) = (game.join(), game.join());
    game.place(viewer, Vec3::ZERO);
    let seen = [13.0, 10.7, 9.7, 10.7, 11.5].map(|metres| {
        game.place(other, Vec3::X * metres);
        game.run(ms(500));
        let id = game.id(other);
        has(&mut game, viewer, id)
    });
    assert_eq!(seen, [false, false, true, true, false]);
}

#[test]
fn a_team_always_gets_its_own_and_nobody_else_gets_what_is_for_the_team_alone() {
    let mut game = within_ten_metres();
    let (scout, friend, enemy) = (game.join(), game.join(), game.join());
    for (player, team, x) in [(scout, 1, 0.0), (friend, 1, 20.0), (enemy, 2, 5.0)] {
        game.place(player, Vec3::X * x);
        let id = game.id(player);
        game.server().entity_mut(id).unwrap().team = team;
    }
    let id = game.id(scout);
    game.server().entity_mut(id).unwrap().exposure.team_only = true;
    game.run(ms(500));
    assert_eq!([scout, friend, enemy].map(|viewer| has(&mut game, viewer, id)), [true, true, false]);

    filter(&mut game, id, enemy, Some(true));
    filter(&mut game, id, scout, Some(false));
    game.run(ms(500));
    assert_eq!([scout, enemy].map(|viewer| has(&mut game, viewer, id)), [true, true]);
}

#[test]
fn an_entity_that_was_never_relevant_still_has_a_view_for_its_low_frequency_fields() {
    let mut game = within_ten_metres();
    let far = game.join();
    game.place(far, Vec3::X * 20.0);
    let (viewer, id) = (game.join(), game.id(far));
    game.settle();
    assert_eq!(game.client(viewer).view(id).map(|view| view.is_relevant), Some(false));
    assert_eq!((game.drawn(viewer, id), game.stats(viewer).characters_seen), (Vec3::ZERO, 1));
}

#[test]
fn a_hidden_shooter_is_heard_by_those_that_its_shot_comes_near() {
    let mut game = within_ten_metres().options(|options| options.hearing_distance = 15.0);
    let (shooter, near, far, downrange) = (game.join(), game.join(), game.join(), game.join());
    for (player, at) in
        [(shooter, Vec3::ZERO), (near, Vec3::X * 13.0), (far, Vec3::X * 18.0), (downrange, Vec3::new(3.0, 0.0, -20.0))]
    {
        game.place(player, at);
    }
    game.run(ms(500));
    game.fire_at(shooter, Vec3::new(0.0, 1.6, -90.0));
    game.settle();
    let id = game.id(shooter);
    let heard = [near, far, downrange]
        .map(|player| (has(&mut game, player, id), game.count(player, |event| matches!(event, ClientEvent::Fired(_)))));
    assert_eq!(heard, [(false, 1), (false, 0), (false, 1)]);
}

#[test]
fn a_budget_is_kept_for_one_player_alone_and_nobody_starves_under_it() {
    let mut game = Match::on(levels::arena()).link(Link::rtt_ms(100).loss(0.02));
    let (frugal, rich) = (game.join(), game.join());
    let bots = game.add_bots(70, BotMode::Roam);
    let id = game.id(frugal);
    game.server().set_budget(id, Some(12_000)).unwrap();
    game.run(seconds(3));
    [frugal, rich].into_iter().for_each(|player| game[player].down.record());
    let mut furthest_behind = 0f32;
    game.watch(frugal, seconds(5), |game| {
        for &bot in &bots {
            assert!(has(game, frugal, bot));
            furthest_behind = furthest_behind.max(game.drawn(frugal, bot).distance(game.position_of(bot)));
        }
    });
    let largest = [frugal, rich].map(|player| snapshots(&mut game, player).iter().map(Vec::len).max().unwrap());
    assert!(largest[0] <= 200 + 3 && largest[1] > 280, "{largest:?}");
    assert!(furthest_behind < 4.0, "{furthest_behind}");
    assert_eq!(game.stats(frugal).corrections, 0);
}

#[test]
fn parallel_and_serial_writing_give_the_same_bytes() {
    let play = |parallel_entries: usize| {
        let mut game = Match::on(levels::arena()).link(Link::rtt_ms(80).jitter_ms(20).loss(0.03)).options(|options| {
            (options.parallel_entries, options.cull_hidden) = (parallel_entries, true);
        });
        let players: Vec<_> = (0..6).map(|_| game.join()).collect();
        game.add_bots(30, BotMode::Fight);
        let id = game.id(players[0]);
        game.server().set_budget(id, Some(9_000)).unwrap();
        players.iter().for_each(|&player| game[player].down.record());
        game.run(seconds(4));
        let is_parallel = game.server().wants_workers();
        (is_parallel, players.into_iter().flat_map(|player| snapshots(&mut game, player)).collect::<Vec<_>>())
    };
    let ((serial, alone), (parallel, together)) = (play(usize::MAX), play(0));
    assert!(!serial && parallel && alone.len() > 1000);
    assert!(alone == together);
}

#[test]
fn hundreds_of_resting_entities_follow_the_same_rules_as_one() {
    let mut spec = skirmish::spec();
    spec.types[usize::from(skirmish::DRONE)].relevance_distance = Some(10.0);
    let mut game = Match::on(levels::flat()).playing(spec).link(Link::rtt_ms(40));
    let (viewer, rng) = (game.join(), &mut fastrand::Rng::with_seed(1));
    let me = game.id(viewer);
    game.server().entity_mut(me).unwrap().team = 1;
    let spot = |rng: &mut fastrand::Rng| Vec3::new(rng.f32() - 0.5, 0.0, rng.f32() - 0.5) * 40.0;
    let mut drones: Vec<_> = (0..400).map(|_| (game.spawn(skirmish::DRONE, spot(rng)), None)).collect();
    for round in 0..12 {
        for _ in 0..15 {
            let index = rng.usize(..drones.len());
            let (id, said) = &mut drones[index];
            match rng.u8(..5) {
                0 => game.server().entity_mut(*id).unwrap().team = rng.u8(..3),
                1 => game.server().entity_mut(*id).unwrap().exposure.team_only = rng.bool(),
                2 => {
                    *said = rng.bool().then(|| rng.bool());
                    filter(&mut game, *id, viewer, *said);
                }
                3 => game.teleport(*id, spot(rng)),
                _ => _ = game.server().despawn(drones.remove(index).0),
            }
        }
        game.walk(viewer, Vec2::from_angle(round as f32 * 2.0), ms(300 + 100 * round));
        game.run(ms(700));
        let eye = game.eye(viewer);
        for &(id, said) in &drones {
            let distance = game.position_of(id).distance(eye);
            let (team, team_only) = game.server().entity(id).map(|it| (it.team, it.exposure.team_only)).unwrap();
            let by_distance = (!(9.99..=11.01).contains(&distance)).then_some(distance < 10.0);
            let expected = said.or((team == 1).then_some(true)).or(team_only.then_some(false)).or(by_distance);
            let is_sent = has(&mut game, viewer, id);
            assert!(expected.is_none_or(|expected| expected == is_sent), "round {round}, {id:?} at {distance} m");
        }
    }
}
