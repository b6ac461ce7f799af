//! What the kernel alone takes for the datagrams of a full server, which is what the server's CPU is compared with.

use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

use super::sampled::scheduled_ms;

pub const CLIENTS: usize = 128;
const COMMAND_BYTES: usize = 70;
const SNAPSHOT_BYTES: usize = 1020;
const TICK: Duration = Duration::from_nanos(1_000_000_000 / 60);
const TICKS: u32 = 90;

/// The CPU time in which one thread, on each tick, takes a datagram from each client and sends one to each.
pub fn ms_a_tick() -> Result<f64> {
    let server = open()?;
    let clients = (0..CLIENTS).map(|_| open()).collect::<Result<Vec<_>>>()?;
    let addresses = clients.iter().map(UdpSocket::local_addr).collect::<Result<Vec<_>, _>>()?;
    let (to_server, start) = (server.local_addr()?, Instant::now());
    thread::scope(|scope| {
        scope.spawn(|| {
            for tick in 0..TICKS {
                sleep_until(start + TICK * tick);
                for client in &clients {
                    exchange(client, &[to_server], COMMAND_BYTES);
                }
            }
        });
        let (before, mut taken) = (own_ms()?, 0);
        for tick in 0..TICKS {
            sleep_until(start + TICK * tick + TICK / 2);
            taken += exchange(&server, &addresses, SNAPSHOT_BYTES);
        }
        ensure!(taken * 10 >= CLIENTS * TICKS as usize * 9, "the bare loop lost datagrams; the machine is too busy");
        Ok((own_ms()? - before) / f64::from(TICKS))
    })
}

fn open() -> Result<UdpSocket> {
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}

/// Takes all that has come, sends to each address, and tells how many datagrams it took.
fn exchange(socket: &UdpSocket, addresses: &[SocketAddr], bytes: usize) -> usize {
    let mut buffer = [0; SNAPSHOT_BYTES];
    let taken = std::iter::from_fn(|| socket.recv_from(&mut buffer).ok()).count();
    addresses.iter().for_each(|address| drop(socket.send_to(&buffer[..bytes], address)));
    taken
}

fn sleep_until(time: Instant) {
    thread::sleep(time.saturating_duration_since(Instant::now()));
}

fn own_ms() -> Result<f64> {
    // The scheduler brings its account up to date when a thread leaves the core.
    thread::sleep(Duration::from_millis(1));
    scheduled_ms("/proc/thread-self".as_ref()).context("cannot read this thread's CPU time")
}
