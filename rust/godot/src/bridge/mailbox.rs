//! The calls and answers that wait for one thread.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::MAX_CALLS;
use super::parcel::Parcel;

/// The most that the arguments of unread calls take together.
const MAX_BYTES: usize = 256 << 20;

pub struct Call {
    pub number: u64,
    /// The path of a node, or nothing for the rules.
    pub target: String,
    pub method: String,
    pub arguments: Parcel,
}

pub enum Letter {
    Call(Call),
    Answer(u64, Result<Parcel, String>),
}

/// Clones share the letters. There is at most one answer for each call, so only calls are ever refused.
#[derive(Clone, Default)]
pub struct Mailbox(Arc<Mutex<Contents>>);

#[derive(Default)]
struct Contents {
    letters: VecDeque<Letter>,
    calls: usize,
    bytes: usize,
}

impl Mailbox {
    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn post_call(&self, call: Call) -> Result<(), String> {
        let mut contents = self.contents();
        if contents.calls == MAX_CALLS || contents.bytes + call.arguments.bytes() > MAX_BYTES {
            return Err(format!("at most {MAX_CALLS} calls, of {} MiB in all, may be on their way", MAX_BYTES >> 20));
        }
        contents.calls += 1;
        contents.bytes += call.arguments.bytes();
        contents.letters.push_back(Letter::Call(call));
        Ok(())
    }

    pub fn post_answer(&self, number: u64, result: Result<Parcel, String>) {
        self.contents().letters.push_back(Letter::Answer(number, result));
    }

    /// The letters that are there now, taken one at a time, since reading one may lead to reading the next.
    pub fn letters(&self) -> impl Iterator<Item = Letter> {
        let count = self.contents().letters.len();
        (0..count).map_while(|_| {
            let mut contents = self.contents();
            let letter = contents.letters.pop_front()?;
            if let Letter::Call(call) = &letter {
                contents.calls -= 1;
                contents.bytes -= call.arguments.bytes();
            }
            Some(letter)
        })
    }
}
