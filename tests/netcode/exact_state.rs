//! The server and an entity's owner keep exact values. Only ghosts get rounded ones.

use glam::{Vec2, Vec3};
use tickwire_session::{BuiltInButtons, ClientEvent};
use tickwire_testkit::descriptions::{self, UNRANGED};
use tickwire_testkit::skirmish::{self, AMMO, CHARGE, DASH_COOLDOWN, DRONE, MOTTO};
use tickwire_testkit::{Link, Match, levels, ms, seconds};
use tickwire_wire::{Angles, Button, Frequency, Value, ValueError, ValueType};

fn unranged_fields(game: &Match) -> [usize; 4] {
    UNRANGED.map(|name| game.server().game().schema().layouts[0].find(name).unwrap())
}

#[test]
fn steps_far_below_the_precision_add_up() {
    let mut game = Match::on(levels::flat());
    let (player, drone) = (game.join(), game.spawn(DRONE, Vec3::Y));
    for _ in 0..1000 {
        let Value::Float(charge) = game.field(drone, CHARGE) else { unreachable!() };
        game.set_field(drone, CHARGE, Value::Float(charge + 1.0 / 8192.0));
        let mut server = game.server();
        let entity = server.entity_mut(drone).unwrap();
        entity.set_angles(Angles::new(entity.angles().yaw() + 1e-5, entity.angles().pitch() - 1e-6));
        drop(server);
        game.tick();
    }
    let angles = game.settle().server().entity(drone).unwrap().angles();
    assert!((angles.yaw() - 0.01).abs() < 1e-12 && (angles.pitch() + 0.001).abs() < 1e-12, "{angles:?}");
    assert_eq!(game.field(drone, CHARGE), Value::Float(1000.0 / 8192.0));
    assert_eq!(game.shown_field(player, drone, CHARGE), Value::Float(0.12));
    assert!((game.client(player).view(drone).unwrap().placement.yaw() - 0.01).abs() < 0.001);
}

#[test]
fn a_field_with_no_range_is_exact_for_its_owner_and_rounded_for_a_ghost_at_either_frequency() {
    for frequency in [Frequency::Snapshot, Frequency::Low] {
        let link = Link::rtt_ms(100).loss(0.05);
        let mut game = Match::on(levels::flat()).link(link).playing(descriptions::unranged(frequency));
        let (owner, other) = (game.join(), game.join());
        let (id, fields) = (game.id(owner), unranged_fields(&game));
        let exact = [
            Value::Int(i64::MIN + 1),
            Value::Float(1_700_000_000.123_456),
            Value::Vector(Vec3::new(-3e20, 0.004, 65_536.5)),
            Value::Color([0.001, 0.2, 3.0, 1.0]),
        ];
        let rounded = [
            exact[0].clone(),
            Value::Float(1_700_000_000.12),
            Value::Vector(Vec3::new(-3e20, 0.0, 65_536.5)),
            Value::Color([0.0, 0.2, 1.0, 1.0]),
        ];
        fields.into_iter().zip(exact.clone()).for_each(|(field, value)| game.set_field(id, field, value));
        let latecomer = game.settle().join();
        assert_eq!(fields.map(|field| game.field(id, field)), exact);
        assert_eq!(fields.map(|field| game.shown_field(owner, id, field)), exact);
        for ghost in [other, latecomer] {
            assert_eq!(fields.map(|field| game.shown_field(ghost, id, field)), rounded);
        }
    }
}

#[test]
fn a_change_too_small_for_ghosts_reaches_only_the_owner() {
    for frequency in [Frequency::Snapshot, Frequency::Low] {
        let mut game = Match::on(levels::flat()).playing(descriptions::unranged(frequency));
        let (owner, other) = (game.join(), game.join());
        let (id, wealth) = (game.id(owner), unranged_fields(&game)[1]);
        game.set_field(id, wealth, Value::Float(0.001));
        game.settle();
        let is_change = |event: &ClientEvent| matches!(event, ClientEvent::FieldChanged(_, field) if *field == wealth);
        assert_eq!([owner, other].map(|player| game.count(player, is_change)), [1, 0]);
    }
}

#[test]
fn a_countdown_ends_on_its_very_tick_and_is_predicted_exactly() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(150));
    let player = game.join();
    let id = game.id(player);
    game.tap(player, skirmish::dash_button());
    game.walk(player, Vec2::X, seconds(2));
    assert_eq!(game.stats(player).corrections, 0);
    for (seconds, ticks) in [(0.1, 6), (0.5, 30), (7.0, 420), (0.101, 7)] {
        game.set_field(id, DASH_COOLDOWN, Value::Float(seconds));
        let has_ended = |_: &usize| {
            game.tick();
            game.field(id, DASH_COOLDOWN) == Value::Float(0.0)
        };
        assert_eq!((1..1000).find(has_ended), Some(ticks));
    }
}

#[test]
fn text_that_is_too_long_is_refused_and_the_old_text_stays() {
    let mut game = Match::on(levels::flat());
    let player = game.join();
    let (id, core, long) = (game.id(player), game.server().game().clone(), Value::Text("é".repeat(17)));
    game.set_field(id, MOTTO, Value::Text("old".into()));
    let set = game.server().entity_mut(id).unwrap().set_field(&core, MOTTO, &long);
    assert_eq!(set, Err(ValueError::TooLong { bytes: 34, max: 32 }));
    assert!(game.client(player).write_field(id, MOTTO, &long).unwrap_err().contains("raise `max_length`"));
    assert_eq!(game.settle().shown_field(player, id, MOTTO), Value::Text("old".into()));
}

#[test]
fn ammo_with_no_range_reloads_to_its_default() {
    let mut spec = skirmish::spec();
    spec.types[0].fields[AMMO].value_type = ValueType::ANY_INT;
    let mut game = Match::on(levels::flat()).playing(spec);
    let player = game.join();
    game.hold(player, Button::FIRE, ms(450));
    let id = game.id(player);
    assert_eq!(game.settle().field(id, AMMO), Value::Int(25));
    game.tap(player, Button::RELOAD);
    game.run(seconds(2));
    assert_eq!(game.field(game.id(player), AMMO), Value::Int(30));
}
