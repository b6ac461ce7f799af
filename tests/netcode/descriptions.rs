//! A description can reach every one of its limits, and one that passes a limit is told which.

use std::sync::Arc;

use glam::Vec3;
use tickwire_session::{ClientEvent, Game, GameSpec};
use tickwire_sim::Placement;
use tickwire_testkit::{Guest, Link, Match, descriptions, levels, seconds};
use tickwire_wire::{Field, MAX_FIELDS, MAX_TEXT_BYTES, Message, Value, ValueType};

const LAST: usize = 254;

#[test]
fn the_largest_game_is_joined_cheaply_and_played() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100)).playing(descriptions::largest());
    let player = game.knock(Guest::default());
    game[player].down.record();
    game.run_until("the join", |game| !game.client(player).views().is_empty());
    let bytes: usize = game[player].down.take().iter().map(|packet| packet.bytes.len()).sum();
    println!("the largest game is joined in {bytes} bytes");
    assert!(bytes < 8000);

    // Each is over half of a snapshot, with numbers that take the most bits.
    let (id, watcher) = (game.id(player), game.join());
    game.server().despawn(id);
    game.server().spawn_character(id, LAST as u8, Placement::new(Vec3::Y, 0.0)).unwrap();
    let other = game.spawn(LAST as u8, Vec3::X * 5.0);
    let (far, text) = (Value::Vector(Vec3::new(1e30, -3e25, 7e37)), Value::Text("é".repeat(MAX_TEXT_BYTES / 2)));
    for (entity, field) in
        [id, other].into_iter().flat_map(|entity| (9..MAX_FIELDS).step_by(3).map(move |at| (entity, at)))
    {
        game.set_field(entity, field, far.clone());
        game.set_field(entity, field + 2, text.clone());
    }
    let message = Message { kind: LAST, body: Value::List(vec![Value::Int(i64::MIN); MAX_FIELDS].into()) };
    let now = game.now();
    assert_eq!(game.client(player).send_message(now, message.clone()), Ok(true));
    game.run(seconds(2));
    for (viewer, entity) in [(player, id), (player, other), (watcher, id)] {
        assert_eq!([45, 47].map(|field| game.shown_field(viewer, entity, field)), [far.clone(), text.clone()]);
    }
    assert!(game[watcher].events.contains(&ClientEvent::Message(Some(id), message)));
}

#[test]
fn a_difference_deep_in_the_largest_game_is_named() {
    let mut game = Match::on(levels::flat()).playing(descriptions::largest());
    let mut other = descriptions::largest();
    other.types[200].fields[40] = Field::new("stowaway", ValueType::Bool);
    let player = game.knock(Guest { game: Some(Arc::new(Game::new(other).unwrap())), ..Guest::default() });
    game.run(seconds(2));
    let names_it = |event: &ClientEvent| matches!(event, ClientEvent::Closed(reason) if reason.as_str().contains("this game has the field \"stowaway\""));
    assert_eq!(game.count(player, names_it), 1, "{:?}", game[player].events);
}

#[test]
fn one_more_of_anything_is_refused_with_its_limit() {
    let refusal = |change: fn(&mut GameSpec)| {
        let mut spec = descriptions::largest();
        change(&mut spec);
        Game::new(spec).unwrap_err().to_string()
    };
    assert!(refusal(|spec| spec.actions.push("more".into())).starts_with("action \"more\": there may be at most 32"));
    assert!(refusal(|spec| spec.types[9].effects.push("more".into())).contains("at most 32; merge some"));
    assert!(refusal(|spec| spec.types[9].fields.push(Field::new("more", ValueType::Bool))).contains("at most 48"));
    assert!(refusal(|spec| spec.types[9].name.push('x')).contains("a name of 1 to 64 bytes"));
    let wide = refusal(|spec| {
        spec.command_fields.iter_mut().for_each(|each| *each = Field::new(&each.name, ValueType::ANY_INT))
    });
    assert!(wide.ends_with("256 bytes in all; a number with a narrow range takes fewer"));
}
