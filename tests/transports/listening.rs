//! A WebSocket listener: its services, its errors, and what a box in the middle can see and do.

use std::net::TcpListener;
use std::sync::atomic::Ordering::SeqCst;

use tickwire_transport::*;
use tickwire_websocket::*;

use crate::pair::*;
use crate::proxy;
use crate::ways::{self, Relay};

#[test]
fn one_port_serves_three_services_and_one_overloaded_harms_no_other() {
    let (listener, address) = ways::listen(ways::options());
    let transports = [listener.game, listener.voice, listener.clips].into_iter().zip(Service::ALL);
    let mut pairs = Vec::from_iter(
        transports.map(|(server, service)| Pair::real_time(server, ways::dial(address, service)).connected()),
    );
    let mut clips = pairs.pop().unwrap();
    let _unread = std::mem::replace(&mut clips.server, End::new(Mix::default()));
    clips.until(|clips| {
        (0..10).for_each(|_| clips.client.send(clips.now, Channel::Control, b"more"));
        !clips.client.lost.is_empty()
    });
    assert_eq!(clips.client.losses(), [Loss::Overloaded]);
    for (number, pair) in (0..).zip(&mut pairs) {
        pair.client.send(pair.now, Channel::Control, &numbered(number, 4));
        pair.until(|pair| !pair.server.packets.is_empty());
        assert_eq!((pair.server.connected.len(), pair.server.numbers_on(Channel::Control)), (1, vec![number]));
        assert_eq!(pair.server.transport.origin(pair.server.id()).as_deref(), Some("127.0.0.1"));
    }
}

#[test]
fn an_adopted_connection_has_the_service_and_origin_that_it_was_given() {
    let mut relay = Relay::start();
    let pair = relay.pair(Service::Voice);
    assert_eq!(pair.server.transport.origin(pair.server.id()).as_deref(), Some("relay:guest"));
}

#[test]
fn only_a_trusted_proxy_can_give_a_player_its_origin() {
    let header = "X-Forwarded-For: 198.51.100.7, 2001:db8::1\r\n";
    for (proxies, header, expected) in [
        ("127.0.0.1", header, "2001:db8::/64"),
        ("127.0.0.1", "", "127.0.0.1"),
        ("10.0.0.0/8", header, "127.0.0.1"),
        ("", header, "127.0.0.1"),
    ] {
        let (listener, address) = ways::listen(ListenOptions { proxies: proxies.parse().unwrap(), ..ways::options() });
        let (address, _) = proxy::adding_header(address, header);
        let pair = Pair::real_time(listener.game, ways::dial(address, Service::Game)).connected();
        assert_eq!(pair.server.transport.origin(pair.server.id()).as_deref(), Some(expected));
    }
}

#[test]
fn a_full_listener_says_so_and_takes_the_next_once_there_is_room() {
    let (listener, address) = ways::listen(ListenOptions { max_connections: 1, ..ways::options() });
    let mut pair = Pair::real_time(listener.game, ways::dial(address, Service::Game)).connected();
    assert_eq!(ways::failure(&ways::way_to(&format!("ws://{address}"))), Loss::Full);
    pair.client.vanish();
    pair.until(|pair| pair.server.losses() == [Loss::Closed]);
    pair.client = End::new(ways::dial(address, Service::Game));
    pair.until(|pair| pair.server.connected.len() == 2 && pair.client.connected.len() == 1);
}

#[test]
fn a_taken_port_is_named_and_a_dropped_listener_says_goodbye() {
    let (listener, address) = ways::listen(ways::options());
    let again = WebSocketListener::open(ListenOptions { port: Some(address.port()), ..ways::options() });
    assert!(matches!(again, Err(TransportError::PortTaken(taken)) if taken == address));

    let WebSocketListener { game, voice, clips, adopter, .. } = listener;
    let mut pair = Pair::real_time(game, ways::dial(address, Service::Game)).connected();
    pair.server.send(pair.now, Channel::Control, &numbered(5, 4));
    drop((voice, clips));
    pair.server.vanish();
    pair.until(|pair| !pair.client.lost.is_empty());
    assert_eq!((pair.client.numbers_on(Channel::Control), pair.client.losses()), (vec![5], vec![Loss::Closed]));
    assert!(TcpListener::bind(address).is_ok());
    assert!(!adopter.adopt(&format!("ws://{address}").parse().unwrap(), Service::Game, String::new()));
}

#[test]
fn a_bad_certificate_or_key_is_named() {
    let ((chain, key), (_, other_key)) = (ways::certificate_for("localhost"), ways::certificate_for("localhost"));
    let fault = |chain: &str, key: &str| Certificate::from_pem(chain, key).unwrap_err().to_string();
    assert!(fault(&key, &key).contains("CERTIFICATE section"));
    assert!(fault(&chain, &chain).contains("PRIVATE KEY section"));
    assert_eq!(fault(&chain, &other_key), "Cannot use the TLS private key: it is not the certificate's.");
    assert!(Trust::with_pem("not a certificate").is_err());
    assert!(Certificate::from_pem(&chain.replace('\n', "\r\n"), &key).is_ok());
}

fn watched() -> (Pair, std::sync::Arc<proxy::Controls>) {
    let (listener, address) = ways::listen(ways::options());
    let (address, proxy) = proxy::in_front_of(address);
    (Pair::real_time(listener.game, ways::dial(address, Service::Game)).connected(), proxy)
}

#[test]
fn plain_ws_shows_no_packet_and_passes_no_altered_one() {
    let (mut pair, proxy) = watched();
    pair.server.send(pair.now, Channel::Control, b"a secret name");
    pair.until(|pair| pair.client.packets.len() == 1);
    let seen = String::from_utf8_lossy(&proxy.seen.lock().unwrap()).into_owned();
    assert!(seen.contains("101 Switching Protocols") && !seen.contains("secret"));

    proxy.spoils_next.store(true, SeqCst);
    pair.server.send(pair.now, Channel::Control, b"altered");
    pair.until(|pair| !pair.client.lost.is_empty() && !pair.server.lost.is_empty());
    assert_eq!(pair.client.packets.len(), 1);
    assert!(pair.client.losses()[0].to_string().contains("damaged data"), "{:?}", pair.client.lost);
    assert_eq!(pair.server.losses(), pair.client.losses());
}

#[test]
fn a_cut_link_is_not_taken_for_leaving() {
    let (mut pair, proxy) = watched();
    proxy.cuts_next.store(true, SeqCst);
    pair.server.send(pair.now, Channel::State, b"lost");
    pair.until(|pair| !pair.client.lost.is_empty() && !pair.server.lost.is_empty());
    assert_eq!([pair.server.losses(), pair.client.losses()], [[Loss::TimedOut], [Loss::TimedOut]]);
}
