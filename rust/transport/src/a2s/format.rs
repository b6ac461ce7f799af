//! Reads and writes A2S datagrams. Numbers are little-endian, and text is UTF-8 that ends in a zero byte.

use std::net::SocketAddr;
use std::time::Duration;

use tickwire_wire::{MAX_DATAGRAM_BYTES, MAX_PLAYER_NAME_BYTES, MAX_SERVER_NAME_BYTES};

use super::{FoundServer, ServerInfo};

/// No ENet datagram of ours starts so, which lets queries share the game's port.
const WHOLE: [u8; 4] = [0xff; 4];
const SPLIT: [u8; 4] = [0xfe, 0xff, 0xff, 0xff];
const SPLIT_HEADER_BYTES: usize = 12;
const INFO_REQUEST: &[u8] = b"TSource Engine Query\0";
const PROTOCOL_VERSION: u8 = 17;
/// Where a Source server names its game's folder, we name the netcode.
const FOLDER: &str = "tickwire";
const HAS_KEYWORDS: u8 = 0x20;
const INSTANCE_KEYWORD: &str = "instance:";
const SEATS_KEYWORD: &str = "seats:";
/// The time that marks a row of the player list as a bot's, as GoldSrc servers do.
const BOT_SECONDS: f32 = -1.0;
const MAX_RULES: usize = 128;
const MAX_TEXT_BYTES: usize = 127;

pub(crate) fn is_query(datagram: &[u8]) -> bool {
    datagram.starts_with(&WHOLE)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Topic {
    Info,
    Players,
    Rules,
}

/// What a request asks for, and the challenge that it echoes. Each is at least as long as a challenge.
pub(super) fn read_request(datagram: &[u8]) -> Option<(Topic, Option<u32>)> {
    let body = datagram.strip_prefix(&WHOLE)?;
    match body.split_first()? {
        (b'U', rest) => Some((Topic::Players, Some(Reader(rest).u32()?))),
        (b'V', rest) => Some((Topic::Rules, Some(Reader(rest).u32()?))),
        _ => Some((Topic::Info, Reader(body.strip_prefix(INFO_REQUEST)?).u32())),
    }
}

pub(super) fn info_request(challenge: Option<u32>) -> Vec<u8> {
    let mut request = [&WHOLE, INFO_REQUEST].concat();
    request.extend(challenge.into_iter().flat_map(u32::to_le_bytes));
    request
}

pub(super) fn write_challenge(challenge: u32, reply: &mut Vec<u8>) {
    reply.clear();
    reply.extend(WHOLE.into_iter().chain(*b"A").chain(challenge.to_le_bytes()));
}

/// The number that a server wants to have repeated.
pub fn read_challenge(datagram: &[u8]) -> Option<u32> {
    Reader(datagram.strip_prefix(&WHOLE)?.strip_prefix(b"A")?).u32()
}

pub(super) fn info_reply(info: &ServerInfo) -> Vec<u8> {
    let byte = |count: usize| count.min(255) as u8;
    let humans = byte(info.players.iter().filter(|player| !player.is_bot).count());
    let everyone = byte(info.players.len());
    // Bots count as players here but take no seat, and must not make a server that has one look full.
    let seats = byte(info.max_players.into());
    let limit = seats.max(everyone.saturating_add((humans < seats).into()));
    let system = match std::env::consts::OS {
        "windows" => b'w',
        "macos" => b'm',
        _ => b'l',
    };
    let (steam_app, has_password, uses_vac) = (0u16, info.has_password.into(), 0);

    let mut reply = [&WHOLE[..], &[b'I', PROTOCOL_VERSION]].concat();
    write_text(&mut reply, &info.name, MAX_SERVER_NAME_BYTES);
    for text in [&info.level, FOLDER, &info.game] {
        write_text(&mut reply, text, MAX_TEXT_BYTES);
    }
    reply.extend(steam_app.to_le_bytes());
    reply.extend([everyone, limit, everyone - humans]);
    reply.extend([if info.dedicated { b'd' } else { b'l' }, system, has_password, uses_vac]);
    write_text(&mut reply, &info.version, MAX_TEXT_BYTES);
    reply.push(HAS_KEYWORDS);
    let keywords = format!("{INSTANCE_KEYWORD}{:016x},{SEATS_KEYWORD}{seats}", info.instance);
    write_text(&mut reply, &keywords, MAX_TEXT_BYTES);
    reply
}

/// Reads what [`info_reply`] writes. The servers of other engines give `None`, since they cannot be joined.
pub fn read_info(datagram: &[u8], address: SocketAddr, ping: Duration) -> Option<FoundServer> {
    let mut reader = Reader(datagram.strip_prefix(&WHOLE)?.strip_prefix(b"I")?);
    let [_protocol] = reader.bytes()?;
    let (name, level, folder, game) = (reader.text()?, reader.text()?, reader.text()?, reader.text()?);
    let [_, _, everyone, _limit, bots, kind, _system, password, _uses_vac] = reader.bytes()?;
    let version = reader.text()?;
    if folder != FOLDER || reader.bytes()? != [HAS_KEYWORDS] {
        return None;
    }
    let keywords = reader.text()?;
    let value = |name| keywords.split(',').find_map(|keyword| keyword.strip_prefix(name));
    let instance = u64::from_str_radix(value(INSTANCE_KEYWORD)?, 16).ok()?;
    let max_players = value(SEATS_KEYWORD)?.parse().ok()?;
    let (players, dedicated, has_password) = (everyone.saturating_sub(bots), kind == b'd', password != 0);
    Some(FoundServer {
        address,
        name,
        level,
        game,
        version,
        players,
        bots,
        max_players,
        dedicated,
        has_password,
        instance,
        ping,
    })
}

/// The first 255 players that have a name, humans first.
pub(super) fn players_reply(info: &ServerInfo) -> Vec<u8> {
    let mut players = Vec::from_iter(info.players.iter().filter(|player| !player.name.is_empty()));
    players.sort_by_key(|player| player.is_bot);
    players.truncate(255);
    let mut reply = [&WHOLE[..], &[b'D', players.len() as u8]].concat();
    for (index, player) in players.iter().enumerate() {
        reply.push(index as u8);
        write_text(&mut reply, &player.name, MAX_PLAYER_NAME_BYTES);
        reply.extend(player.score.to_le_bytes());
        reply.extend(if player.is_bot { BOT_SECONDS } else { player.seconds }.to_le_bytes());
    }
    reply
}

pub(super) fn rules_reply(info: &ServerInfo) -> Vec<u8> {
    let rules = &info.rules[..info.rules.len().min(MAX_RULES)];
    let mut reply = [&WHOLE[..], b"E", &(rules.len() as u16).to_le_bytes()].concat();
    for text in rules.iter().flat_map(|(name, value)| [name, value]) {
        write_text(&mut reply, text, MAX_TEXT_BYTES);
    }
    reply
}

/// A reply as datagrams. `id` tells one split reply from the next.
pub(super) fn split(reply: Vec<u8>, id: u16) -> Vec<Vec<u8>> {
    if reply.len() <= MAX_DATAGRAM_BYTES {
        return vec![reply];
    }
    let parts = reply.chunks(MAX_DATAGRAM_BYTES - SPLIT_HEADER_BYTES);
    let (id, count, size) = (u32::from(id).to_le_bytes(), parts.len() as u8, (MAX_DATAGRAM_BYTES as u16).to_le_bytes());
    parts.zip(0..).map(|(part, number)| [&SPLIT[..], &id, &[count, number], &size, part].concat()).collect()
}

fn write_text(out: &mut Vec<u8>, text: &str, max_bytes: usize) {
    out.extend(text[..text.floor_char_boundary(max_bytes)].bytes().filter(|&byte| byte != 0));
    out.push(0);
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn bytes<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (bytes, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(*bytes)
    }

    fn u32(&mut self) -> Option<u32> {
        self.bytes().map(u32::from_le_bytes)
    }

    /// Control characters are left out, since a stranger's text ends up in lists and logs.
    fn text(&mut self) -> Option<String> {
        let length = self.0.iter().position(|&byte| byte == 0)?;
        let text = String::from_utf8_lossy(&self.0[..length]).chars().filter(|c| !c.is_control()).collect();
        self.0 = &self.0[length + 1..];
        Some(text)
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;
    use crate::PlayerInfo;

    fn read(datagram: &[u8]) -> Option<FoundServer> {
        read_info(datagram, ([127, 0, 0, 1], 1).into(), Duration::ZERO)
    }

    proptest! {
        #[test]
        fn any_description_reads_back_and_no_part_of_one_does(
            name in ".{0,200}", humans in 0..300usize, bots in 0..300usize, instance: u64
        ) {
            let players = (0..humans + bots).map(|i| PlayerInfo { is_bot: i < bots, ..PlayerInfo::default() }).collect();
            let reply = info_reply(&ServerInfo { name: name.clone(), players, instance, ..ServerInfo::default() });
            let found = read(&reply).unwrap();
            prop_assert!(name.replace(char::is_control, "").starts_with(&found.name) && found.name.len() <= MAX_SERVER_NAME_BYTES);
            prop_assert_eq!((usize::from(found.players), found.instance), (humans.min(255), instance));
            prop_assert_eq!(usize::from(found.bots), bots.min(255 - humans.min(255)));
            prop_assert!((0..reply.len()).all(|length| read(&reply[..length]).is_none()));
        }

        #[test]
        fn garbage_is_no_server_and_no_request_shorter_than_a_challenge(
            kind in prop::sample::select(b"AITUV".to_vec()), body in vec(prop_oneof![Just(0), any::<u8>()], 0..60)
        ) {
            let datagram = [&WHOLE[..], &[kind], &body].concat();
            prop_assert!(read(&datagram).is_none());
            prop_assert_eq!(read_challenge(&datagram).is_some(), kind == b'A' && body.len() >= 4);
            prop_assert_eq!(read_request(&datagram).is_some(), b"UV".contains(&kind) && body.len() >= 4);
        }
    }
}
