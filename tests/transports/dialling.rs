//! Each way in which dialling a WebSocket fails has a sentence of its own.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::thread;

use tickwire_transport::*;
use tickwire_websocket::tungstenite::protocol::CloseFrame;
use tickwire_websocket::*;

use crate::pair::*;
use crate::ways::{self, Relay, failure, way_to};

/// Why a client never connects to a server that does this.
fn failure_at(serve: impl FnOnce(TcpStream) + Send) -> String {
    let listener = TcpListener::bind((V4, 0)).unwrap();
    let way = way_to(&format!("ws://{}", listener.local_addr().unwrap()));
    thread::scope(|scope| {
        scope.spawn(|| serve(listener.accept().unwrap().0));
        failure(&way).to_string()
    })
}

fn failure_after(pieces: &[&str]) -> String {
    failure_at(|mut socket| {
        BufReader::new(&socket).lines().find(|line| line.as_ref().unwrap().is_empty());
        for piece in pieces {
            socket.write_all(piece.as_bytes()).unwrap();
            thread::sleep(ms(30));
        }
    })
}

#[test]
fn an_http_refusal_gives_its_text_made_printable_or_else_its_status() {
    let head = "HTTP/1.1 404 Not Found\r\nContent-Length: 15\r\n\r\n";
    assert_eq!(failure_after(&[head, "No such\r\n", "\x1broom."]), "No such room.");
    assert_eq!(failure_after(&["HTTP/1.1 403 Forbidden\r\n\r\n", &"x".repeat(5000)]), "x".repeat(200));
    let page = "HTTP/1.1 502 Bad Gateway\r\nContent-Type: text/html\r\n\r\n<html>";
    assert_eq!(failure_after(&[page]), "The server refused the connection (HTTP 502 Bad Gateway).");
    for other in ["HTTP/1.1 200 OK\r\n\r\nHello", "HTTP/1.1 101 Switching Protocols\r\n\r\n", "SSH-2.0\r\n", ""] {
        assert_eq!(failure_after(&[other]), ConnectError::NotWebSocket.to_string());
    }
}

#[test]
fn a_close_with_a_reason_gives_that_reason() {
    let sentence = failure_at(|socket| {
        let mut socket = tungstenite::accept(socket).unwrap();
        socket.read().unwrap();
        socket.close(Some(CloseFrame { code: 4001.into(), reason: "The room\nis full.".into() })).unwrap();
        let _ = socket.read();
    });
    assert_eq!(sentence, "The room is full.");
}

#[test]
fn the_hubs_refusal_reaches_the_player() {
    let relay = Relay::start();
    let way =
        WebSocketDial { url: relay.guest_way.url.with_query("ticket", &"0".repeat(32)), ..relay.guest_way.clone() };
    assert_eq!(failure(&way), Loss::Refused(Refusal::Transport, tickwire_hub_protocol::Fault::WrongTicket.to_string()));
}

#[test]
fn a_server_with_another_key_is_refused() {
    let options = ways::options();
    let (key, (_listener, address)) = (options.key.public(), ways::listen(options));
    let pinned = |key| WebSocketDial { pin: KeyPin::new(Some(key)), ..way_to(&format!("ws://{address}")) };
    assert_eq!(failure(&pinned(ServerKey::generate().public())), noise::HandshakeError::WrongKey.into());
    let mut pair = Pair::real_time(Mix::default(), pinned(key).dial(Service::Game, 0).unwrap());
    pair.until(|pair| !pair.client.connected.is_empty());
}

#[test]
fn a_certificate_must_be_trusted_and_for_the_name_and_the_scheme_must_be_right() {
    let (chain, key) = ways::certificate_for("localhost");
    let certificate = Some(Certificate::from_pem(&chain, &key).unwrap());
    let (_secure, secure) = ways::listen(ListenOptions { certificate, ..ways::options() });
    let (_plain, plain) = ways::listen(ways::options());
    let untrusted = failure(&way_to(&format!("wss://localhost:{}", secure.port()))).to_string();
    assert!(untrusted.contains("not signed by a trusted authority"), "{untrusted}");
    let by_address = WebSocketDial { trust: Trust::with_pem(&chain).unwrap(), ..way_to(&format!("wss://{secure}")) };
    assert!(failure(&by_address).to_string().contains("is for another name"));
    for url in [format!("ws://{secure}"), format!("wss://{plain}")] {
        assert_eq!(failure(&way_to(&url)), ConnectError::NotWebSocket.into(), "{url}");
    }
}

#[test]
fn a_closed_port_and_a_silent_one_are_unreachable() {
    let silent = TcpListener::bind((V4, 0)).unwrap();
    let url = format!("ws://{}", silent.local_addr().unwrap());
    let waited = connect(&url.parse().unwrap(), Some(V4), &Trust::default(), ms(100));
    assert!(matches!(waited, Err(ConnectError::Unreachable)));
    // A caller's own port takes no calls, and nobody else can have it meanwhile.
    let caller = TcpStream::connect(silent.local_addr().unwrap()).unwrap();
    assert_eq!(failure(&way_to(&format!("ws://{}", caller.local_addr().unwrap()))), Loss::Unreachable);
}
