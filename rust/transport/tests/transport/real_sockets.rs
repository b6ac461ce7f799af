//! Ports, addresses and the socket thread.

use std::net::UdpSocket;
use std::sync::Mutex;
use std::thread;

use tickwire_transport::*;

use crate::pair::*;

fn listen(port: u16) -> Result<UdpTransport, TransportError> {
    UdpTransport::listen(Some(V4), port, 4, &ServerKey::generate(), || {})
}

#[test]
fn a_taken_port_is_named_and_dropping_frees_it() {
    let first = listen(0).unwrap();
    let port = first.local_address().unwrap().port();
    let message = listen(port).err().unwrap().to_string();
    assert!(message.contains(&format!("Port {port} is already in use")), "{message}");
    drop(first);
    listen(port).unwrap();
}

#[test]
fn dropping_delivers_what_was_queued_and_says_goodbye() {
    let mut pair = Pair::udp(V4, "localhost");
    pair.server.send(pair.now, Channel::Control, &numbered(3, 4));
    pair.server.vanish();
    pair.until(|pair| !pair.client.lost.is_empty());
    assert_eq!(pair.client.numbers_on(Channel::Control), [3]);
    assert_eq!(pair.client.losses(), [Loss::Closed]);
}

#[test]
fn the_thread_receives_and_timestamps_while_its_owner_stalls() {
    let mut pair = Pair::udp(V4, "127.0.0.1");
    pair.client.send(pair.now, Channel::Control, &[0; 1000]);
    pair.client.pump(pair.now);
    let deadline = pair.now + PATIENCE;
    while pair.server.traffic().bytes_received < 1000 {
        assert!(monotonic_now() < deadline);
        thread::sleep(ms(1));
    }
    let (sent, received_by) = (pair.now, monotonic_now());
    thread::sleep(ms(20));
    pair.until(|pair| !pair.server.packets.is_empty());
    assert!((sent..=received_by).contains(&pair.server.packets[0].at));
}

#[test]
fn the_start_hook_runs_on_the_socket_thread() {
    static RAN_ON: Mutex<Option<String>> = Mutex::new(None);
    drop(UdpTransport::listen(Some(V4), 0, 1, &ServerKey::generate(), || {
        *RAN_ON.lock().unwrap() = thread::current().name().map(Into::into)
    }));
    assert_eq!(RAN_ON.lock().unwrap().as_deref(), Some("tickwire-socket"));
}

#[test]
fn a_silent_server_is_unreachable_and_a_loopback_target_gets_a_loopback_socket() {
    let silent = UdpSocket::bind((V4, 0)).unwrap();
    let client =
        UdpTransport::connect(&silent.local_addr().unwrap().to_string(), 0, None, &Default::default(), || {}).unwrap();
    assert_eq!(client.local_address().unwrap().ip(), V4);
    let mut pair = Pair::real_time(Mix::default(), client);
    pair.until(|pair| !pair.client.lost.is_empty());
    assert_eq!(pair.client.losses(), [Loss::Unreachable]);
}

#[test]
fn an_unknown_host_is_named() {
    let client = UdpTransport::connect("nowhere.invalid:27015", 0, Some(V4), &Default::default(), || {}).unwrap();
    let mut pair = Pair::real_time(Mix::default(), client);
    pair.until(|pair| !pair.client.lost.is_empty());
    assert_eq!(pair.client.losses(), [Loss::Unresolved("nowhere.invalid".into())]);
}

/// Only Linux has every address of 127.0.0.0/8. Left to itself, it would reply from 127.0.0.1.
#[cfg(target_os = "linux")]
#[test]
fn a_listener_on_all_addresses_replies_from_the_one_that_was_dialled() {
    let mut server = UdpTransport::listen(None, 0, 4, &ServerKey::generate(), || {}).unwrap();
    let port = server.local_address().unwrap().port();
    server.advertise(&ServerInfo::default());
    let client = UdpTransport::connect("127.0.0.2", port, None, &Default::default(), || {}).unwrap();
    let mut pair = Pair::real_time(server, client).connected();
    pair.server.send(pair.now, Channel::Control, &numbered(3, 4));
    pair.until(|pair| !pair.client.packets.is_empty());

    let asker = UdpSocket::bind((V4, 0)).unwrap();
    asker.set_broadcast(true).unwrap();
    asker.set_read_timeout(Some(PATIENCE)).unwrap();
    for (dialled, replier) in [("127.0.0.3", "127.0.0.3"), ("127.0.0.4", "127.0.0.4"), ("127.255.255.255", "127.0.0.1")]
    {
        asker.send_to(b"\xff\xff\xff\xffTSource Engine Query\0", (dialled, port)).unwrap();
        assert_eq!(asker.recv_from(&mut [0; 64]).unwrap().1.ip().to_string(), replier);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_polled_client_with_slow_frames_adds_nothing_to_the_round_trip() {
    let server = listen(0).unwrap();
    let route = UdpRoute::find(&server.local_address().unwrap().to_string(), 0, None, &KeyPin::default()).unwrap();
    let mut pair = Pair::real_time(server, route.connect(monotonic_now(), 1).unwrap()).connected();
    pair.client.transport.set_link(Link::rtt_ms(100));
    let round_trip = |_| {
        let sent = monotonic_now();
        pair.server.send(sent, Channel::State, b"snapshot");
        pair.server.transport.flush(sent);
        thread::sleep(ms(250));
        pair.client.pump(monotonic_now());
        let now = monotonic_now();
        let held = now - pair.client.packets.pop().unwrap().at;
        pair.client.send(now, Channel::State, b"command");
        pair.client.transport.flush(now);
        thread::sleep(ms(100));
        pair.server.pump(monotonic_now());
        pair.server.packets.pop().unwrap().at - sent - held
    };
    assert!((0..20).map(round_trip).any(|trip| (ms(99)..ms(110)).contains(&trip)));
}

#[test]
fn a_full_house_that_joins_at_once_is_heard_whole_on_every_tick() {
    const CLIENTS: usize = 60;
    let server = UdpTransport::listen(Some(V4), 0, CLIENTS, &ServerKey::generate(), || {}).unwrap();
    let route = UdpRoute::find(&server.local_address().unwrap().to_string(), 0, None, &KeyPin::default()).unwrap();
    let mut clients = Vec::from_iter((0..CLIENTS).map(|_| End::new(route.connect(monotonic_now(), 1).unwrap())));
    let mut pair = Pair::real_time(server, Mix::default());
    pair.until(|pair| {
        clients.iter_mut().for_each(|client| client.pump(pair.now));
        pair.server.connected.len() == CLIENTS
    });
    for tick in 0..10 {
        for id in pair.server.connected.clone() {
            pair.server.transport.send(pair.now, id, Channel::State, &numbered(tick, 1000));
        }
        clients.iter_mut().for_each(|client| client.send(pair.now, Channel::State, &numbered(tick, 50)));
        pair.until(|pair| {
            clients.iter_mut().for_each(|client| client.pump(pair.now));
            let count = tick as usize + 1;
            pair.server.packets.len() == CLIENTS * count && clients.iter().all(|client| client.packets.len() == count)
        });
    }
    assert!(clients.iter().all(|client| client.numbers_on(Channel::State).into_iter().eq(0..10)));
}
