//! Oversized frames, half-open connections and floods are cut off, and the players beside them stay.

use std::io::ErrorKind::{TimedOut, WouldBlock};
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};

use tickwire_transport::*;
use tickwire_websocket::*;

use crate::pair::*;
use crate::ways;

fn with_a_player(limits: Limits) -> (Pair, SocketAddr, Adopter) {
    let (listener, address) = ways::listen(ListenOptions { limits, ..ways::options() });
    (Pair::real_time(listener.game, ways::dial(address, Service::Game)).connected(), address, listener.adopter)
}

fn assert_still_plays(mut pair: Pair) {
    pair.client.send(pair.now, Channel::Control, &numbered(1, 4));
    pair.until(|pair| pair.server.numbers_on(Channel::Control) == [1]);
}

fn patient() -> Limits {
    Limits { handshake_timeout: 10 * PATIENCE, ..Limits::default() }
}

fn bare(address: SocketAddr) -> TcpStream {
    let socket = TcpStream::connect(address).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket
}

fn upgraded(address: SocketAddr) -> Socket {
    connect(&format!("ws://{address}").parse().unwrap(), Some(V4), &Trust::default(), PATIENCE).unwrap()
}

/// Past the handshake, as the documented protocol has it.
fn greeted(address: SocketAddr) -> (Socket, noise::Cipher) {
    let (mut socket, mut initiator) = (upgraded(address), noise::Initiator::new(b"TKW1game"));
    socket.send(Message::binary([&b"TKW1"[..], initiator.hello()].concat())).unwrap();
    let answer = socket.read().unwrap().into_data();
    (socket, initiator.finish(&answer, &KeyPin::default()).unwrap().0)
}

fn close_code(socket: &mut Socket) -> u16 {
    let closed =
        (0..10_000).find_map(|_| if let Message::Close(frame) = socket.read().unwrap() { frame } else { None });
    closed.unwrap().code.into()
}

/// Waits for the server to close a socket, and gives what it said.
#[track_caller]
fn last_words(mut socket: &TcpStream) -> String {
    let mut said = Vec::new();
    let read = socket.read_to_end(&mut said);
    assert!(!read.is_err_and(|error| matches!(error.kind(), WouldBlock | TimedOut)), "it was never closed");
    String::from_utf8_lossy(&said).into_owned()
}

fn is_open(socket: &TcpStream) -> bool {
    socket.set_nonblocking(true).unwrap();
    socket.peek(&mut [0]).is_err_and(|error| error.kind() == WouldBlock)
}

#[test]
fn a_frame_written_by_hand_from_the_docs_is_read() {
    let (mut pair, address, _) = with_a_player(patient());
    let (mut socket, cipher) = greeted(address);
    let plain = [&[0, 0, 0, 0][..], &[0x80, 2, 0], b"he", &[0, 3, 0], b"llo", &[0x40, 1, 0, 0]].concat();
    let mut sealed = vec![0; plain.len() + noise::TAG_BYTES];
    cipher.seal(0, &[], &plain, &mut sealed);
    socket.send(Message::binary(sealed)).unwrap();
    pair.until(|pair| !pair.server.lost.is_empty());
    assert_eq!((pair.server.packets[0].channel, &pair.server.packets[0].bytes[..]), (Channel::Control, &b"hello"[..]));
    assert_eq!(pair.server.losses(), [Loss::Closed]);
}

#[test]
fn an_oversized_frame_text_and_a_foreign_hello_each_get_their_close_code() {
    let (pair, address, _) = with_a_player(patient());
    let oversized = Message::binary(vec![0; MAX_FRAME_BYTES + 1]);
    for (mut socket, message, code) in [
        (upgraded(address), oversized.clone(), 1009),
        (upgraded(address), Message::binary(&b"TKW9"[..]), 1002),
        (greeted(address).0, oversized, 1009),
        (greeted(address).0, Message::text("hello"), 1002),
    ] {
        socket.send(message).unwrap();
        assert_eq!(close_code(&mut socket), code);
    }
    assert_still_plays(pair);
}

#[test]
fn a_flood_of_pings_is_cut_off() {
    let (mut pair, address, _) = with_a_player(patient());
    let (mut socket, _) = greeted(address);
    pair.until(|pair| {
        (0..1000).for_each(|_| _ = socket.write(Message::Ping(Default::default())));
        let _ = socket.flush();
        !pair.server.lost.is_empty()
    });
    assert!(pair.server.losses()[0].to_string().contains("too many frames"), "{:?}", pair.server.lost);
    assert_still_plays(pair);
}

#[test]
fn requests_that_are_endless_or_for_something_else_are_refused() {
    let (pair, address, _) = with_a_player(patient());
    let answer_to = |request: &str| {
        let mut socket = bare(address);
        socket.write_all(request.as_bytes()).unwrap();
        last_words(&socket)
    };
    assert!(answer_to("GET / HTTP/1.1\r\nHost: a\r\n\r\n").ends_with("It takes only WebSockets."));
    assert!(answer_to("GET /?service=chat HTTP/1.1\r\n\r\n").ends_with("must be game, voice or clips."));
    assert_eq!(answer_to(&format!("GET / HTTP/1.1\r\nLong: {}", "a".repeat(9000))), "");
    assert_still_plays(pair);
}

#[test]
fn a_handshake_that_stops_in_tls_http_or_noise_is_timed_out() {
    let limits = Limits { handshake_timeout: ms(1500), ..Limits::default() };
    let (chain, key) = ways::certificate_for("localhost");
    let certificate = Some(Certificate::from_pem(&chain, &key).unwrap());
    let (_secure, secure) = ways::listen(ListenOptions { limits, certificate, ..ways::options() });
    let (_plain, plain) = ways::listen(ListenOptions { limits, ..ways::options() });
    let (mut in_tls, mut in_http, in_noise) = (bare(secure), bare(plain), upgraded(plain));
    in_tls.write_all(&[22, 3, 1]).unwrap();
    in_http.write_all(b"GET / HT").unwrap();
    assert_eq!([&in_tls, &in_http, in_noise.get_ref().tcp()].map(last_words), ["", "", ""]);
}

#[test]
fn one_origin_may_hold_only_so_many_half_open() {
    let (mut pair, address, adopter) = with_a_player(Limits { half_open_per_origin: 3, ..patient() });
    let sockets = [(); 4].map(|()| bare(address));
    last_words(&sockets[3]);
    assert!(sockets[..3].iter().all(is_open));

    let relay = TcpListener::bind((V4, 0)).unwrap();
    relay.set_nonblocking(true).unwrap();
    let url = format!("ws://{}", relay.local_addr().unwrap()).parse().unwrap();
    assert!(adopter.adopt(&url, Service::Game, "another".into()));
    pair.until(|_| relay.accept().is_ok());
    assert_still_plays(pair);
}

#[test]
fn idlers_at_the_overall_limit_lock_nobody_out() {
    let (mut pair, address, _) = with_a_player(Limits { half_open: 3, ..patient() });
    let idlers = [(); 3].map(|()| bare(address));
    let _second = ways::dial(address, Service::Game);
    pair.until(|pair| pair.server.connected.len() == 2);
    last_words(&idlers[0]);
    assert!(idlers[1..].iter().all(is_open));
    assert_still_plays(pair);
}
