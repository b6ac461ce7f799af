//! The socket thread: stands in for the owner, shakes hands, and says goodbye.

use std::thread;
use std::time::Duration;

use polling::{Events, Poller};

use super::station::{Plan, Shared};
use super::{Sockets, wait};
use crate::{Enet, Transport, monotonic_now};

/// Waking costs more than a datagram does. From this many connections up, a thread that listens rests for [`PACE`]
/// after a round, and takes whatever came meanwhile in one.
const PACED_FROM: usize = 32;
const PACE: Duration = Duration::from_micros(700);
/// How long leaving waits for peers to acknowledge the last packets and the goodbye.
const GOODBYE_WAIT: Duration = Duration::from_millis(500);

/// Runs until the owner has gone.
pub(super) fn run(shared: &Shared) {
    let mut events = Events::new();
    loop {
        let mut station = shared.lock_after_owner();
        if station.is_deserted {
            return say_goodbye(&mut station.enet, &shared.poller, &mut events);
        }
        let plan = station.stand_in(monotonic_now());
        let is_paced = station.enet.connection_count() >= PACED_FROM;
        drop(station);
        match plan {
            Plan::Work => {}
            Plan::Rest(until) => thread::park_timeout(time_to(until)),
            Plan::Listen(until) => {
                if is_paced {
                    thread::sleep(PACE);
                }
                wait(&shared.poller, &mut events, Some(time_to(until)));
            }
        }
    }
}

fn time_to(time: Duration) -> Duration {
    time.saturating_sub(monotonic_now())
}

fn say_goodbye(enet: &mut Enet<Sockets>, poller: &Poller, events: &mut Events) {
    let deadline = monotonic_now() + GOODBYE_WAIT;
    enet.close_all(monotonic_now());
    while enet.has_connections() && monotonic_now() < deadline {
        while enet.poll(monotonic_now()).is_some() {}
        if enet.has_connections() {
            wait(poller, events, Some(time_to(enet.next_poll(monotonic_now()).min(deadline))));
        }
    }
    enet.abandon_all();
}
