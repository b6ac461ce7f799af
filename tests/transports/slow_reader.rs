//! A WebSocket's reader that falls behind gets newer snapshots in place of old ones, and no queue grows.

use std::sync::atomic::Ordering::SeqCst;

use tickwire_transport::*;

use crate::pair::*;
use crate::proxy;
use crate::ways::{self, Relay};

const TICKS: u32 = 500;
const SNAPSHOT_PACKETS: usize = 4;

/// Sends over 2 MB of snapshots, and a reliable packet with each, while the client reads nothing.
fn send_unread(pair: &mut Pair) {
    for tick in 0..TICKS {
        (0..SNAPSHOT_PACKETS).for_each(|_| pair.server.send(pair.now, Channel::State, &numbered(tick, 1100)));
        pair.server.send(pair.now, Channel::Shots, &numbered(tick, 20));
        pair.server.pump(pair.now);
        std::thread::sleep(ms(1));
    }
}

fn catch_up(mut pair: Pair) {
    let last = [TICKS - 1; SNAPSHOT_PACKETS];
    pair.until(|pair| pair.client.numbers_on(Channel::State).ends_with(&last));
    pair.until(|pair| pair.client.numbers_on(Channel::Shots).len() == TICKS as usize);
    assert_eq!(pair.client.numbers_on(Channel::Shots), Vec::from_iter(0..TICKS));

    let heard = pair.client.numbers_on(Channel::State);
    assert!(heard.is_sorted() && heard.len() * 1100 < 600 << 10, "{} packets had queued", heard.len());
    let dropped = pair.server.traffic().packets_dropped as usize;
    assert_eq!(heard.len() + dropped, TICKS as usize * SNAPSHOT_PACKETS);
    assert_eq!((pair.server.losses(), pair.client.losses()), (vec![], vec![]));
}

#[test]
fn behind_a_stalled_link() {
    let (listener, address) = ways::listen(ways::options());
    let (address, proxy) = proxy::in_front_of(address);
    let mut pair = Pair::real_time(listener.game, ways::dial(address, Service::Game)).connected();
    proxy.is_stalled.store(true, SeqCst);
    send_unread(&mut pair);
    proxy.is_stalled.store(false, SeqCst);
    catch_up(pair);
}

#[test]
fn in_a_stalled_game() {
    let mut pair = ways::ws(V4, "127.0.0.1");
    send_unread(&mut pair);
    catch_up(pair);
}

#[test]
fn in_a_stalled_game_behind_the_relay() {
    let mut relay = Relay::start();
    let mut pair = relay.pair(Service::Game);
    send_unread(&mut pair);
    catch_up(pair);
}

#[test]
fn reliable_packets_that_a_stalled_link_never_takes_end_the_connection() {
    let (listener, address) = ways::listen(ways::options());
    let (address, proxy) = proxy::in_front_of(address);
    let mut pair = Pair::real_time(listener.game, ways::dial(address, Service::Game)).connected();
    proxy.is_stalled.store(true, SeqCst);
    (0..3000).for_each(|number| pair.server.send(pair.now, Channel::Control, &numbered(number, 1000)));
    pair.until(|pair| !pair.server.lost.is_empty());
    proxy.is_stalled.store(false, SeqCst);
    pair.until(|pair| !pair.client.lost.is_empty());
    assert_eq!([pair.server.losses(), pair.client.losses()], [[Loss::Overloaded], [Loss::Overloaded]]);
}
