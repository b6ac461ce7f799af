//! Text and ids, to and from the forms that Valve's API takes.

use std::ffi::{CStr, CString, c_char};

use steamworks::sys;
use tickwire_steam::SteamId;

pub fn to_c(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

/// # Safety
/// `text` is null, or a string that Steam has just returned.
pub unsafe fn from_c(text: *const c_char) -> String {
    // SAFETY: such a string ends in a zero, and lasts until the next call.
    if text.is_null() { String::new() } else { unsafe { CStr::from_ptr(text) }.to_string_lossy().into_owned() }
}

/// A field of fixed size, which a stranger may have filled to its end.
pub fn from_field(field: &[c_char]) -> String {
    let bytes = field.iter().take_while(|&&byte| byte != 0).map(|byte| byte.to_ne_bytes()[0]);
    String::from_utf8_lossy(&Vec::from_iter(bytes)).into_owned()
}

pub fn to_field<const SIZE: usize>(text: &str) -> [c_char; SIZE] {
    let mut field = [0; SIZE];
    field[..SIZE - 1].iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = c_char::from_ne_bytes([byte]));
    field
}

pub fn number_of(id: sys::CSteamID) -> u64 {
    // SAFETY: both members of the union are the same 64 bits.
    unsafe { id.m_steamid.m_unAll64Bits }
}

pub fn identity_of(id: SteamId) -> sys::SteamNetworkingIdentity {
    // SAFETY: all zeros is the invalid identity, and the setter only writes to it.
    unsafe {
        let mut identity = std::mem::zeroed();
        sys::SteamAPI_SteamNetworkingIdentity_SetSteamID64(&mut identity, id.0);
        identity
    }
}
