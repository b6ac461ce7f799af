//! Everything slower than a tick: typed messages, low-frequency fields and the round clock.

use glam::Vec3;
use tickwire_session::{ClientEvent, RulesError, ServerEvent};
use tickwire_testkit::skirmish::{CHAT, MOTTO, RAW, SCORE, VOTE, chat, notice};
use tickwire_testkit::{Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Channel, EntityId, Message, Value};

fn heard(game: &Match, player: Player) -> Vec<(Option<EntityId>, Message)> {
    let messages = game[player].events.iter().filter_map(|event| match event {
        ClientEvent::Message(sender, message) => Some((*sender, message.clone())),
        _ => None,
    });
    messages.collect()
}

fn heard_by_rules(game: &mut Match) -> Vec<Message> {
    let messages = game.referee().events.iter().filter_map(|event| match event {
        ServerEvent::Message(_, message) => Some(message.clone()),
        _ => None,
    });
    messages.collect()
}

fn say(game: &mut Match, player: Player, message: Message) -> Result<bool, String> {
    let now = game.now();
    game.client(player).send_message(now, message)
}

fn vote(number: i64) -> Message {
    Message { kind: VOTE, body: Value::Int(number) }
}

#[test]
fn each_message_takes_its_route_once_and_in_order_under_loss() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100).loss(0.15));
    let (speaker, listener) = (game.join(), game.join());
    let sent = [chat("here", &[Vec3::new(1.0, 2.5, -3.0), Vec3::ZERO]), vote(7), chat("and here", &[])];
    sent.iter().for_each(|message| assert_eq!(say(&mut game, speaker, message.clone()), Ok(true)));
    game.run(seconds(2));
    game.server().send_message(Some(game.id(listener)), notice("just you")).unwrap();
    game.server().send_message(None, notice("all")).unwrap();
    game.run(seconds(2));
    let from = Some(game.id(speaker));
    assert_eq!(heard_by_rules(&mut game), sent);
    assert_eq!(heard(&game, speaker), [(None, notice("all"))]);
    let expected =
        [(from, sent[0].clone()), (from, sent[2].clone()), (None, notice("just you")), (None, notice("all"))];
    assert_eq!(heard(&game, listener), expected);
}

#[test]
fn a_message_of_the_wrong_direction_shape_size_or_rate_is_refused_where_it_is_sent() {
    let mut game = Match::on(levels::flat());
    let player = game.join();
    let refused = [
        notice("mine"),
        vote(10),
        chat(&"x".repeat(65), &[]),
        Message { kind: CHAT, ..vote(1) },
        Message { kind: 9, ..vote(1) },
    ];
    assert!(refused.into_iter().all(|message| say(&mut game, player, message).is_err()));
    assert!(matches!(game.server().send_message(None, vote(1)), Err(RulesError::BadMessage(_))));
    assert_eq!((0..20).filter(|_| say(&mut game, player, vote(1)) == Ok(true)).count(), 5);
    assert_eq!(heard_by_rules(game.settle()).len(), 5);
    assert_eq!(game.server().stats().faults, [0; 6]);
}

#[test]
fn raw_bytes_may_go_unreliably_both_ways() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100).loss(0.2));
    let player = game.join();
    let raw = |byte: u8| Message { kind: RAW, body: Value::Bytes(vec![byte; 200]) };
    for byte in 0..100 {
        say(&mut game, player, raw(byte)).unwrap();
        game.server().send_message(None, raw(byte)).unwrap();
        game.run(ms(20));
    }
    let down = heard(game.settle(), player).into_iter().map(|(_, message)| message).collect();
    for arrived in [heard_by_rules(&mut game), down] {
        assert!(
            (60..95).contains(&arrived.len())
                && arrived.iter().all(|message| (0..100).any(|byte| *message == raw(byte)))
        );
    }
}

#[test]
fn a_low_frequency_field_travels_reliably_and_only_on_change() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100).loss(0.2));
    let (scorer, watcher) = (game.join(), game.join());
    let id = game.id(scorer);
    game.run(seconds(2));
    game[watcher].down.record();
    for score in [1, 1, 2, 2, 2, 3] {
        game.set_field(id, SCORE, Value::Int(score));
        game.run(ms(500));
    }
    assert_eq!(game.settle().shown_field(watcher, id, SCORE), Value::Int(3));
    assert_eq!(game[watcher].down.take().iter().filter(|packet| packet.channel == Channel::Control).count(), 3);
    assert_eq!(game.count(watcher, |event| matches!(event, ClientEvent::FieldChanged(_, SCORE))), 3);
}

#[test]
fn an_owners_writes_are_throttled_and_passed_on() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    let (owner, watcher) = (game.join(), game.join());
    let (id, text) = (game.id(owner), |text: String| Value::Text(text));
    for count in 0..100 {
        game.client(owner).write_field(id, MOTTO, &text(format!("{count} {}", "x".repeat(29)))).unwrap();
        game.run(ms(10));
    }
    assert_eq!(game.settle().shown_field(watcher, id, MOTTO), text(format!("99 {}", "x".repeat(29))));
    assert!((5..=6).contains(&game.count(watcher, |event| matches!(event, ClientEvent::FieldChanged(_, MOTTO)))));
    assert!(game.client(watcher).write_field(id, MOTTO, &text("not mine".into())).is_err());
    assert!(game.client(owner).write_field(id, SCORE, &Value::Int(1000)).is_err());
}

#[test]
fn the_round_clock_ends_on_its_tick_and_a_late_joiner_reads_the_same() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    let early = game.join();
    let end = game.server().tick() + 1200;
    game.server().set_round_clock(Some(20.0));
    game.run(seconds(10));
    let late = game.join();
    for player in [early, late] {
        game.frame(player);
        let behind = game.client(player).round_seconds_left() - game.server().round_seconds_left();
        assert!((0.02..0.07).contains(&behind), "{behind}");
    }
    game.run_until("the round to end", |game| game.referee().events.contains(&ServerEvent::RoundClockEnded));
    assert_eq!(game.server().tick(), end);
    assert_eq!(game.settle().client(late).round_seconds_left(), 0.0);
}

#[test]
fn a_players_last_words_come_before_its_leaving() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    let (speaker, listener) = (game.join(), game.join());
    assert_eq!(say(&mut game, speaker, chat("bye", &[])), Ok(true));
    game.client(speaker).leave(tickwire_wire::Reason::new("Done."));
    game.run(seconds(1));
    let place = |is_it: fn(&ClientEvent) -> bool| game[listener].events.iter().position(is_it).unwrap();
    assert!(
        place(|event| matches!(event, ClientEvent::Message(..)))
            < place(|event| matches!(event, ClientEvent::PlayerLeft(..)))
    );
}
