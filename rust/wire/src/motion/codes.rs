//! The codes of a motion's misses.
//!
//! Their lengths were fitted to crowds that roam and fight on a deathmatch level, with baselines 2 to 13 ticks old. At
//! least 15% of the weight was spread over all widths, so that other motion is never dear.

use crate::ghost::{AIM_SHIFT, POSITION_SHIFT, VELOCITY_SHIFT};
use crate::widths::{Hinted, Widths};

/// How one precision of motion is coded.
pub(super) struct Grain {
    pub velocity_shift: u32,
    pub position_shift: u32,
    pub aim_shift: u32,
    pub first_velocity: Widths,
    /// Its hint is the first.
    pub second_velocity: Hinted,
    /// Its hint is the base's upward velocity.
    pub upward_velocity: Hinted,
    /// Its hint is the level velocity's miss.
    pub first_position: Hinted,
    /// Its hint is the first.
    pub second_position: Hinted,
    /// Its hint is the upward velocity's miss.
    pub upward_position: Hinted,
}

pub(super) static EXACT: Grain = Grain {
    velocity_shift: 0,
    position_shift: 0,
    aim_shift: 0,
    first_velocity: Widths::new(&[[2, 5, 5, 5, 4, 3, 2, 3, 4, 7, 7, 7, 7]]),
    second_velocity: Hinted::new([
        [1, 4, 4, 5, 4, 5, 4, 4, 4, 6, 6, 6, 6],
        [2, 4, 4, 4, 3, 3, 3, 4, 4, 6, 6, 6, 6],
        [5, 5, 4, 4, 3, 3, 3, 3, 2, 5, 6, 7, 7],
    ]),
    upward_velocity: Hinted::new([
        [1, 5, 5, 5, 5, 5, 5, 4, 3, 5, 5, 5, 5],
        [7, 7, 6, 6, 5, 2, 6, 1, 3, 7, 7, 7, 7],
        [7, 7, 7, 6, 6, 3, 5, 1, 2, 6, 7, 7, 7],
    ]),
    first_position: Hinted::new([
        [2, 2, 2, 3, 6, 6, 6, 6, 6, 6, 6, 7, 7],
        [2, 3, 3, 3, 3, 4, 4, 5, 5, 6, 6, 6, 6],
        [4, 5, 4, 4, 4, 3, 3, 2, 3, 4, 6, 7, 7],
    ]),
    second_position: Hinted::new([
        [1, 3, 3, 4, 5, 5, 5, 6, 6, 6, 6, 6, 6],
        [2, 3, 2, 3, 4, 4, 5, 5, 6, 6, 6, 7, 7],
        [4, 4, 4, 3, 4, 3, 3, 3, 3, 4, 5, 6, 6],
    ]),
    upward_position: Hinted::new([
        [1, 6, 5, 5, 5, 5, 4, 4, 4, 3, 6, 6, 6],
        [5, 5, 4, 4, 4, 4, 3, 2, 3, 3, 5, 6, 6],
        [2, 4, 2, 4, 6, 5, 5, 4, 4, 3, 5, 7, 7],
    ]),
};

pub(super) static SKETCHED: Grain = Grain {
    velocity_shift: VELOCITY_SHIFT,
    position_shift: POSITION_SHIFT,
    aim_shift: AIM_SHIFT,
    first_velocity: Widths::new(&[[3, 4, 4, 3, 2, 2, 4, 6, 7, 7, 7, 7, 6]]),
    second_velocity: Hinted::new([
        [1, 4, 4, 4, 4, 4, 4, 5, 6, 6, 6, 6, 5],
        [3, 4, 3, 3, 2, 3, 3, 6, 7, 7, 7, 7, 6],
        [5, 5, 4, 3, 3, 2, 2, 4, 6, 7, 7, 6, 6],
    ]),
    upward_velocity: Hinted::new([
        [1, 5, 5, 5, 5, 4, 3, 5, 5, 5, 5, 5, 5],
        [6, 5, 4, 3, 4, 1, 3, 7, 7, 6, 6, 6, 6],
        [6, 6, 6, 4, 4, 1, 2, 6, 7, 7, 6, 6, 6],
    ]),
    first_position: Hinted::new([
        [1, 2, 3, 5, 6, 6, 6, 7, 7, 7, 7, 7, 7],
        [2, 3, 3, 3, 3, 3, 5, 6, 6, 6, 6, 6, 6],
        [4, 4, 4, 3, 2, 2, 3, 6, 6, 7, 7, 7, 7],
    ]),
    second_position: Hinted::new([
        [1, 2, 3, 5, 6, 6, 6, 7, 7, 7, 7, 7, 7],
        [2, 3, 3, 3, 3, 3, 5, 6, 6, 6, 6, 6, 6],
        [3, 3, 3, 3, 3, 3, 3, 4, 6, 7, 7, 6, 6],
    ]),
    upward_position: Hinted::new([
        [1, 5, 4, 4, 4, 4, 3, 6, 6, 6, 6, 6, 6],
        [1, 3, 4, 5, 4, 4, 4, 5, 6, 7, 7, 6, 6],
        [2, 3, 3, 4, 4, 3, 3, 4, 6, 6, 7, 7, 6],
    ]),
};

/// The yaw and the pitch. The first guess is that the aim has stayed, and the second that it has gone on turning.
pub(super) static EXACT_AIM: [Widths; 2] = [
    Widths::new(&[[2, 6, 6, 6, 6, 6, 6, 5, 5, 4, 4, 8, 8], [8, 5, 3, 3, 3, 7, 8, 7, 6, 8, 8, 8, 8]]),
    Widths::new(&[[2, 5, 6, 5, 5, 5, 6, 6, 6, 6, 6, 8, 8], [4, 5, 4, 4, 3, 3, 5, 8, 8, 8, 8, 8, 8]]),
];

pub(super) static SKETCHED_TURN: [Widths; 2] =
    [Widths::new(&[[1, 4, 3, 3, 4, 4, 6, 7, 7, 7, 7, 7, 7]]), Widths::new(&[[1, 3, 3, 4, 5, 5, 5, 6, 6, 6, 6, 6, 6]])];

/// Their hints are the base's turn and the turn's miss.
pub(super) static SKETCHED_AIM: [Hinted; 2] = [
    Hinted::new([
        [1, 4, 4, 4, 4, 4, 5, 5, 5, 6, 6, 5, 5],
        [4, 4, 3, 2, 2, 3, 4, 6, 6, 7, 7, 7, 7],
        [4, 4, 3, 4, 4, 3, 2, 3, 4, 6, 6, 6, 6],
    ]),
    Hinted::new([
        [2, 3, 2, 2, 4, 7, 7, 7, 7, 7, 7, 7, 7],
        [3, 3, 3, 2, 3, 4, 4, 5, 5, 6, 6, 6, 6],
        [4, 5, 5, 4, 4, 3, 2, 2, 4, 6, 6, 6, 6],
    ]),
];
