//! UDP: handshakes, sealed datagrams, the bundles and the ENet inside them, and A2S queries and replies.
//!
//! A client and a listener talk through a middle that knows the key, so that what it forges gets past the encryption.

use std::net::SocketAddr;
use std::time::Duration;

use tickwire_transport::noise::{Cipher, HELLO_BYTES, Initiator, TAG_BYTES, respond};
use tickwire_transport::parts::{read_challenge, read_info};
use tickwire_transport::{
    Channel, ConnectionId, DatagramSocket, Enet, Event, KeyPin, PlayerInfo, ServerInfo, Transport, VirtualNetwork,
    VirtualSocket,
};

use super::Target;
use super::script::{self, Script, Step};

pub const TARGET: Target = Target { name: "datagrams", seeds, run };
const CONTEXT: &[u8] = b"tickwire udp\x02";
const LISTENER: SocketAddr = VirtualNetwork::LISTENER;
/// Where the first two sockets of a network are.
const MIDDLE: SocketAddr = address(1);
const CLIENT: SocketAddr = address(2);
/// How many counters there are, and what a lone state packet adds to its own.
const COUNTERS: u16 = 0x7800;
const STATE_MARK: u16 = 0x8700;
const QUERIES: [&[u8]; 3] = [b"\xff\xff\xff\xffTSource Engine Query\0", b"\xff\xff\xff\xffU", b"\xff\xff\xff\xffV"];

/// An opcode's low three bits. The rest are an amount.
const SEALED_UP: u8 = 0;
const SEALED_DOWN: u8 = 1;
const BARE_UP: u8 = 2;
const BARE_DOWN: u8 = 3;
/// A query, with the challenge that the listener last gave.
const CHALLENGED: u8 = 4;
const REPLY: u8 = 5;
const TALK: u8 = 6;
const WAIT: u8 = 7;
/// The amounts that seal a lone state packet, skip ahead in the replay window, and seal a probe.
const AS_STATE: u8 = 29;
const SKIPPING: u8 = 30;
const AS_PROBE: u8 = 31;

/// How far the two ends get before the input starts.
const STRANGERS: u8 = 0;
const KEYED: u8 = 1;
const CONNECTED: u8 = 2;

const fn address(last: u8) -> SocketAddr {
    SocketAddr::new(std::net::IpAddr::V4(std::net::Ipv4Addr::new(10, 0, 0, last)), 50_000)
}

/// The middle's tunnel to one end.
struct Tunnel {
    cipher: Cipher,
    /// What follows the counter on the way to a listener.
    slot: Vec<u8>,
    sent: u16,
}

struct Bench {
    now: Duration,
    /// The listener, then the client.
    ends: [(Enet<VirtualSocket>, Option<ConnectionId>); 2],
    middle: VirtualSocket,
    tunnels: Option<[Tunnel; 2]>,
    challenge: u32,
    /// What came to the middle, as the steps that would pass it on.
    heard: Vec<(u8, Vec<u8>)>,
    taken: u64,
}

impl Bench {
    fn new(stage: u8) -> Self {
        let (network, now) = (VirtualNetwork::new(1), Duration::ZERO);
        let (mut listener, middle) = (network.listen(now, 2), network.socket());
        let player = PlayerInfo { name: "x".repeat(60), ..PlayerInfo::default() };
        listener.advertise(&ServerInfo { name: "Yard".into(), players: vec![player; 20], ..ServerInfo::default() });
        let client = Enet::connect(network.socket(), now, &[MIDDLE], &KeyPin::default(), 2);
        let ends = [(listener, None), (client, None)];
        let mut bench = Self { now, ends, middle, tunnels: None, challenge: 0, heard: Vec::new(), taken: 0 };
        if stage != STRANGERS {
            bench.shake_hands();
        }
        for _ in 0..if stage == CONNECTED { 4 } else { 0 } {
            bench.pass_on();
        }
        bench
    }

    fn send(&mut self, to: SocketAddr, parts: &[&[u8]]) {
        self.middle.send(self.now, to, &parts.concat()).expect("a virtual socket takes anything");
    }

    fn ask(&mut self, parts: &[&[u8]]) -> Vec<u8> {
        self.send(LISTENER, parts);
        self.turn();
        self.heard.pop().expect("the listener answers").1
    }

    fn shake_hands(&mut self) {
        self.turn();
        let (hello, mut initiator) = (self.heard.remove(0).1, Initiator::new(CONTEXT));
        let (mark, padding) = (&hello[..4], &hello[4 + HELLO_BYTES..]);
        let cookie = self.ask(&[mark, initiator.hello(), padding]);
        let answer = self.ask(&[mark, initiator.hello(), &cookie[9..], &padding[16..]]);
        let (up, slot) = initiator.finish(&answer[1..], &KeyPin::default()).expect("the answer is genuine");
        let (down, own) =
            respond(&VirtualNetwork::key(), CONTEXT, &hello[4..][..HELLO_BYTES], &slot).expect("the hello is genuine");
        self.send(CLIENT, &[&answer[..1], &own]);
        self.tunnels = Some([Tunnel { cipher: up, slot, sent: 0 }, Tunnel { cipher: down, slot: vec![], sent: 0 }]);
    }

    /// Lets both ends take what has come, and opens what they send.
    fn turn(&mut self) {
        for (end, connection) in &mut self.ends {
            while let Some(event) = end.poll(self.now) {
                match event {
                    Event::Connected(id) => *connection = Some(id),
                    Event::Packet { channel, bytes, .. } => {
                        assert!(bytes.len() <= channel.max_bytes(), "an oversized packet was let through");
                        self.taken += 1;
                    }
                    Event::Disconnected(..) => {}
                }
            }
            end.flush(self.now);
        }
        let (mut buffer, mut plain) = ([0; 1300], [0; 1300]);
        while let Ok(Some(arrival)) = self.middle.receive(self.now, &mut buffer) {
            let (datagram, is_up) = (&buffer[..arrival.length], arrival.from == CLIENT);
            self.challenge = read_challenge(datagram).unwrap_or(self.challenge);
            let opened = self.tunnels.as_ref().and_then(|tunnels| {
                let (header, body) = datagram.split_at_checked(if is_up { 4 } else { 2 })?;
                let nonce = u16::from_be_bytes([header[0], header[1]]) % STATE_MARK;
                tunnels[usize::from(is_up)].cipher.open(nonce.into(), header, body, &mut plain)
            });
            let amount = if datagram >= &STATE_MARK.to_be_bytes()[..] { AS_STATE } else { 0 };
            self.heard.push(match opened {
                Some(plain) => (amount << 3 | if is_up { SEALED_UP } else { SEALED_DOWN }, plain.to_vec()),
                None => (if is_up { BARE_UP } else { BARE_DOWN }, datagram.to_vec()),
            });
        }
    }

    fn pass_on(&mut self) {
        self.turn();
        std::mem::take(&mut self.heard).iter().for_each(|(opcode, body)| self.step((*opcode, body)));
    }

    fn step(&mut self, (opcode, body): Step) {
        let amount = opcode >> 3;
        match opcode & 7 {
            way @ (SEALED_UP | SEALED_DOWN) => {
                let Some(tunnel) = self.tunnels.as_mut().map(|both| &mut both[usize::from(way)]) else { return };
                tunnel.sent = (tunnel.sent + if amount == SKIPPING { 900 } else { 1 }) % COUNTERS;
                let kind: &[u8] = if amount == AS_PROBE { &[0x84] } else { &[] };
                let counter = tunnel.sent + if amount == AS_STATE { STATE_MARK } else { 0 };
                let header = [kind, &counter.to_be_bytes(), &tunnel.slot].concat();
                let body = &body[..body.len().min(1200)];
                let mut sealed = vec![0; body.len() + TAG_BYTES];
                tunnel.cipher.seal(tunnel.sent.into(), &header, body, &mut sealed);
                self.send(if way == SEALED_UP { LISTENER } else { CLIENT }, &[&header, &sealed]);
            }
            BARE_UP => self.send(LISTENER, &[body]),
            BARE_DOWN => self.send(CLIENT, &[body]),
            CHALLENGED => self.send(LISTENER, &[body, &self.challenge.to_le_bytes()]),
            REPLY => self.taken += u64::from(read_info(body, LISTENER, self.now).is_some()),
            TALK => {
                let (channel, bytes) = (Channel::ALL[usize::from(amount) % 6], vec![7; 1 << (amount / 6 * 3).min(11)]);
                for (end, connection) in &mut self.ends {
                    connection.iter().for_each(|&to| end.send(self.now, to, channel, &bytes));
                }
            }
            _ => self.now += Duration::from_millis(u64::from(amount).pow(3)),
        }
        self.turn();
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let talk = |amounts: &[u8]| Vec::from_iter(amounts.iter().map(|amount| (TALK | amount << 3, Vec::new())));
    let queries = [BARE_UP, CHALLENGED].into_iter().flat_map(|opcode| QUERIES.map(|query| (opcode, query.to_vec())));
    let plans = [
        (STRANGERS, queries.collect()),
        (KEYED, talk(&[0, 0, 1, 2])),
        (CONNECTED, talk(&[0, 1, 8, 9, 10, 11])),
        (CONNECTED, [talk(&[24]), vec![(WAIT | 11 << 3, Vec::new())]].concat()),
    ];
    let record = |(stage, plan): (u8, Vec<(u8, Vec<u8>)>)| {
        let (mut bench, mut script) = (Bench::new(stage), Script::new(stage));
        for step in plan {
            bench.heard.push(step);
            for _ in 0..3 {
                for (opcode, body) in std::mem::take(&mut bench.heard) {
                    let opcode = if body.starts_with(b"\xff\xff\xff\xffI") { REPLY } else { opcode };
                    script.add(opcode, &body);
                    bench.step((opcode, &body));
                }
            }
        }
        script.0
    };
    plans.map(record).into()
}

/// Counts the packets and the servers' descriptions that were taken.
fn run(input: &[u8]) -> u64 {
    let (stage, steps) = script::read(input);
    let mut bench = Bench::new(stage % 3);
    for step in steps {
        bench.step(step);
        bench.heard.clear();
    }
    bench.taken
}
