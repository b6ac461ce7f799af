//! Keeps the sequence of `randi()` and its family through a call that reseeds it.
//!
//! The engine lets nobody read that generator's state. It is a PCG32, though, whose state follows from a few outputs.

use godot::global::{randi, seed};

const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
const MULTIPLIER_INVERSE: u64 = 0xc097_ef87_329e_28a5;
const INCREMENT: u64 = 1_442_695_040_888_963_407 << 1 | 1;
/// So many low bits of a state have no part in its output.
const HIDDEN_BITS: u32 = 27;
/// The two shortest pairs `(x, y)` with `y = MULTIPLIER * x` modulo 2^64. Every other pair is a sum of these.
const BASIS: [(i128, i128); 2] = [(2_316_313_811, 5_803_484_695), (-2_627_121_436, 1_381_628_436)];

/// Makes the call, and then has the random numbers go on as if it had not been made.
pub fn kept_through<T>(reseeding_call: impl FnOnce() -> T) -> T {
    let outputs = [(); 4].map(|()| randi() as u32);
    let result = reseeding_call();
    // Another thread may have drawn in between. The game's seed then still decides what follows.
    let drawn = u64::from(outputs[0]) << 32 | u64::from(outputs[1]);
    seed(state_before(outputs).map_or(drawn, seed_for) as i64);
    result
}

fn advance(state: u64) -> u64 {
    state.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT)
}

fn output(state: u64) -> u32 {
    (((state >> 18 ^ state) >> HIDDEN_BITS) as u32).rotate_right((state >> 59) as u32)
}

/// Seeding adds the increment to the seed, and advances once.
fn seed_for(state: u64) -> u64 {
    state.wrapping_sub(INCREMENT).wrapping_mul(MULTIPLIER_INVERSE).wrapping_sub(INCREMENT)
}

/// The states that give an output, without their hidden bits: one for each rotation.
fn high_parts(output: u32) -> impl Iterator<Item = u64> {
    (0..32).map(move |rotation| {
        let mixed = u64::from(rotation) << 59 | u64::from(output.rotate_left(rotation)) << HIDDEN_BITS;
        (mixed ^ mixed >> 18 ^ mixed >> 36) >> HIDDEN_BITS << HIDDEN_BITS
    })
}

fn state_before(outputs: [u32; 4]) -> Option<u64> {
    let pairs = high_parts(outputs[0]).flat_map(|first| high_parts(outputs[1]).map(move |second| (first, second)));
    let mut candidates =
        pairs.map(|(first, second)| first.wrapping_add(hidden_part(second.wrapping_sub(advance(first)))));
    candidates.find(|&state| {
        std::iter::successors(Some(state), |&state| Some(advance(state))).map(output).take(4).eq(outputs)
    })
}

/// The small `x` for which `MULTIPLIER * x` is just above `gap`: the sum of the basis that is nearest to `(0, gap)`.
fn hidden_part(gap: u64) -> u64 {
    let [(x1, _), (x2, _)] = BASIS;
    let rounded = |product: i128| (product + (1 << 63)) >> 64;
    (rounded(-x2 * i128::from(gap)) * x1 + rounded(x1 * i128::from(gap)) * x2) as u64
}
