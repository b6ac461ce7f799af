//! What a recording keeps of a graph: a column for each word, so that it outlasts changes to the other nodes.

use tickwire_rig::{Word, WordKind};
use tickwire_wire::{MAX_NAME_BYTES, RecordBuf, RecordRef};
use xxhash_rust::xxh3::xxh3_64;

use crate::parts::Assembly;
use crate::parts::slot::Recorded;

/// The recorded column that holds one of the rig's upper-body gestures, counted from one, or zero.
pub const GESTURE_COLUMN: &str = "gesture";

fn digest(name: &str) -> u32 {
    xxh3_64(name.as_bytes()) as u32
}

enum Form {
    Plain,
    /// The ticks that a stopped clock reads. One that runs is negative: -1 less its stored age.
    Clock,
    /// A digest of each name, so that states may be added and reordered.
    Choice(Vec<u32>),
}

struct WordColumn {
    word: usize,
    mask: u32,
    form: Form,
}

pub(super) fn add(words: &[Word], first: usize, assembly: &mut Assembly) {
    for (each, word) in words.iter().zip(first..) {
        let form = match &each.kind {
            WordKind::Clock(_) if !each.kind.is_fine() => Form::Clock,
            WordKind::Choice(names) => Form::Choice(names.iter().map(|name| digest(name)).collect()),
            _ => Form::Plain,
        };
        let is_plain = each.name.len() <= MAX_NAME_BYTES;
        let name = if is_plain { each.name.clone() } else { format!("#{:08x}", digest(&each.name)) };
        assembly.add_column(name, WordColumn { word, mask: (1 << each.bits()) - 1, form });
    }
}

impl Recorded for WordColumn {
    fn measure(&self, record: RecordRef, values: &mut Vec<f64>) {
        let word = record.0[self.word];
        values.push(match &self.form {
            Form::Plain => word.into(),
            Form::Clock if word & 1 == 1 => -1.0 - f64::from(word >> 1),
            Form::Clock => (word >> 1).into(),
            Form::Choice(digests) => digests.get(word as usize).map_or(0.0, |&digest| digest.into()),
        });
    }

    fn restore(&self, record: &mut RecordBuf, values: &mut dyn Iterator<Item = f64>) {
        let value = values.next().unwrap_or(0.0);
        record.0[self.word] = self.mask
            & match &self.form {
                Form::Plain => value as u32,
                Form::Clock if value < 0.0 => ((-1.0 - value) as u32) << 1 | 1,
                Form::Clock => (value as u32) << 1,
                Form::Choice(digests) => digests.iter().position(|&each| each == value as u32).unwrap_or(0) as u32,
            };
    }
}
