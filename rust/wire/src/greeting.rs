//! What a client shows in order to be let in, and what the server gives it in return.

use crate::bits::{BitReader, BitWriter};
use crate::control::read_player_name;
use crate::error::Result;
use crate::token::Token;

/// The longest password, in bytes of UTF-8.
pub const MAX_PASSWORD_BYTES: usize = 256;
/// The longest credentials, in bytes of UTF-8.
pub const MAX_CREDENTIALS_BYTES: usize = 8192;

/// Who a client says that it is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Greeting {
    /// The player's name.
    pub name: String,
    /// The server's password, as the player gave it.
    pub password: String,
    /// Text for the game's own authentication.
    pub credentials: String,
    /// The ticket to a seat that a matchmaker reserved.
    pub seat: Option<Token>,
    /// The [`Pass::resume`] of an earlier connection, whose player this one takes over.
    pub resume: Option<Token>,
}

impl Greeting {
    pub(crate) fn write(&self, out: &mut BitWriter) {
        [&self.name, &self.password, &self.credentials].into_iter().for_each(|text| out.text(text));
        [self.seat, self.resume].into_iter().for_each(|token| out.optional(token, |out, token| token.write(out)));
    }

    pub(crate) fn read(input: &mut BitReader) -> Result<Self> {
        Ok(Self {
            name: read_player_name(input)?,
            password: input.text(MAX_PASSWORD_BYTES, "password")?,
            credentials: input.text(MAX_CREDENTIALS_BYTES, "credentials")?,
            seat: input.optional(Token::read)?,
            resume: input.optional(Token::read)?,
        })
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
