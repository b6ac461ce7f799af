//! What the rules hide from a player is in none of its packets, whatever its client would have shown.

use glam::Vec3;
use tickwire_session::{ClientEvent, Server, TEAM_FIELD};
use tickwire_sim::{BotMode, Placement};
use tickwire_testkit::skirmish::{self, GRENADE, MOTTO, ORDERS, ROCKET, SOLDIER, WHOOSH, notice};
use tickwire_testkit::{Guest, Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Channel, EntityId, Holder, Occurrence, OccurrenceKind, Reason, ToClient, Value, read_occurrences};

/// All that a player has been sent reliably since the last call.
struct Mail {
    control: String,
    occurrences: Vec<Occurrence>,
}

fn mail(game: &mut Match, player: Player) -> Mail {
    let mut mail = Mail { control: String::new(), occurrences: Vec::new() };
    let core = game.server().game().clone();
    for packet in game[player].down.take_records() {
        match packet.channel {
            Channel::Control => mail.control += &format!("{:?}", ToClient::read(core.schema(), &packet.bytes).unwrap()),
            Channel::Shots => {
                let mut read = Vec::new();
                read_occurrences(&packet.bytes, &mut read).unwrap();
                mail.occurrences.extend(read);
            }
            _ => {}
        }
    }
    game[player].down.record();
    mail
}

fn watched_join(game: &mut Match) -> Player {
    let player = game.knock(Guest::default());
    game[player].down.record();
    game.run(seconds(2));
    assert!(game.client(player).player().is_some());
    player
}

fn text(words: &str) -> Value {
    Value::Text(words.into())
}

fn set_motto(server: &mut Server, id: EntityId, words: &str) {
    let core = server.game().clone();
    server.entity_mut(id).unwrap().set_field(&core, MOTTO, &text(words)).unwrap();
}

fn keep_for_team(server: &mut Server, id: EntityId, team: u8) {
    let entity = server.entity_mut(id).unwrap();
    entity.team = team;
    entity.exposure.team_only = true;
}

fn join_team(game: &mut Match, player: Player, team: u8) {
    let id = game.id(player);
    game.server().entity_mut(id).unwrap().team = team;
}

fn flat() -> Match {
    Match::on(levels::flat()).link(Link::rtt_ms(60))
}

#[test]
fn an_entity_that_is_hidden_on_the_tick_of_its_spawn_gives_nothing_away() {
    let mut game = flat();
    let (friend, enemy) = (watched_join(&mut game), watched_join(&mut game));
    join_team(&mut game, friend, 1);
    let (friend_id, enemy_id) = (game.id(friend), game.id(enemy));
    let [kept, gone] = [(); 2].map(|()| {
        let server = &mut *game.server();
        let id = server.spawn(SOLDIER, None, Placement::new(Vec3::X, 0.0)).unwrap().id;
        set_motto(server, id, "secret");
        server.emit_effect(id, WHOOSH, Vec3::X);
        // Neither of these may make the server tell of the entity before the rules have finished with it.
        server.send_message(None, notice("something is up")).unwrap();
        server.watch(enemy_id, None).unwrap();
        keep_for_team(server, id, 1);
        id
    });
    game.server().despawn(gone);
    game.settle();
    let Mail { control, occurrences } = mail(&mut game, enemy);
    assert!(control.contains("something is up") && !control.contains("secret"), "{control}");
    assert_eq!(occurrences, []);
    assert_eq!(game.shown_field(friend, kept, MOTTO), text("secret"));
    assert_eq!(mail(&mut game, friend).occurrences.len(), 2);
    assert_eq!(game.server().hidden_characters().count(), 0);
    keep_for_team(&mut game.server(), friend_id, 1);
    assert_eq!(game.server().hidden_characters().collect::<Vec<_>>(), [(friend_id, enemy_id)]);
}

#[test]
fn a_player_between_two_characters_keeps_its_team() {
    let mut game = flat();
    let player = game.join();
    let (id, [ours, theirs]) = (game.id(player), [(); 2].map(|()| game.spawn(SOLDIER, Vec3::X)));
    keep_for_team(&mut game.server(), ours, 1);
    keep_for_team(&mut game.server(), theirs, 2);
    game.server().despawn(id);
    game.server().set_field(Holder::Player(id), TEAM_FIELD, &Value::Int(1)).unwrap();
    [ours, theirs].into_iter().for_each(|entity| game.set_field(entity, MOTTO, text("secret")));
    game.settle();
    assert_eq!([ours, theirs].map(|entity| game.shown_field(player, entity, MOTTO)), ["secret", ""].map(text));
}

#[test]
fn fields_come_with_a_change_of_team_and_stop_with_the_next() {
    let mut game = flat();
    let player = watched_join(&mut game);
    let ping = game.spawn(SOLDIER, Vec3::X);
    keep_for_team(&mut game.server(), ping, 1);
    game.set_field(ping, ORDERS, text("detail"));
    let mut shown = Vec::new();
    for (team, words) in [(2, "first"), (1, "first"), (2, "second"), (0, "third"), (1, "third")] {
        join_team(&mut game, player, team);
        game.set_field(ping, MOTTO, text(words));
        let control = mail(game.settle(), player).control;
        assert_eq!(control.contains(words), team == 1);
        assert!(!control.contains("detail"));
        shown.push(game.shown_field(player, ping, MOTTO));
    }
    assert_eq!(shown, ["", "first", "first", "first", "third"].map(text));
}

#[test]
fn a_late_joiner_gets_nothing_that_the_rules_hide_from_it_as_it_arrives_or_resumes() {
    let mut game = flat();
    let thrower = game.join();
    let id = game.id(thrower);
    game.set_field(id, MOTTO, text("secret"));
    game.each_tick(move |server| {
        let players: Vec<_> = server.players().iter().map(|player| player.info.id).collect();
        players.into_iter().for_each(|player| server.entity_mut(id).unwrap().exposure.set_for(player, Some(false)));
    });
    game.wield(thrower, GRENADE);
    game.fire_at(thrower, Vec3::new(0.0, 30.0, -9.0));
    let late = watched_join(&mut game);
    let Mail { control, occurrences } = mail(game.settle(), late);
    assert!(control.contains("Spawned") && !control.contains("secret"));
    assert_eq!((occurrences, game.referee().blasts().len()), (Vec::new(), 1));

    game[late].joined.set_link(Link::PERFECT.loss(1.0));
    game.run(seconds(12));
    game[late].joined.set_link(Link::PERFECT);
    game.run_until("the resume", |game| game.stats(late).reconnects == 1);
    assert_eq!(game.settle().shown_field(late, id, MOTTO), text(""));
}

#[test]
fn a_hidden_shooter_is_not_heard_and_its_projectile_shows_once_it_is_revealed() {
    let mut game = flat();
    let (spy, other) = (game.join(), watched_join(&mut game));
    let (id, target) = (game.id(spy), game.add_bots(1, BotMode::Idle)[0]);
    game.place(spy, Vec3::ZERO);
    game.place(other, Vec3::X * 9.0);
    game.teleport(target, Vec3::NEG_Z * 9.0);
    keep_for_team(&mut game.server(), id, 1);
    game.run(ms(500));
    for weapon in [skirmish::RIFLE, ROCKET] {
        game.wield(spy, weapon);
        game.fire_at(spy, Vec3::new(0.0, 1.0, -9.0));
        game.run(seconds(1));
    }
    assert_eq!(game.referee().blasts()[0].contact.target, Some(target));
    game.wield(spy, GRENADE);
    game.fire_at(spy, Vec3::new(0.0, 30.0, 9.0));
    game.run(ms(500));
    assert_eq!(mail(&mut game, other).occurrences, []);

    game.server().entity_mut(id).unwrap().exposure.team_only = false;
    game.run(ms(400));
    let heard = mail(&mut game, other).occurrences;
    assert!(
        matches!(heard[..], [Occurrence { kind: OccurrenceKind::Launch(tickwire_wire::Launch { age: 1.., .. }), .. }]),
        "{heard:?}"
    );
    assert_eq!(game.client(other).projectiles().len(), 1);
}

#[test]
fn a_shot_does_not_name_the_hidden_entity_that_it_hit() {
    let mut game = flat();
    let (shooter, spy, other) = (game.join(), game.join(), watched_join(&mut game));
    let (id, other_id) = (game.id(spy), game.id(other));
    [(shooter, 0.0), (spy, 5.0), (other, -5.0)].into_iter().for_each(|(player, x)| game.place(player, Vec3::X * x));
    game.server().entity_mut(id).unwrap().exposure.set_for(other_id, Some(false));
    game.run(ms(500));
    game.fire_at_drawn(shooter, spy);
    assert_eq!(game.settle().hits_on(spy), 1);
    let heard = mail(&mut game, other).occurrences;
    assert!(
        matches!(heard[..], [Occurrence { kind: OccurrenceKind::Shot { contact, .. }, .. }] if contact.target.is_none())
    );
}

#[test]
fn a_spectator_gets_what_the_player_that_it_watches_does() {
    let mut game = flat();
    let watched = game.join();
    game.referee().benches_newcomers = true;
    let spectator = watched_join(&mut game);
    let (watched_id, spectator_id) = (game.id(watched), game.id(spectator));
    let [ours, theirs, cloaked] = [1.0, 2.0, 3.0].map(|x| game.spawn(SOLDIER, Vec3::X * x));
    join_team(&mut game, watched, 1);
    for (id, team, words) in [(ours, 1, "ours"), (theirs, 2, "theirs"), (cloaked, 1, "cloaked")] {
        keep_for_team(&mut game.server(), id, team);
        game.set_field(id, MOTTO, text(words));
    }
    game.server().entity_mut(cloaked).unwrap().exposure.set_for(watched_id, Some(false));
    for (whom, expected) in [(None, [false; 3]), (Some(watched_id), [true, false, false])] {
        game.server().watch(spectator_id, whom).unwrap();
        let control = mail(game.settle(), spectator).control;
        assert_eq!(["ours", "theirs", "cloaked"].map(|words| control.contains(words)), expected);
    }
}

#[test]
fn a_player_with_no_character_gets_nothing_that_distance_or_walls_could_hide() {
    for by_walls in [false, true] {
        let mut spec = skirmish::spec();
        spec.types[usize::from(SOLDIER)].relevance_distance = (!by_walls).then_some(50.0);
        let mut game = flat().playing(spec).options(|options| options.cull_hidden = by_walls);
        let (enemy, dead) = (game.join(), watched_join(&mut game));
        game.referee().benches_newcomers = true;
        let unspawned = watched_join(&mut game);
        let (enemy_id, dead_id, drone) = (game.id(enemy), game.id(dead), game.spawn(skirmish::DRONE, Vec3::X));
        game.server().despawn(dead_id);
        game.run(ms(500));
        game.fire_at(enemy, Vec3::new(0.0, 1.0, -9.0));
        game.settle();
        for player in [dead, unspawned] {
            assert_eq!([enemy_id, drone].map(|id| game.client(player).view(id).unwrap().is_relevant), [false, true]);
            assert_eq!(mail(&mut game, player).occurrences, []);
        }
    }
}

#[test]
fn an_effect_on_the_tick_of_a_spawn_reaches_only_those_who_get_the_entity() {
    let mut spec = skirmish::spec();
    spec.types[usize::from(SOLDIER)].relevance_distance = Some(10.0);
    let mut game = flat().playing(spec).options(|options| options.hearing_distance = 1.0);
    let (near, far) = (watched_join(&mut game), watched_join(&mut game));
    game.place(near, Vec3::X * 5.0);
    game.place(far, Vec3::X * 20.0);
    let id = game.spawn(SOLDIER, Vec3::ZERO);
    game.server().emit_effect(id, WHOOSH, Vec3::ZERO);
    game.settle();
    assert_eq!([near, far].map(|player| mail(&mut game, player).occurrences.len()), [1, 0]);
}

#[test]
fn a_player_that_is_kicked_still_gets_the_messages_of_that_tick() {
    let mut game = flat();
    let (kicked, other) = (game.join(), game.join());
    let id = game.id(kicked);
    game.server().send_message(Some(id), notice("to you")).unwrap();
    game.server().send_message(None, notice("to all")).unwrap();
    game.server().kick(id, Reason::new("Out."));
    game.settle();
    let is_message = |event: &ClientEvent| matches!(event, ClientEvent::Message(..));
    assert_eq!([kicked, other].map(|player| game.count(player, is_message)), [2, 1]);
}
