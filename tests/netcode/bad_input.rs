//! Bad packets are dropped and counted, one who persists is disconnected with a reason, and the match is unharmed.

use glam::{Vec2, Vec3};
use tickwire_session::{BuiltInButtons, ClientEvent, Fault, RulesError, TriggerAction};
use tickwire_sim::{BotMode, Placement};
use tickwire_testkit::skirmish::{MOTTO, SCORE, SOLDIER, chat, notice};
use tickwire_testkit::{Fate, Link, Match, Packet, Player, levels, ms, seconds};
use tickwire_wire::{
    BitWriter, Button, Changes, Channel, Command, CommandPacket, ConnectionId, Effect, EntityId, Entry, FieldValues,
    Holder, Life, Occurrence, OccurrenceKind, ReliablePacket, Source, Tick, ToClient, ToServer, Value, ViewTime,
    split_in_parts, write_occurrences,
};

/// A match with a cheat, and an honest player who keeps running.
fn two_players() -> (Match, Player, Player) {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(60));
    let (cheat, honest) = (game.join(), game.join());
    game.place(honest, Vec3::ZERO);
    game.strafe(honest, seconds(1));
    (game, cheat, honest)
}

fn connection(game: &Match, player: Player) -> ConnectionId {
    game.server().connections().find(|link| link.player == game.id(player)).unwrap().connection
}

/// Hands the server what `forge` makes: once, and then four at a time until the cheat is gone.
fn assert_refused(fault: Fault, words: &str, forge: impl Fn(&mut Match, Player, Player) -> Packet) {
    let (mut game, cheat, honest) = two_players();
    let from = connection(&game, cheat);
    game[cheat].up.record();
    game.run(ms(100));
    let send = |game: &mut Match, copies| {
        let Packet { channel, bytes } = forge(game, cheat, honest);
        (0..copies).for_each(|_| game.server().receive(game.now(), from, channel, &bytes));
    };
    send(&mut game, 1);
    assert_eq!((game.faults(fault), game.server().stats().faults.iter().sum::<u64>()), (1, 1), "{words}");
    assert_eq!(game.settle()[cheat].farewell(), None, "one bad packet is forgiven");
    for _ in 0..300 {
        if game.server().player(game.id(cheat)).is_some() {
            send(&mut game, 4);
            game.run(ms(20));
        }
    }
    assert!(
        game.settle()[cheat].farewell().is_some_and(|reason| reason.contains(words)),
        "{:?}",
        game[cheat].farewell()
    );
    assert_unharmed(&game, honest);
}

fn assert_unharmed(game: &Match, honest: Player) {
    let (id, stats) = (game.id(honest), game.stats(honest));
    assert_eq!((game[honest].farewell(), stats.corrections, stats.packets_dropped), (None, 0, 0));
    assert_eq!((game.field(id, SCORE), game.field(id, MOTTO)), (Value::Int(0), Value::Text(String::new())));
}

fn control(game: &Match, message: ToServer) -> Packet {
    Packet { channel: Channel::Control, bytes: game.encode(&message) }
}

fn is_commands(packet: &Packet) -> bool {
    packet.channel == Channel::State
}

/// A record as it is framed in a lane or a loose batch.
fn framed(record: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    Entry::Record(Life::Fleeting, record).write(&mut bytes);
    bytes
}

/// A packet with the cheat's next command but one, after a change.
fn altered_command(game: &mut Match, cheat: Player, change: impl FnOnce(&mut Command)) -> Packet {
    let CommandPacket { acknowledgement, mut commands } =
        CommandPacket::read(&game[cheat].up.take().into_iter().rfind(is_commands).unwrap().bytes).unwrap();
    let (mut command, mut out) = (commands.pop().unwrap(), BitWriter::default());
    command.number = command.number + 2;
    change(&mut command);
    CommandPacket::write(acknowledgement, &[command], &mut out);
    Packet { channel: Channel::State, bytes: out.finish().to_vec() }
}

#[test]
fn malformed_packets() {
    for channel in [Channel::Control, Channel::State, Channel::Shots, Channel::Loose, Channel::Calls(3)] {
        assert_refused(Fault::Malformed, "malformed", |_, _, _| Packet { channel, bytes: vec![0xdd; 7] });
    }
    let hello = || ToServer::Hello { version: 1, greeting: Default::default() };
    assert_refused(Fault::Malformed, "malformed", |game, _, _| control(game, hello()));
}

#[test]
fn command_data_that_is_out_of_range() {
    let too_fast = |command: &mut Command| command.data = [31].into_iter().collect();
    assert_refused(Fault::Malformed, "malformed", |game, cheat, _| altered_command(game, cheat, too_fast));
}

#[test]
fn oversized_packets() {
    assert_refused(Fault::Oversized, "oversized", |_, _, _| Packet { channel: Channel::State, bytes: vec![0; 1141] });
}

#[test]
fn stale_commands_and_commands_from_the_future_are_dropped_and_no_misconduct() {
    for shift in [-100, 20] {
        let (mut game, late, _) = two_players();
        game[late].up.record();
        game.run(ms(100));
        let Packet { channel, bytes } = altered_command(&mut game, late, |command| command.tick = command.tick + shift);
        let from = connection(&game, late);
        (0..5000).for_each(|_| game.server().receive(game.now(), from, channel, &bytes));
        assert_eq!((game.faults(Fault::Stale), game.settle()[late].farewell()), (5000, None));
    }
}

#[test]
fn a_flood_of_unreliable_packets() {
    let (mut game, cheat, honest) = two_players();
    game[cheat].up.record();
    game.run(ms(100));
    let (from, packet) = (connection(&game, cheat), game[cheat].up.take().into_iter().rfind(is_commands).unwrap());
    (0..11_000).for_each(|_| game.server().receive(game.now(), from, packet.channel, &packet.bytes));
    assert_eq!(game.settle()[cheat].farewell(), Some("Disconnected for flooding the server."));
    assert_unharmed(&game, honest);
}

#[test]
fn a_view_time_of_a_snapshot_that_was_never_sent() {
    let ahead = |command: &mut Command| command.view = ViewTime::at(command.tick + 30);
    assert_refused(Fault::ForgedView, "never sent", |game, cheat, _| altered_command(game, cheat, ahead));
}

#[test]
fn a_view_time_that_blends_across_snapshots_which_the_client_has_acknowledged() {
    // It would count as recent, yet drag every target toward where it was a second ago.
    let wide =
        |command: &mut Command| command.view = ViewTime { older: command.view.older - 60, gap: 60, fraction: 255 };
    assert_refused(Fault::ForgedView, "never sent", |game, cheat, _| altered_command(game, cheat, wide));
}

#[test]
fn a_view_time_that_goes_back_to_catch_a_target_is_held_to_the_one_before() {
    let (mut game, cheat, honest) = two_players();
    game.place(cheat, Vec3::new(3.0, 0.0, 10.0));
    game.run_until("a run to the right", |game| (1.0..1.2).contains(&game.drawn(cheat, game.id(honest)).x));
    let (then, chest) = (game.client(cheat).view_time().unwrap(), game.drawn(cheat, game.id(honest)) + Vec3::Y * 1.3);
    game.run(ms(150));
    game[cheat].up.filter(move |packet| {
        if !is_commands(packet) {
            return Fate::Pass;
        }
        let (mut read, mut out) = (CommandPacket::read(&packet.bytes).unwrap(), BitWriter::default());
        read.commands.iter_mut().flat_map(|command| &mut command.events).for_each(|event| event.view = then);
        CommandPacket::write(read.acknowledgement, &read.commands, &mut out);
        packet.bytes = out.finish().to_vec();
        Fate::Pass
    });
    game.fire_at(cheat, chest);
    assert_eq!(
        (game.settle().referee().shots().len(), game.hits_on(honest), game.faults(Fault::ForgedView)),
        (1, 0, 1)
    );
}

#[test]
fn a_view_time_that_is_always_older_than_the_link_explains_is_cut_short() {
    for (ticks_back, is_capped) in [(0, false), (14, true)] {
        let mut game = Match::on(levels::flat()).link(Link::PERFECT).options(|options| options.max_rewind = ms(500));
        let cheat = game.join();
        game.run(seconds(1));
        game[cheat].up.filter(move |packet| {
            if is_commands(packet) {
                let (mut read, mut out) = (CommandPacket::read(&packet.bytes).unwrap(), BitWriter::default());
                for command in &mut read.commands {
                    let views = command.events.iter_mut().map(|event| &mut event.view).chain([&mut command.view]);
                    views.for_each(|view| view.older = view.older - ticks_back);
                }
                CommandPacket::write(read.acknowledgement, &read.commands, &mut out);
                packet.bytes = out.finish().to_vec();
            }
            Fate::Pass
        });
        game.run(seconds(3));
        game.tap(cheat, Button::FIRE);
        assert_eq!(game.settle().referee().shots()[0].capped, is_capped);
    }
}

#[test]
fn a_write_to_anothers_field_or_to_one_that_is_not_owner_written() {
    let write = |game: &Match, of: Player, claimed_by: Player, field, value| {
        let mut entity = game.server().entity(game.id(of)).unwrap().identity();
        entity.owner = Some(game.id(claimed_by));
        control(game, ToServer::Write(Changes::setting(Holder::Entity(entity), vec![(field, value)])))
    };
    let rude = || Value::Text("rude".into());
    assert_refused(Fault::Forbidden, "may not", |game, _, honest| write(game, honest, honest, MOTTO, rude()));
    assert_refused(Fault::Forbidden, "may not", |game, cheat, honest| write(game, honest, cheat, MOTTO, rude()));
    assert_refused(Fault::Forbidden, "may not", |game, cheat, _| write(game, cheat, cheat, SCORE, Value::Int(9)));
}

#[test]
fn a_message_of_the_wrong_direction_channel_size_or_type() {
    assert_refused(Fault::Forbidden, "may not", |game, _, _| control(game, ToServer::Message(notice("obey"))));
    let loose = |game: &Match| {
        let batch = framed(&game.encode(&ToServer::Message(chat("hi", &[]))));
        let (head, body) = split_in_parts(Tick(1), &batch).next().unwrap();
        Packet { channel: Channel::Loose, bytes: [&head, body].concat() }
    };
    assert_refused(Fault::Forbidden, "may not", |game, _, _| loose(game));
    assert_refused(Fault::Malformed, "malformed", |game, _, _| {
        control(game, ToServer::Message(chat(&"x".repeat(65), &[])))
    });
    let mut unknown = BitWriter::default();
    unknown.bits(4, 8);
    unknown.count(77);
    let bytes = unknown.finish().to_vec();
    assert_refused(Fault::Malformed, "malformed", |_, _, _| Packet { channel: Channel::Control, bytes: bytes.clone() });
}

#[test]
fn a_flood_of_messages_or_of_packets() {
    for (message, most_heard) in [(ToServer::Message(chat("spam", &[])), 95), (ToServer::WantChecked(false), 0)] {
        let (mut game, cheat, honest) = two_players();
        let bytes = game.encode(&message);
        for _ in 0..30 {
            (0..500).for_each(|_| game[cheat].up.forge(Channel::Control, &bytes));
            game.frame(cheat);
        }
        assert_eq!(game.settle()[cheat].farewell(), Some("Disconnected for flooding the server."));
        assert_eq!(game.faults(Fault::Flood), 1);
        assert!(game.count(honest, |event| matches!(event, ClientEvent::Message(..))) <= most_heard);
        assert_unharmed(&game, honest);
    }
}

#[test]
fn a_client_drops_and_counts_a_bad_snapshot_and_leaves_on_a_bad_reliable_packet() {
    let (mut game, _, player) = two_players();
    let [low, high, ..] = (game.server().tick() + 1).0.to_le_bytes();
    game[player].down.forge(Channel::State, &[low, high, 0, 0xff]);
    assert_eq!((game.settle().stats(player).packets_dropped, game[player].farewell()), (1, None));
    game[player].down.forge(Channel::Control, &[0xee]);
    assert!(game.settle()[player].farewell().unwrap().contains("unreadable"));
}

#[test]
fn a_client_passes_on_no_effect_or_trigger_that_its_game_lacks() {
    let (mut game, other, player) = two_players();
    let source = Source { entity: game.id(other), ..Source::default() };
    let forged = [Effect::Named(1), Effect::Trigger(0)]
        .map(|effect| Occurrence { source, kind: OccurrenceKind::Effect { effect, position: Vec3::ZERO } });
    let mut out = BitWriter::default();
    write_occurrences(game.server().tick(), None, &forged, &mut out);
    game[player].down.forge(Channel::Shots, &[&ReliablePacket::data_head(false)[..], &framed(out.finish())].concat());
    assert_eq!(game.settle().count(player, |event| matches!(event, ClientEvent::Effect(..))), 0);
    assert_eq!(game[player].farewell(), None);
}

#[test]
fn a_client_leaves_a_server_that_announces_players_or_entities_without_end() {
    for is_players in [true, false] {
        let (mut game, _, player) = two_players();
        let soldier = game.server().entity(game.id(player)).unwrap().identity();
        for id in (100..200 + 8 * tickwire_wire::MAX_ENTITIES as u32).map(EntityId) {
            let message = match is_players {
                true => ToClient::PlayerJoined(tickwire_wire::PlayerInfo { id, name: "Nobody".into() }),
                false => ToClient::Spawned(
                    Tick(0),
                    FieldValues { entity: tickwire_wire::Identity { id, ..soldier }, values: vec![] },
                ),
            };
            let mut out = BitWriter::default();
            message.write(game.server().game().schema(), &mut out);
            game[player].down.forge(Channel::Control, out.finish());
        }
        assert!(game.settle()[player].farewell().is_some_and(|reason| reason.contains("count of")));
    }
}

#[test]
fn mistakes_of_the_rules_are_refused_or_ignored_and_the_match_goes_on() {
    let level = levels::furnished("zone", vec![levels::door()], vec![levels::zone(TriggerAction::Notify)]);
    let mut game =
        Match::on(level).options(|options| (options.snapshot_interval, options.max_rewind) = (9, seconds(9)));
    let (player, bot) = (game.join(), game.add_bots(1, BotMode::Idle)[0]);
    let (nobody, nowhere) = (EntityId(77), Placement::new(Vec3::NAN, f32::NAN));
    {
        let server = &mut *game.server();
        assert_eq!(server.spawn_character(nobody, SOLDIER, nowhere), Err(RulesError::NoPlayer(nobody)));
        assert_eq!(server.spawn_character(bot, SOLDIER, nowhere), Err(RulesError::HasCharacter(bot)));
        assert!([3, 200].iter().all(|&kind| server.spawn(kind, None, nowhere).is_err()));
        assert!(server.spawn_character(bot, 200, nowhere).is_err());
        server.set_platform_open(5, true);
        server.set_trigger_enabled(5, false);
        server.set_round_clock(Some(f32::NAN));
        server.emit_effect(nobody, 9, Vec3::NAN);
        server.emit_effect(bot, 9, Vec3::INFINITY);
        server.trace(
            Some(nobody),
            tickwire_session::Ray::between(Vec3::NAN, Vec3::INFINITY, f32::NAN).into(),
            Default::default(),
        );
        server.overlap(Some(bot), tickwire_sim::Convex::sphere(&Vec3::NAN, -1.0), Default::default());
        let core = server.game().clone();
        let soldier = server.entity_mut(bot).unwrap();
        soldier.teleport(nowhere);
        soldier.push(Vec3::NAN);
        soldier.set_alive(false);
        soldier.play_gesture(&core, 1000);
    }
    let start = game.position(player);
    game.walk(player, Vec2::Y, seconds(1));
    assert!(game.position(player).distance(start) > 5.0 && game.drawn(player, bot).is_finite());
    assert!(!game.client(player).is_trigger_enabled(5) && game.client(player).platform(1).is_none());
    assert!(
        game.client(player).field(bot, 99).is_none()
            && game.client(player).write_field(bot, 99, &Value::Int(0)).is_err()
    );
    assert_unharmed(&game, player);
}
