//! What happens when an owner does not read, and how the mix shares its attention.

use std::thread;

use tickwire_transport::*;

use crate::pair::*;

#[test]
fn a_stalled_loopback_reader_loses_unreliable_packets_only() {
    let mut pair = Pair::loopback();
    for number in 0..5000 {
        pair.server.send(pair.now, Channel::State, &numbered(number, 1000));
        pair.server.send(pair.now, Channel::Shots, &numbered(number, 20));
    }
    pair.step();
    assert_eq!(pair.client.numbers_on(Channel::Shots), Vec::from_iter(0..5000));
    let dropped = pair.server.traffic().packets_dropped as usize;
    assert!(dropped > 0 && pair.client.numbers_on(Channel::State).len() + dropped == 5000);
    pair.server.send(pair.now, Channel::State, &numbered(5000, 1000));
    pair.step();
    assert_eq!(pair.client.numbers_on(Channel::State).last(), Some(&5000));
}

#[test]
fn a_loopback_end_that_leaves_on_another_thread_delivers_everything_first() {
    let (server, client) = loopback_pair(1);
    let sender = thread::spawn(move || {
        let mut server = End::new(server);
        server.pump(monotonic_now());
        (0..5000).for_each(|number| server.send(monotonic_now(), Channel::Control, &numbered(number, 8)));
    });
    let mut pair = Pair::real_time(Mix::default(), client);
    pair.until(|pair| !pair.client.lost.is_empty());
    sender.join().unwrap();
    assert_eq!(pair.client.numbers_on(Channel::Control), Vec::from_iter(0..5000));
    assert_eq!(pair.client.losses(), [Loss::Closed]);
}

#[test]
fn the_mix_keeps_its_parts_apart_and_polls_them_in_turn() {
    let mut mix = Mix::default();
    mix.set_link(Link::rtt_ms(20));
    let mut clients = [1, 2].map(|seed| {
        let (server, client) = loopback_pair(seed);
        mix.add(Box::new(server));
        End::new(client)
    });
    let mut host = End::new(mix);
    for (client, count) in clients.iter_mut().zip([100, 2]) {
        client.pump(ms(0));
        (0..count).for_each(|_| client.send(ms(0), Channel::State, &numbered(count, 4)));
    }
    host.pump(ms(9));
    assert!(host.packets.is_empty(), "the link applies to parts added later");
    host.pump(ms(10));
    assert_eq!(host.numbers_on(Channel::State)[..5], [100, 2, 100, 2, 100]);
    assert_eq!(host.transport.total_traffic().packets_received, 102);

    host.transport.send(ms(10), host.packets[1].from, Channel::Control, b"second");
    clients.iter_mut().for_each(|client| client.pump(ms(20)));
    assert_eq!(clients.map(|client| client.packets.len()), [0, 1]);
}

#[test]
fn a_client_that_floods_a_stalled_udp_server_is_cut_off_and_the_other_stays() {
    let server = UdpTransport::listen(Some(V4), 0, 4, &tickwire_transport::ServerKey::generate(), || {}).unwrap();
    let address = server.local_address().unwrap().to_string();
    let connect = || UdpTransport::connect(&address, 0, None, &Default::default(), || {}).unwrap();
    let Pair { mut server, client: mut quiet, .. } = Pair::real_time(server, connect()).connected();
    let mut flood = Pair::real_time(Mix::default(), connect());
    flood.until(|flood| !flood.client.connected.is_empty());
    flood.until(|flood| {
        (0..20).for_each(|_| flood.client.send(flood.now, Channel::Control, b"more"));
        !flood.client.lost.is_empty()
    });
    assert_eq!(flood.client.losses(), [Loss::Overloaded]);

    quiet.send(monotonic_now(), Channel::Shots, &numbered(1, 4));
    flood.until(|flood| {
        quiet.pump(flood.now);
        server.pump(flood.now);
        server.numbers_on(Channel::Shots) == [1] && !server.lost.is_empty()
    });
    assert_eq!(server.lost, [(server.connected[1], Loss::Overloaded)]);
}
