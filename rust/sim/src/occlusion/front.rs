//! The lit points of one slice of the lattice, and how light gets from one slice to the next.

use glam::{IVec2, IVec3, Vec2};

use super::grid::{BAND, Cuts, Slices};

/// The most rows in a front.
const ROWS: usize = 48;

/// A rectangle of a slice, in cells along its bits and its rows.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub min: Vec2,
    pub max: Vec2,
}

/// A window holds more points than a front can.
pub(super) struct TooWide;

/// The points of one slice that a flood has reached.
#[derive(Clone)]
pub(super) struct Front {
    pub slice: i32,
    /// The first of the two bands that a word of `lit` spans.
    band: i32,
    first_row: i32,
    rows: usize,
    /// The bits of each row that are in the window.
    inside: u64,
    lit: [u64; ROWS],
    /// The bits, and the rows, at which light came in from the neighbouring slice.
    entered: [u64; 2],
}

impl Front {
    pub fn dark(slice: i32) -> Self {
        Self { slice, band: 0, first_row: 0, rows: 0, inside: 0, lit: [0; ROWS], entered: [0; 2] }
    }

    pub fn at(point: IVec3) -> Self {
        let mut front = Self { band: point.x.div_euclid(BAND), first_row: point.y, rows: 1, ..Self::dark(point.z) };
        front.lit[0] = 1 << point.x.rem_euclid(BAND);
        front
    }

    /// The lit points of a row, in a word that starts at `band`.
    #[inline]
    fn row(&self, row: i32, band: i32) -> u64 {
        let lit = self.lit[..self.rows].get((row - self.first_row) as usize).copied().unwrap_or(0);
        match band - self.band {
            0 => lit,
            1 => lit >> BAND,
            -1 => lit << BAND,
            _ => 0,
        }
    }

    /// The rectangle around the links by which light came in, if any did.
    pub fn opening(&self) -> Option<Window> {
        let [bits, rows] = self.entered;
        let corner = |bit: u32, row: u32| IVec2::new(self.band * BAND + bit as i32, self.first_row + row as i32);
        let max = corner(bits.checked_ilog2()?, rows.checked_ilog2()?);
        Some(Window { min: corner(bits.trailing_zeros(), rows.trailing_zeros()).as_vec2(), max: max.as_vec2() })
    }

    pub fn meets(&self, other: &Self) -> bool {
        (self.first_row..).zip(&self.lit[..self.rows]).any(|(row, lit)| lit & other.row(row, self.band) != 0)
    }

    /// Whether flooding from a neighbour could light any more.
    pub fn may_gain_from(&self, slices: &Slices, neighbour: &Self) -> bool {
        let between = self.links(slices, self.slice.min(neighbour.slice));
        let gains = |(row, lit): (i32, &u64)| neighbour.row(row, self.band) & !lit & between(row, 2) != 0;
        self.rows == 0 || (self.first_row..).zip(&self.lit[..self.rows]).any(gains)
    }

    /// Takes the shape of a window. What is lit is then stale.
    #[inline]
    fn frame(&mut self, window: Window) -> Result<(), TooWide> {
        let (first_bit, first_row) = (-floor(-window.min.x), -floor(-window.min.y));
        let (last_bit, last_row) = (floor(window.max.x), floor(window.max.y));
        self.rows = 0;
        if first_bit > last_bit || first_row > last_row {
            return Ok(());
        }
        let (band, rows) = (first_bit.div_euclid(BAND), (last_row - first_row + 1) as usize);
        if rows > ROWS || last_bit - band * BAND >= 2 * BAND {
            return Err(TooWide);
        }
        (self.band, self.first_row, self.rows) = (band, first_row, rows);
        self.inside = u64::MAX << (first_bit - band * BAND) & u64::MAX >> (2 * BAND - 1 - (last_bit - band * BAND));
        Ok(())
    }

    /// Gives the open links in one direction from the points of a row, as far as they are in the window.
    #[inline]
    fn links<'a>(&self, slices: &'a Slices, slice: i32) -> impl Fn(i32, usize) -> u64 + use<'a> {
        let (inside, low) = (self.inside, slices.rows(self.band, slice));
        let high = if inside >> BAND == 0 { &[] } else { slices.rows(self.band + 1, slice) };
        move |row, direction| {
            let word = |rows: &[Cuts]| rows.get(row as usize).map_or(0, |cuts| u64::from(cuts[direction]));
            !(word(low) | word(high) << BAND) & inside
        }
    }

    pub fn light_all(&mut self, window: Window) -> Result<(), TooWide> {
        self.frame(window)?;
        self.lit.fill(self.inside);
        Ok(())
    }

    /// Becomes all of a window of `slice` that is joined to what is `known` to be lit in it, or to a `neighbour`.
    pub fn flood(
        &mut self,
        slices: &Slices,
        slice: i32,
        window: Window,
        neighbour: &Self,
        known: Option<&Self>,
    ) -> Result<(), TooWide> {
        self.slice = slice;
        self.frame(window)?;
        let Self { band, first_row, rows, inside, .. } = *self;
        let (within, between) = (self.links(slices, slice), self.links(slices, slice.min(neighbour.slice)));
        let along = |index: usize| within(first_row + index as i32, 0) & inside >> 1;
        let onward = |index: usize| within(first_row + index as i32, 1);

        // Each row takes from the one before it. Rows are gone over again only while the flood turns back.
        let (mut carried, mut dark_before, mut turned_back, mut entered) = (0, 0, 0, [0; 2]);
        for (index, row) in (first_row..first_row + rows as i32).enumerate() {
            let known = known.map_or(0, |known| known.row(row, band) & inside);
            let entering = neighbour.row(row, band) & between(row, 2);
            entered = [entered[0] | entering, entered[1] | u64::from(entering != 0) << index];
            let lit = spread(entering | known | carried, along(index));
            turned_back |= lit & dark_before;
            (self.lit[index], carried, dark_before) = (lit, lit & onward(index), !lit & onward(index));
        }
        self.entered = entered;
        let mut pass = |from: usize, into: usize| {
            let offered = self.lit[from] & !self.lit[into];
            let gained = if offered == 0 { 0 } else { offered & onward(from.min(into)) };
            if gained != 0 {
                self.lit[into] = spread(self.lit[into] | gained, along(into));
            }
            gained != 0
        };
        while turned_back != 0
            && (1..rows).rev().fold(false, |any, row| pass(row, row - 1) | any)
            && (1..rows).fold(false, |any, row| pass(row - 1, row) | any)
        {}
        Ok(())
    }
}

/// Without SSE 4, `f32::floor` is a call.
fn floor(number: f32) -> i32 {
    let whole = number as i32;
    whole - i32::from(whole as f32 > number)
}

/// Lights all of a row that is joined to a lit point. Bit `n` of `open` joins points `n` and `n + 1`.
#[inline]
fn spread(lit: u64, mut open: u64) -> u64 {
    // The carry of an addition runs up through the open links.
    let mut lit = lit | ((lit & open).wrapping_add(open) ^ open);
    if lit >> 1 & open & !lit != 0 {
        for shift in [1, 2, 4, 8, 16, 32] {
            lit |= lit >> shift & open;
            open &= open >> shift;
        }
    }
    lit
}
