//! Opens the engine's input device, and reads it from the voice thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use godot::classes::{AudioServer, ProjectSettings};
use godot::global::Error;
use godot::prelude::*;
use tickwire_voice::{Source, VoiceError};

const SETTING: &str = "audio/driver/enable_input";
const MISSING: &str = "No microphone was found, or the game may not use it.";
/// A device that gives no samples for this long has gone. One that gives silence may only be muted.
const PATIENCE: Duration = Duration::from_secs(5);

/// The engine has one input, and whoever reads it takes the sound from any other reader.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// The open device. Dropping it closes that at once.
pub(super) struct Microphone {
    /// Held during each read, so that none is under way once the device is closed.
    is_open: Arc<Mutex<bool>>,
}

struct Reader {
    is_open: Arc<Mutex<bool>>,
    last_sound: Option<Duration>,
}

impl Microphone {
    /// The device and its reader, or a sentence for the player.
    pub fn open() -> Result<(Self, Box<dyn Source>), String> {
        if !ProjectSettings::singleton().get_setting_with_override(SETTING).booleanize() {
            return Err(format!("The microphone is off in this game: its project setting `{SETTING}` is false."));
        }
        let mut server = AudioServer::singleton();
        if server.get_driver_name() == "Dummy" {
            return Err(MISSING.into());
        }
        if IS_TAKEN.swap(true, Ordering::Relaxed) {
            return Err("Another VoiceRelay has the microphone.".into());
        }
        let microphone = Self { is_open: Arc::new(Mutex::new(true)) };
        if server.set_input_device_active(true) != Error::OK {
            return Err(MISSING.into());
        }
        let reader = Reader { is_open: microphone.is_open.clone(), last_sound: None };
        Ok((microphone, Box::new(reader)))
    }
}

impl Drop for Microphone {
    fn drop(&mut self) {
        *self.is_open.lock().unwrap_or_else(PoisonError::into_inner) = false;
        AudioServer::singleton().set_input_device_active(false);
        IS_TAKEN.store(false, Ordering::Relaxed);
    }
}

impl Source for Reader {
    fn rate(&self) -> u32 {
        AudioServer::singleton().get_input_mix_rate() as u32
    }

    fn read(&mut self, now: Duration, samples: &mut Vec<f32>) -> Result<bool, VoiceError> {
        let is_open = self.is_open.lock().unwrap_or_else(PoisonError::into_inner);
        if !*is_open {
            return Ok(false);
        }
        let server = AudioServer::singleton();
        let count = server.get_input_frames_available();
        if count > 0 {
            let frames = server.get_input_frames(count);
            samples.extend(frames.as_slice().iter().map(|frame| (frame.x + frame.y) / 2.0));
            self.last_sound = Some(now);
        }
        let is_dead = now > *self.last_sound.get_or_insert(now) + PATIENCE;
        if is_dead { Err(VoiceError::DeadMicrophone) } else { Ok(true) }
    }
}
