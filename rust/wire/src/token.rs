//! A secret that proves who its holder is.

use std::fmt;
use std::str::FromStr;

use subtle::ConstantTimeEq;

use crate::bits::{BitReader, BitWriter};
use crate::error::{Result, WireError};

/// Sixteen secret bytes. Comparing two takes the same time wherever they differ. As text it is 32 hexadecimal digits.
#[derive(Clone, Copy, Default, Eq)]
pub struct Token(pub [u8; 16]);

impl Token {
    pub(crate) fn write(&self, out: &mut BitWriter) {
        self.0.iter().for_each(|&byte| out.bits(byte.into(), 8));
    }

    pub(crate) fn read(input: &mut BitReader) -> Result<Self> {
        let mut token = Self::default();
        for byte in &mut token.0 {
            *byte = input.bits(8)? as u8;
        }
        Ok(token)
    }
}

impl PartialEq for Token {
    fn eq(&self, other: &Self) -> bool {
        self.0.ct_eq(&other.0).into()
    }
}

/// Keeps the secret out of logs.
impl fmt::Debug for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Token")
    }
}

impl fmt::Display for Token {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl FromStr for Token {
    type Err = WireError;

    fn from_str(text: &str) -> Result<Self> {
        let is_hex = text.len() == 32 && text.bytes().all(|digit| digit.is_ascii_hexdigit());
        let number = u128::from_str_radix(text, 16).ok().filter(|_| is_hex);
        number.map(|number| Self(number.to_be_bytes())).ok_or(WireError::Invalid("token"))
    }
}
