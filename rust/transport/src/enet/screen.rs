//! Checks a datagram's framing before ENet sees it.
//!
//! ENet ignores garbage without counting it, and would queue unreliable commands without limit. Only the
//! commands that our own ends send get through.

use std::time::Duration;

use tickwire_wire::Channel;

const HAS_SENT_TIME: u16 = 1 << 15;
const IS_COMPRESSED: u16 = 1 << 14;
const COMMAND_MASK: u8 = 0x0f;

const ACKNOWLEDGE: u8 = 1;
const CONNECT: u8 = 2;
const VERIFY_CONNECT: u8 = 3;
const DISCONNECT: u8 = 4;
const PING: u8 = 5;
const SEND_RELIABLE: u8 = 6;
const SEND_FRAGMENT: u8 = 8;
const BANDWIDTH_LIMIT: u8 = 10;
const THROTTLE_CONFIGURE: u8 = 11;

/// Whether the datagram is a whole number of known commands. Only a listener takes requests to connect.
pub(super) fn is_well_formed(datagram: &[u8], listening: bool) -> bool {
    let Some(header) = u16_at(datagram, 0) else { return false };
    let mut offset = header_length(datagram);
    if header & IS_COMPRESSED != 0 || datagram.len() <= offset {
        return false;
    }
    while offset < datagram.len() {
        let Some(length) = command_length(&datagram[offset..], listening) else { return false };
        offset += length;
    }
    offset == datagram.len()
}

/// Whether the datagram holds a reliable command. Only then does ENet stamp it with the time.
fn wants_acknowledgement(datagram: &[u8]) -> bool {
    u16_at(datagram, 0).is_some_and(|header| header & HAS_SENT_TIME != 0)
}

/// What a command is to the resending of packets.
pub(super) enum Meaning {
    /// A reliable packet or a fragment of one, with its number on its channel.
    Reliable {
        channel: u8,
        number: u16,
    },
    Acknowledgement {
        channel: u8,
        number: u16,
    },
    Other,
}

/// The commands of a well-formed datagram of an open connection.
pub(super) fn commands(datagram: &[u8]) -> impl Iterator<Item = (Meaning, &[u8])> {
    let mut rest = datagram.get(header_length(datagram)..).unwrap_or_default();
    std::iter::from_fn(move || {
        let command = rest.split_off(..command_length(rest, false)?)?;
        let meaning = match command[0] & COMMAND_MASK {
            SEND_RELIABLE | SEND_FRAGMENT => Meaning::Reliable { channel: command[1], number: u16_at(command, 2)? },
            ACKNOWLEDGE => Meaning::Acknowledgement { channel: command[1], number: u16_at(command, 4)? },
            _ => Meaning::Other,
        };
        Some((meaning, command))
    })
}

/// The header of a datagram of reliable commands, from the first two bytes of an earlier one.
pub(super) fn stamped_header([first, second]: [u8; 2], now: Duration) -> [u8; 4] {
    let [high, low] = (now.as_millis() as u16).to_be_bytes();
    [first, second, high, low]
}

fn header_length(datagram: &[u8]) -> usize {
    if wants_acknowledgement(datagram) { 4 } else { 2 }
}

fn command_length(command: &[u8], listening: bool) -> Option<usize> {
    let is_reliable = Channel::ALL.get(usize::from(*command.get(1)?)).map(|channel| channel.is_reliable());
    let payload_length = |offset| u16_at(command, offset).map(usize::from);
    match (command[0] & COMMAND_MASK, is_reliable) {
        (PING, _) => Some(4),
        (ACKNOWLEDGE | DISCONNECT, _) => Some(8),
        (BANDWIDTH_LIMIT, _) => Some(12),
        (THROTTLE_CONFIGURE, _) => Some(16),
        (VERIFY_CONNECT, _) if !listening => Some(44),
        (CONNECT, _) if listening => Some(48),
        (SEND_RELIABLE, Some(true)) => Some(6 + payload_length(4)?),
        (SEND_FRAGMENT, Some(true)) => Some(24 + payload_length(6)?),
        _ => None,
    }
}

fn u16_at(bytes: &[u8], offset: usize) -> Option<u16> {
    Some(u16::from_be_bytes(*bytes.get(offset..)?.first_chunk()?))
}
