//! A server whose socket behaves as Windows's does: each datagram that met a closed port fails a later read.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Duration;

use tickwire_transport::*;

const TICK: Duration = Duration::from_millis(16);
const DEATH: Duration = Duration::from_secs(2);

struct ServerSocket {
    socket: VirtualSocket,
    reports_resets: bool,
    /// The first client to be heard from, which is the one that dies.
    doomed: Option<SocketAddr>,
    pending: u32,
    reported: Arc<AtomicU32>,
}

impl DatagramSocket for ServerSocket {
    fn send(&mut self, at: Duration, to: SocketAddr, bytes: &[u8]) -> io::Result<()> {
        self.pending += u32::from(self.reports_resets && at >= DEATH && Some(to) == self.doomed);
        self.socket.send(at, to, bytes)
    }

    fn receive(&mut self, now: Duration, buffer: &mut [u8]) -> io::Result<Option<Arrival>> {
        if self.pending > 0 {
            self.pending -= 1;
            self.reported.fetch_add(1, Ordering::Relaxed);
            return Err(io::ErrorKind::ConnectionReset.into());
        }
        let arrival = self.socket.receive(now, buffer)?;
        self.doomed = self.doomed.or(arrival.as_ref().map(|arrival| arrival.from));
        Ok(arrival)
    }
}

#[derive(Default, PartialEq)]
struct Outcome {
    /// When each echo reached the surviving client, and when its original was sent.
    echoes: Vec<(Duration, Duration)>,
    losses: Vec<Loss>,
}

/// Two clients play, and the server sends to both on each tick. One dies without a word. Also counts the resets.
fn play(reports_resets: bool) -> (Outcome, u32) {
    let (network, reported) = (VirtualNetwork::new(1), Arc::new(AtomicU32::new(0)));
    let mut socket = network.socket();
    network.capture();
    socket.send(Duration::ZERO, VirtualNetwork::LISTENER, b"where am I").unwrap();
    let address = network.capture()[0].from;
    let socket = ServerSocket { socket, reports_resets, doomed: None, pending: 0, reported: reported.clone() };
    let mut server = Enet::listen(socket, Duration::ZERO, 4, &VirtualNetwork::key(), 1);
    let connect = |seed| Enet::connect(network.socket(), Duration::ZERO, &[address], &KeyPin::default(), seed);
    let (mut doomed, mut survivor) = (connect(2), connect(3));

    let (mut outcome, mut players, mut to_server) = (Outcome::default(), Vec::new(), None);
    for tick in 0..(DEATH + SILENCE_TIMEOUT * 2).div_duration_f32(TICK) as u32 {
        let now = TICK * tick;
        if now < DEATH {
            while doomed.poll(now).is_some() {}
            doomed.flush(now);
        }
        while let Some(event) = survivor.poll(now) {
            match event {
                Event::Connected(id) => to_server = Some(id),
                Event::Packet { bytes, .. } => {
                    outcome.echoes.push((now, TICK * u32::from_le_bytes(bytes.try_into().unwrap())));
                }
                Event::Disconnected(_, loss) => panic!("the survivor lost its server: {loss:?}"),
            }
        }
        to_server.into_iter().for_each(|id| survivor.send(now, id, Channel::State, &tick.to_le_bytes()));
        survivor.flush(now);

        let mut heard = Vec::new();
        while let Some(event) = server.poll(now) {
            match event {
                Event::Connected(id) => players.push(id),
                Event::Packet { bytes, .. } => heard.push(bytes.to_vec()),
                Event::Disconnected(id, loss) => {
                    players.retain(|player| *player != id);
                    outcome.losses.push(loss);
                }
            }
        }
        for bytes in heard {
            players.iter().for_each(|&player| server.send(now, player, Channel::State, &bytes));
        }
        server.flush(now);
    }
    (outcome, reported.load(Ordering::Relaxed))
}

#[test]
fn field_fault_other_players_notice_nothing_of_the_resets_after_a_client_dies() {
    let ((quiet, _), (disturbed, resets)) = (play(false), play(true));
    assert!(resets > 100, "only {resets} reads failed");
    assert!(disturbed == quiet, "the resets changed what the survivor heard, or when");
    assert_eq!(disturbed.losses, [Loss::TimedOut]);
    assert!(disturbed.echoes.last().unwrap().0 > DEATH + SILENCE_TIMEOUT);
    assert!(disturbed.echoes.windows(2).all(|pair| pair[1].0 - pair[0].0 == TICK && pair[1].1 - pair[0].1 == TICK));
}
