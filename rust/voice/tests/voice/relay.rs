use glam::Vec3;
use tickwire_transport::{Channel, Link, SideLink};
use tickwire_voice::{MAX_SPEAKERS, Order, PACKETS_PER_SECOND, Reach};
use tickwire_wire::Token;

use crate::kit::RATE;
use crate::kit::room::{RAW, Room, id, token};
use crate::kit::signals::tone;

fn hum(room: &mut Room, speaker: usize, seconds: f64) {
    room.speak(speaker, RAW, tone(300.0, 0.1, seconds, RATE));
}

/// The players to whom a speaker's packets are sent.
fn audience(room: &mut Room, speaker: usize) -> Vec<usize> {
    let received = |room: &Room, player| room.status(player).packets_received;
    let before: Vec<_> = (0..room.players.len()).map(|player| received(room, player)).collect();
    hum(room, speaker, 0.1);
    room.run(0.5);
    (0..room.players.len()).filter(|&player| received(room, player) > before[player]).collect()
}

/// Takes over player 1's connection, to send bytes of the test's choosing.
fn bare_link(room: &mut Room) -> SideLink {
    room.order(1, Order::Door(None));
    let mut link = SideLink::new(room.door(token(1), Link::PERFECT));
    for _ in 0..3 {
        while link.poll(room.now).is_some() {}
        room.run(0.01);
    }
    link
}

#[test]
fn everyone_but_the_speaker_hears_by_default() {
    assert_eq!(audience(&mut Room::new(4, Link::PERFECT), 1), [0, 2, 3]);
}

#[test]
fn a_team_hears_only_itself() {
    let mut room = Room::new(4, Link::PERFECT);
    room.relay.routing.reach = Reach::Team;
    room.relay.routing.members.iter_mut().zip([1, 2, 1, 2]).for_each(|(member, team)| member.team = team);
    assert_eq!([audience(&mut room, 0), audience(&mut room, 3)], [[2], [1]]);
}

#[test]
fn proximity_ends_at_its_range_but_a_channel_does_not() {
    let mut room = Room::new(4, Link::PERFECT);
    room.relay.routing.reach = Reach::Proximity(10.0);
    for (member, x) in room.relay.routing.members.iter_mut().zip([Some(0.0), Some(9.0), Some(11.0), None]) {
        member.position = x.map(|x| Vec3::X * x);
    }
    assert_eq!([0, 1, 3].map(|speaker| audience(&mut room, speaker)), [vec![1], vec![0, 2], vec![]]);
    [0, 3].into_iter().for_each(|player| room.relay.routing.members[player].channel = 7);
    assert_eq!([0, 1, 3].map(|speaker| audience(&mut room, speaker)), [[3], [2], [0]]);
}

#[test]
fn a_hidden_speaker_is_near_nobody_that_it_is_hidden_from() {
    let mut room = Room::new(3, Link::PERFECT);
    room.relay.routing.members.iter_mut().for_each(|member| member.position = Some(Vec3::ZERO));
    room.relay.routing.hidden = vec![(id(0), id(1))];
    assert_eq!(audience(&mut room, 0), [1, 2], "a voice that carries everywhere tells of no place");
    room.relay.routing.reach = Reach::Proximity(10.0);
    assert_eq!([audience(&mut room, 0), audience(&mut room, 1)], [vec![2], vec![0, 2]]);
}

#[test]
fn a_silenced_player_still_hears() {
    let mut room = Room::new(2, Link::PERFECT);
    room.relay.routing.members[1].is_silenced = true;
    assert_eq!([audience(&mut room, 1), audience(&mut room, 0)], [vec![], vec![1]]);
}

#[test]
fn a_muted_player_is_not_even_sent_and_that_outlasts_a_new_connection() {
    let mut room = Room::new(3, Link::PERFECT);
    room.order(0, Order::Muted([id(1)].into()));
    assert_eq!([audience(&mut room, 1), audience(&mut room, 2)], [vec![2], vec![0, 1]]);
    room.order(0, Order::Door(Some(room.door(token(0), Link::PERFECT))));
    assert_eq!(audience(&mut room, 1), [2]);
    room.order(0, Order::Muted([].into()));
    assert_eq!(audience(&mut room, 1), [0, 2]);
}

#[test]
fn a_seventeenth_speaker_waits_for_one_of_the_others_to_stop() {
    let mut room = Room::new(MAX_SPEAKERS + 2, Link::PERFECT);
    (1..=MAX_SPEAKERS).for_each(|speaker| hum(&mut room, speaker, if speaker == 1 { 0.5 } else { 1.0 }));
    room.run(0.1);
    hum(&mut room, MAX_SPEAKERS + 1, 1.0);
    room.run(0.3);
    assert_eq!(room.status(0).speakers, (1..=MAX_SPEAKERS).map(id).collect::<Vec<_>>());
    room.run(0.4);
    assert_eq!(room.status(0).speakers, (2..=MAX_SPEAKERS + 1).map(id).collect::<Vec<_>>());
    assert!(room.relay.stats().crowded_out > 0);
}

#[test]
fn a_wrong_or_expired_token_neither_speaks_nor_hears() {
    let mut room = Room::new(4, Link::PERFECT);
    room.order(2, Order::Door(Some(room.door(Token([99; 16]), Link::PERFECT))));
    room.passes.grant((0..3).map(|player| (id(player), token(player))));
    assert_eq!([1, 2, 3].map(|speaker| audience(&mut room, speaker)), [vec![0], vec![], vec![]]);
    assert!(room.relay.stats().dropped > 0);
}

#[test]
fn a_flood_is_cut_to_the_rate_and_malformed_packets_go_nowhere() {
    let mut room = Room::new(2, Link::PERFECT);
    let mut link = bare_link(&mut room);
    for (channel, length) in [(Channel::State, 3), (Channel::State, 500), (Channel::Shots, 40), (Channel::Control, 5)] {
        link.send(room.now, channel, &vec![1; length]);
    }
    room.run(1.0);
    assert_eq!((room.relay.stats().dropped, room.status(0).packets_received), (4, 0));
    (0..1000).for_each(|_| link.send(room.now, Channel::State, &[1; 40]));
    room.run(0.1);
    assert_eq!(room.status(0).packets_received, u64::from(PACKETS_PER_SECOND));
}
