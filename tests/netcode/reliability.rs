//! What a send has accepted arrives, in a burst and across an outage, or the connection ends openly.

use glam::Vec3;
use tickwire_runtime::{Notice, Order};
use tickwire_session::settings::MAX_BACKLOG_BYTES;
use tickwire_session::{ClientEvent, ServerEvent};
use tickwire_testkit::skirmish::{MOTTO, SCORE, SOLDIER, chat, notice};
use tickwire_testkit::{Guest, Link, Match, Player, Way, levels, ms, seconds};
use tickwire_wire::{Call, Delivery, Reason, Value};

const LINK: Link = Link::rtt_ms(60);

fn alone() -> (Match, Player) {
    let mut game = Match::on(levels::flat()).link(LINK);
    let player = game.join();
    (game, player)
}

fn reliable(channel: u8, bytes: Vec<u8>) -> Call {
    Call { delivery: Delivery::Reliable, channel, bytes }
}

fn call_down(game: &mut Match, player: Player, call: Call) {
    game.hosting.obey(game.now(), Order::Call(game.id(player), call));
}

fn calls_heard(game: &Match, player: Player) -> Vec<&Call> {
    game[player]
        .events
        .iter()
        .filter_map(|event| if let ClientEvent::Call(call) = event { Some(call) } else { None })
        .collect()
}

fn take_calls_up(game: &mut Match) -> Vec<Call> {
    let call = |notice| if let Notice::Call(_, call) = notice { Some(call) } else { None };
    game.hosting.notices.drain(..).filter_map(call).collect()
}

#[test]
fn a_burst_of_four_megabytes_or_of_fifty_thousand_calls_arrives_each_way() {
    for (count, length) in [(64u32, 65_000), (50_000, 4)] {
        let (mut game, player) = alone();
        let calls: Vec<_> = (0..count).map(|each| reliable(0, each.to_le_bytes().repeat(length / 4))).collect();
        for call in &calls {
            game.client(player).send_call(call);
            call_down(&mut game, player, call.clone());
        }
        let mut up = Vec::new();
        let took = game.run_until("every call", |game| {
            up.extend(take_calls_up(game));
            up.len() == calls.len()
        });
        println!("{count} calls of {length} bytes went up in {took:?}");
        assert!(up == calls && calls_heard(game.settle(), player).into_iter().eq(&calls));
        assert_eq!((game.stats(player).reconnects, game.server().stats().faults), (0, [0; 6]));
    }
}

#[test]
fn a_transfer_on_one_channel_holds_up_no_other_channel_and_no_message() {
    let (mut game, player) = alone();
    (0..100).for_each(|_| call_down(&mut game, player, reliable(1, vec![0; 60_000])));
    game.run(ms(500));
    call_down(&mut game, player, reliable(2, vec![2]));
    game.server().send_message(None, notice("hello")).unwrap();
    game.run(ms(300));
    assert_eq!(calls_heard(&game, player).iter().filter(|call| call.channel == 2).count(), 1);
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::Message(..))), 1);
    assert!(calls_heard(&game, player).len() < 30);
}

#[test]
fn ordered_calls_never_go_back_and_each_channel_has_its_own_order() {
    let (mut game, player) = alone();
    game[player].joined.set_link(LINK.reordering(0.2));
    for number in 0..200 {
        for (channel, delivery) in [(0, Delivery::Unreliable), (1, Delivery::Ordered), (2, Delivery::Ordered)] {
            call_down(&mut game, player, Call { delivery, channel, bytes: vec![number; 1350] });
        }
        game.tick();
    }
    let heard = calls_heard(game.settle(), player);
    let on =
        |channel| heard.iter().filter(|call| call.channel == channel).map(|call| call.bytes[0]).collect::<Vec<_>>();
    assert!(!on(0).is_sorted() && on(1).is_sorted() && on(2).is_sorted() && on(1) != on(2));
    assert!((0..3).all(|channel| (80..200).contains(&on(channel).len())), "{:?}", [0, 1, 2].map(|each| on(each).len()));
}

#[test]
fn messages_at_their_full_rate_outlast_an_outage_and_past_sixteen_seconds_of_them_the_call_refuses() {
    let (mut game, player) = alone();
    game[player].joined.set_link(LINK.loss(1.0));
    let mut accepted = 0;
    for _ in 0..150 {
        let now = game.now();
        accepted += usize::from(game.client(player).send_message(now, chat("hi", &[])).unwrap());
        game.run(ms(200));
    }
    game[player].joined.set_link(LINK);
    game.run(seconds(3));
    let heard = game.referee().events.iter().filter(|event| matches!(event, ServerEvent::Message(..))).count();
    assert_eq!((accepted, heard, game.stats(player).reconnects), (80, 80, 1));
}

#[test]
fn what_was_missed_plays_once_the_views_are_back_and_while_its_sender_is_in_the_roster() {
    let (mut game, anna) = alone();
    let id = game.id(anna);
    game[anna].joined.set_link(LINK.loss(1.0));
    game.client(anna).write_field(id, MOTTO, &Value::Text("brb".into())).unwrap();
    game.run(seconds(12));
    game[anna].events.clear();
    let ben = game.join();
    let now = game.now();
    game.client(ben).send_message(now, chat("anyone?", &[])).unwrap();
    game.client(ben).leave(Reason::new("Bye."));
    game.settle().server().send_message(Some(id), notice("welcome back")).unwrap();
    game[anna].joined.set_link(LINK);
    game.run(seconds(3));
    let story = game[anna].events.iter().filter_map(|event| match event {
        ClientEvent::PlayerJoined(_) => Some("joined"),
        ClientEvent::Message(Some(_), _) => Some("chat"),
        ClientEvent::PlayerLeft(..) => Some("left"),
        ClientEvent::Shown(_) => Some("view"),
        ClientEvent::Message(None, _) => Some("notice"),
        _ => None,
    });
    assert_eq!(story.collect::<Vec<_>>(), ["joined", "chat", "left", "view", "notice"]);
    assert_eq!(game.field(id, MOTTO), Value::Text("brb".into()));
}

#[test]
fn calls_keep_their_side_of_a_change_of_level_under_loss_and_across_an_outage() {
    for (link, wait) in [(LINK.loss(0.3), ms(0)), (LINK.loss(1.0), seconds(12))] {
        let (mut game, player) = alone();
        game[player].joined.set_link(link);
        game.run(wait);
        game[player].events.clear();
        for name in ["second", "third"] {
            (0..20).for_each(|channel| call_down(&mut game, player, reliable(channel, vec![0; 900])));
            game.change_level(levels::furnished(name, vec![], vec![]));
        }
        call_down(&mut game, player, reliable(3, vec![1]));
        game.run(seconds(2));
        game[player].joined.set_link(LINK);
        game.run(seconds(8));
        let story = game[player].events.iter().filter_map(|event| match event {
            ClientEvent::Call(_) => Some('c'),
            ClientEvent::LoadLevel(_) => Some('L'),
            _ => None,
        });
        assert_eq!(story.collect::<String>(), format!("{0}L{0}Lc", "c".repeat(20)));
        assert_eq!(game.client(player).stage().unwrap().level.name, "third");
    }
}

#[test]
fn last_words_arrive_before_a_goodbye_in_either_direction() {
    for seed in 0..10 {
        let mut game = Match::on(levels::flat()).link(LINK).options(|options| options.seed = seed);
        let (leaver, kicked) = (game.join(), game.join());
        [leaver, kicked].into_iter().for_each(|player| game[player].joined.set_link(LINK.loss(0.2)));
        for channel in 0..8 {
            game.client(leaver).send_call(&reliable(channel, vec![0; 2000]));
            call_down(&mut game, kicked, reliable(channel, vec![0; 2000]));
        }
        game.client(leaver).leave(Reason::new("Bye."));
        game.server().kick(game.id(kicked), Reason::new("Out."));
        game.run(seconds(5));
        assert_eq!((take_calls_up(&mut game).len(), calls_heard(&game, kicked).len()), (8, 8));
        assert_eq!((game[kicked].farewell(), game.server().humans()), (Some("Out."), 0));
    }
}

#[test]
fn calls_wait_with_their_sender_while_the_host_is_not_listening() {
    let (mut game, player) = alone();
    for number in 0..60_000u32 {
        game.client(player).send_call(&reliable(0, number.to_le_bytes().to_vec()));
    }
    game.run(seconds(20));
    assert!(game.hosting.notices.len() < 20_000);
    let mut heard = 0;
    game.run_until("every call", |game| {
        heard += take_calls_up(game).len();
        heard == 60_000
    });
    assert_eq!(game[player].farewell(), None);
}

#[test]
fn many_small_changes_outlast_a_hole_and_a_reader_that_stalls_for_minutes() {
    for (way, hole, stall) in [(Way::Enet, seconds(8), ms(0)), (Way::Loopback, ms(0), seconds(150))] {
        let mut game = Match::on(levels::flat()).link(LINK);
        let things: Vec<_> = (0..100).map(|index| game.spawn(SOLDIER, Vec3::X * index as f32)).collect();
        let (player, last) = (game.join_as(Guest { way, ..Guest::default() }), things[99]);
        game.each_tick(move |server| {
            let (spec, score) = (server.game().clone(), Value::Int(i64::from(server.tick().0 / 3 % 1000)));
            things.iter().for_each(|&id| server.entity_mut(id).unwrap().set_field(&spec, SCORE, &score).unwrap());
        });
        game[player].joined.set_link(LINK.loss(if hole.is_zero() { 0.0 } else { 1.0 }));
        game.stall(player, stall);
        game.run(hole + stall);
        game[player].joined.set_link(LINK);
        game.run(seconds(12));
        let (Value::Int(shown), Value::Int(real)) = (game.shown_field(player, last, SCORE), game.field(last, SCORE))
        else {
            panic!("a score is a whole number");
        };
        assert!((0..5).contains(&(real - shown)) && game.stats(player).reconnects == 0, "{shown} of {real}");
    }
}

#[test]
fn past_the_bound_of_a_backlog_either_end_says_why_the_player_leaves() {
    let too_many = MAX_BACKLOG_BYTES / 60_000 + 2;
    let (mut game, player) = alone();
    (0..too_many).for_each(|_| call_down(&mut game, player, reliable(0, vec![0; 60_000])));
    game.run(seconds(3));
    assert_eq!(game[player].farewell(), Some("The connection could not keep up with the data sent over it."));

    let (mut game, player) = alone();
    (0..too_many).for_each(|_| game.client(player).send_call(&reliable(0, vec![0; 60_000])));
    let now = game.now();
    assert_eq!(game.client(player).send_message(now, chat("hi", &[])), Ok(false));
    game.run(seconds(3));
    assert_eq!(
        (game[player].farewell(), game.server().humans()),
        (Some("The game sent more than its connection could carry."), 0)
    );
}
