//! Takes TCP connections, and bounds what one may cost before it has asked for anything.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use socket2::{Domain, Socket, Type};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{interval, sleep, timeout};

use super::closing::GOODBYE_TIME;
use super::routes::{Arrival, router};
use super::shared::Shared;
use crate::Options;
use crate::state::State;

const TICK: Duration = Duration::from_millis(250);
/// How long a request's head may take to arrive, and how large it may be.
const HEAD_TIME: Duration = Duration::from_secs(5);
const MAX_HEAD_BYTES: usize = 16 * 1024;
/// How long a connection may last without becoming a WebSocket.
const HTTP_TIME: Duration = Duration::from_secs(60);
/// How many connections over a limit are being told so at once. Any more are dropped unanswered.
const MAX_TURNED_AWAY: usize = 64;
/// Left alone, the system would queue megabytes of stale snapshots for a slow reader.
const SOCKET_BUFFER_BYTES: usize = 32 * 1024;
const BACKLOG: i32 = 4096;

pub fn bind(options: &Options) -> io::Result<std::net::TcpListener> {
    let on = |ip: IpAddr| {
        let address = SocketAddr::new(ip, options.port);
        open(address).map_err(|error| io::Error::new(error.kind(), format!("Cannot listen on {address}: {error}.")))
    };
    match options.bind {
        Some(ip) => on(ip),
        None => on(Ipv6Addr::UNSPECIFIED.into()).or_else(|_| on(Ipv4Addr::UNSPECIFIED.into())),
    }
}

fn open(address: SocketAddr) -> io::Result<std::net::TcpListener> {
    let socket = Socket::new(Domain::for_address(address), Type::STREAM, None)?;
    if address.is_ipv6() {
        socket.set_only_v6(false)?;
    }
    // A restarted hub takes its port again at once. On Windows this would let it take another program's.
    socket.set_reuse_address(cfg!(unix))?;
    socket.set_recv_buffer_size(SOCKET_BUFFER_BYTES)?;
    socket.set_send_buffer_size(SOCKET_BUFFER_BYTES)?;
    socket.set_nonblocking(true)?;
    socket.bind(&address.into())?;
    socket.listen(BACKLOG)?;
    Ok(socket.into())
}

pub async fn serve(socket: TcpListener, shared: Arc<Shared>) {
    let (router, turned_away) = (router(shared.clone()), Arc::new(Semaphore::new(MAX_TURNED_AWAY)));
    let (mut ticks, mut stopping) = (interval(TICK), pin!(shared.stopping()));
    loop {
        tokio::select! {
            () = &mut stopping => break,
            _ = ticks.tick() => shared.with(State::tick),
            accepted = socket.accept() => match accepted {
                Ok((stream, from)) => {
                    let arrival = count_in(&shared, from.ip().to_canonical());
                    let slot = arrival.permits.is_err().then(|| turned_away.clone().try_acquire_owned());
                    let Ok(slot) = slot.transpose() else { continue };
                    let (router, shared) = (router.clone(), shared.clone());
                    tokio::spawn(async move {
                        let time = if slot.is_some() { HEAD_TIME } else { HTTP_TIME };
                        tokio::select! {
                            _ = timeout(time, speak_http(stream, arrival, router)) => drop(slot),
                            () = shared.stopping() => {}
                        }
                    });
                }
                // Most likely the process is out of files, and trying again at once would only spin.
                Err(_) => sleep(Duration::from_millis(20)).await,
            },
        }
    }
    drop(socket);
    let _ = timeout(GOODBYE_TIME, async {
        while shared.doorway.open() > 0 {
            sleep(Duration::from_millis(10)).await;
        }
    })
    .await;
}

/// Behind a proxy, a caller's own address is not known until its request has come.
fn count_in(shared: &Shared, address: IpAddr) -> Arrival {
    let Shared { doorway, options, .. } = shared;
    let own = (!options.is_proxy(address)).then(|| doorway.enter_from(address, options.max_per_address));
    let permits = own.transpose().and_then(|own| Ok(Arc::new((doorway.enter(options.max_connections)?, own))));
    Arrival { address, permits }
}

async fn speak_http(stream: TcpStream, arrival: Arrival, router: Router) {
    let _ = stream.set_nodelay(true);
    let router = TowerToHyperService::new(router);
    let service = service_fn(move |mut request: hyper::Request<hyper::body::Incoming>| {
        request.extensions_mut().insert(arrival.clone());
        router.call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIME).max_buf_size(MAX_HEAD_BYTES);
    let _ = http.serve_connection(TokioIo::new(stream), service).with_upgrades().await;
}
