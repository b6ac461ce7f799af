//! How a character stands, and how far its animation has followed.

use tickwire_wire::{Audience, Coding};

use super::{Column, Part};
use crate::step::Pawn;

/// How long the animation takes to follow a change of stance, in seconds.
const EASE_SECONDS: f32 = 0.125;
/// The end of an easing.
const FULL: u32 = 15;

/// How a character stands, as everyone sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stance {
    /// Whether it stands on something.
    pub grounded: bool,
    /// Whether it is crouching.
    pub crouched: bool,
    crouch: Ease,
    air: Ease,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Ease(u32);

impl Ease {
    fn nearest(share: f64) -> Self {
        Self(((share * f64::from(FULL)).round() as u32).min(FULL))
    }

    fn share(self) -> f32 {
        self.0 as f32 / FULL as f32
    }

    fn follow(&mut self, on: bool, step: u32) {
        self.0 = if on { (self.0 + step).min(FULL) } else { self.0.saturating_sub(step) };
    }
}

impl Stance {
    /// How far the animation has eased into crouching, from 0 to 1.
    pub(crate) fn crouch(self) -> f32 {
        self.crouch.share()
    }

    /// How far it has eased into the air.
    pub(crate) fn air(self) -> f32 {
        self.air.share()
    }
}

impl Part for Stance {
    const NAME: &str = "stance";
    const AUDIENCE: Audience = Audience::Public;
    /// What changes most often is first, where it is cheapest to name.
    const GROUPS: &[Coding] = &[Coding::whole(1, 4), Coding::whole(1, 2), Coding::whole(1, 4)];
    const COLUMNS: &[Column<Self>] = &[
        Column { name: "grounded", step: 1.0, get: |it| it.grounded.into(), set: |it, to| it.grounded = to != 0.0 },
        Column { name: "crouched", step: 1.0, get: |it| it.crouched.into(), set: |it, to| it.crouched = to != 0.0 },
        Column {
            name: "crouch_ease",
            step: 1.0 / FULL as f64,
            get: |it| it.crouch().into(),
            set: |it, to| it.crouch = Ease::nearest(to),
        },
        Column {
            name: "air_ease",
            step: 1.0 / FULL as f64,
            get: |it| it.air().into(),
            set: |it, to| it.air = Ease::nearest(to),
        },
    ];

    #[inline]
    fn load(words: &[u32]) -> Self {
        Self { air: Ease(words[0]), grounded: words[1] & 1 != 0, crouched: words[1] & 2 != 0, crouch: Ease(words[2]) }
    }

    #[inline]
    fn store(self, words: &mut [u32]) {
        words.copy_from_slice(&[self.air.0, u32::from(self.grounded) | u32::from(self.crouched) << 1, self.crouch.0]);
    }
}

/// Moves the animation a tick nearer to the body's stance.
pub(crate) fn ease(pawn: &mut Pawn) {
    let step = ((FULL as f32 * pawn.stage.rate.seconds() / EASE_SECONDS).round() as u32).max(1);
    pawn.parts.stance.change(pawn.record, |stance| {
        stance.crouch.follow(pawn.body.crouched, step);
        stance.air.follow(!pawn.body.grounded && pawn.kind.rig.is_some(), step);
    });
}
