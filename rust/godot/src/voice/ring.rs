//! The engine's ring buffer of sound, as the voice thread fills it.

use std::time::Duration;

use godot::classes::{AudioServer, AudioStreamGenerator, AudioStreamGeneratorPlayback, AudioStreamPlayback};
use godot::prelude::*;
use tickwire_voice::{Cushion, MAX_CUSHION, Outlet, SAMPLE_RATE, VoiceError};

/// The frames that the engine mixes at a time, and that its stand-in for a sound card takes.
const MIX_STEP: f64 = 512.0;
const DUMMY_STEP: f64 = 4096.0;

/// The end of a ring that is not the mixer's.
struct RingEnd(Gd<AudioStreamGeneratorPlayback>);

// SAFETY: it is a ring made for one thread beside the mixer's, with an atomic count of references and no script. The
// main thread makes no call on one once it has handed it over.
#[allow(unsafe_code)]
unsafe impl Send for RingEnd {}

/// Feeds one of the engine's audio players, just ahead of its mixer.
pub(super) struct EngineOutlet {
    playback: RingEnd,
    capacity: i32,
    skips: i32,
    cushion: Cushion,
}

impl EngineOutlet {
    /// A stream for one player.
    pub fn stream() -> Gd<AudioStreamGenerator> {
        let mut stream = AudioStreamGenerator::new_gd();
        stream.set_mix_rate(SAMPLE_RATE as f32);
        stream.set_buffer_length(1.1 * MAX_CUSHION as f32 / SAMPLE_RATE as f32);
        stream
    }

    /// Takes over a playback of that stream.
    pub fn new(stream: &Gd<AudioStreamGenerator>, playback: Gd<AudioStreamPlayback>) -> Option<Self> {
        let mut playback = playback.try_cast::<AudioStreamGeneratorPlayback>().ok()?;
        // A playback points to its stream without owning it, and the mixer still fades it out after its player is freed.
        playback.set_meta("stream", &stream.to_variant());
        let server = AudioServer::singleton();
        let step = if server.get_driver_name() == "Dummy" { DUMMY_STEP } else { MIX_STEP };
        let bite = (step + MIX_STEP) * f64::from(SAMPLE_RATE) / f64::from(server.get_mix_rate());
        let (capacity, skips) = (playback.get_frames_available(), playback.get_skips());
        Some(Self { playback: RingEnd(playback), capacity, skips, cushion: Cushion::new(bite as usize) })
    }
}

impl Outlet for EngineOutlet {
    fn wanted(&mut self, now: Duration) -> usize {
        let (room, skips) = (self.playback.0.get_frames_available(), self.playback.0.get_skips());
        let ran_dry = std::mem::replace(&mut self.skips, skips) != skips;
        self.cushion.top_up(now, (self.capacity - room).max(0) as usize, ran_dry)
    }

    fn play(&mut self, samples: &[f32]) -> Result<(), VoiceError> {
        self.playback.0.push_buffer(&samples.iter().map(|&sample| Vector2::splat(sample)).collect());
        Ok(())
    }
}
