//! ENet over long stretches of virtual time: loss, silence, wrapping counters, floods and garbage.

use std::io;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use proptest::collection::vec;
use proptest::prelude::*;
use tickwire_transport::*;
use tickwire_wire::{MAX_DATAGRAM_BYTES, MAX_UNRELIABLE_BYTES};

use crate::pair::*;

/// A socket that a test can watch and disturb while ENet owns it.
#[derive(Clone)]
struct Tap(Arc<Mutex<Tapped>>);

struct Tapped {
    socket: VirtualSocket,
    sent: Vec<Vec<u8>>,
    reports_resets: bool,
    reads: u32,
}

impl DatagramSocket for Tap {
    fn send(&mut self, at: Duration, to: SocketAddr, bytes: &[u8]) -> io::Result<()> {
        let mut tapped = self.0.lock().unwrap();
        tapped.sent.push(bytes.to_vec());
        tapped.socket.send(at, to, bytes)
    }

    fn receive(&mut self, now: Duration, buffer: &mut [u8]) -> io::Result<Option<Arrival>> {
        let mut tapped = self.0.lock().unwrap();
        tapped.reads += 1;
        if tapped.reports_resets && tapped.reads.is_multiple_of(2) {
            return Err(io::ErrorKind::ConnectionReset.into());
        }
        tapped.socket.receive(now, buffer)
    }
}

fn tapped_client(network: &VirtualNetwork, now: Duration) -> (Tap, Enet<Tap>) {
    let tapped = Tapped { socket: network.socket(), sent: Vec::new(), reports_resets: false, reads: 0 };
    let tap = Tap(Arc::new(Mutex::new(tapped)));
    (tap.clone(), Enet::connect(tap, now, &[VirtualNetwork::LISTENER], &KeyPin::default(), 5))
}

fn tapped_pair() -> (Tap, Pair) {
    let network = VirtualNetwork::new(1);
    let (tap, client) = tapped_client(&network, THIRTY_DAYS);
    (tap, Pair::virtual_time(network.listen(THIRTY_DAYS, 4), client, THIRTY_DAYS).connected())
}

/// Sends state both ways each tick and a shot every tenth, and gives the number of shots.
fn play(pair: &mut Pair, seconds: u32) -> u32 {
    for tick in 0..seconds * 60 {
        pair.now += ms(16);
        for end in [&mut pair.client, &mut pair.server] {
            end.send(pair.now, Channel::State, &numbered(tick, 40));
            if tick % 10 == 0 {
                end.send(pair.now, Channel::Shots, &numbered(tick / 10, 20));
            }
            end.pump(pair.now);
        }
    }
    seconds * 6
}

#[test]
fn twenty_clients_connect_and_play_for_five_minutes_at_20_percent_loss() {
    for seed in 0..20 {
        let mut pair = Pair::enet_on(&VirtualNetwork::new(seed), Duration::ZERO);
        pair.client.transport.set_link(Link::rtt_ms(200).jitter_ms(30).loss(0.2));
        let mut pair = pair.connected();
        let start = pair.now;
        let shots = play(&mut pair, 300);
        pair.run(ms(30_000));
        assert!(pair.server.lost.is_empty() && pair.client.lost.is_empty(), "seed {seed}");
        assert_eq!(pair.server.connected.len(), 1, "seed {seed}");
        assert!(pair.client.numbers_on(Channel::Shots).into_iter().eq(0..shots), "seed {seed}");
        let arrivals = pair.client.packets.iter().filter(|packet| packet.channel == Channel::Shots);
        let slowest = arrivals.map(|shot| shot.at - (start + ms(160) * shot.number())).max().unwrap();
        assert!(slowest < ms(10_000), "a shot took {slowest:?}, seed {seed}");
        let share = pair.client.numbers_on(Channel::State).len() as f32 / 18_000.0;
        assert!((0.78..0.82).contains(&share), "the throttle dropped state: {share}, seed {seed}");
    }
}

#[test]
fn both_ends_soon_know_of_a_connection_at_20_percent_loss() {
    for seed in 0..300 {
        let mut pair = Pair::enet_on(&VirtualNetwork::new(seed), Duration::ZERO);
        pair.client.transport.set_link(Link::rtt_ms(200).loss(0.2));
        assert!(pair.connected().now < ms(4000), "seed {seed}");
    }
}

#[test]
fn the_same_seed_gives_the_same_match() {
    let history = |seed| {
        let mut pair = Pair::enet_on(&VirtualNetwork::new(seed), Duration::ZERO).connected();
        pair.server.transport.set_link(Link::rtt_ms(80).jitter_ms(30).loss(0.1).reordering(0.1));
        play(&mut pair, 5);
        (pair.server.packets, pair.client.packets)
    };
    assert!(history(3) == history(3));
    assert!(history(3) != history(4));
}

#[test]
fn nothing_changes_across_the_wrap_of_enets_clock() {
    let history = |start: Duration| {
        let mut pair = Pair::enet_on(&VirtualNetwork::new(1), start).connected();
        pair.client.transport.set_link(Link::rtt_ms(100).loss(0.05));
        let shots = play(&mut pair, 40);
        pair.run(ms(20_000));
        assert_eq!(pair.server.numbers_on(Channel::Shots), Vec::from_iter(0..shots));
        assert!(pair.server.lost.is_empty() && pair.client.lost.is_empty());
        pair.client.traffic().packets_sent
    };
    let (fresh, wrapped) = (history(ms(1000)), history(ms((1 << 32) - 10_000)));
    assert!(fresh.abs_diff(wrapped) < fresh / 50, "{fresh} against {wrapped} datagrams");
}

#[test]
fn packet_numbers_wrap() {
    let mut pair = Pair::enet();
    for number in 0..70_000 {
        pair.server.send(pair.now, Channel::Shots, &numbered(number, 4));
        pair.server.send(pair.now, Channel::State, &numbered(number, 4));
        if number % 10 == 0 {
            pair.step();
        }
    }
    pair.run(ms(100));
    assert!(pair.client.numbers_on(Channel::Shots).into_iter().eq(0..70_000));
    assert!(pair.client.numbers_on(Channel::State).into_iter().eq(0..70_000));
}

#[test]
fn silence_ends_a_connection_after_the_time_out_and_not_before() {
    let mut pair = Pair::enet();
    pair.client.transport.set_link(Link::PERFECT.loss(1.0));
    pair.run(SILENCE_TIMEOUT - ms(1000));
    pair.client.transport.set_link(Link::PERFECT);
    pair.run(ms(2000));
    pair.client.transport.set_link(Link::PERFECT.loss(1.0));
    pair.run(SILENCE_TIMEOUT - ms(1000));
    assert!(pair.server.lost.is_empty() && pair.client.lost.is_empty());
    pair.run(ms(1100));
    assert_eq!([pair.server.losses(), pair.client.losses()], [[Loss::TimedOut], [Loss::TimedOut]]);
}

#[test]
fn a_client_with_no_server_gives_up() {
    let mut pair = Pair::virtual_time(Mix::default(), VirtualNetwork::new(1).connect(ms(0)), ms(0));
    pair.until(|pair| !pair.client.lost.is_empty());
    assert_eq!((pair.client.losses(), pair.now), (vec![Loss::Unreachable], CONNECT_TIMEOUT));
}

#[test]
fn overlapping_attempts_make_one_connection() {
    let network = VirtualNetwork::new(1);
    let addresses = ["10.9.9.9:1".parse().unwrap(), VirtualNetwork::LISTENER, VirtualNetwork::LISTENER];
    let client = Enet::connect(network.socket(), ms(0), &addresses, &KeyPin::default(), 1);
    let mut pair = Pair::virtual_time(network.listen(ms(0), 4), client, ms(0));
    pair.server.transport.set_link(Link::rtt_ms(3000));
    pair.run(ms(50_000));
    assert_eq!((pair.server.connected.len(), pair.client.connected.len()), (1, 1));
    assert!(pair.server.lost.is_empty() && pair.client.lost.is_empty());
}

#[test]
fn a_full_listener_says_so_and_takes_the_next_client_once_there_is_room() {
    let network = VirtualNetwork::new(1);
    let mut pair = Pair::virtual_time(network.listen(ms(0), 1), network.connect(ms(0)), ms(0)).connected();
    for round in 0..100 {
        let mut seated = std::mem::replace(&mut pair.client, End::new(network.connect(pair.now)));
        pair.until(|pair| !pair.client.lost.is_empty());
        assert_eq!(pair.client.losses(), [Loss::Full]);
        seated.transport.disconnect(pair.now, seated.id());
        pair.until(|pair| {
            seated.pump(pair.now);
            pair.server.lost.len() > round
        });
        pair.client = End::new(network.connect(pair.now));
        pair.until(|pair| pair.server.connected.len() == round + 2);
    }
}

#[test]
fn no_datagram_is_too_large_and_unreliable_packets_are_not_split() {
    let (tap, mut pair) = tapped_pair();
    pair.run(ms(10));
    tap.0.lock().unwrap().sent.clear();
    pair.client.send(pair.now, Channel::State, &numbered(1, MAX_UNRELIABLE_BYTES));
    pair.step();
    assert_eq!(Vec::from_iter(tap.0.lock().unwrap().sent.iter().map(Vec::len)), [MAX_UNRELIABLE_BYTES + 20]);
    pair.client.send(pair.now, Channel::Control, &numbered(2, Channel::Control.max_bytes()));
    pair.until(|pair| pair.server.packets.len() == 2);
    assert!(tap.0.lock().unwrap().sent.iter().all(|datagram| datagram.len() <= MAX_DATAGRAM_BYTES));
}

#[test]
fn a_tick_of_state_costs_under_19_bytes_more_with_its_share_of_pings() {
    let mut pair = Pair::enet();
    pair.run(ms(10));
    let before = pair.server.traffic().bytes_sent;
    for tick in 0..600 {
        pair.now += ms(16);
        for end in [&mut pair.client, &mut pair.server] {
            end.send(pair.now, Channel::State, &numbered(tick, 150));
            end.pump(pair.now);
        }
    }
    let overhead = (pair.server.traffic().bytes_sent - before) as f32 / 600.0 - 150.0;
    assert!((18.0..19.0).contains(&overhead), "{overhead}");
}

#[test]
fn small_packets_of_every_kind_share_a_datagram_in_their_order() {
    let (tap, mut pair) = tapped_pair();
    pair.run(ms(10));
    tap.0.lock().unwrap().sent.clear();
    let channels = [Channel::Shots, Channel::Loose, Channel::State, Channel::Control, Channel::State];
    channels.into_iter().for_each(|channel| pair.client.send(pair.now, channel, b"small"));
    pair.step();
    assert_eq!(tap.0.lock().unwrap().sent.len(), 1);
    assert!(pair.server.packets.iter().map(|packet| packet.channel).eq(channels));
}

#[test]
fn connection_resets_from_the_socket_cost_nothing() {
    let (tap, mut pair) = tapped_pair();
    tap.0.lock().unwrap().reports_resets = true;
    play(&mut pair, 2);
    pair.step();
    assert_eq!(pair.client.numbers_on(Channel::State), Vec::from_iter(0..120));
}

#[test]
fn a_flood_is_cut_down_and_other_clients_lose_nothing() {
    let network = VirtualNetwork::new(1);
    let mut pair = Pair::enet_on(&network, ms(0)).connected();
    let mut flooder = End::new(network.connect(pair.now));
    for number in 0..1000 {
        flooder.pump(pair.now);
        for _ in 0..20 * flooder.connected.len() {
            flooder.send(pair.now, Channel::Loose, &[0; 1000]);
        }
        pair.client.send(pair.now, Channel::State, &numbered(number, 4));
        pair.step();
    }
    assert_eq!(pair.server.numbers_on(Channel::State), Vec::from_iter(0..1000));
    assert_eq!(pair.server.traffic().packets_dropped, 0);
    let flood = pair.server.transport.traffic(pair.server.connected[1]).unwrap();
    assert!(flood.packets_received <= 4001 && flood.packets_dropped > 15_000, "{flood:?}");
}

proptest! {
    #[test]
    fn garbage_from_a_stranger_is_counted_and_harms_nobody(garbage in vec(vec(any::<u8>(), 100..1500), 1..20)) {
        let network = VirtualNetwork::new(1);
        let mut pair = Pair::enet_on(&network, ms(0)).connected();
        let mut stranger = network.socket();
        for datagram in &garbage {
            stranger.send(pair.now, VirtualNetwork::LISTENER, datagram).unwrap();
        }
        pair.client.send(pair.now, Channel::Control, &numbered(1, 4));
        pair.run(ms(5));
        prop_assert_eq!(pair.server.numbers_on(Channel::Control), [1]);
        prop_assert_eq!(pair.server.transport.total_traffic().packets_dropped, garbage.len() as u64);
    }
}
