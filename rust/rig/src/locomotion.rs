//! Blends the whole-body loops by velocity, crouch and air.

use crate::clip::{Clip, Playback};
use crate::skeleton::Skeleton;
use crate::{BoneTransform, RigDescription, RigError, RigInput, StanceDescription};

/// Indices into the loops.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stance {
    pub idle: usize,
    pub airborne: usize,
    /// Forward, back, left and right.
    pub moving: [usize; 4],
    pub speed: f64,
}

#[derive(Debug)]
pub(crate) struct Locomotion {
    /// The standing idle comes first.
    pub loops: Vec<Clip>,
    /// Standing, then crouched.
    pub stances: [Stance; 2],
}

impl Locomotion {
    pub fn new(description: &RigDescription, skeleton: &Skeleton) -> Result<Self, RigError> {
        let mut names = Vec::new();
        let standing = Stance::new("standing", &description.standing, description.air.as_ref(), &mut names)?;
        let crouched = match &description.crouched {
            Some(crouched) => Stance::new("crouched", crouched, None, &mut names)?,
            None => standing,
        };
        let loops = names.iter().map(|name| Clip::new(&description.clips, name, skeleton, Playback::Loop));
        let mut loops = loops.collect::<Result<Vec<_>, _>>()?;
        let reference = loops[0].first_frame().to_vec();
        loops.iter_mut().for_each(|clip| clip.align_with(&reference));
        Ok(Self { loops, stances: [standing, crouched] })
    }

    /// The pose that every clip's quaternions are aligned with.
    pub fn reference(&self) -> &[BoneTransform] {
        self.loops[0].first_frame()
    }

    /// Fills `locals` from an input that is finite and in range.
    pub fn sample(&self, input: &RigInput, locals: &mut [BoneTransform]) {
        let (right, forward) = (f64::from(input.velocity.x), -f64::from(input.velocity.z));
        let (crouch, air) = (f64::from(input.crouch), f64::from(input.air));
        let speed = (right * right + forward * forward).sqrt();
        let directions = [forward, -forward, -right, right].map(|along| along.max(0.0));
        // The cycle cannot follow the speed: with time as the only clock, a change of rate would jump the phase.
        // A slower character takes shorter strides instead, by blending with its idle.
        let stride = self.loops[self.stances[0].moving[0]].seconds;

        locals.fill(BoneTransform::ZERO);
        let mut play = |clip: usize, cycle: Option<f64>, weight: f64| {
            if weight > 0.0 {
                let cycles = input.time / cycle.unwrap_or(self.loops[clip].seconds);
                self.loops[clip].add_to(locals, cycles - libm::floor(cycles), weight);
            }
        };
        for (stance, weight) in self.stances.iter().zip([1.0 - crouch, crouch]) {
            let (grounded, moving) = (weight * (1.0 - air), (speed / stance.speed).min(1.0));
            play(stance.airborne, None, weight * air);
            play(stance.idle, None, grounded * (1.0 - moving));
            for (clip, along) in stance.moving.into_iter().zip(directions).filter(|&(_, along)| along > 0.0) {
                let cycle = (clip != stance.idle).then_some(stride);
                play(clip, cycle, grounded * moving * along / (right.abs() + forward.abs()));
            }
        }
        locals.iter_mut().for_each(|local| *local = local.normalised());
    }
}

impl Stance {
    /// Adds the stance's loops to `names`, each once.
    fn new<'a>(
        stance: &'static str,
        description: &'a StanceDescription,
        air: Option<&'a String>,
        names: &mut Vec<&'a String>,
    ) -> Result<Self, RigError> {
        let StanceDescription { idle, forward, back, left, right, speed } = description;
        if !(speed.is_finite() && *speed > 0.0) {
            return Err(RigError::Speed { stance, speed: *speed });
        }
        let mut index = |name| {
            names.iter().position(|&known| known == name).unwrap_or_else(|| {
                names.push(name);
                names.len() - 1
            })
        };
        let fallback = forward.as_ref().unwrap_or(idle);
        Ok(Self {
            idle: index(idle),
            airborne: index(air.unwrap_or(idle)),
            moving: [forward, back, left, right].map(|name| index(name.as_ref().unwrap_or(fallback))),
            speed: f64::from(*speed),
        })
    }
}
