//! Where a recording's blocks lie, and which moments its rules marked.

use tickwire_wire::EntityId;

use crate::error::{Result, ensure};
use crate::format::{Cursor, MAX_BLOCK_TICKS, MAX_BLOCKS, MAX_MARKERS, Pen};

/// A moment that the rules marked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Marker {
    /// How many ticks into the recording it is.
    pub position: u32,
    /// What the rules called it.
    pub label: String,
    /// The player that it is about.
    pub player: Option<EntityId>,
}

impl Marker {
    pub(crate) fn write_all(markers: &[Self], out: &mut Pen) {
        out.list(markers, |out, marker| {
            out.uint(marker.position);
            out.text(&marker.label);
            out.id(marker.player);
        });
    }

    pub(crate) fn read_all(input: &mut Cursor) -> Result<Vec<Self>> {
        input.list(MAX_MARKERS, "count of markers", |input| {
            Ok(Self { position: input.uint()?, label: input.label()?, player: input.optional_id()? })
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BlockPlace {
    pub offset: u64,
    pub first: u32,
    pub ticks: u32,
}

impl BlockPlace {
    /// The position after its last.
    pub fn end(self) -> u32 {
        self.first + self.ticks
    }
}

#[derive(Debug, Default)]
pub(crate) struct Index {
    pub blocks: Vec<BlockPlace>,
    pub markers: Vec<Marker>,
}

impl Index {
    /// The position after the last.
    pub fn end(&self) -> u32 {
        self.blocks.last().map_or(0, |last| last.end())
    }

    /// Adds a block, if it can follow the last. Positions stay within the half of a tick's range that has an order.
    pub fn add(&mut self, block: BlockPlace) -> Result<()> {
        let fits = (1..=MAX_BLOCK_TICKS).contains(&block.ticks) && (self.end()..1 << 30).contains(&block.first);
        ensure(fits && self.blocks.len() < MAX_BLOCKS, "order of blocks").map(|()| self.blocks.push(block))
    }

    /// Adds as many markers as there is room for.
    pub fn mark(&mut self, markers: Vec<Marker>) {
        self.markers.extend(markers.into_iter().take(MAX_MARKERS - self.markers.len()));
    }

    pub fn write(&self, out: &mut Pen) {
        let mut last = BlockPlace { offset: 0, first: 0, ticks: 0 };
        out.list(&self.blocks, |out, &block| {
            out.uint(block.offset - last.offset);
            out.uint(block.first - last.end());
            out.uint(block.ticks);
            last = block;
        });
        Marker::write_all(&self.markers, out);
    }

    pub fn read(input: &mut Cursor) -> Result<Self> {
        let (mut index, mut offset) = (Self::default(), 0);
        for _ in 0..input.count(MAX_BLOCKS, "count of blocks")? {
            offset += u64::from(input.uint::<u32>()?);
            index.add(BlockPlace { offset, first: index.end().saturating_add(input.uint()?), ticks: input.uint()? })?;
        }
        index.mark(Marker::read_all(input)?);
        Ok(index)
    }
}
