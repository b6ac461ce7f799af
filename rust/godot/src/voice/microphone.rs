//! Opens the engine's input device, and reads it from the voice thread.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use godot::classes::{AudioEffectCapture, AudioServer, AudioStreamMicrophone, AudioStreamPlayer, ProjectSettings};
use godot::global::Error;
use godot::prelude::*;
use tickwire_voice::{Source, VoiceError};

use super::ring::RingEnd;

const SETTING: &str = "audio/driver/enable_input";
const BUS: &str = "TickwireMicrophone";
const MISSING: &str = "No microphone was found, or the game may not use it.";
/// A device that gives no samples for this long has gone. One that gives silence may only be muted.
const PATIENCE: Duration = Duration::from_secs(5);

/// The engine has one input, and whoever reads it takes the sound from any other reader.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

/// The open device. Dropping it closes that at once.
pub(super) struct Microphone {
    /// Held during each read, so that none is under way once the device is closed.
    is_open: Arc<Mutex<bool>>,
    /// Before Godot 4.6, the device can only be played into a muted bus and captured there.
    player: Option<Gd<AudioStreamPlayer>>,
}

struct Reader {
    is_open: Arc<Mutex<bool>>,
    bus: Option<RingEnd<AudioEffectCapture>>,
    last_sound: Option<Duration>,
}

impl Microphone {
    /// The device and its reader, or a sentence for the player. Any node that it needs goes under `holder`.
    pub fn open(holder: &mut Gd<Node>) -> Result<(Self, Box<dyn Source>), String> {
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
        let mut microphone = Self { is_open: Arc::new(Mutex::new(true)), player: None };
        let mut reader = Reader { is_open: microphone.is_open.clone(), bus: None, last_sound: None };
        if !server.has_method("get_input_frames") {
            reader.bus = Some(microphone.play_into_bus(holder));
        } else if server.call("set_input_device_active", vslice![true]) != Error::OK.to_variant() {
            return Err(MISSING.into());
        }
        Ok((microphone, Box::new(reader)))
    }

    fn play_into_bus(&mut self, holder: &mut Gd<Node>) -> RingEnd<AudioEffectCapture> {
        let (mut server, capture) = (AudioServer::singleton(), AudioEffectCapture::new_gd());
        let bus = server.get_bus_count();
        server.add_bus();
        server.set_bus_name(bus, BUS);
        server.set_bus_mute(bus, true);
        server.add_bus_effect(bus, &capture);
        let player = self.player.insert(AudioStreamPlayer::new_alloc());
        player.set_stream(&AudioStreamMicrophone::new_gd());
        player.set_bus(BUS);
        holder.add_child(&*player);
        player.play();
        RingEnd(capture)
    }
}

impl Drop for Microphone {
    fn drop(&mut self) {
        *self.is_open.lock().unwrap_or_else(PoisonError::into_inner) = false;
        let mut server = AudioServer::singleton();
        match self.player.take() {
            None => drop(server.call("set_input_device_active", vslice![false])),
            Some(mut player) => {
                if player.is_instance_valid() {
                    // Stopping the playback closes the device now, and leaves nothing to fade out on the master bus.
                    player.get_stream_playback().into_iter().for_each(|mut playback| playback.stop());
                    player.stop();
                    player.queue_free();
                }
                let bus = server.get_bus_index(BUS);
                (bus > 0).then(|| server.remove_bus(bus));
            }
        }
        IS_TAKEN.store(false, Ordering::Relaxed);
    }
}

impl Reader {
    fn take_frames(&mut self) -> Option<PackedVector2Array> {
        if let Some(RingEnd(capture)) = &mut self.bus {
            let count = capture.get_frames_available();
            return (count > 0).then(|| capture.get_buffer(count));
        }
        // These came with Godot 4.6, and the library is built for 4.4.
        let mut server = AudioServer::singleton();
        let count = server.call("get_input_frames_available", &[]).try_to::<i32>().ok().filter(|count| *count > 0)?;
        server.call("get_input_frames", vslice![count]).try_to().ok()
    }
}

impl Source for Reader {
    fn rate(&self) -> u32 {
        let server = AudioServer::singleton();
        (if self.bus.is_some() { server.get_mix_rate() } else { server.get_input_mix_rate() }) as u32
    }

    fn read(&mut self, now: Duration, samples: &mut Vec<f32>) -> Result<bool, VoiceError> {
        let is_open = self.is_open.clone();
        let is_open = is_open.lock().unwrap_or_else(PoisonError::into_inner);
        if !*is_open {
            return Ok(false);
        }
        if let Some(frames) = self.take_frames() {
            samples.extend(frames.as_slice().iter().map(|frame| (frame.x + frame.y) / 2.0));
            self.last_sound = Some(now);
        }
        let is_dead = now > *self.last_sound.get_or_insert(now) + PATIENCE;
        if is_dead { Err(VoiceError::DeadMicrophone) } else { Ok(true) }
    }
}
