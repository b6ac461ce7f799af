//! The hub over real sockets on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use tickwire_hub::{Hub, Options};
use tickwire_hub_protocol::limits::{MAX_RELAYED_BYTES, MAX_REQUEST_BYTES};
use tickwire_hub_protocol::{Envelope, Event, Fault, Listing, Request, Ticket};
use tungstenite::client::IntoClientRequest;
use tungstenite::{HandshakeError, Message};

const PATIENCE: Duration = Duration::from_secs(60);
const CONTROL: &str = "/v1/connect?game=a%20game";

type Socket = tungstenite::WebSocket<TcpStream>;

fn stream(hub: SocketAddr) -> TcpStream {
    let stream = TcpStream::connect(hub).unwrap();
    stream.set_read_timeout(Some(PATIENCE)).unwrap();
    stream
}

/// A WebSocket, or the status that it was refused with.
fn open_as(hub: SocketAddr, path: &str, forwarded_for: &str) -> Result<Socket, u16> {
    let mut request = format!("ws://{hub}{path}").into_client_request().unwrap();
    request.headers_mut().insert("x-forwarded-for", forwarded_for.parse().unwrap());
    match tungstenite::client(request, stream(hub)) {
        Ok((socket, _)) => Ok(socket),
        Err(HandshakeError::Failure(tungstenite::Error::Http(response))) => Err(response.status().as_u16()),
        Err(error) => panic!("{error}"),
    }
}

fn open(hub: SocketAddr, path: &str) -> Result<Socket, u16> {
    open_as(hub, path, "")
}

fn get(hub: SocketAddr, path: &str) -> String {
    let (mut stream, mut response) = (stream(hub), String::new());
    stream.write_all(format!("GET {path} HTTP/1.1\r\nHost: hub\r\nConnection: close\r\n\r\n").as_bytes()).unwrap();
    stream.read_to_string(&mut response).unwrap();
    response
}

fn read(socket: &mut Socket) -> tungstenite::Result<Message> {
    std::iter::repeat_with(|| socket.read()).find(|read| !matches!(read, Ok(Message::Ping(_)))).unwrap()
}

fn event(socket: &mut Socket) -> Event {
    Envelope::decode(read(socket).unwrap().to_text().unwrap()).unwrap().body
}

fn ask(socket: &mut Socket, body: Request) -> Event {
    socket.send(Message::text(Envelope { id: None, body }.encode())).unwrap();
    event(socket)
}

#[track_caller]
fn assert_closed(socket: &mut Socket, why: Fault) {
    let Ok(Message::Close(Some(frame))) = read(socket) else { panic!("it was not closed with a reason") };
    assert_eq!(frame.reason.as_str(), why.to_string());
    let _ = socket.flush();
}

struct Playing {
    host: Socket,
    _guest: Socket,
    ticket: Ticket,
    hub: Hub,
}

impl Playing {
    fn new() -> Self {
        let hub = Hub::start(Options::loopback()).unwrap();
        let [mut host, mut guest] = [(); 2].map(|()| open(hub.address(), CONTROL).unwrap());
        let [name, version] = [(); 2].map(|()| String::new());
        let create = Request::CreateRoom { name: name.clone(), version: version.clone(), capacity: 2 };
        let Event::Joined { room, .. } = ask(&mut host, create) else { panic!("no room") };
        ask(&mut host, Request::StartMatch { key: None });
        let join = Request::JoinRoom { code: room.code.as_str().into(), name, version };
        let Event::Joined { ticket, .. } = ask(&mut guest, join) else { panic!("not joined") };
        event(&mut host);
        Self { host, _guest: guest, ticket, hub }
    }

    /// The guest's end, and the path of the host's.
    fn call(&mut self) -> (Socket, String) {
        let guest = open(self.hub.address(), &format!("/v1/relay?ticket={}", self.ticket)).unwrap();
        let Event::Incoming { ticket, .. } = event(&mut self.host) else { panic!("the host was not told") };
        (guest, format!("/v1/accept?ticket={ticket}"))
    }

    fn splice(&mut self) -> (Socket, Socket) {
        let (guest, path) = self.call();
        (guest, open(self.hub.address(), &path).unwrap())
    }
}

#[test]
fn plain_requests_show_health_servers_and_figures() {
    let hub = Hub::start(Options::loopback()).unwrap();
    let mut server = open_as(hub.address(), CONTROL, "198.51.100.9").unwrap();
    ask(&mut server, Request::ListServer(Listing { port: Some(7), players: 3, ..Listing::default() }));
    assert!(get(hub.address(), "/health").ends_with("\r\n\r\nok\n"));
    assert!(get(hub.address(), "/v1/servers?game=a+game").contains(r#"{"servers":[{"host":"127.0.0.1","#));
    assert!(get(hub.address(), "/v1/servers").contains("missing field `game`"));
    assert!(get(hub.address(), "/v2/servers").ends_with(&Fault::NotFound.to_string()));
    assert_eq!(open(hub.address(), "/v1/connect?game=").err(), Some(400));
    let figures = get(hub.address(), "/metrics");
    for line in ["servers 1", "server_players 3", "refusals_total{code=\"not_found\"} 1"] {
        assert!(figures.contains(&format!("\ntickwire_hub_{line}\n")), "{figures}");
    }
}

#[test]
fn only_a_trusted_proxy_can_name_the_caller() {
    for (proxies, expected) in [("", [127, 0, 0, 1]), ("10.0.0.0/8", [127, 0, 0, 1]), ("127.0.0.1", [192, 0, 2, 1])] {
        let hub = Hub::start(Options { proxies: proxies.parse().unwrap(), ..Options::loopback() }).unwrap();
        let mut caller = open_as(hub.address(), CONTROL, "198.51.100.7, 192.0.2.1").unwrap();
        let listed = ask(&mut caller, Request::ListServer(Listing { port: Some(7), ..Listing::default() }));
        assert_eq!(listed, Event::Listed { host: expected.into() });
    }
}

#[test]
fn connections_are_limited_by_address_and_in_all_until_one_closes() {
    let options = Options { trust_forwarded_for: true, max_connections: 3, max_per_address: 1, ..Options::loopback() };
    let hub = Hub::start(options).unwrap();
    let open_soon = |address| {
        let began = Instant::now();
        let mut tries = std::iter::repeat_with(|| open_as(hub.address(), CONTROL, address));
        tries.find(|tried| tried.is_ok() || began.elapsed() > PATIENCE).unwrap().unwrap()
    };
    let mut first = open_soon("10.0.0.9, 192.0.2.1");
    let listed = ask(&mut first, Request::ListServer(Listing { port: Some(7), ..Listing::default() }));
    assert_eq!(listed, Event::Listed { host: [192, 0, 2, 1].into() });
    assert_eq!(open_as(hub.address(), CONTROL, "10.0.0.8, 192.0.2.1").err(), Some(429));
    let _others = ["192.0.2.2", "192.0.2.3"].map(open_soon);
    assert_eq!(open_as(hub.address(), CONTROL, "192.0.2.4").err(), Some(503));
    drop(first);
    open_soon("192.0.2.1");
}

#[test]
fn half_a_request_holds_its_place_only_until_it_is_cut_off() {
    let hub = Hub::start(Options { max_per_address: 1, ..Options::loopback() }).unwrap();
    let mut stalled = stream(hub.address());
    stalled.write_all(b"GET /v1/conn").unwrap();
    assert!(get(hub.address(), "/v1/servers?game=a").ends_with(&Fault::TooManyConnections.to_string()));
    assert!(stalled.read_to_end(&mut Vec::new()).is_ok());
}

#[test]
fn oversized_binary_and_flooding_frames_each_close_with_their_reason() {
    let hub = Hub::start(Options::loopback()).unwrap();
    for (frame, count, why) in [
        (Message::text(" ".repeat(MAX_REQUEST_BYTES + 1)), 1, Fault::TooLarge),
        (Message::binary([1].as_slice()), 1, Fault::BadRequest),
        (Message::text(r#"{"type":"leave_room"}"#), 2000, Fault::TooFast),
    ] {
        let mut socket = open(hub.address(), CONTROL).unwrap();
        (0..count).for_each(|_| socket.write(frame.clone()).unwrap());
        socket.flush().unwrap();
        assert_closed(&mut socket, why);
    }
}

#[test]
fn the_relay_passes_frames_whole_from_before_the_accept_to_the_close() {
    let mut room = Playing::new();
    assert_eq!(open(room.hub.address(), &format!("/v1/relay?ticket={}", Ticket([0; 16]))).err(), Some(403));
    let (mut guest, path) = room.call();
    guest.send(Message::text("early")).unwrap();
    let mut host = open(room.hub.address(), &path).unwrap();
    assert_eq!(open(room.hub.address(), &path).err(), Some(404));
    assert_eq!(read(&mut host).unwrap(), Message::text("early"));
    let frames = [0, 1, MAX_RELAYED_BYTES, 2].map(|length| Message::binary(vec![length as u8; length]));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            frames.iter().for_each(|frame| host.send(frame.clone()).unwrap());
            host.close(None).unwrap();
        });
        frames.iter().for_each(|frame| assert_eq!(&read(&mut guest).unwrap(), frame));
    });
    assert_eq!(read(&mut guest).unwrap(), Message::Close(None));
}

#[test]
fn a_slow_reader_holds_up_its_sender_alone_and_loses_nothing() {
    let mut room = Playing::new();
    let (mut guest, mut host) = room.splice();
    socket2::SockRef::from(host.get_ref()).set_send_buffer_size(32 * 1024).unwrap();
    host.get_ref().set_write_timeout(Some(Duration::from_millis(500))).unwrap();
    let frame = |number: u32| Message::binary(number.to_be_bytes().repeat(2500));
    let sent = (0..1000).take_while(|number| host.send(frame(*number)).is_ok()).count() as u32;
    assert!(sent < 200, "{sent} frames of 10 kB were queued");
    guest.send(Message::text("still heard")).unwrap();
    host.get_ref().set_write_timeout(Some(PATIENCE)).unwrap();
    assert_eq!(read(&mut host).unwrap(), Message::text("still heard"));
    (0..sent).for_each(|number| assert_eq!(read(&mut guest).unwrap(), frame(number)));
}

#[test]
fn a_relayed_connection_ends_with_its_match_with_a_large_frame_or_with_the_other_side() {
    let mut room = Playing::new();
    let (mut guest, mut host) = room.splice();
    let _ = guest.send(Message::binary(vec![0; MAX_RELAYED_BYTES + 1]));
    assert_closed(&mut host, Fault::TooLarge);
    let (guest, mut host) = room.splice();
    drop(guest);
    assert!(matches!(read(&mut host), Err(tungstenite::Error::Protocol(_))));
    let ((mut guest, mut host), (mut waiting, _)) = (room.splice(), room.call());
    host.send(Message::text("hello")).unwrap();
    assert_eq!(read(&mut guest).unwrap(), Message::text("hello"));
    ask(&mut room.host, Request::EndMatch);
    [&mut guest, &mut waiting].into_iter().for_each(|socket| assert_closed(socket, Fault::MatchEnded));
}

#[cfg(unix)]
#[test]
fn the_program_says_where_it_listens_and_says_goodbye_on_sigterm() {
    let program = |port: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_tickwire-hub"));
        command.args(["--bind", "127.0.0.1", "--port", port]).stdout(Stdio::piped());
        command
    };
    let mut hub = program("0").spawn().unwrap();
    let line = BufReader::new(hub.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let address: SocketAddr = line.strip_prefix("listening on ").unwrap().parse().unwrap();
    let second = program(&address.port().to_string()).output().unwrap();
    let mut socket = open(address, CONTROL).unwrap();
    Command::new("sh").args(["-c", &format!("kill -TERM {}", hub.id())]).status().unwrap();
    assert_closed(&mut socket, Fault::ShuttingDown);
    assert!(hub.wait().unwrap().success());
    assert!(!second.status.success() && String::from_utf8_lossy(&second.stderr).contains("Cannot listen on"));
}
