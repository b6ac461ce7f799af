//! Joins the hub's logic to sockets and to real time.

mod closing;
mod control;
mod doorway;
mod listener;
mod metrics;
mod relay;
mod routes;
mod shared;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use crate::Options;
use shared::Shared;

/// A running hub, on threads of its own. Dropping it tells everyone that it is shutting down, and waits for them.
pub struct Hub {
    address: SocketAddr,
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Hub {
    /// Listens, or says in a sentence why it cannot.
    pub fn start(options: Options) -> io::Result<Self> {
        let socket = listener::bind(&options)?;
        let address = socket.local_addr()?;
        let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_name("hub").build()?;
        let socket = runtime.block_on(async { tokio::net::TcpListener::from_std(socket) })?;
        let shared = Arc::new(Shared::new(options));
        let serving = listener::serve(socket, shared.clone());
        let thread = thread::Builder::new().name("hub listener".into()).spawn(move || runtime.block_on(serving))?;
        Ok(Self { address, shared, thread: Some(thread) })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Drop for Hub {
    fn drop(&mut self) {
        self.shared.stop();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}
