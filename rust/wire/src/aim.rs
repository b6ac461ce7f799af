//! A direction of view, as commands and snapshots carry it.

use std::f32::consts::{FRAC_PI_2, TAU};

use crate::bits::{BitReader, BitWriter};
use crate::error::{Result, ensure};

/// Yaw and pitch in 65,536ths of a turn, which is half a millimetre at ten metres. Every value is a valid aim.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Aim {
    yaw: i16,
    pitch: i16,
}

const STEP: f32 = TAU / 65536.0;
/// Ghosts need less of an aim than shots do: these low bits are dropped, which leaves 0.044 degrees a step.
pub(crate) const COARSE_SHIFT: u32 = 3;
/// Just short of straight up, where yaw would lose its meaning.
const MAX_PITCH: i16 = 16376;

impl Aim {
    /// Quantises radians. Yaw wraps, pitch is clamped, and what is not finite becomes zero.
    pub fn new(yaw: f32, pitch: f32) -> Self {
        let finite = |angle: f32| if angle.is_finite() { angle } else { 0.0 };
        let pitch = (finite(pitch).clamp(-FRAC_PI_2, FRAC_PI_2) / STEP).round() as i16;
        Self::from_steps((finite(yaw) % TAU / STEP).round() as i32 as i16, pitch)
    }

    /// An aim from 65,536ths of a turn.
    pub fn from_steps(yaw: i16, pitch: i16) -> Self {
        Self { yaw, pitch: pitch.clamp(-MAX_PITCH, MAX_PITCH) }
    }

    /// Yaw and pitch, in 65,536ths of a turn.
    pub fn steps(self) -> (i16, i16) {
        (self.yaw, self.pitch)
    }

    /// Radians counter-clockwise from -Z, seen from above.
    pub fn yaw(self) -> f32 {
        f32::from(self.yaw) * STEP
    }

    /// Radians above the horizon.
    pub fn pitch(self) -> f32 {
        f32::from(self.pitch) * STEP
    }

    /// The aim as ghosts get it.
    pub fn coarse(self) -> Self {
        let round = |steps: i16| steps.wrapping_add(1 << (COARSE_SHIFT - 1)) >> COARSE_SHIFT << COARSE_SHIFT;
        Self::from_steps(round(self.yaw), round(self.pitch))
    }

    /// Writes the aim as a change from `previous`.
    pub(crate) fn write(self, previous: Self, out: &mut BitWriter) {
        if out.flag(self != previous) {
            out.signed(self.yaw.wrapping_sub(previous.yaw).into(), 7);
            out.signed(self.pitch.wrapping_sub(previous.pitch).into(), 7);
        }
    }

    pub(crate) fn read(previous: Self, input: &mut BitReader) -> Result<Self> {
        if !input.flag()? {
            return Ok(previous);
        }
        let yaw = previous.yaw.wrapping_add(input.signed(7)? as i16);
        let pitch = previous.pitch.wrapping_add(input.signed(7)? as i16);
        ensure((-MAX_PITCH..=MAX_PITCH).contains(&pitch), "pitch").map(|()| Self { yaw, pitch })
    }
}

/// A yaw and a pitch that are not quantised, so that the smallest turns add up.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Angles {
    yaw: f64,
    pitch: f64,
}

impl Angles {
    /// Takes radians. Yaw wraps, pitch is clamped, and what is not finite becomes zero.
    pub fn new(yaw: f64, pitch: f64) -> Self {
        use std::f64::consts::{FRAC_PI_2, PI, TAU};
        let [yaw, pitch] = [yaw, pitch].map(|angle| if angle.is_finite() { angle } else { 0.0 });
        let yaw = if yaw.abs() <= PI { yaw } else { (yaw + PI).rem_euclid(TAU) - PI };
        Self { yaw, pitch: pitch.clamp(-FRAC_PI_2, FRAC_PI_2) }
    }

    /// Radians counter-clockwise from -Z, seen from above.
    pub fn yaw(self) -> f64 {
        self.yaw
    }

    /// Radians above the horizon.
    pub fn pitch(self) -> f64 {
        self.pitch
    }

    /// The nearest aim.
    pub fn aim(self) -> Aim {
        Aim::new(self.yaw as f32, self.pitch as f32)
    }
}

impl From<Aim> for Angles {
    fn from(aim: Aim) -> Self {
        Self { yaw: aim.yaw().into(), pitch: aim.pitch().into() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::WireError;

    #[test]
    fn any_angles_give_a_valid_aim() {
        assert_eq!(Aim::new(f32::NAN, f32::INFINITY), Aim::default());
        let wild = Aim::new(1.0 + 3.0 * TAU, -40.0);
        assert!((wild.yaw() - 1.0).abs() < 1e-4 && (-FRAC_PI_2..-1.56).contains(&wild.pitch()));
    }

    #[test]
    fn a_pitch_past_vertical_is_refused() {
        let mut out = BitWriter::default();
        Aim { yaw: 0, pitch: 20_000 }.write(Aim::default(), &mut out);
        assert_eq!(Aim::read(Aim::default(), &mut BitReader::new(out.finish())), Err(WireError::Invalid("pitch")));
    }
}
