//! Linux's way in and out of a socket: many datagrams in a system call, each stamped by the kernel as it arrived.
//!
//! `quinn-udp` sends to one address in a call, and wants 64 KiB for each datagram that it reads.

#![expect(unsafe_code, reason = "no crate that we use has both `sendmmsg` and a source address for each datagram")]

use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6, UdpSocket};
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::time::{Duration, SystemTime};
use std::{mem, ptr};

use libc::{c_int, in_pktinfo, in6_pktinfo, mmsghdr, msghdr, sockaddr_in, sockaddr_in6};
use tickwire_wire::MAX_DATAGRAM_BYTES;

use super::dialled::Dialled;
use crate::{Arrival, monotonic_now};

/// The most datagrams in one call.
const MAX_BATCH: usize = 32;

/// One datagram, and all that the system is told or tells about it.
#[repr(C)]
struct Message {
    address: RawAddress,
    span: libc::iovec,
    /// Room for a stamp and a local address, aligned as their headers are.
    control: [u64; 10],
    control_length: usize,
    length: usize,
    /// One byte more than a datagram may have, so that a longer one shows.
    bytes: [u8; MAX_DATAGRAM_BYTES + 1],
}

#[repr(C)]
union RawAddress {
    v4: sockaddr_in,
    v6: sockaddr_in6,
}

// SAFETY: the only pointer is in `span`, and it is set anew, to the message's own bytes, before each call.
unsafe impl Send for Message {}

/// What such a socket needs beside it.
pub(super) struct Batches {
    read: Box<[Message]>,
    unread: Range<usize>,
    /// Whether the last read left nothing behind, so that asking again would be a wasted call.
    is_drained: bool,
    /// The same moment by the kernel's clock and by ours, taken at the last read.
    clocks: (Duration, Duration),
    /// Nothing that is still unread arrived before this. It keeps a step of the kernel's clock harmless.
    earliest: Duration,
    gathered: Box<[Message]>,
    unsent: usize,
    refused: usize,
    /// For a listener on every address.
    dialled: Option<Dialled>,
}

impl Batches {
    pub fn new(socket: &UdpSocket, batch: usize, is_wildcard: bool) -> io::Result<Self> {
        set_option(socket, libc::SOL_SOCKET, libc::SO_TIMESTAMPNS, 1)?;
        if is_wildcard && socket.local_addr()?.is_ipv4() {
            set_option(socket, libc::IPPROTO_IP, libc::IP_PKTINFO, 1)?;
            // Our datagrams fit any path, so a report that one does not is ignored.
            set_option(socket, libc::IPPROTO_IP, libc::IP_MTU_DISCOVER, libc::IP_PMTUDISC_PROBE)?;
        } else if is_wildcard {
            set_option(socket, libc::IPPROTO_IPV6, libc::IPV6_RECVPKTINFO, 1)?;
        }
        // SAFETY: a message is only integers and a raw pointer, for which zeros are valid.
        let messages = || (0..batch.min(MAX_BATCH)).map(|_| unsafe { mem::zeroed::<Message>() }).collect();
        Ok(Self {
            read: messages(),
            unread: 0..0,
            is_drained: false,
            clocks: Default::default(),
            earliest: Duration::ZERO,
            gathered: messages(),
            unsent: 0,
            refused: 0,
            dialled: is_wildcard.then(Dialled::default),
        })
    }

    /// Gives the next datagram, or fails with [`ErrorKind::WouldBlock`].
    pub fn receive(&mut self, socket: &UdpSocket, now: Duration, buffer: &mut [u8]) -> io::Result<Arrival> {
        if self.unread.is_empty() && !mem::take(&mut self.is_drained) {
            self.read_batch(socket)?;
        }
        let Some(index) = self.unread.next() else { return Err(ErrorKind::WouldBlock.into()) };
        let message = &mut self.read[index];
        let (stamp, local) = message.read_control();
        let age = stamp.map_or(Duration::ZERO, |stamp| self.clocks.0.saturating_sub(stamp));
        self.earliest = self.clocks.1.saturating_sub(age).max(self.earliest).min(now);
        let from = message.address();
        if let Some((dialled, local)) = self.dialled.as_mut().zip(local) {
            dialled.remember(from, local);
        }
        let length = message.length.min(buffer.len());
        buffer[..length].copy_from_slice(&message.bytes[..length]);
        Ok(Arrival { from, length, at: self.earliest })
    }

    fn read_batch(&mut self, socket: &UdpSocket) -> io::Result<()> {
        let mut headers = blank_headers();
        for (message, header) in self.read.iter_mut().zip(&mut headers) {
            (message.length, message.control_length) = (message.bytes.len(), size_of_val(&message.control));
            header.msg_hdr = message.header();
        }
        if self.is_fresh_start() {
            self.earliest = self.earliest.max(self.clocks.1);
        }
        // SAFETY: so many headers point into messages that stay in place, with the sizes of their buffers.
        let count = unsafe {
            libc::recvmmsg(socket.as_raw_fd(), headers.as_mut_ptr(), self.read.len() as _, 0, ptr::null_mut())
        };
        let count = usize::try_from(count).map_err(|_| io::Error::last_os_error());
        self.clocks = (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default(), monotonic_now());
        self.unread = 0..*count.as_ref().unwrap_or(&0);
        self.is_drained = count? < self.read.len();
        for (message, header) in self.read[self.unread.clone()].iter_mut().zip(&headers) {
            (message.length, message.control_length) = (header.msg_len as usize, header.msg_hdr.msg_controllen as _);
        }
        Ok(())
    }

    /// Whether the last read emptied the socket.
    fn is_fresh_start(&self) -> bool {
        self.unread.end < self.read.len()
    }

    /// Gathers a datagram, to go from the address that `to` last sent to.
    pub fn send(&mut self, socket: &UdpSocket, to: SocketAddr, bytes: &[u8]) -> io::Result<()> {
        let message = &mut self.gathered[self.unsent];
        message.bytes.get_mut(..bytes.len()).ok_or(ErrorKind::InvalidInput)?.copy_from_slice(bytes);
        message.length = bytes.len();
        message.set_address(to);
        match self.dialled.as_ref().and_then(|dialled| dialled.by(to)) {
            Some(IpAddr::V4(local)) => {
                let ipi_spec_dst = libc::in_addr { s_addr: local.to_bits().to_be() };
                let info = in_pktinfo { ipi_ifindex: 0, ipi_spec_dst, ipi_addr: libc::in_addr { s_addr: 0 } };
                message.write_control(libc::IPPROTO_IP, libc::IP_PKTINFO, info);
            }
            Some(IpAddr::V6(local)) => {
                let info = in6_pktinfo { ipi6_ifindex: 0, ipi6_addr: libc::in6_addr { s6_addr: local.octets() } };
                message.write_control(libc::IPPROTO_IPV6, libc::IPV6_PKTINFO, info);
            }
            None => message.control_length = 0,
        }
        self.unsent += 1;
        if self.unsent == self.gathered.len() {
            self.send_batch(socket);
        }
        Ok(())
    }

    /// Sends what is gathered, and tells how many datagrams have been refused since the last call.
    pub fn flush(&mut self, socket: &UdpSocket) -> usize {
        if self.unsent > 0 {
            self.send_batch(socket);
        }
        mem::take(&mut self.refused)
    }

    fn send_batch(&mut self, socket: &UdpSocket) {
        let (mut headers, count) = (blank_headers(), mem::take(&mut self.unsent));
        for (message, header) in self.gathered[..count].iter_mut().zip(&mut headers) {
            header.msg_hdr = message.header();
        }
        let mut left = &mut headers[..count];
        while !left.is_empty() {
            // SAFETY: each header points into a message that stays in place, with the lengths that were filled.
            let sent = unsafe { libc::sendmmsg(socket.as_raw_fd(), left.as_mut_ptr(), left.len() as _, 0) };
            // A call fails only for its first datagram, and that must not cost the others.
            if sent > 0 {
                left = &mut left[sent as usize..];
            } else if left[0].msg_hdr.msg_controllen > 0 {
                // Nothing can be sent from an address that the machine has lost.
                left[0].msg_hdr.msg_controllen = 0;
            } else {
                self.refused += 1;
                left = &mut left[1..];
            }
        }
    }
}

impl Message {
    fn header(&mut self) -> msghdr {
        self.span = libc::iovec { iov_base: self.bytes.as_mut_ptr().cast(), iov_len: self.length };
        // SAFETY: it is only integers and raw pointers, for which zeros are valid.
        let mut header: msghdr = unsafe { mem::zeroed() };
        (header.msg_name, header.msg_namelen) = ((&raw mut self.address).cast(), size_of::<RawAddress>() as _);
        (header.msg_iov, header.msg_iovlen) = (&raw mut self.span, 1);
        (header.msg_control, header.msg_controllen) = ((&raw mut self.control).cast(), self.control_length as _);
        header
    }

    fn address(&self) -> SocketAddr {
        // SAFETY: both forms are only integers, and all their bytes were zeroed at the start.
        let (v4, v6) = unsafe { (self.address.v4, self.address.v6) };
        if c_int::from(v4.sin_family) == libc::AF_INET {
            (Ipv4Addr::from_bits(u32::from_be(v4.sin_addr.s_addr)), u16::from_be(v4.sin_port)).into()
        } else {
            SocketAddrV6::new(v6.sin6_addr.s6_addr.into(), u16::from_be(v6.sin6_port), 0, v6.sin6_scope_id).into()
        }
    }

    fn set_address(&mut self, address: SocketAddr) {
        match address {
            SocketAddr::V4(address) => {
                self.address.v4 = sockaddr_in {
                    sin_family: libc::AF_INET as _,
                    sin_port: address.port().to_be(),
                    sin_addr: libc::in_addr { s_addr: address.ip().to_bits().to_be() },
                    sin_zero: [0; _],
                };
            }
            SocketAddr::V6(address) => {
                self.address.v6 = sockaddr_in6 {
                    sin6_family: libc::AF_INET6 as _,
                    sin6_port: address.port().to_be(),
                    sin6_flowinfo: 0,
                    sin6_addr: libc::in6_addr { s6_addr: address.ip().octets() },
                    sin6_scope_id: address.scope_id(),
                };
            }
        }
    }

    /// When it arrived, since the Unix epoch, and the local address from which to answer it.
    fn read_control(&mut self) -> (Option<Duration>, Option<IpAddr>) {
        let (header, mut stamp, mut local) = (self.header(), None, None);
        // SAFETY: the kernel wrote `control_length` bytes of whole entries, since there is room for all that were asked
        // for. Each holds the type that its level and kind name.
        unsafe {
            let mut entry = libc::CMSG_FIRSTHDR(&header);
            while !entry.is_null() {
                let data = libc::CMSG_DATA(entry);
                match ((*entry).cmsg_level, (*entry).cmsg_type) {
                    (libc::SOL_SOCKET, libc::SCM_TIMESTAMPNS) => {
                        let time = data.cast::<libc::timespec>().read_unaligned();
                        stamp = Some(Duration::new(time.tv_sec.max(0) as u64, time.tv_nsec as u32));
                    }
                    (libc::IPPROTO_IP, libc::IP_PKTINFO) => {
                        let bits = data.cast::<in_pktinfo>().read_unaligned().ipi_spec_dst.s_addr;
                        local = Some(IpAddr::from(Ipv4Addr::from_bits(u32::from_be(bits))));
                    }
                    (libc::IPPROTO_IPV6, libc::IPV6_PKTINFO) => {
                        let octets = data.cast::<in6_pktinfo>().read_unaligned().ipi6_addr.s6_addr;
                        local = Some(IpAddr::from(Ipv6Addr::from(octets)));
                    }
                    _ => {}
                }
                entry = libc::CMSG_NXTHDR(&header, entry);
            }
        }
        (stamp, local.filter(|ip| !ip.is_multicast()))
    }

    fn write_control<T>(&mut self, level: c_int, kind: c_int, value: T) {
        const { assert!(size_of::<libc::cmsghdr>() + size_of::<T>() <= 64) };
        // SAFETY: `control` is aligned for an entry's header, and has room for that and the value.
        unsafe {
            self.control_length = libc::CMSG_SPACE(size_of::<T>() as _) as usize;
            let entry = (&raw mut self.control).cast::<libc::cmsghdr>();
            ((*entry).cmsg_level, (*entry).cmsg_type) = (level, kind);
            (*entry).cmsg_len = libc::CMSG_LEN(size_of::<T>() as _) as _;
            libc::CMSG_DATA(entry).cast::<T>().write_unaligned(value);
        }
    }
}

fn blank_headers() -> [mmsghdr; MAX_BATCH] {
    // SAFETY: they are only integers and raw pointers, for which zeros are valid.
    unsafe { mem::zeroed() }
}

fn set_option(socket: &UdpSocket, level: c_int, name: c_int, value: c_int) -> io::Result<()> {
    // SAFETY: the pointer and the length are those of `value`.
    let result = unsafe {
        libc::setsockopt(socket.as_raw_fd(), level, name, (&raw const value).cast(), size_of::<c_int>() as _)
    };
    if result == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(ip: IpAddr) -> Option<(UdpSocket, Batches)> {
        let socket = UdpSocket::bind((ip, 0)).ok()?;
        socket.set_nonblocking(true).unwrap();
        let batches = Batches::new(&socket, 4, true).unwrap();
        Some((socket, batches))
    }

    fn receive((socket, batches): &mut (UdpSocket, Batches)) -> Arrival {
        let mut tries = (0..60_000).inspect(|_| std::thread::sleep(Duration::from_millis(1)));
        tries.find_map(|_| batches.receive(socket, monotonic_now(), &mut [0; 2000]).ok()).unwrap()
    }

    #[test]
    fn a_datagram_that_is_refused_costs_no_other_in_either_family() {
        for ip in [Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()] {
            let (Some((socket, mut sender)), Some(mut receiver)) = (open(ip), open(ip)) else { continue };
            let (from, to) = (socket.local_addr().unwrap(), receiver.0.local_addr().unwrap());
            for length in 0..10 {
                sender.send(&socket, if length == 5 { (ip, 0).into() } else { to }, &vec![7; length]).unwrap();
            }
            assert_eq!(sender.flush(&socket), 1);
            for length in [0, 1, 2, 3, 4, 6, 7, 8, 9] {
                let arrival = receive(&mut receiver);
                assert_eq!((arrival.from, arrival.length), (from, length));
            }
            assert_eq!(receiver.1.dialled.unwrap().by(from), Some(ip));
        }
    }

    #[test]
    fn a_datagram_that_is_read_late_has_the_time_of_its_arrival() {
        let mut end = open(Ipv4Addr::LOCALHOST.into()).unwrap();
        // The kernel takes a moment to start stamping.
        let is_stamped = (0..100).any(|_| {
            let before = monotonic_now();
            end.0.send_to(&[7; 1500], end.0.local_addr().unwrap()).unwrap();
            let after = monotonic_now();
            std::thread::sleep(Duration::from_millis(20));
            let (arrival, slack) = (receive(&mut end), Duration::from_millis(2));
            assert_eq!(arrival.length, MAX_DATAGRAM_BYTES + 1);
            (before.saturating_sub(slack)..after + slack).contains(&arrival.at)
        });
        assert!(is_stamped);
    }
}
