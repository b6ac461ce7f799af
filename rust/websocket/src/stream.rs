//! The bytes under a WebSocket: TCP, with or without TLS.

use std::io::{self, ErrorKind, Read, Write};
use std::net::TcpStream;

use rustls::Connection;

use crate::tcp::{Tcp, unless_blocked};

/// A TCP connection, with TLS if it is `wss`.
#[derive(Debug)]
pub struct Stream {
    pub(crate) tcp: Tcp,
    tls: Option<Box<Connection>>,
}

impl Stream {
    pub(crate) fn new(tcp: Tcp, tls: Option<Connection>) -> Self {
        // Without it frames are only later, so a failure is not worth the connection.
        let _ = tcp.socket().set_nodelay(true);
        Self { tcp, tls: tls.map(Box::new) }
    }

    /// The socket, to set its time-outs or shut it down.
    pub fn tcp(&self) -> &TcpStream {
        self.tcp.socket()
    }
}

fn send_records(tls: &mut Connection, tcp: &mut Tcp) -> io::Result<()> {
    while tls.wants_write() {
        if tls.write_tls(tcp)? == 0 {
            return Err(ErrorKind::WriteZero.into());
        }
    }
    Ok(())
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.tcp.read(buffer) };
        loop {
            if let Some(count) = unless_blocked(tls.reader().read(buffer))? {
                return Ok(count);
            }
            unless_blocked(send_records(tls, &mut self.tcp))?;
            tls.read_tls(&mut self.tcp)?;
            if let Err(error) = tls.process_new_packets() {
                // An alert that tells the peer why is waiting.
                let _ = send_records(tls, &mut self.tcp);
                return Err(io::Error::new(ErrorKind::InvalidData, error));
            }
        }
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Some(tls) = &mut self.tls else { return self.tcp.write(bytes) };
        send_records(tls, &mut self.tcp)?;
        let count = tls.writer().write(bytes)?;
        unless_blocked(send_records(tls, &mut self.tcp))?;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.tls.as_mut().map_or(Ok(()), |tls| send_records(tls, &mut self.tcp))
    }
}
