//! The range of a fractional number, and the steps that it is rounded to.

/// Up to this many steps from zero, an `f64` tells every step apart.
const EVEN_STEPS: i64 = 1 << 52;

/// Fractional numbers from `min` to `max`, which ghosts get in steps of `precision`. Either end may be infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    /// The lowest value.
    pub min: f64,
    /// The highest value.
    pub max: f64,
    /// The distance between neighbouring steps.
    pub precision: f64,
}

impl Scale {
    /// Every finite number.
    pub const fn unlimited(precision: f64) -> Self {
        Self { min: f64::NEG_INFINITY, max: f64::INFINITY, precision }
    }

    /// The step of `max`, if the range is narrow: one whose steps fit a word.
    pub fn last_step(self) -> Option<u32> {
        let steps = ((self.max - self.min) / self.precision).round();
        (0.0..=u32::MAX.into()).contains(&steps).then_some(steps as u32)
    }

    pub(crate) fn validate(self) -> Result<(), String> {
        let Self { min, max, precision } = self;
        if !((min as f32) < f32::INFINITY && (max as f32) > f32::NEG_INFINITY && min < max) {
            Err(format!("min ({min}) must be below max ({max})"))
        } else if !((1e-12..=1e12).contains(&precision) && precision <= max - min) {
            Err(format!("precision ({precision}) must be from 1e-12 to 1e12, and no more than the range"))
        } else {
            Ok(())
        }
    }

    pub(crate) fn limit(self, value: f64) -> f64 {
        value.max(self.min).min(self.max)
    }

    /// The step that is nearest to a finite value. A narrow range counts from `min`. A wide one counts from zero and,
    /// where numbers lie further apart than steps do, goes on by one for each number, so that none is out of reach.
    pub fn step_of(self, value: f64) -> i64 {
        let value = self.limit(value);
        if let Some(last) = self.last_step() {
            return (((value - self.min) / self.precision).round() as i64).min(last.into());
        }
        let step = match value.abs().to_bits().checked_sub(self.end_of_even_steps()) {
            Some(beyond) => EVEN_STEPS + beyond as i64,
            None => (value.abs() / self.precision).round() as i64,
        };
        if value < 0.0 { -step } else { step }
    }

    /// The value of a step. Whatever the step is, that is finite and within the range.
    pub fn value_at(self, step: i64) -> f64 {
        // Dividing by 100 gives the very number that a script writes as 0.07, and multiplying by 0.01 does not.
        let per_unit = self.precision.recip();
        self.limit(match step.unsigned_abs().checked_sub(EVEN_STEPS as u64) {
            _ if self.last_step().is_some() => (self.min * per_unit + step as f64) / per_unit,
            None => step as f64 / per_unit,
            Some(beyond) => {
                let bits = self.end_of_even_steps().saturating_add(beyond).min(f64::MAX.to_bits());
                f64::from_bits(bits).copysign(step as f64)
            }
        })
    }

    fn end_of_even_steps(self) -> u64 {
        (self.precision * EVEN_STEPS as f64).to_bits()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn a_number_in_a_range_comes_back_within_half_a_step(
            min in -1e3..1e3, span in 1.0..1e3, at in 0.0..1.0, steps in 1..50_000,
        ) {
            let (scale, value) = (Scale { min, max: min + span, precision: span / f64::from(steps) }, min + span * at);
            prop_assert!((scale.value_at(scale.step_of(value)) - value).abs() <= scale.precision / 2.0 + 1e-9);
        }

        #[test]
        fn so_does_a_number_of_any_size_with_no_range(value in prop::num::f64::NORMAL, near in -1e15..1e15, digits in -6..6) {
            let scale = Scale::unlimited(10f64.powi(digits));
            for value in [value, near, f64::MAX, f64::MIN] {
                let error = (scale.value_at(scale.step_of(value)) - value).abs();
                prop_assert!(error <= scale.precision / 2.0 + value.abs() * 1e-15);
            }
        }

        #[test]
        fn any_step_is_a_finite_number(step: i64) {
            prop_assert!(Scale::unlimited(1e12).value_at(step).is_finite());
        }
    }

    #[test]
    fn a_decimal_step_is_the_number_that_a_script_writes() {
        for scale in [Scale::unlimited(0.01), Scale { min: -5.0, max: 5.0, precision: 0.01 }] {
            assert_eq!([0.07, -1.13].map(|value| scale.value_at(scale.step_of(value))), [0.07, -1.13]);
        }
    }
}
