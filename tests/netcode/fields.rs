//! Lists, references, rotations, and the fields of players and of the match.

use glam::{Quat, Vec3};
use tickwire_session::{PING_FIELD, TEAM_FIELD};
use tickwire_sim::BotMode;
use tickwire_testkit::rich::{self, BAG, FACING, FRIENDS, HAND, READY, SCORE, WAVE, naming, numbers};
use tickwire_testkit::skirmish::{DRONE, SOLDIER};
use tickwire_testkit::{Guest, Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Channel, EntityId, Holder, ToClient, Value};

const LINK: Link = Link::rtt_ms(60);

fn flat() -> Match {
    Match::on(levels::flat()).playing(rich::spec()).link(LINK)
}

fn set(game: &mut Match, holder: Holder, field: usize, value: Value) {
    game.server().set_field(holder, field, &value).unwrap();
}

fn shown(game: &mut Match, viewer: Player, holder: Holder, field: usize) -> Value {
    game.client(viewer).field_of(holder, field).unwrap()
}

fn friends(game: &Match, ids: &[Option<EntityId>]) -> Value {
    Value::List(ids.iter().map(|id| naming(&game.server(), *id)).collect())
}

/// The size of each record of changed fields that a player has been sent since its tap began to record.
fn changes(game: &mut Match, player: Player) -> Vec<usize> {
    let core = game.server().game().clone();
    let records = game[player].down.take_records().into_iter().filter(|record| record.channel == Channel::Control);
    let is_change = |bytes: &Vec<u8>| matches!(ToClient::read(core.schema(), bytes), Ok(ToClient::Changed(..)));
    records.map(|record| record.bytes).filter(is_change).map(|bytes| bytes.len()).collect()
}

#[test]
fn a_long_list_sends_only_its_change_and_a_late_joiner_gets_it_whole() {
    let mut game = flat();
    let (anna, drone) = (game.join(), game.spawn(DRONE, Vec3::Y));
    game.set_field(drone, BAG, numbers(0..1000));
    game.run(seconds(5));
    game[anna].down.record();
    game.set_field(drone, BAG, numbers(1..1001));
    game.run(ms(300));
    assert!(matches!(changes(&mut game, anna)[..], [..=24]));
    let ben = game.join();
    assert_eq!([anna, ben].map(|each| game.settle().shown_field(each, drone, BAG)), [(); 2].map(|()| numbers(1..1001)));
}

#[test]
fn a_list_stays_right_while_it_changes_on_the_ticks_that_hide_and_reveal_it() {
    let mut game = flat().link(LINK.jitter_ms(10).loss(0.05));
    let (anna, drone) = (game.join(), game.spawn(DRONE, Vec3::Y));
    for round in 1..=40 {
        game.server().entity_mut(drone).unwrap().exposure.team_only = round % 5 == 2;
        game.set_field(drone, BAG, numbers(round / 2..round + 3));
        game.tick();
    }
    game.run(seconds(2));
    assert_eq!(game.shown_field(anna, drone, BAG), numbers(20..43));
}

#[test]
fn a_reference_is_none_while_its_entity_is_hidden_and_for_good_once_that_has_gone() {
    let mut game = flat();
    let (anna, ben, drone) = (game.join(), game.join(), game.spawn(DRONE, Vec3::Y));
    let (spy, both) = (game.id(ben), [Some(game.id(ben)), Some(drone)]);
    game.server().entity_mut(spy).unwrap().exposure.team_only = true;
    let (whole, censored) = (friends(&game, &both), friends(&game, &[None, Some(drone)]));
    game.set_field(drone, FRIENDS, whole.clone());
    assert_eq!(game.settle().shown_field(anna, drone, FRIENDS), censored);
    assert_eq!(game.shown_field(ben, drone, FRIENDS), whole);
    game.server().entity_mut(spy).unwrap().exposure.team_only = false;
    assert_eq!(game.settle().shown_field(anna, drone, FRIENDS), whole);

    // The last of these has the id and the generation of the first.
    for _ in 0..256 {
        game.server().despawn(spy);
        game.server().spawn_character(spy, SOLDIER, Default::default()).unwrap();
        game.tick();
    }
    assert_eq!(friends(&game, &both), whole);
    assert_eq!(
        [game.field(drone, FRIENDS), game.settle().shown_field(anna, drone, FRIENDS)],
        [(); 2].map(|()| censored.clone())
    );
}

#[test]
fn a_rotation_blends_the_short_way_round() {
    let mut game = flat();
    let (anna, drone) = (game.join(), game.spawn(DRONE, Vec3::Y));
    game.set_field(drone, FACING, Value::Rotation(Quat::from_rotation_y(3.0)));
    game.settle().set_field(drone, FACING, Value::Rotation(Quat::from_rotation_y(-3.0)));
    let mut sideways = Vec::new();
    game.watch(anna, ms(400), |game| {
        let forward = Quat::from_slice(game.shown_field(anna, drone, FACING).axes()) * Vec3::Z;
        assert!(forward.z < -0.98 && forward.is_normalized());
        sideways.push(forward.x);
    });
    assert!(sideways.iter().any(|x| x.abs() < 0.13) && sideways[sideways.len() - 1] < -0.14, "{sideways:?}");
}

#[test]
fn the_fields_of_players_and_the_match_outlast_a_level_and_an_outage_and_reach_a_late_joiner() {
    let mut game = flat();
    let anna = game.join();
    let (id, player) = (game.id(anna), Holder::Player(game.id(anna)));
    set(&mut game, player, SCORE, Value::Int(7));
    set(&mut game, player, HAND, numbers(0..3));
    set(&mut game, player, TEAM_FIELD, Value::Int(2));
    set(&mut game, Holder::Match, WAVE, Value::Int(4));
    game.change_level(levels::arena());
    game.run(seconds(2));
    game[anna].joined.set_link(LINK.loss(1.0));
    game.run(seconds(12));
    set(&mut game, player, HAND, numbers(0..4));
    game[anna].joined.set_link(LINK);
    game.run_until("the player to be back", |game| game.client(anna).view(id).is_some());
    let ben = game.join();
    game.settle();
    for viewer in [anna, ben] {
        let seen = [(player, SCORE), (player, TEAM_FIELD), (Holder::Match, WAVE)];
        assert_eq!(seen.map(|(holder, field)| shown(&mut game, viewer, holder, field)), [7, 2, 4].map(Value::Int));
    }
    assert_eq!(game.server().entity(id).unwrap().team, 2);
    assert_eq!([anna, ben].map(|viewer| shown(&mut game, viewer, player, HAND)), [numbers(0..4), numbers(0..0)]);
    let spectator = game.id(ben);
    game.server().watch(spectator, Some(id)).unwrap();
    assert_eq!(shown(game.settle(), ben, player, HAND), numbers(0..4));
}

#[test]
fn the_last_score_of_a_level_shows_while_the_next_one_loads() {
    let mut game = flat();
    let anna = game.join_as(Guest { load_time: seconds(2), ..Guest::default() });
    set(game.settle(), Holder::Match, WAVE, Value::Int(4));
    game.tick();
    game.change_level(levels::arena());
    game.run(ms(500));
    assert!(game.client(anna).stage().is_none());
    assert_eq!(shown(&mut game, anna, Holder::Match, WAVE), Value::Int(4));
}

#[test]
fn a_player_writes_its_own_field_and_nobody_elses() {
    let mut game = flat();
    let (anna, ben) = (game.join(), game.join());
    let player = Holder::Player(game.id(anna));
    assert!(game.settle().client(ben).write_field_of(player, READY, &Value::Bool(true)).is_err());
    assert!(game.client(anna).write_field_of(player, SCORE, &Value::Int(9)).is_err());
    game.client(anna).write_field_of(player, READY, &Value::Bool(true)).unwrap();
    assert_eq!(shown(game.settle(), ben, player, READY), Value::Bool(true));
}

#[test]
fn pings_reach_everyone_and_cost_nothing_while_they_hold() {
    let mut game = flat();
    let (anna, ben, bot) = (game.join(), game.join(), game.add_bots(1, BotMode::Idle)[0]);
    game[ben].joined.set_link(Link::rtt_ms(200));
    game.run(seconds(8));
    let pings = [game.id(anna), game.id(ben), bot].map(|id| shown(&mut game, anna, Holder::Player(id), PING_FIELD));
    assert!(matches!(pings, [Value::Int(54..=80), Value::Int(180..=230), Value::Int(0)]), "{pings:?}");
    game[anna].down.record();
    game.run(seconds(8));
    assert_eq!(changes(&mut game, anna).len(), 0);
}
