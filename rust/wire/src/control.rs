//! Everything slower than a tick: joining, leaving, spawning, low-frequency fields and messages.
//!
//! `Hello` up to its version, and `Goodbye` with or without a code, keep their form in every protocol, so that any two
//! versions can tell a player why they do not match.
//!
//! A record is u8 type, from `to_server` or `to_client`, and then what [`ToServer::write`] or [`ToClient::write`] puts
//! after it. `Hello` starts with `TKWR` and u16 version. `Goodbye` is text, and as `REFUSED` has a u8 code before that.

use crate::bits::{BitReader, BitWriter};
use crate::changes::{Changes, FieldValues};
use crate::entity::{EntityId, Identity, Reference};
use crate::error::{Result, WireError, ensure};
use crate::greeting::{Greeting, Introduction, Pass, PasswordShare, Refusal};
use crate::message::Message;
use crate::occurrence::Source;
use crate::pieces::{PieceRequest, read_parts};
use crate::schema::{MAX_NAME_BYTES, Schema};
use crate::stream::Life;
use crate::text::{MAX_PLAYER_NAME_BYTES, MAX_PLAYER_NAME_CHARS, printable, visible_name};
use crate::time::{Tick, TickRate};
use crate::token::Token;

/// The version of the wire format. Two ends must have the same.
pub const PROTOCOL_VERSION: u16 = 7;
const MAX_REASON_BYTES: usize = 512;
/// The longest line of a game's outline, in bytes.
pub const MAX_OUTLINE_LINE_BYTES: usize = 512;
/// How many lines of an outline share one hash.
pub const OUTLINE_PAGE_LINES: usize = 64;
const MAX_OUTLINE_PAGES: usize = 4096;
const MAX_CHECKED_NUMBERS: usize = 1024;
const MAGIC: u32 = u32::from_le_bytes(*b"TKWR");

/// The first byte of each [`ToServer`].
mod to_server {
    pub const GOODBYE: u32 = 0;
    pub const HELLO: u32 = 1;
    pub const READY: u32 = 2;
    pub const WRITE: u32 = 3;
    pub const MESSAGE: u32 = 4;
    pub const WANT_CHECKED: u32 = 5;
    pub const PROOF: u32 = 34;
    pub const INTRODUCTION: u32 = 35;
    pub const DIFFERS: u32 = 36;
    pub const WANT_PIECES: u32 = 37;
}

/// The first byte of each [`ToClient`].
mod to_client {
    pub const GOODBYE: u32 = 0;
    pub const OFFER: u32 = 1;
    pub const WELCOME: u32 = 2;
    pub const PLAYER_JOINED: u32 = 3;
    pub const PLAYER_LEFT: u32 = 4;
    pub const SPAWNED: u32 = 5;
    pub const CHANGED: u32 = 6;
    pub const DESPAWNED: u32 = 7;
    pub const MESSAGE: u32 = 8;
    pub const ROUND_END: u32 = 9;
    pub const CHECKED: u32 = 10;
    pub const PASS: u32 = 11;
    pub const REFUSED: u32 = 32;
    pub const CHALLENGE: u32 = 33;
    pub const PROOF: u32 = 34;
    pub const PIECES: u32 = 37;
}

/// Why a connection ended, in a sentence that a player can read.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    sentence: String,
    refusal: Option<Refusal>,
}

impl Reason {
    /// Makes the text safe to show on one line.
    pub fn new(text: impl AsRef<str>) -> Self {
        Self { sentence: printable(text.as_ref(), MAX_REASON_BYTES), refusal: None }
    }

    /// Why a join failed, with a code beside the sentence.
    pub fn refused(refusal: Refusal, text: impl AsRef<str>) -> Self {
        Self { refusal: Some(refusal), ..Self::new(text) }
    }

    /// Why a server refuses a client of another protocol, in a form that the client can read. The first had no codes.
    pub fn other_version(version: u16) -> Self {
        let sentence = format!(
            "The server speaks Tickwire protocol version {PROTOCOL_VERSION}, and this game speaks version {version}."
        );
        Self { refusal: (version > 1).then_some(Refusal::OtherVersion), ..Self::new(sentence) }
    }

    /// The code, if this is why a join failed.
    pub fn refusal(&self) -> Option<Refusal> {
        self.refusal
    }

    /// The sentence.
    pub fn as_str(&self) -> &str {
        &self.sentence
    }

    fn read(input: &mut BitReader) -> Result<Self> {
        input.text(MAX_REASON_BYTES, "reason").map(Self::new)
    }
}

impl std::fmt::Display for Reason {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.write_str(&self.sentence)
    }
}

/// A human or a bot in the match.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PlayerInfo {
    /// The player's id, which its character shares.
    pub id: EntityId,
    /// The name that it chose, made printable.
    pub name: String,
}

/// The level that a server is on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LevelInfo {
    /// The name that the game knows it by.
    pub name: String,
    /// In an offer, the hash of all its pieces. In a recording, the reading of its gauge.
    pub hash: u64,
}

/// What a client tells the server reliably.
#[derive(Clone, Debug, PartialEq)]
pub enum ToServer {
    /// The client is leaving.
    Goodbye(Reason),
    /// The first message.
    Hello {
        /// The client's protocol. If it is not ours, nothing after it was read.
        version: u16,
        /// How it means to get in.
        greeting: Greeting,
    },
    /// The answer to `Challenge`, which only someone with the password can give.
    Proof(Token),
    /// Who a newcomer is. It follows `Hello` or, with a password, the server's `Proof`.
    Introduction(Introduction),
    /// The client has loaded the level.
    Ready {
        /// Which offer this answers.
        offer: u8,
        /// The hashes of its game and of its level, combined by exclusive or.
        hash: u64,
    },
    /// The answer to an `Offer` whose outline is the client's, but whose game or level is not to the bit.
    WantPieces(PieceRequest),
    /// The answer to an `Offer` of another game, from which the server can name the difference.
    Differs {
        /// The first page of the outline whose hash is not the client's.
        page: usize,
        /// The client's lines of that page.
        lines: Vec<String>,
    },
    /// New values for owner-written fields.
    Write(Changes),
    /// One of the game's messages.
    Message(Message),
    /// Whether the client wants [`ToClient::Checked`] for its shots.
    WantChecked(bool),
}

impl ToServer {
    /// Whether it must still arrive after a resume.
    pub fn life(&self) -> Life {
        if matches!(self, Self::Write(_) | Self::Message(_)) { Life::Lasting } else { Life::Fleeting }
    }

    /// Writes the message.
    pub fn write(&self, schema: &Schema, out: &mut BitWriter) {
        match self {
            Self::Goodbye(reason) => {
                out.bits(to_server::GOODBYE, 8);
                out.text(reason.as_str());
            }
            Self::Hello { version, greeting } => {
                out.bits(to_server::HELLO, 8);
                out.bits(MAGIC, 32);
                out.bits((*version).into(), 16);
                greeting.write(out);
            }
            Self::Proof(proof) => {
                out.bits(to_server::PROOF, 8);
                proof.write(out);
            }
            Self::Introduction(introduction) => {
                out.bits(to_server::INTRODUCTION, 8);
                introduction.write(out);
            }
            Self::Differs { page, lines } => {
                out.bits(to_server::DIFFERS, 8);
                out.count(*page);
                out.count(lines.len());
                lines.iter().for_each(|line| out.text(line));
            }
            Self::Write(values) => {
                out.bits(to_server::WRITE, 8);
                values.write(schema, out);
            }
            Self::Message(message) => {
                out.bits(to_server::MESSAGE, 8);
                message.write(&schema.messages, out);
            }
            Self::WantChecked(wanted) => {
                out.bits(to_server::WANT_CHECKED, 8);
                out.flag(*wanted);
            }
            Self::WantPieces(request) => {
                out.bits(to_server::WANT_PIECES, 8);
                request.write(out);
            }
            Self::Ready { offer, hash } => {
                out.bits(to_server::READY, 8);
                out.bits((*offer).into(), 8);
                out.long(*hash);
            }
        }
    }

    /// Reads a message.
    pub fn read(schema: &Schema, bytes: &[u8]) -> Result<Self> {
        let input = &mut BitReader::new(bytes);
        let message = match input.bits(8)? {
            to_server::GOODBYE => Self::Goodbye(Reason::read(input)?),
            to_server::HELLO => {
                ensure(input.bits(32)? == MAGIC, "greeting")?;
                let version = input.bits(16)? as u16;
                if version != PROTOCOL_VERSION {
                    return Ok(Self::Hello { version, greeting: Greeting::default() });
                }
                Self::Hello { version, greeting: Greeting::read(input)? }
            }
            to_server::PROOF => Self::Proof(Token::read(input)?),
            to_server::INTRODUCTION => Self::Introduction(Introduction::read(input)?),
            to_server::READY => Self::Ready { offer: input.bits(8)? as u8, hash: input.long()? },
            to_server::WANT_PIECES => Self::WantPieces(PieceRequest::read(input)?),
            to_server::DIFFERS => Self::Differs {
                page: input.count(MAX_OUTLINE_PAGES, "outline")?,
                lines: (0..input.count(OUTLINE_PAGE_LINES, "outline")?)
                    .map(|_| input.text(MAX_OUTLINE_LINE_BYTES, "outline"))
                    .collect::<Result<_>>()?,
            },
            to_server::WRITE => Self::Write(Changes::read(schema, input)?),
            to_server::MESSAGE => Self::Message(Message::read(&schema.messages, input)?),
            to_server::WANT_CHECKED => Self::WantChecked(input.flag()?),
            _ => return Err(WireError::Invalid("message type")),
        };
        input.finish().map(|()| message)
    }
}

pub(crate) fn read_player_name(input: &mut BitReader) -> Result<String> {
    Ok(visible_name(&input.text(MAX_PLAYER_NAME_BYTES, "player name")?, MAX_PLAYER_NAME_CHARS).unwrap_or_default())
}

/// What the server tells a client reliably.
#[derive(Clone, Debug, PartialEq)]
pub enum ToClient {
    /// The server refuses or drops the client.
    Goodbye(Reason),
    /// The answer to a `Hello` with a password.
    Challenge(PasswordShare),
    /// The answer to a right `Proof`: the server knows the password too.
    Proof(Token),
    /// The answer to `Introduction`, sent again when the level changes: what the client must match.
    Offer {
        /// Counts the server's levels, so that a late answer to an earlier offer is told apart.
        offer: u8,
        /// The rate of the match, which the client adopts.
        rate: TickRate,
        /// The level to load.
        level: LevelInfo,
        /// The hash of each page of its game's outline, which has a line for each thing that both ends must agree on.
        outline: Vec<u64>,
        /// The hash of all its game's pieces.
        game_hash: u64,
    },
    /// More of the answer to `WantPieces`: the parts of each wanted piece in turn, and an empty one after its last.
    Pieces {
        /// Which offer the question followed.
        offer: u8,
        /// The next parts.
        parts: Vec<Vec<u8>>,
    },
    /// The answer to `Ready`: the client is in the match. The roster and every entity follow.
    Welcome {
        /// The client's player.
        player: EntityId,
        /// The server's tick.
        tick: Tick,
        /// Whether the server leaves out what walls hide.
        culls: bool,
    },
    /// A player is in the match.
    PlayerJoined(PlayerInfo),
    /// A player has gone.
    PlayerLeft(EntityId, Reason),
    /// An entity exists from a tick on, with these low-frequency fields.
    Spawned(Tick, FieldValues),
    /// Low-frequency fields changed on a tick.
    Changed(Tick, Changes),
    /// An entity was removed on a tick.
    Despawned(Tick, Identity),
    /// One of the game's messages, sent on a tick by the server or passed on from a player.
    Message(Tick, Option<EntityId>, Message),
    /// The tick at which the round clock ends, if it runs.
    RoundEnd(Option<Tick>),
    /// The hitboxes of an entity that one of the client's shots was checked against, as exact numbers.
    Checked(Source, EntityId, Vec<f32>),
    /// The client's secrets, once for each connection.
    Pass(Pass),
}

impl ToClient {
    /// Whether a player that resumes must still get it. The rest is state, which such a player is sent whole.
    pub fn life(&self) -> Life {
        match self {
            Self::PlayerJoined(_) | Self::PlayerLeft(..) | Self::Message(..) => Life::Lasting,
            _ => Life::Fleeting,
        }
    }

    /// As [`crate::Value::mentions`], for the game's values in it.
    pub fn mentions(&self, test: &mut dyn FnMut(Reference) -> bool) -> bool {
        match self {
            Self::Spawned(_, spawned) => spawned.values.iter().any(|(_, value)| value.mentions(test)),
            Self::Changed(_, changes) => changes.edits.iter().any(|(_, edit)| edit.mentions(test)),
            Self::Message(.., message) => message.body.mentions(test),
            _ => false,
        }
    }

    /// As [`crate::Value::forget`], for the game's values in it.
    pub fn forget(&mut self, test: &mut dyn FnMut(Reference) -> bool) {
        match self {
            Self::Spawned(_, spawned) => spawned.values.iter_mut().for_each(|(_, value)| value.forget(test)),
            Self::Changed(_, changes) => changes.edits.iter_mut().for_each(|(_, edit)| edit.forget(test)),
            Self::Message(.., message) => message.body.forget(test),
            _ => {}
        }
    }

    /// Writes the message.
    pub fn write(&self, schema: &Schema, out: &mut BitWriter) {
        match self {
            Self::Goodbye(Reason { sentence, refusal: None }) => {
                out.bits(to_client::GOODBYE, 8);
                out.text(sentence);
            }
            Self::Goodbye(Reason { sentence, refusal: Some(refusal) }) => {
                out.bits(to_client::REFUSED, 8);
                out.bits(*refusal as u32, 8);
                out.text(sentence);
            }
            Self::Challenge(share) => {
                out.bits(to_client::CHALLENGE, 8);
                share.write(out);
            }
            Self::Proof(proof) => {
                out.bits(to_client::PROOF, 8);
                proof.write(out);
            }
            Self::Offer { offer, rate, level, outline, game_hash } => {
                out.bits(to_client::OFFER, 8);
                out.bits((*offer).into(), 8);
                out.bits(rate.per_second(), 8);
                out.text(&level.name);
                out.long(level.hash);
                out.count(outline.len());
                outline.iter().for_each(|&hash| out.long(hash));
                out.long(*game_hash);
            }
            Self::Pieces { offer, parts } => {
                out.bits(to_client::PIECES, 8);
                out.bits((*offer).into(), 8);
                out.count(parts.len());
                parts.iter().for_each(|part| out.bytes(part));
            }
            Self::Welcome { player, tick, culls } => {
                out.bits(to_client::WELCOME, 8);
                player.write(out);
                out.bits(tick.0, 32);
                out.flag(*culls);
            }
            Self::PlayerJoined(PlayerInfo { id, name }) => {
                out.bits(to_client::PLAYER_JOINED, 8);
                id.write(out);
                out.text(name);
            }
            Self::PlayerLeft(id, reason) => {
                out.bits(to_client::PLAYER_LEFT, 8);
                id.write(out);
                out.text(reason.as_str());
            }
            Self::Spawned(tick, values) => {
                out.bits(to_client::SPAWNED, 8);
                out.bits(tick.0, 32);
                values.write(schema, out);
            }
            Self::Changed(tick, values) => {
                out.bits(to_client::CHANGED, 8);
                out.bits(tick.0, 32);
                values.write(schema, out);
            }
            Self::Despawned(tick, entity) => {
                out.bits(to_client::DESPAWNED, 8);
                out.bits(tick.0, 32);
                entity.write(out);
            }
            Self::Message(tick, sender, message) => {
                out.bits(to_client::MESSAGE, 8);
                out.bits(tick.0, 32);
                out.optional(*sender, |out, sender| sender.write(out));
                message.write(&schema.messages, out);
            }
            Self::Checked(shot, entity, numbers) => {
                out.bits(to_client::CHECKED, 8);
                shot.write(out);
                entity.write(out);
                out.count(numbers.len());
                numbers.iter().for_each(|&number| out.float(number));
            }
            Self::Pass(pass) => {
                out.bits(to_client::PASS, 8);
                pass.write(out);
            }
            Self::RoundEnd(tick) => {
                out.bits(to_client::ROUND_END, 8);
                out.optional(*tick, |out, tick| out.bits(tick.0, 32));
            }
        }
    }

    /// Reads a message.
    pub fn read(schema: &Schema, bytes: &[u8]) -> Result<Self> {
        let (layouts, input) = (&schema.layouts, &mut BitReader::new(bytes));
        let message = match input.bits(8)? {
            to_client::GOODBYE => Self::Goodbye(Reason::read(input)?),
            to_client::REFUSED => {
                Self::Goodbye(Reason { refusal: Some(Refusal::read(input)?), ..Reason::read(input)? })
            }
            to_client::CHALLENGE => Self::Challenge(PasswordShare::read(input)?),
            to_client::PROOF => Self::Proof(Token::read(input)?),
            to_client::OFFER => Self::Offer {
                offer: input.bits(8)? as u8,
                rate: TickRate::new(input.bits(8)?).ok_or(WireError::Invalid("tick rate"))?,
                level: LevelInfo { name: input.text(MAX_NAME_BYTES, "level name")?, hash: input.long()? },
                outline: (0..input.count(MAX_OUTLINE_PAGES, "outline")?)
                    .map(|_| input.long())
                    .collect::<Result<_>>()?,
                game_hash: input.long()?,
            },
            to_client::PIECES => Self::Pieces { offer: input.bits(8)? as u8, parts: read_parts(input)? },
            to_client::WELCOME => {
                Self::Welcome { player: EntityId::read(input)?, tick: Tick(input.bits(32)?), culls: input.flag()? }
            }
            to_client::PLAYER_JOINED => {
                Self::PlayerJoined(PlayerInfo { id: EntityId::read(input)?, name: read_player_name(input)? })
            }
            to_client::PLAYER_LEFT => Self::PlayerLeft(EntityId::read(input)?, Reason::read(input)?),
            to_client::SPAWNED => Self::Spawned(Tick(input.bits(32)?), FieldValues::read(schema, input)?),
            to_client::CHANGED => Self::Changed(Tick(input.bits(32)?), Changes::read(schema, input)?),
            to_client::DESPAWNED => Self::Despawned(Tick(input.bits(32)?), Identity::read(input, layouts.len())?),
            to_client::MESSAGE => Self::Message(
                Tick(input.bits(32)?),
                input.optional(EntityId::read)?,
                Message::read(&schema.messages, input)?,
            ),
            to_client::CHECKED => Self::Checked(
                Source::read(input)?,
                EntityId::read(input)?,
                (0..input.count(MAX_CHECKED_NUMBERS, "hitboxes")?).map(|_| input.float()).collect::<Result<_>>()?,
            ),
            to_client::PASS => Self::Pass(Pass::read(input)?),
            to_client::ROUND_END => Self::RoundEnd(input.optional(|input| input.bits(32).map(Tick))?),
            _ => return Err(WireError::Invalid("message type")),
        };
        input.finish().map(|()| message)
    }
}
