//! One number over many ticks, as its differences. What moves smoothly leaves small ones, which zstd packs well.

use super::{Cursor, Pen};
use crate::error::Result;

/// What each number is guessed to be, by the series' order: 1 for the last, 2 for the last plus its change.
fn misses(numbers: impl Iterator<Item = i64>, first: i64, order: u8) -> impl Iterator<Item = i64> {
    numbers.scan((first, 0), move |(last, change), number| {
        let step = number.wrapping_sub(std::mem::replace(last, number));
        Some(step.wrapping_sub(std::mem::replace(change, if order == 2 { step } else { 0 })))
    })
}

/// Writes each column of a table that is stored row by row, and has at least one row.
pub(super) fn write_columns(table: &[i64], width: usize, out: &mut Pen) {
    for (column, &first) in table[..width].iter().enumerate() {
        let rest = || table[column..].iter().step_by(width).skip(1).copied();
        let bits =
            |order| misses(rest(), first, order).map(|miss| 64 - miss.unsigned_abs().leading_zeros()).sum::<u32>();
        let order = if rest().all(|number| number == first) { 0 } else { 1 + u8::from(bits(2) < bits(1)) };
        out.uint(order);
        out.int(first);
        if order > 0 {
            misses(rest(), first, order).for_each(|miss| out.int(miss));
        }
    }
}

/// Reads a table of at least one row. If no column changes, it gives only the first.
pub(super) fn read_columns(rows: usize, width: usize, input: &mut Cursor, table: &mut Vec<i64>) -> Result<()> {
    table.clear();
    table.resize(width, 0);
    for column in 0..width {
        let (order, mut number, mut change) = (input.count(2, "series")?, input.int::<i64>()?, 0i64);
        while order > 0 && table.len() < rows * width {
            table.extend_from_within(..width);
        }
        table[column] = number;
        for row in 1..table.len() / width {
            if order > 0 {
                change = input.int::<i64>()?.wrapping_add(if order == 2 { change } else { 0 });
                number = number.wrapping_add(change);
            }
            table[row * width + column] = number;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn any_table_comes_back(rows in prop::collection::vec([any::<i64>().boxed(), (-3..3i64).boxed()], 1..40), slope in -99..99i64) {
            let row = |(index, [wild, noise]): (usize, &[i64; 2])| [*wild, 7, index as i64 * slope + noise];
            let table: Vec<_> = rows.iter().enumerate().flat_map(row).collect();
            let (mut out, mut read) = (Pen::default(), Vec::new());
            write_columns(&table, 3, &mut out);
            let input = &mut Cursor(&out.0);
            read_columns(rows.len(), 3, input, &mut read).unwrap();
            let read = read.repeat(table.len() / read.len());
            prop_assert_eq!((read, input.0), (table, &[][..]));
        }
    }
}
