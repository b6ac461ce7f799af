//! Turns two numbers that tend to lie along a known direction into one of that size and a smaller one.

use std::hint::select_unpredictable;

/// The first number is the part on the direction's longer axis. The second is what the other part then strays by.
#[derive(Clone, Copy)]
pub(super) struct Fold {
    is_swapped: bool,
    rise: i32,
    run: i32,
}

#[inline(always)]
fn swapped_if(is_swapped: bool, [a, b]: [i32; 2]) -> [i32; 2] {
    select_unpredictable(is_swapped, [b, a], [a, b])
}

impl Fold {
    /// The direction and the numbers must fit in 16 bits. With no direction, the numbers stay as they are.
    #[inline(always)]
    pub fn along(direction: [i32; 2]) -> Self {
        let is_swapped = direction[1].abs() > direction[0].abs();
        let [run, rise] = swapped_if(is_swapped, direction);
        Self { is_swapped, rise, run: run | i32::from(run == 0) }
    }

    #[inline(always)]
    pub fn fold(self, numbers: [i32; 2]) -> [i32; 2] {
        let [first, other] = swapped_if(self.is_swapped, numbers);
        [first, other - first * self.rise / self.run]
    }

    #[inline(always)]
    pub fn unfold(self, [first, second]: [i32; 2]) -> [i32; 2] {
        swapped_if(self.is_swapped, [first, second + first * self.rise / self.run])
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn what_lies_along_the_direction_leaves_nothing() {
        assert_eq!(Fold::along([3, -4]).fold([-30, 40]), [40, 0]);
        assert_eq!(Fold::along([0, 0]).fold([-30, 40]), [-30, 40]);
    }

    proptest! {
        #[test]
        fn numbers_come_back_and_at_most_double(direction in any::<[i16; 2]>(), numbers in any::<[i16; 2]>()) {
            let (fold, numbers) = (Fold::along(direction.map(i32::from)), numbers.map(i32::from));
            prop_assert_eq!(fold.unfold(fold.fold(numbers)), numbers);
            prop_assert!(fold.fold(numbers)[1].abs() <= 2 * numbers[0].abs().max(numbers[1].abs()));
        }
    }
}
