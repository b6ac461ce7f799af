//! A listener's answers to A2S, and the browser's discovery of it.

use std::time::Duration;

use tickwire_transport::*;
use tickwire_wire::MAX_DATAGRAM_BYTES;

use crate::pair::*;

const INFO: &[u8] = b"\xff\xff\xff\xffTSource Engine Query\0";
const PLAYERS: &[u8] = b"\xff\xff\xff\xffU";
const RULES: &[u8] = b"\xff\xff\xff\xffV";

fn info(humans: usize, bots: usize) -> ServerInfo {
    let player = |index| PlayerInfo { name: format!("p{index}"), score: -2, seconds: 1.5, is_bot: index >= humans };
    ServerInfo {
        name: "Café".into(),
        level: "zdm2".into(),
        game: "Arena".into(),
        version: "1.2".into(),
        players: (0..humans + bots).map(player).collect(),
        max_players: 24,
        dedicated: true,
        instance: 0xabc,
        has_password: true,
        rules: vec![("mode".into(), "duel".into())],
    }
}

struct Server {
    network: VirtualNetwork,
    end: End,
    now: Duration,
}

impl Server {
    fn new(info: Option<ServerInfo>) -> Self {
        let network = VirtualNetwork::new(1);
        let mut end = End::new(network.listen(ms(0), 4));
        info.inspect(|info| end.transport.advertise(info));
        Self { network, end, now: ms(0) }
    }

    fn ask(&mut self, socket: &mut VirtualSocket, request: &[u8], challenge: &[u8]) -> Vec<Vec<u8>> {
        socket.send(self.now, VirtualNetwork::LISTENER, &[request, challenge].concat()).unwrap();
        self.end.pump(self.now);
        let mut buffer = [0; 2 * MAX_DATAGRAM_BYTES];
        std::iter::from_fn(|| socket.receive(self.now, &mut buffer).unwrap().map(|got| buffer[..got.length].to_vec()))
            .collect()
    }

    fn challenged_socket(&mut self) -> (VirtualSocket, Vec<u8>) {
        let mut socket = self.network.socket();
        let reply = self.ask(&mut socket, INFO, &[]).remove(0);
        (socket, reply.strip_prefix(b"\xff\xff\xff\xffA").unwrap().to_vec())
    }
}

#[test]
fn a_listener_answers_nothing_until_told_what_to_say() {
    let mut server = Server::new(None);
    assert!(server.ask(&mut server.network.socket(), INFO, &[]).is_empty());
}

#[test]
fn replies_have_valves_layout() {
    let mut server = Server::new(Some(info(1, 1)));
    let (mut socket, challenge) = server.challenged_socket();
    let reply = server.ask(&mut socket, INFO, &challenge).remove(0);
    assert!(reply.starts_with(b"\xff\xff\xff\xffI\x11Caf\xc3\xa9\0zdm2\0tickwire\0Arena\0\0\0\x02\x18\x01d"));
    assert!(reply.ends_with(b"\x01\x001.2\0\x20instance:0000000000000abc,seats:24\0"));
    let row = b"\0\xfe\xff\xff\xff\0\0\xc0\x3f";
    let expected = [&b"\xff\xff\xff\xffD\x02\0p0"[..], row, b"\x01p1\0\xfe\xff\xff\xff\0\0\x80\xbf"].concat();
    assert_eq!(server.ask(&mut socket, PLAYERS, &challenge), [expected]);
    assert_eq!(server.ask(&mut socket, RULES, &challenge), [b"\xff\xff\xff\xffE\x01\0mode\0duel\0"]);
}

#[test]
fn bots_never_make_a_server_with_a_seat_look_full() {
    for (humans, bots, expected) in [(2, 4, [6, 24, 4]), (2, 30, [32, 33, 30]), (24, 30, [54, 54, 30])] {
        let mut server = Server::new(Some(info(humans, bots)));
        let (mut socket, challenge) = server.challenged_socket();
        let reply = server.ask(&mut socket, INFO, &challenge).remove(0);
        let counts = reply.windows(6).position(|text| text == b"Arena\0").unwrap() + 8;
        assert_eq!(reply[counts..counts + 3], expected);
    }
}

#[test]
fn the_longest_rules_fit_in_one_address_s_burst() {
    let rules = vec![("n".repeat(500), "v".repeat(500)); 500];
    let mut server = Server::new(Some(ServerInfo { rules, ..info(0, 0) }));
    let (mut socket, challenge) = server.challenged_socket();
    let parts = server.ask(&mut socket, RULES, &challenge);
    assert_eq!(parts.iter().map(|part| part.len() - 12).sum::<usize>(), 7 + 128 * 256);
}

#[test]
fn a_long_player_list_is_split() {
    let mut server = Server::new(Some(info(200, 100)));
    let (mut socket, challenge) = server.challenged_socket();
    let parts = server.ask(&mut socket, PLAYERS, &challenge);
    assert_eq!(parts.len(), 3);
    for (number, part) in (0..).zip(&parts) {
        assert!(
            part.len() <= MAX_DATAGRAM_BYTES && part.starts_with(b"\xfe\xff\xff\xff") && part[8..10] == [3, number]
        );
    }
    assert!(parts[0][12..].starts_with(b"\xff\xff\xff\xffD\xff"));
}

#[test]
fn a_missing_borrowed_or_old_challenge_gets_only_a_challenge() {
    let mut server = Server::new(Some(info(5, 0)));
    let (mut socket, challenge) = server.challenged_socket();
    let mut other = server.network.socket();
    let is_challenge = |replies: Vec<Vec<u8>>| replies.len() == 1 && replies[0].len() == PLAYERS.len() + 4;
    for echoed in [&[0; 4][..], &[0xff; 4], &challenge] {
        assert!(is_challenge(server.ask(&mut other, PLAYERS, echoed)));
        assert!(is_challenge(server.ask(&mut other, INFO, echoed)));
        assert!(is_challenge(server.ask(&mut other, RULES, echoed)));
    }
    assert!(server.ask(&mut other, PLAYERS, &[]).is_empty(), "a challenge would be longer than this request");
    server.now += ms(30_000);
    assert!(!is_challenge(server.ask(&mut socket, INFO, &challenge)));
    server.now += ms(30_000);
    assert!(is_challenge(server.ask(&mut socket, INFO, &challenge)));
}

#[test]
fn answers_are_rate_limited_and_resume() {
    let mut server = Server::new(Some(info(5, 0)));
    let (mut socket, challenge) = server.challenged_socket();
    assert_eq!((0..1000).map(|_| server.ask(&mut socket, INFO, &challenge).len()).sum::<usize>(), 60);
    assert_eq!(server.end.transport.total_traffic().packets_dropped, 940);
    server.now += ms(100);
    assert_eq!(server.ask(&mut socket, INFO, &challenge).len(), 1);
}

fn next_found(discovery: &mut Discovery) -> FoundServer {
    let deadline = monotonic_now() + PATIENCE;
    loop {
        if let Some(found) = discovery.poll() {
            return found;
        }
        assert!(monotonic_now() < deadline, "no server answered");
        std::thread::sleep(ms(1));
    }
}

#[test]
fn discovery_finds_a_server_by_scan_and_by_address() {
    for bind in [V4, V6].into_iter().filter(|ip| ip.is_ipv4() || has_ipv6()) {
        let mut server = UdpTransport::listen(Some(bind), 0, 4, &ServerKey::generate(), || {}).unwrap();
        server.advertise(&info(3, 2));
        let address = server.local_address().unwrap();
        // Once a client has heard from the server, its thread has taken the earlier advertisement too.
        let mut pair = Pair::real_time(
            server,
            UdpTransport::connect(&address.to_string(), 0, None, &Default::default(), || {}).unwrap(),
        );
        pair.until(|pair| !pair.server.connected.is_empty());
        pair.server.send(pair.now, Channel::Control, b"ready");
        pair.until(|pair| !pair.client.packets.is_empty());

        let mut discovery = Discovery::new(Some(V4)).unwrap();
        let began = monotonic_now();
        discovery.scan(address.port()..=address.port());
        let found = next_found(&mut discovery);
        assert_eq!((found.address, found.name.as_str(), found.level.as_str()), (address, "Café", "zdm2"));
        assert_eq!((found.players, found.bots, found.max_players, found.instance), (3, 2, 24, 0xabc));
        assert!(found.has_password);
        assert!(!found.ping.is_zero() && found.ping <= monotonic_now() - began);
        discovery.query(address);
        assert_eq!(next_found(&mut discovery).instance, 0xabc);
    }
}
