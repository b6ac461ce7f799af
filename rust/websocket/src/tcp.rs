//! A TCP connection that keeps a poller told of what it is waiting for.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::Arc;

use polling::{Event, PollMode, Poller};

/// A poller, and the key that a socket has in it.
#[derive(Clone, Debug)]
pub(crate) struct Watch {
    pub poller: Arc<Poller>,
    pub key: usize,
}

#[derive(Debug)]
pub(crate) struct Tcp {
    socket: TcpStream,
    watch: Option<Watch>,
    awaits_room: bool,
    /// Reading acts as if nothing more had come once this many bytes are spent, so that no peer keeps the thread.
    pub allowance: usize,
}

impl Tcp {
    pub fn watched(socket: TcpStream, watch: Watch) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        #[expect(unsafe_code, reason = "`polling` has no safe way to register a socket")]
        // SAFETY: the socket goes straight into `Self`, whose `drop` deletes it from the poller before it closes.
        unsafe {
            watch.poller.add_with_mode(&socket, Event::readable(watch.key), PollMode::Level)?;
        }
        Ok(Self { socket, watch: Some(watch), awaits_room: false, allowance: usize::MAX })
    }

    pub fn socket(&self) -> &TcpStream {
        &self.socket
    }

    /// Whether the poller also wakes when the socket can be written.
    pub fn await_room(&mut self, awaits_room: bool) -> io::Result<()> {
        if let Some(watch) = self.watch.as_ref().filter(|_| awaits_room != self.awaits_room) {
            watch.poller.modify_with_mode(&self.socket, Event::new(watch.key, true, awaits_room), PollMode::Level)?;
        }
        self.awaits_room = awaits_room;
        Ok(())
    }

    pub fn unwatch(&mut self) {
        if let Some(watch) = self.watch.take() {
            let _ = watch.poller.delete(&self.socket);
        }
    }
}

impl Read for Tcp {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.allowance == 0 {
            return Err(ErrorKind::WouldBlock.into());
        }
        let count = self.socket.read(buffer).map_err(as_would_block)?;
        if self.watch.is_some() {
            self.allowance = self.allowance.saturating_sub(count);
        }
        Ok(count)
    }
}

impl Write for Tcp {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let result = self.socket.write(bytes).map_err(as_would_block);
        self.await_room(result.as_ref().is_err_and(|error| error.kind() == ErrorKind::WouldBlock))?;
        result
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Tcp {
    fn drop(&mut self) {
        self.unwatch();
    }
}

/// A signal means "try again" too.
fn as_would_block(error: io::Error) -> io::Error {
    if error.kind() == ErrorKind::Interrupted { ErrorKind::WouldBlock.into() } else { error }
}

/// Turns "not yet" into `None`.
pub(crate) fn unless_blocked<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        other => other.map(Some),
    }
}
