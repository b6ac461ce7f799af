//! The HTTP request and response that begin a WebSocket, moved a piece at a time.

use std::io::{self, ErrorKind, Read, Write};

use tungstenite::WebSocket;
use tungstenite::protocol::{Role, WebSocketConfig};

use crate::stream::Stream;
use crate::tcp::unless_blocked;

/// The most that is read of a request or a response.
const MAX_HTTP_BYTES: usize = 8 << 10;
const READ_BUFFER_BYTES: usize = 4 << 10;

/// An open WebSocket.
pub type Socket = WebSocket<Stream>;

pub(crate) struct Exchange {
    pub stream: Stream,
    pub unsent: Vec<u8>,
    pub received: Vec<u8>,
}

impl Exchange {
    pub fn new(stream: Stream, unsent: Vec<u8>) -> Self {
        Self { stream, unsent, received: Vec::new() }
    }

    /// Sends what it can, and tells whether that was all.
    pub fn send(&mut self) -> io::Result<bool> {
        while !self.unsent.is_empty() {
            match unless_blocked(self.stream.write(&self.unsent))? {
                None => return Ok(false),
                Some(0) => return Err(ErrorKind::WriteZero.into()),
                Some(count) => drop(self.unsent.drain(..count)),
            }
        }
        Ok(unless_blocked(self.stream.flush())?.is_some())
    }

    /// Reads once, and tells whether anything came. The end of the stream and the limit are errors.
    pub fn receive(&mut self) -> io::Result<bool> {
        let mut piece = [0; 2048];
        let room = piece.len().min(MAX_HTTP_BYTES - self.received.len());
        if room == 0 {
            return Err(ErrorKind::InvalidData.into());
        }
        match unless_blocked(self.stream.read(&mut piece[..room]))? {
            None => return Ok(false),
            Some(0) => return Err(ErrorKind::UnexpectedEof.into()),
            Some(count) => self.received.extend_from_slice(&piece[..count]),
        }
        Ok(true)
    }

    /// What is left in `received` is the beginning of the first frame.
    pub fn into_socket(self, role: Role, max_message_bytes: usize) -> Socket {
        let config = WebSocketConfig::default()
            .read_buffer_size(READ_BUFFER_BYTES)
            .write_buffer_size(max_message_bytes)
            .max_write_buffer_size(4 * max_message_bytes)
            .max_message_size(Some(max_message_bytes))
            .max_frame_size(Some(max_message_bytes));
        WebSocket::from_partially_read(self.stream, self.received, role, Some(config))
    }
}
