//! What someone on the network sees of a connection, and what meddling with it does.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use tickwire_transport::*;

use crate::pair::*;

const LISTENER: SocketAddr = VirtualNetwork::LISTENER;

/// A socket with a fault beneath the encryption, which changes a datagram or loses it, in either direction.
struct Faulty<F>(VirtualSocket, F);

impl<F: FnMut(&mut [u8]) -> bool + Send> DatagramSocket for Faulty<F> {
    fn send(&mut self, at: Duration, to: SocketAddr, bytes: &[u8]) -> io::Result<()> {
        let mut bytes = bytes.to_vec();
        if self.1(&mut bytes) { self.0.send(at + ms(100), to, &bytes) } else { Ok(()) }
    }

    fn receive(&mut self, now: Duration, buffer: &mut [u8]) -> io::Result<Option<Arrival>> {
        Ok(self.0.receive(now, buffer)?.filter(|arrival| self.1(&mut buffer[..arrival.length])))
    }
}

fn dial(socket: impl DatagramSocket + 'static, network: &VirtualNetwork, pin: &KeyPin) -> Pair {
    Pair::virtual_time(network.listen(ms(0), 4), Enet::connect(socket, ms(0), &[LISTENER], pin, 1), ms(0))
}

/// A connected pair, with all that it has sent in the network's capture.
fn watched() -> (VirtualNetwork, Pair) {
    let network = VirtualNetwork::new(1);
    network.capture();
    let pair = Pair::enet_on(&network, ms(0)).connected();
    (network, pair)
}

fn inbox(socket: &mut VirtualSocket, now: Duration) -> Vec<usize> {
    std::iter::from_fn(|| socket.receive(now, &mut [0; 2000]).unwrap()).map(|arrival| arrival.length).collect()
}

fn refusal(mut pair: Pair) -> String {
    pair.run(ms(1000));
    assert!(pair.server.connected.is_empty() && pair.client.connected.is_empty());
    let [Loss::Refused(_, sentence)] = &pair.client.losses()[..] else { panic!("{:?}", pair.client.lost) };
    sentence.clone()
}

#[test]
fn a_capture_shows_no_plaintext_and_the_meters_count_all_of_it() {
    let (network, mut pair) = watched();
    for channel in Channel::ALL {
        pair.client.send(pair.now, channel, &b"swordfish".repeat(100));
        pair.server.send(pair.now, channel, &b"swordfish".repeat(100));
    }
    pair.run(ms(100));
    assert_eq!([pair.server.packets.len(), pair.client.packets.len()], [Channel::ALL.len(); 2]);
    let capture = network.capture();
    assert!(capture.iter().all(|datagram| !datagram.bytes.windows(9).any(|text| text == b"swordfish")));
    let bytes = |up: bool| capture.iter().filter(|d| (d.to == LISTENER) == up).map(|d| d.bytes.len() as u64).sum();
    let (server, client) = (pair.server.transport.total_traffic(), pair.client.transport.total_traffic());
    assert_eq!([client.bytes_sent, server.bytes_received], [bytes(true); 2]);
    assert_eq!([server.bytes_sent, client.bytes_received], [bytes(false); 2]);
}

#[test]
fn altered_truncated_and_replayed_datagrams_are_counted_and_change_nothing() {
    for up in [true, false] {
        let (network, mut pair) = watched();
        pair.run(ms(10));
        network.capture();
        // The true datagram is held up, so that the altered ones come while its nonce is still fresh.
        let sender = if up { &mut pair.client } else { &mut pair.server };
        sender.transport.set_link(Link::rtt_ms(20));
        sender.send(pair.now, Channel::State, &numbered(1, 30));
        sender.transport.flush(pair.now);
        let Captured { to, bytes, .. } = network.capture().remove(0);
        assert_eq!(bytes.len(), 30 + if up { 20 } else { 18 });

        let mut meddler = network.socket();
        for bit in 0..8 * bytes.len() {
            let mut altered = bytes.clone();
            altered[bit / 8] ^= 1 << (bit % 8);
            meddler.send(pair.now, to, &altered).unwrap();
        }
        (0..bytes.len()).for_each(|length| meddler.send(pair.now, to, &bytes[..length]).unwrap());
        meddler.send(pair.now + ms(20), to, &bytes).unwrap();
        pair.run(ms(30));
        let receiver = if up { &pair.server } else { &pair.client };
        assert_eq!(Vec::from_iter(receiver.packets.iter().map(|packet| packet.bytes.clone())), [numbered(1, 30)]);
        assert_eq!(receiver.transport.total_traffic().packets_dropped, 9 * bytes.len() as u64 + 1);
        assert!(inbox(&mut meddler, pair.now).is_empty());
    }
}

#[test]
fn a_whole_connection_replayed_from_elsewhere_gets_only_smaller_replies() {
    let (network, mut pair) = watched();
    pair.client.send(pair.now, Channel::Control, b"once");
    pair.run(ms(10));
    let (mut stranger, mut replies) = (network.socket(), 0);
    for datagram in network.capture().iter().filter(|datagram| datagram.to == LISTENER) {
        for length in 0..=datagram.bytes.len() {
            stranger.send(pair.now, LISTENER, &datagram.bytes[..length]).unwrap();
            pair.step();
            let lengths = inbox(&mut stranger, pair.now);
            assert!(lengths.iter().sum::<usize>() <= length);
            replies += lengths.len();
        }
    }
    assert_eq!(replies, 2, "a cookie for each hello");
    assert_eq!((pair.server.connected.len(), pair.server.packets.len()), (1, 1));
}

#[test]
fn the_handshake_survives_20_percent_loss_and_some_damage() {
    for seed in 0..100 {
        let (network, mut rng) = (VirtualNetwork::new(seed), fastrand::Rng::with_seed(seed));
        let fault = move |bytes: &mut [u8]| {
            *bytes.last_mut().unwrap() ^= u8::from(rng.f32() < 0.02);
            rng.f32() >= 0.2
        };
        dial(Faulty(network.socket(), fault), &network, &KeyPin::default()).connected();
    }
}

#[test]
fn the_right_key_is_taken_a_first_one_is_learnt_and_a_wrong_one_is_refused() {
    let key = VirtualNetwork::key().public();
    for pin in [KeyPin::new(Some(key)), KeyPin::default()] {
        let network = VirtualNetwork::new(1);
        dial(network.socket(), &network, &pin).connected();
        assert_eq!(pin.key(), Some(key));
    }
    let (network, wrong) = (VirtualNetwork::new(1), KeyPin::new(Some(ServerKey::generate().public())));
    assert!(refusal(dial(network.socket(), &network, &wrong)).starts_with("The server's key is not the expected one."));
}

#[test]
fn another_version_is_refused_with_both_numbers() {
    let network = VirtualNetwork::new(1);
    let as_if_the_server_were_newer = |bytes: &mut [u8]| {
        bytes[if bytes[0] == 0x80 { 3 } else { 9 }] = 3;
        true
    };
    let sentence = refusal(dial(Faulty(network.socket(), as_if_the_server_were_newer), &network, &KeyPin::default()));
    assert!(sentence.starts_with("The server speaks version 3") && sentence.contains("game speaks version 2"));
}

#[test]
fn a_client_whose_address_changes_carries_on() {
    let (network, mut pair) = watched();
    pair.client.transport.set_link(Link::rtt_ms(100).loss(0.2).reordering(0.1));
    assert_eq!(pair.server.transport.origin(pair.server.id()).unwrap(), "10.0.0.1");
    for number in 0..600 {
        if number % 200 == 100 {
            network.change_client_addresses();
        }
        pair.client.send(pair.now, Channel::Control, &numbered(number, 20));
        pair.server.send(pair.now, Channel::Control, &numbered(number, 20));
        pair.run(ms(16));
    }
    pair.until(|pair| pair.server.packets.len() == 600 && pair.client.packets.len() == 600);
    assert!(pair.server.connected.len() == 1 && pair.server.lost.is_empty() && pair.client.lost.is_empty());
    assert_eq!(pair.server.transport.origin(pair.server.id()).unwrap(), "13.0.0.1");
}

#[test]
fn a_copy_that_outruns_its_datagram_does_not_draw_the_match_to_its_sender() {
    let (network, mut pair) = watched();
    pair.client.transport.set_link(Link::rtt_ms(20));
    pair.run(ms(50));
    let (mut victim, mut copied) = (network.socket(), 0);
    for number in 0..100 {
        network.capture();
        pair.client.send(pair.now, Channel::State, &numbered(number, 14));
        pair.client.transport.flush(pair.now);
        for datagram in network.capture() {
            victim.send(pair.now, LISTENER, &datagram.bytes).unwrap();
            copied += datagram.bytes.len();
        }
        pair.server.send(pair.now, Channel::State, &numbered(number, 1000));
        pair.run(ms(16));
    }
    let probes = inbox(&mut victim, pair.now);
    assert!((1..=16).contains(&probes.len()) && probes.iter().sum::<usize>() < copied, "{probes:?}");
    assert_eq!(pair.client.numbers_on(Channel::State), Vec::from_iter(0..100));
    assert_eq!(pair.server.numbers_on(Channel::State), Vec::from_iter(0..100));
    assert_eq!(pair.server.transport.origin(pair.server.id()).unwrap(), "10.0.0.1");
}

#[test]
fn real_sockets_check_the_key_and_know_the_origin() {
    let key = ServerKey::generate();
    for (pinned, is_right) in [(key.public(), true), (ServerKey::generate().public(), false)] {
        let server = UdpTransport::listen(Some(V4), 0, 4, &key, || {}).unwrap();
        let address = server.local_address().unwrap().to_string();
        let route = UdpRoute::find(&address, 0, Some(V4), &KeyPin::new(Some(pinned))).unwrap();
        let mut pair = Pair::real_time(server, route.connect(monotonic_now(), 1).unwrap());
        pair.until(|pair| !pair.server.connected.is_empty() || !pair.client.lost.is_empty());
        if is_right {
            assert_eq!(pair.server.transport.origin(pair.server.id()).unwrap(), "127.0.0.1");
        } else {
            assert_eq!(pair.client.losses(), [noise::HandshakeError::WrongKey.into()]);
        }
    }
}
