//! What a client shows in order to be let in, and what the server gives it in return.

use crate::bits::{BitReader, BitWriter};
use crate::control::read_player_name;
use crate::error::{Result, WireError};
use crate::token::Token;

/// The longest password, in bytes of UTF-8.
pub const MAX_PASSWORD_BYTES: usize = 256;
/// The longest credentials, in bytes of UTF-8.
pub const MAX_CREDENTIALS_BYTES: usize = 8192;

/// What both ends of a connection know of it, and would not agree on if someone sat between them.
///
/// The default is that of a connection within one process.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Handshake {
    /// Who the server has proved to be: its public key in hexadecimal, or `steam:ID`.
    pub server: String,
    /// The hash of the Noise handshake, or zeros where there was none.
    pub hash: [u8; 32],
}

/// One end's SPAKE2 message. It tells nothing of the password.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PasswordShare(pub [u8; 33]);

impl PasswordShare {
    pub(crate) fn write(&self, out: &mut BitWriter) {
        self.0.iter().for_each(|&byte| out.bits(byte.into(), 8));
    }

    pub(crate) fn read(input: &mut BitReader) -> Result<Self> {
        let mut share = Self([0; 33]);
        for byte in &mut share.0 {
            *byte = input.bits(8)? as u8;
        }
        Ok(share)
    }
}

/// What a client opens with.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Greeting {
    /// Its half of the exchange that proves the password, if it has one.
    pub share: Option<PasswordShare>,
    /// The [`Pass::resume`] of an earlier connection, whose player this one takes over.
    pub resume: Option<Token>,
}

impl Greeting {
    pub(crate) fn write(&self, out: &mut BitWriter) {
        out.optional(self.share, |out, share| share.write(out));
        out.optional(self.resume, |out, token| token.write(out));
    }

    pub(crate) fn read(input: &mut BitReader) -> Result<Self> {
        Ok(Self { share: input.optional(PasswordShare::read)?, resume: input.optional(Token::read)? })
    }
}

/// Who a newcomer says that it is. One that has a password says so only to a server that has proved to know it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Introduction {
    /// The player's name.
    pub name: String,
    /// Text for the game's own authentication.
    pub credentials: String,
    /// The ticket to a seat that a matchmaker reserved.
    pub seat: Option<Token>,
}

impl Introduction {
    pub(crate) fn write(&self, out: &mut BitWriter) {
        out.text(&self.name);
        out.text(&self.credentials);
        out.optional(self.seat, |out, token| token.write(out));
    }

    pub(crate) fn read(input: &mut BitReader) -> Result<Self> {
        Ok(Self {
            name: read_player_name(input)?,
            credentials: input.text(MAX_CREDENTIALS_BYTES, "credentials")?,
            seat: input.optional(Token::read)?,
        })
    }
}

/// Why a join failed, for a game to act on. The numbers are those on the wire and in GDScript.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The server has a password, and the client gave none.
    PasswordMissing = 1,
    /// The two passwords differ.
    PasswordWrong = 2,
    /// The client's origin has given too many wrong passwords of late.
    TooManyGuesses = 3,
    /// The client has a password, and the server did not prove that it knows it.
    ServerUnproven = 4,
    /// The client's origin is banned.
    Banned = 5,
    /// No seat is free.
    Full = 6,
    /// The server takes nobody new.
    Closed = 7,
    /// The game's own authentication said no, or nothing.
    Declined = 8,
    /// The two ends speak different versions of a protocol. This number never changes.
    OtherVersion = 9,
    /// The two descriptions of the game differ.
    OtherGame = 10,
    /// The client lacks the server's level, or has another of that name.
    OtherLevel = 11,
    /// The server's key is not the one that the client insists on.
    WrongKey = 12,
    /// The client took too long over a step of joining, or came back after its place was given up.
    TooLate = 13,
    /// A transport turned the connection down: Steam, a relay, a proxy or TLS.
    Transport = 14,
}

impl Refusal {
    const ALL: [Self; 14] = [
        Self::PasswordMissing,
        Self::PasswordWrong,
        Self::TooManyGuesses,
        Self::ServerUnproven,
        Self::Banned,
        Self::Full,
        Self::Closed,
        Self::Declined,
        Self::OtherVersion,
        Self::OtherGame,
        Self::OtherLevel,
        Self::WrongKey,
        Self::TooLate,
        Self::Transport,
    ];

    /// Whether the right password would mend it.
    pub fn asks_for_password(self) -> bool {
        matches!(self, Self::PasswordMissing | Self::PasswordWrong)
    }

    pub(crate) fn read(input: &mut BitReader) -> Result<Self> {
        let code = input.bits(8)?;
        Self::ALL.into_iter().find(|&refusal| refusal as u32 == code).ok_or(WireError::Invalid("refusal"))
    }
}

/// The side channels that a server has, by their UDP ports. A port is 0 if the channel has no UDP socket.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SidePorts {
    /// Voice.
    pub voice: Option<u16>,
    /// Kill-cam clips.
    pub clips: Option<u16>,
}

/// A player's secrets.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pass {
    /// Opens the side channels, for as long as this connection lasts.
    pub token: Token,
    /// Where they are.
    pub ports: SidePorts,
    /// Takes the player back after a lost connection.
    pub resume: Token,
    /// For how many seconds after the loss it does.
    pub grace_seconds: u16,
}

impl Pass {
    pub(crate) fn write(&self, out: &mut BitWriter) {
        self.token.write(out);
        for port in [self.ports.voice, self.ports.clips] {
            out.optional(port, |out, port| out.bits(port.into(), 16));
        }
        self.resume.write(out);
        out.bits(self.grace_seconds.into(), 16);
    }

    pub(crate) fn read(input: &mut BitReader) -> Result<Self> {
        let short = |input: &mut BitReader| input.bits(16).map(|bits| bits as u16);
        Ok(Self {
            token: Token::read(input)?,
            ports: SidePorts { voice: input.optional(short)?, clips: input.optional(short)? },
            resume: Token::read(input)?,
            grace_seconds: short(input)?,
        })
    }
}
