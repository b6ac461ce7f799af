//! From packets to outlets: a jitter buffer and a decoder for each speaker, and their mix.

mod arrivals;
mod cushion;
mod jitter;
mod stretch;
mod voice;

use std::collections::BTreeMap;
use std::time::Duration;

pub use cushion::{Cushion, MAX_CUSHION};
pub use jitter::{JitterBuffer, Step};
use tickwire_wire::EntityId;
pub use voice::FrameCounts;
use voice::Voice;

use crate::{Outlet, Packet, VoiceError, keep_in_range};

/// The most speakers whose links are remembered. A new one replaces whoever has been quiet for longest, or is not
/// heard if none is quiet.
const MAX_VOICES: usize = 32;

/// A time or a span that may be negative.
type Micros = i64;
const MILLISECOND: Micros = 1000;
const FRAME_TIME: Micros = 20 * MILLISECOND;

fn micros(time: Duration) -> Micros {
    time.as_micros() as Micros
}

/// Where one speaker is heard.
pub enum Place {
    /// In the mix.
    Mix,
    /// From an outlet of its own.
    Own(Box<dyn Outlet>),
}

/// All that one player hears.
pub struct Playback {
    /// Where the mix goes.
    pub mix: Option<Box<dyn Outlet>>,
    /// The speakers that have been given a place.
    pub places: BTreeMap<EntityId, Place>,
    /// Whether any other speaker waits for a place. Otherwise it is in the mix.
    pub waits_for_places: bool,
    /// Whether lost frames are rebuilt from their spare copies. It is off only to measure what they are worth.
    pub uses_fec: bool,
    /// The speakers whose loudness is not 1.
    pub gains: BTreeMap<EntityId, f32>,
    voices: BTreeMap<EntityId, Voice>,
    counts: FrameCounts,
    block: Vec<f32>,
}

impl Default for Playback {
    fn default() -> Self {
        Self {
            mix: None,
            places: BTreeMap::new(),
            waits_for_places: false,
            uses_fec: true,
            gains: BTreeMap::new(),
            voices: BTreeMap::new(),
            counts: FrameCounts::default(),
            block: Vec::new(),
        }
    }
}

impl Playback {
    /// Takes a packet that arrived at `at`.
    pub fn push(&mut self, at: Duration, speaker: EntityId, packet: Packet) {
        if self.voices.len() == MAX_VOICES && !self.voices.contains_key(&speaker) {
            let quietest = self.voices.iter().map(|(&id, voice)| (voice.speaking_until, id)).min();
            let Some((_, quietest)) = quietest.filter(|(until, _)| *until < at) else { return };
            self.voices.remove(&quietest);
        }
        self.voices.entry(speaker).or_insert_with(Voice::new).push(at, packet);
    }

    /// Gives each outlet what it wants. One that fails is dropped.
    pub fn play(&mut self, now: Duration) -> Result<(), VoiceError> {
        let Self { mix, places, waits_for_places, uses_fec, gains, voices, counts, block } = self;
        let mut feed = |outlet: &mut dyn Outlet, is_heard: &dyn Fn(EntityId) -> bool| {
            block.clear();
            block.resize(outlet.wanted(now), 0.0);
            if block.is_empty() {
                return Ok(());
            }
            for (id, voice) in voices.iter_mut().filter(|(id, _)| is_heard(**id)) {
                voice.mix(now, gains.get(id).copied().unwrap_or(1.0), block, *uses_fec, counts);
            }
            keep_in_range(block);
            outlet.play(block)
        };
        let is_mixed = |id| places.get(&id).map_or(!*waits_for_places, |place| matches!(place, Place::Mix));
        let mut result = mix.as_mut().map_or(Ok(()), |outlet| feed(outlet.as_mut(), &is_mixed));
        mix.take_if(|_| result.is_err());
        for (speaker, place) in places {
            if let Place::Own(outlet) = place
                && let Err(error) = feed(outlet.as_mut(), &|id| id == *speaker)
            {
                (*place, result) = (Place::Mix, Err(error));
            }
        }
        result
    }

    /// Drops all that is waiting from the speakers that fail a test.
    pub fn retain(&mut self, keeps: impl Fn(EntityId) -> bool) {
        self.voices.retain(|id, _| keeps(*id));
    }

    /// Those whose speech is arriving, in the order of their ids.
    pub fn speaking(&self, now: Duration) -> impl Iterator<Item = EntityId> + use<'_> {
        self.voices.iter().filter(move |(_, voice)| now < voice.speaking_until).map(|(id, _)| *id)
    }

    /// The longest that any of those is being held for jitter and loss.
    pub fn longest_hold(&self, now: Duration) -> Duration {
        self.speaking(now).map(|id| self.voices[&id].buffer.hold()).max().unwrap_or_default()
    }

    /// All frames so far.
    pub fn counts(&self) -> FrameCounts {
        self.counts
    }
}
