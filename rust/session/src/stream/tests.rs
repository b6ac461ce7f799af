use std::collections::VecDeque;
use std::time::Duration;

use fastrand::Rng;
use tickwire_wire::{Channel, LANES, Life, MAX_RELIABLE_BYTES, ReliablePacket};

use super::{Backlog, Inbox, Sender};
use crate::settings::{FIRST_WINDOW, MAX_BACKLOG_BYTES};

/// A stream over a connection whose channels each deliver when a test says so.
struct Pipe {
    sender: Sender,
    inbox: Inbox,
    flying: [VecDeque<Vec<u8>>; LANES],
    heard: Vec<(Channel, Vec<u8>)>,
    now: Duration,
}

impl Pipe {
    fn new() -> Self {
        let (mut sender, inbox) = (Sender::default(), Inbox::new(MAX_RELIABLE_BYTES));
        sender.open();
        Self { sender, inbox, flying: Default::default(), heard: Vec::new(), now: Duration::ZERO }
    }

    fn send(&mut self) {
        self.sender.send(None, |channel, parts| self.flying[channel.lane().unwrap()].push_back(parts.concat()));
    }

    fn deliver(&mut self, lane: usize) {
        let (channel, mut record) = (Channel::of_lane(lane), Vec::new());
        let Some(packet) = self.flying[lane].pop_front() else { return };
        let Ok(ReliablePacket::Data { wants_receipt, bytes }) = ReliablePacket::read(channel, &packet) else {
            panic!()
        };
        self.inbox.take_data(channel, wants_receipt, bytes).unwrap();
        while let Some(channel) = self.inbox.next(true, &mut record).unwrap() {
            self.heard.push((channel, record.clone()));
        }
    }

    fn receipt(&mut self) {
        self.now += Duration::from_millis(400);
        self.inbox.receipt(self.now).into_iter().for_each(|receipt| self.sender.take_receipt(receipt).unwrap());
    }

    fn reconnect(&mut self) {
        self.sender.close();
        self.flying = Default::default();
        self.inbox.restart();
        self.sender.open();
    }

    fn finish(&mut self) {
        for _ in 0..10_000 {
            self.send();
            (0..LANES).for_each(|lane| self.deliver(lane));
            self.receipt();
            if self.sender.kept_bytes() + self.sender.unsent_bytes() == 0 {
                return;
            }
        }
        panic!("the stream is stuck");
    }
}

#[test]
fn lasting_records_arrive_once_in_order_and_on_their_side_of_each_barrier_however_connections_end() {
    for seed in 0..200 {
        let (mut rng, mut pipe) = (Rng::with_seed(seed), Pipe::new());
        let (mut sent, mut barriers) = (Vec::new(), 0);
        for number in 0..600u16 {
            let channel = Channel::of_lane(rng.usize(..LANES));
            let length = if rng.u8(..30) == 0 { rng.usize(..60_000) } else { rng.usize(..20) };
            let record = |kind: u8| [&[kind, barriers][..], &number.to_le_bytes(), &vec![7; length]].concat();
            match rng.u8(..100) {
                0 => pipe.reconnect(),
                1 => pipe.sender.push_barrier(Life::Fleeting),
                2 => {
                    pipe.sender.push_barrier(Life::Lasting);
                    barriers += 1;
                }
                3..10 => pipe.sender.push(channel, Life::Fleeting, &record(0)),
                10..40 => {
                    pipe.sender.push(channel, Life::Lasting, &record(1));
                    sent.push((channel, record(1)));
                }
                40..55 => pipe.send(),
                55..60 => pipe.receipt(),
                _ => (0..4).for_each(|_| pipe.deliver(rng.usize(..LANES))),
            }
        }
        pipe.finish();
        assert!(pipe.heard.is_sorted_by_key(|(_, record)| record[1]), "seed {seed}");
        pipe.heard.retain(|(_, record)| record[0] == 1);
        [&mut pipe.heard, &mut sent].into_iter().for_each(|all| all.sort_by_key(|(channel, _)| channel.number()));
        assert!(pipe.heard == sent, "seed {seed}");
    }
}

#[test]
fn small_records_share_packets_and_no_more_than_a_window_goes_without_a_receipt() {
    let mut pipe = Pipe::new();
    (0..100_000).for_each(|_| pipe.sender.push(Channel::Control, Life::Lasting, &[1; 5]));
    (0..10).for_each(|_| pipe.send());
    assert_eq!(pipe.flying[0].iter().map(|packet| packet.len() - 1).collect::<Vec<_>>(), [FIRST_WINDOW / 2; 2]);
    pipe.finish();
    assert_eq!(pipe.heard.len(), 100_000);
}

#[test]
fn past_its_bound_a_stream_says_whether_only_its_connection_is_lost() {
    for (life, before, after) in
        [(Life::Fleeting, Backlog::Swamped, Backlog::Bearable), (Life::Lasting, Backlog::Lost, Backlog::Lost)]
    {
        let mut sender = Pipe::new().sender;
        (0..MAX_BACKLOG_BYTES / 1024).for_each(|_| sender.push(Channel::Control, life, &[0; 1021]));
        assert_eq!(sender.backlog(), Backlog::Bearable);
        sender.push(Channel::Control, life, &[0]);
        assert_eq!(sender.backlog(), before);
        sender.close();
        assert_eq!(sender.backlog(), after);
    }
}

#[test]
fn a_sender_that_ignores_its_window_or_forges_a_receipt_is_refused() {
    let mut pipe = Pipe::new();
    assert!(pipe.sender.take_receipt(tickwire_wire::Receipt([1; LANES])).is_err());
    let taken = (0..100).take_while(|_| pipe.inbox.take_data(Channel::Calls(0), false, &[0; 60_000]).is_ok());
    assert_eq!(taken.count(), 35);
}

#[test]
fn loose_records_share_datagrams_and_a_large_one_is_lost_whole() {
    let (mut pipe, mut packets, mut record) = (Pipe::new(), Vec::new(), Vec::new());
    for length in [10, 20, 1350, 30, 1350] {
        pipe.sender.push(Channel::Loose, Life::Fleeting, &vec![1; length]);
    }
    pipe.sender.send(None, |_, parts| packets.push(parts.concat()));
    assert_eq!(packets.len(), 6);
    let mut heard = Vec::new();
    for index in [0, 2, 1, 3, 4] {
        pipe.inbox.take_loose(&packets[index]).unwrap();
        while pipe.inbox.next(true, &mut record).unwrap().is_some() {
            heard.push(record.len());
        }
    }
    assert_eq!(heard, [10, 20, 1350, 30]);
}
