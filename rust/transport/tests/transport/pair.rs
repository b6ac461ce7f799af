//! A server and a client on any transport, in virtual or real time, with a record of what each has heard.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, UdpSocket};
use std::time::Duration;

use tickwire_transport::*;

pub const V4: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);
pub const V6: IpAddr = IpAddr::V6(Ipv6Addr::LOCALHOST);
pub const THIRTY_DAYS: Duration = Duration::from_secs(30 * 86_400);
/// Far more than anything takes, so that a busy machine fails no test.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub fn has_ipv6() -> bool {
    UdpSocket::bind((V6, 0)).is_ok()
}

/// A packet of this length that starts with its number.
pub fn numbered(number: u32, length: usize) -> Vec<u8> {
    number.to_le_bytes().into_iter().chain((0..).map(|i: u32| (i ^ number) as u8)).take(length.max(4)).collect()
}

#[derive(Clone, Debug, PartialEq)]
pub struct Heard {
    pub from: ConnectionId,
    pub channel: Channel,
    pub bytes: Vec<u8>,
    pub at: Duration,
}

impl Heard {
    pub fn number(&self) -> u32 {
        u32::from_le_bytes(*self.bytes.first_chunk().unwrap())
    }
}

pub struct End {
    pub transport: Box<dyn Transport>,
    pub connected: Vec<ConnectionId>,
    pub packets: Vec<Heard>,
    pub lost: Vec<(ConnectionId, Loss)>,
}

impl End {
    pub fn new(transport: impl Transport + 'static) -> Self {
        Self { transport: Box::new(transport), connected: Vec::new(), packets: Vec::new(), lost: Vec::new() }
    }

    /// Drops the transport, and keeps what it heard.
    pub fn vanish(&mut self) {
        self.transport = Box::new(Mix::default());
    }

    pub fn id(&self) -> ConnectionId {
        self.connected[0]
    }

    pub fn send(&mut self, now: Duration, channel: Channel, bytes: &[u8]) {
        self.transport.send(now, self.connected[0], channel, bytes);
    }

    pub fn traffic(&self) -> Traffic {
        self.transport.traffic(self.id()).unwrap()
    }

    pub fn numbers_on(&self, channel: Channel) -> Vec<u32> {
        self.packets.iter().filter(|packet| packet.channel == channel).map(Heard::number).collect()
    }

    pub fn losses(&self) -> Vec<Loss> {
        self.lost.iter().map(|(_, loss)| loss.clone()).collect()
    }

    /// Flushes and polls, checking the order that every transport promises for its events.
    pub fn pump(&mut self, now: Duration) {
        self.transport.flush(now);
        while let Some(event) = self.transport.poll(now) {
            match event {
                Event::Connected(id) => {
                    assert!(!self.connected.contains(&id), "an id was used twice");
                    self.connected.push(id);
                }
                Event::Packet { from, channel, bytes, at } => {
                    assert!(self.connected.contains(&from) && self.lost.iter().all(|(id, _)| *id != from));
                    self.packets.push(Heard { from, channel, bytes: bytes.to_vec(), at });
                }
                Event::Disconnected(id, loss) => {
                    assert!(self.lost.iter().all(|(earlier, _)| *earlier != id), "a connection ended twice");
                    self.lost.push((id, loss));
                }
            }
        }
    }
}

pub struct Pair {
    pub server: End,
    pub client: End,
    pub now: Duration,
    is_real: bool,
}

impl Pair {
    pub fn virtual_time(server: impl Transport + 'static, client: impl Transport + 'static, now: Duration) -> Self {
        Self { server: End::new(server), client: End::new(client), now, is_real: false }
    }

    pub fn real_time(server: impl Transport + 'static, client: impl Transport + 'static) -> Self {
        Self { is_real: true, ..Self::virtual_time(server, client, monotonic_now()) }
    }

    pub fn loopback() -> Self {
        let (server, client) = loopback_pair(1);
        Self::virtual_time(server, client, THIRTY_DAYS).connected()
    }

    pub fn enet() -> Self {
        Self::enet_on(&VirtualNetwork::new(1), THIRTY_DAYS).connected()
    }

    pub fn enet_on(network: &VirtualNetwork, now: Duration) -> Self {
        Self::virtual_time(network.listen(now, 4), network.connect(now), now)
    }

    pub fn udp(bind: IpAddr, host: &str) -> Self {
        let server = UdpTransport::listen(Some(bind), 0, 4, &tickwire_transport::ServerKey::generate(), || {}).unwrap();
        let port = server.local_address().unwrap().port();
        Self::real_time(server, UdpTransport::connect(host, port, None, &Default::default(), || {}).unwrap())
            .connected()
    }

    pub fn connected(mut self) -> Self {
        self.until(|pair| !pair.server.connected.is_empty() && !pair.client.connected.is_empty());
        self
    }

    /// Lets a millisecond pass.
    pub fn step(&mut self) {
        if self.is_real {
            std::thread::sleep(ms(1));
        }
        self.now = if self.is_real { monotonic_now() } else { self.now + ms(1) };
        self.client.pump(self.now);
        self.server.pump(self.now);
    }

    pub fn run(&mut self, time: Duration) {
        let end = self.now + time;
        while self.now < end {
            self.step();
        }
    }

    #[track_caller]
    pub fn until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let deadline = self.now + PATIENCE;
        while !is_done(self) {
            assert!(self.now < deadline, "it never happened; lost: {:?}, {:?}", self.server.lost, self.client.lost);
            self.step();
        }
    }
}
