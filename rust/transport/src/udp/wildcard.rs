//! Has a socket that listens on all of a machine's addresses reply from the one that was dialled.
//!
//! The system would choose by its routes, and a client or its firewall drops a reply from any other address.

use std::io::{self, IoSliceMut};
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::ops::Range;

use quinn_udp::{RecvMeta, Transmit, UdpSocketState};

use super::dialled::Dialled;

/// The system may join one sender's datagrams into a read of up to this size.
const READ_BYTES: usize = 64 << 10;

/// What such a socket needs beside it.
pub(super) struct Wildcard {
    state: UdpSocketState,
    dialled: Dialled,
    read: Box<[u8]>,
    /// Whose the last read is, and the size of its datagrams.
    meta: RecvMeta,
    unread: Range<usize>,
}

impl Wildcard {
    /// Fails on a system that cannot tell where a datagram was sent.
    pub fn new(socket: &UdpSocket) -> io::Result<Self> {
        Ok(Self {
            state: UdpSocketState::new(socket.into())?,
            dialled: Dialled::default(),
            read: vec![0; READ_BYTES].into(),
            meta: RecvMeta::default(),
            unread: 0..0,
        })
    }

    /// As [`UdpSocket::recv_from`].
    pub fn receive(&mut self, socket: &UdpSocket, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        if self.unread.is_empty() {
            let meta = std::slice::from_mut(&mut self.meta);
            self.state.recv(socket.into(), &mut [IoSliceMut::new(&mut self.read)], meta)?;
            self.unread = 0..self.meta.len;
            if let Some(ip) = self.meta.dst_ip.filter(|ip| !ip.is_multicast() && *ip != Ipv4Addr::BROADCAST) {
                self.dialled.remember(self.meta.addr, ip);
            }
        }
        let whole = self.unread.len().min(self.meta.stride.max(1));
        let length = whole.min(buffer.len());
        buffer[..length].copy_from_slice(&self.read[self.unread.start..][..length]);
        self.unread.start += whole;
        Ok((length, self.meta.addr))
    }

    /// Sends from the address that `to` last sent to.
    pub fn send(&self, socket: &UdpSocket, to: SocketAddr, contents: &[u8]) -> io::Result<()> {
        let src_ip = self.dialled.by(to);
        let transmit = Transmit { destination: to, ecn: None, contents, segment_size: None, src_ip };
        // Nothing can be sent from a network's broadcast address, nor from one that the machine has lost.
        self.state.try_send(socket.into(), &transmit).or_else(|error| match error.kind() {
            io::ErrorKind::WouldBlock => Err(error),
            _ => socket.send_to(contents, to).map(drop),
        })
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn datagrams_that_the_system_joined_are_read_one_by_one() {
        let [sender, receiver] = [(); 2].map(|()| UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap());
        let mut wildcard = Wildcard::new(&receiver).unwrap();
        receiver.set_nonblocking(false).unwrap();
        receiver.set_read_timeout(Some(std::time::Duration::from_secs(30))).unwrap();
        let destination = receiver.local_addr().unwrap();
        let joined = Transmit { destination, ecn: None, contents: b"aaabbbc", segment_size: Some(3), src_ip: None };
        UdpSocketState::new((&sender).into()).unwrap().try_send((&sender).into(), &joined).unwrap();
        for expected in ["aaa", "bbb", "c"] {
            let mut buffer = [0; 16];
            let (length, _) = wildcard.receive(&receiver, &mut buffer).unwrap();
            assert_eq!(&buffer[..length], expected.as_bytes());
        }
    }
}
