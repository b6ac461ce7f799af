//! Triggers at any speed and in any number.

use glam::{Quat, Vec2, Vec3};
use tickwire_session::{MAX_TRIGGERS, ServerEvent, Trigger, TriggerAction};
use tickwire_sim::{Placement, Shape};
use tickwire_testkit::{Link, Match, levels, ms, seconds};
use tickwire_wire::TickRate;

/// A sheet 2 cm thick across the yard.
fn sheet(z: f32, action: TriggerAction) -> Trigger {
    let half_size = Vec3::new(24.0, 20.0, 0.01);
    Trigger {
        shapes: vec![Shape::Box { centre: Vec3::Z * z, rotation: Quat::IDENTITY, half_size }],
        ..levels::zone(action)
    }
}

fn entered(game: &mut Match) -> Vec<usize> {
    let index =
        |event: &ServerEvent| if let ServerEvent::TriggerEntered(index, _) = event { Some(*index) } else { None };
    game.referee().events.iter().filter_map(index).collect()
}

/// Throws a player from z = 10 toward -Z at the top speed, at 20 Hz, so that it covers 6 m a tick.
fn throw_through(triggers: Vec<Trigger>) -> Match {
    let game = Match::on(levels::furnished("sheets", vec![], triggers)).link(Link::rtt_ms(100));
    let mut game = game.options(|options| options.rate = TickRate::new(20).unwrap());
    let player = game.join();
    game.place(player, Vec3::Z * 10.0);
    game.shove(player, Vec3::new(0.0, 5.0, -120.0));
    game.run(seconds(2));
    game
}

#[test]
fn no_speed_skips_a_thin_trigger() {
    let sheets = (0..12u8).map(|index| sheet(8.0 - f32::from(index) * 1.3, TriggerAction::Notify));
    assert_eq!(entered(&mut throw_through(sheets.collect())), Vec::from_iter(0..12));
}

#[test]
fn nothing_behind_a_teleporter_is_entered() {
    let teleporter = TriggerAction::Teleport(Placement::new(Vec3::Z * 20.0, 0.0));
    let sheets = vec![sheet(5.0, TriggerAction::Notify), sheet(7.0, teleporter), sheet(9.0, TriggerAction::Notify)];
    assert_eq!(entered(&mut throw_through(sheets)), [1, 2]);
}

#[test]
fn as_many_triggers_as_a_level_can_have_may_overlap_and_each_is_entered_once() {
    let zones = vec![levels::zone(TriggerAction::Notify); MAX_TRIGGERS];
    let mut game = Match::on(levels::furnished("zones", vec![], zones)).link(Link::rtt_ms(100));
    let player = game.join();
    game.place(player, Vec3::Z * 3.0);
    game.walk(player, Vec2::Y, seconds(1));
    assert_eq!(entered(game.settle()), Vec::from_iter(0..MAX_TRIGGERS));
    assert_eq!(game.stats(player).corrections, 0);
}

#[test]
fn a_trigger_that_the_rules_have_disabled_does_nothing_for_a_player_who_still_sees_it() {
    let pad = levels::zone(TriggerAction::Launch(Vec3::Y * 15.0));
    let mut game = Match::on(levels::furnished("pad", vec![], vec![pad])).link(Link::rtt_ms(200));
    let player = game.join();
    game.place(player, Vec3::Z * 4.0);
    game.input(player).set_direction(Vec2::Y);
    game.run_until("the edge of the pad", |game| game.position(player).z < 1.7);
    game.server().set_trigger_enabled(0, false);
    game.watch(player, ms(800), |game| assert!(game.position(player).y < 0.1));
    assert!(entered(&mut game).is_empty() && game.position(player).z < -1.0);
}

#[test]
fn each_entry_has_one_exit_however_the_character_leaves() {
    let exits = |game: &mut Match| {
        game.referee().events.iter().filter(|event| matches!(event, ServerEvent::TriggerExited(0, _))).count()
    };
    let mut game = Match::on(levels::furnished("zone", vec![], vec![levels::zone(TriggerAction::Notify)]));
    let player = game.join();
    let id = game.id(player);
    let ways_out: [&dyn Fn(&mut Match); 4] = [
        &|game| game.walk(player, Vec2::Y, seconds(1)),
        &|game| game.teleport(id, Vec3::Z * 10.0),
        &|game| game.server().set_trigger_enabled(0, false),
        &|game| game.server().entity_mut(id).unwrap().set_alive(false),
    ];
    for (count, leave) in ways_out.into_iter().enumerate() {
        game.server().set_trigger_enabled(0, true);
        game.place(player, Vec3::ZERO);
        assert_eq!((entered(game.settle()).len(), exits(&mut game)), (count + 1, count));
        leave(&mut game);
        assert_eq!(exits(game.settle()), count + 1);
    }
}
