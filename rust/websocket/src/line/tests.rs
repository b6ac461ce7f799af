//! Two lines in virtual time, joined by pipes that buffer without limit, as kernels and relays all but do.

use std::collections::VecDeque;

use proptest::collection::vec;
use proptest::prelude::*;
use tickwire_transport::noise::{Initiator, respond};
use tickwire_transport::{KeyPin, ServerKey};

use super::*;

const START: Duration = Duration::from_secs(30 * 86_400);
const LARGEST: usize = 1124;

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn ciphers() -> (Cipher, Cipher) {
    let mut initiator = Initiator::new(b"");
    let (server, answer) = respond(&ServerKey::from_secret([1; 32]), b"", initiator.hello(), b"").unwrap();
    (server, initiator.finish(&answer, &KeyPin::default()).unwrap().0)
}

fn line(cipher: Cipher, has_snapshots: bool) -> Line {
    Line::new(START, cipher, has_snapshots, Meters::default(), BufferPool::new(64))
}

struct End {
    line: Line,
    /// What it has sent, by the time of its arrival.
    pipe: VecDeque<(Duration, Bytes)>,
    pipe_free_at: Duration,
    heard: Vec<(Duration, Channel, Vec<u8>)>,
    ending: Option<Ending>,
}

struct Ends {
    server: End,
    client: End,
    now: Duration,
    round_trip: Duration,
    bytes_per_second: u32,
    scratch: Scratch,
}

impl Ends {
    fn new(round_trip_ms: u64, bytes_per_second: u32) -> Self {
        let (server, client) = ciphers();
        let end = |line| End { line, pipe: VecDeque::new(), pipe_free_at: START, heard: Vec::new(), ending: None };
        let (server, client) = (end(line(server, true)), end(line(client, false)));
        Self {
            server,
            client,
            now: START,
            round_trip: ms(round_trip_ms),
            bytes_per_second,
            scratch: Scratch::default(),
        }
    }

    /// The server sends a packet that begins with the time.
    fn send(&mut self, channel: Channel, length: usize) -> bool {
        let flush = self.now.as_millis() as u64;
        let bytes = flush.to_le_bytes().into_iter().chain(std::iter::repeat(0)).take(length).collect();
        self.server.line.queue(self.now, Packet { channel, bytes, flush })
    }

    fn step(&mut self) {
        for _ in 0..2 {
            let Self { server: from, client: to, now, scratch, .. } = self;
            while let Some(frame) = from.line.poll_frame(*now, scratch) {
                assert!(frame.len() <= MAX_FRAME_BYTES);
                from.pipe_free_at = from.pipe_free_at.max(*now) + ms(1000) * frame.len() as u32 / self.bytes_per_second;
                from.pipe.push_back((from.pipe_free_at + self.round_trip / 2, frame));
            }
            from.line.shed(*now);
            while let Some((_, frame)) = from.pipe.pop_front_if(|(due, _)| due <= now) {
                let hear = |channel, bytes: &[u8]| to.heard.push((*now, channel, bytes.to_vec()));
                to.ending = to.line.handle_frame(*now, &frame, scratch, hear).err().or(to.ending.take());
            }
            std::mem::swap(from, to);
        }
        self.now += ms(1);
    }

    fn run(&mut self, milliseconds: u64) {
        (0..milliseconds).for_each(|_| self.step());
    }

    /// Sends a snapshot of so many packets, and one packet of voice, every 16 ms.
    fn play(&mut self, ticks: usize, packets: usize, length: usize) {
        for _ in 0..ticks {
            (0..packets).for_each(|_| assert!(self.send(Channel::State, length)));
            assert!(self.send(Channel::Loose, 60));
            self.run(16);
        }
    }

    /// Takes the ages at which the client heard a channel's packets, with the times that they were sent.
    fn take_ages(&mut self, channel: Channel) -> Vec<(u64, Duration)> {
        let heard = self.client.heard.extract_if(.., |(_, on, _)| *on == channel);
        let stamped = heard.map(|(at, _, bytes)| (u64::from_le_bytes(*bytes.first_chunk().unwrap()), at));
        stamped.map(|(sent, at)| (sent, at - ms(sent))).collect()
    }

    fn dropped(&self) -> u64 {
        self.server.line.meters.own.read().packets_dropped
    }
}

fn oldest(ages: &[(u64, Duration)]) -> Duration {
    ages.iter().map(|(_, age)| *age).max().unwrap()
}

#[test]
fn a_healthy_link_carries_the_largest_snapshots_whole_and_at_once() {
    for round_trip in [0, 30, 300] {
        let mut ends = Ends::new(round_trip, 10_000_000);
        ends.play(600, 4, LARGEST);
        ends.run(200);
        let ages = ends.take_ages(Channel::State);
        assert_eq!((ages.len(), ends.dropped()), (2400, 0), "at {round_trip} ms");
        assert!(oldest(&ages) <= ms(round_trip / 2 + 2), "at {round_trip} ms");
    }
}

#[test]
fn a_link_too_slow_for_the_snapshots_carries_new_whole_ones() {
    // A quarter, then a twelfth, of what is sent.
    for (bytes_per_second, bound) in [(32_000, 500), (10_000, 1000)] {
        let mut ends = Ends::new(60, bytes_per_second);
        ends.play(600, 4, 500);
        ends.client.heard.clear();
        ends.play(3750, 4, 500);
        let (snapshots, voice) = (ends.take_ages(Channel::State), ends.take_ages(Channel::Loose));
        assert!(oldest(&snapshots) < ms(bound), "{:?}", oldest(&snapshots));
        assert!(oldest(&voice) < ms(bound + 250), "{:?}", oldest(&voice));
        assert!(snapshots.chunk_by(|one, next| one.0 == next.0).all(|snapshot| snapshot.len() == 4));
        let carried = (snapshots.len() * 500 + voice.len() * 60) as u32 / 60;
        assert!(carried > bytes_per_second * 6 / 10, "it idled: {carried} of {bytes_per_second} bytes a second");
    }
}

#[test]
fn a_link_that_grows_longer_is_soon_used_fully_again() {
    let mut ends = Ends::new(20, 10_000_000);
    ends.play(100, 2, LARGEST);
    ends.round_trip = ms(400);
    ends.play(250, 2, LARGEST);
    let dropped = ends.dropped();
    ends.play(250, 2, LARGEST);
    assert!(dropped > 0 && ends.dropped() == dropped, "{dropped}, then {}", ends.dropped());
}

#[test]
fn a_reader_that_was_behind_gets_the_newest_snapshot_the_last_voice_and_all_that_is_reliable() {
    let mut ends = Ends::new(20, 10_000_000);
    ends.play(10, 4, 500);
    ends.client.line.is_reader_behind = true;
    ends.play(60, 4, 500);
    ends.client.heard.clear();
    for _ in 0..2000 {
        assert!(ends.send(Channel::Shots, 20));
        ends.play(1, 4, 500);
    }
    assert!(ends.client.heard.is_empty() && !ends.server.line.is_silent(ends.now));
    let last = (ends.now - ms(16)).as_millis() as u64;
    ends.client.line.is_reader_behind = false;
    ends.run(2000);
    assert_eq!(Vec::from_iter(ends.take_ages(Channel::State).iter().map(|(sent, _)| *sent)), [last; 4]);
    let voice = ends.take_ages(Channel::Loose);
    assert!(voice.last().unwrap().0 == last && voice[0].0 >= last - 250 && voice.len() > 10, "{voice:?}");
    assert_eq!(ends.take_ages(Channel::Shots).len(), 2000);
}

#[test]
fn a_megabyte_of_reliable_packets_stops_no_snapshot() {
    let mut ends = Ends::new(100, 2_000_000);
    (0..16).for_each(|_| assert!(ends.send(Channel::Control, 65_536)));
    ends.play(120, 1, 500);
    assert_eq!((ends.take_ages(Channel::Control).len(), ends.dropped()), (16, 0));
    assert!(oldest(&ends.take_ages(Channel::State)) < ms(200));
}

#[test]
fn reliable_packets_wait_up_to_two_megabytes() {
    let mut ends = Ends::new(0, 1);
    assert_eq!((0..100).take_while(|_| ends.send(Channel::Control, 65_536)).count(), 32);
}

#[test]
fn an_idle_link_lives_and_a_cut_one_is_silent_after_ten_seconds() {
    let mut ends = Ends::new(20, 10_000_000);
    ends.run(30_500);
    assert_eq!(ends.server.line.meters.own.read().packets_sent, 30);
    ends.round_trip = ms(1_000_000);
    ends.run(9000);
    assert!(!ends.client.line.is_silent(ends.now));
    ends.run(1000);
    assert!(ends.client.line.is_silent(ends.now) && ends.server.line.is_silent(ends.now));
}

#[test]
fn the_busiest_honest_sender_is_no_flood_and_a_busier_one_is() {
    for (count, length) in [(1, 8), (200, 8), (1, 30_000)] {
        let mut ends = Ends::new(0, u32::MAX);
        for _ in 0..8000 {
            (0..count).for_each(|_| _ = ends.send(Channel::Control, length));
            ends.step();
            ends.client.heard.clear();
        }
        assert_eq!((&ends.server.ending, &ends.client.ending), (&None, &None));
    }
    let (theirs, own) = ciphers();
    let mut line = line(own, false);
    let mut take =
        |nonce| line.handle_frame(START, &sealed(&theirs, nonce, &[0; 4]), &mut Scratch::default(), |_, _| {});
    assert_eq!((0..5000).find_map(|nonce| Some(nonce).zip(take(nonce).err())), Some((4000, Ending::Flood)));
}

fn sealed(cipher: &Cipher, nonce: u64, plain: &[u8]) -> Vec<u8> {
    let mut sealed = vec![0; plain.len() + TAG_BYTES];
    cipher.seal(nonce, &[], plain, &mut sealed);
    sealed
}

#[test]
fn a_frame_that_is_altered_repeated_or_out_of_turn_is_refused() {
    let (theirs, own) = ciphers();
    let mut line = line(own, false);
    let mut take = |frame: &[u8]| line.handle_frame(START, frame, &mut Scratch::default(), |_, _| {});
    let [first, mut second, third] = [0, 1, 2].map(|nonce| sealed(&theirs, nonce, &[0; 4]));
    second[0] ^= 1;
    assert_eq!(take(&first), Ok(()));
    assert_eq!([take(&first), take(&second), take(&third), take(&[])], [const { Err(Ending::Garbled) }; 4]);
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn reliable_packets_of_any_size_arrive_whole_in_order_and_before_the_goodbye(
        packets in vec((0..Channel::ALL.len(), prop_oneof![0..40usize, 0..=65_536usize], 0..20u64), 0..30),
        round_trip in 0..300u64,
        bytes_per_second in 1_000_000..10_000_000u32,
    ) {
        let (mut ends, mut expected) = (Ends::new(round_trip, bytes_per_second), Vec::new());
        for (number, (channel, length, pause)) in packets.into_iter().enumerate() {
            let channel = Channel::ALL[channel];
            let bytes = Vec::from_iter((0..length.min(channel.max_bytes())).map(|at| ((at + number) % 251) as u8));
            expected.extend(channel.is_reliable().then(|| (channel, bytes.clone())));
            let packet = Packet { channel, bytes, flush: 0 };
            prop_assert!(ends.server.line.queue(ends.now, packet));
            ends.run(pause);
        }
        ends.server.line.close(Loss::Closed);
        ends.run(3000);
        let heard = ends.client.heard.into_iter().map(|(_, channel, bytes)| (channel, bytes));
        prop_assert!(heard.filter(|(channel, _)| channel.is_reliable()).eq(expected));
        prop_assert_eq!(ends.client.ending, Some(Ending::Goodbye(Loss::Closed)));
    }

    #[test]
    fn whatever_a_peer_seals_gives_packets_within_their_limits_or_an_error(
        frames in vec(vec((prop_oneof![0..6u8, 0x80..0x86u8, any::<u8>()], 0..16_000u16), 0..3), 1..20),
    ) {
        let (theirs, own) = ciphers();
        let mut line = line(own, false);
        for (nonce, records) in (0..).zip(frames) {
            let mut plain = vec![0; HEADER_BYTES];
            for (kind, length) in records {
                plain.extend([kind].into_iter().chain(length.to_le_bytes()).chain(vec![7; length.into()]));
            }
            let check = |channel: Channel, bytes: &[u8]| assert!(bytes.len() <= channel.max_bytes());
            let _ = line.handle_frame(START, &sealed(&theirs, nonce, &plain), &mut Scratch::default(), check);
        }
    }
}
