//! Opens a recording, and reads any block of it at the same cost.

use std::io::{Read, Seek, SeekFrom};
use std::sync::Arc;

use tickwire_session::{Game, Page};

use crate::error::{ReplayError, Result, ensure};
use crate::format::{Chunk, ChunkKind, Cursor, END_MAGIC, Header, MAGIC, Translation, VERSION, read_block};
use crate::index::{BlockPlace, Index, Marker};

/// Where a recording's bytes are: a file, or a clip in memory.
pub trait Medium: Read + Seek {}

impl<T: Read + Seek> Medium for T {}

/// A recording of any game, as far as it is whole.
pub struct Recording {
    medium: Box<dyn Medium>,
    /// Of the format that it was written in.
    pub(crate) version: u32,
    header: Header,
    index: Index,
    damage: Option<ReplayError>,
}

impl Recording {
    /// Reads the header and the index. Without an index, it hops from block to block as far as it can.
    pub fn open(medium: impl Medium + 'static) -> Result<Self> {
        let mut medium: Box<dyn Medium> = Box::new(medium);
        let (mut magic, mut version) = (Vec::new(), [0; 4]);
        medium.by_ref().take(MAGIC.len() as u64).read_to_end(&mut magic)?;
        if magic != MAGIC {
            return Err(ReplayError::NotARecording);
        }
        medium.read_exact(&mut version)?;
        let version = u32::from_le_bytes(version);
        match version {
            0 => return Err(ReplayError::Damaged("version")),
            version if version > VERSION => return Err(ReplayError::Newer(version)),
            _ => {}
        }
        let chunk = Chunk::read_head(&mut medium)?;
        ensure(chunk.kind == ChunkKind::Header, "header")?;
        let header = Header::read(version, &mut Cursor(&chunk.read_contents(&mut medium)?))?;
        let (first_block, size) = (medium.stream_position()?, medium.seek(SeekFrom::End(0))?);
        let mut recording = Self { medium, version, header, index: Index::default(), damage: None };
        match recording.read_index() {
            Ok(index) => recording.index = index,
            Err(_) => recording.damage = recording.hop(first_block, size).err(),
        }
        match recording.damage {
            Some(error @ ReplayError::TooLarge(_)) => Err(error),
            _ if recording.index.blocks.is_empty() => Err(recording.damage.unwrap_or(ReplayError::Empty)),
            _ => Ok(recording),
        }
    }

    fn chunk_at(&mut self, offset: u64) -> Result<Chunk> {
        self.medium.seek(SeekFrom::Start(offset))?;
        Chunk::read_head(&mut self.medium)
    }

    fn read_index(&mut self) -> Result<Index> {
        let mut end = [[0; 8]; 2];
        self.medium.seek(SeekFrom::End(-16))?;
        self.medium.read_exact(end.as_flattened_mut())?;
        ensure(end[1] == END_MAGIC, "index")?;
        let chunk = self.chunk_at(u64::from_le_bytes(end[0]))?;
        ensure(chunk.kind == ChunkKind::Index, "index")?;
        Index::read(&mut Cursor(&chunk.read_contents(&mut self.medium)?))
    }

    /// Builds the index from the heads of the chunks. Reaching the stored one means that no play is missing.
    fn hop(&mut self, mut offset: u64, size: u64) -> Result<()> {
        loop {
            let chunk = self.chunk_at(offset)?;
            let end = offset + Chunk::HEAD_BYTES as u64 + u64::from(chunk.stored);
            match chunk.kind {
                ChunkKind::Index => return Ok(()),
                _ if end > size => return Err(ReplayError::Cut),
                ChunkKind::Block => self.index.add(BlockPlace { offset, first: chunk.span.0, ticks: chunk.span.1 })?,
                ChunkKind::Markers => {
                    self.index.mark(Marker::read_all(&mut Cursor(&chunk.read_contents(&mut self.medium)?))?)
                }
                ChunkKind::Header => return Err(ReplayError::Damaged("chunk")),
            }
            offset = end;
        }
    }

    /// What it says of itself.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The position of its last tick. The first is at 0.
    pub fn last_position(&self) -> u32 {
        self.index.end().saturating_sub(1)
    }

    /// Its length.
    pub fn seconds(&self) -> f64 {
        f64::from(self.last_position()) / f64::from(self.header.rate.per_second())
    }

    /// The marked moments, in order.
    pub fn markers(&self) -> &[Marker] {
        &self.index.markers
    }

    /// Why it ends where it does, unless that is where it was finished. A damaged block is found when it is read.
    pub fn damage(&self) -> Option<&ReplayError> {
        self.damage.as_ref()
    }

    /// How many blocks it has.
    pub fn blocks(&self) -> usize {
        self.index.blocks.len()
    }

    /// The ticks of one of its blocks, commands included, in the terms of today's game.
    pub fn pages(&mut self, block: usize, game: &Arc<Game>) -> Result<Vec<Page>> {
        self.read(block, &Translation::new(&self.header, game.clone())?, true)
    }

    pub(crate) fn places(&self) -> &[BlockPlace] {
        &self.index.blocks
    }

    /// A block that cannot be read ends the recording from then on.
    pub(crate) fn read(&mut self, block: usize, translation: &Translation, with_commands: bool) -> Result<Vec<Page>> {
        let BlockPlace { offset, first, ticks } = *self.index.blocks.get(block).ok_or(ReplayError::Cut)?;
        let pages = self.chunk_at(offset).and_then(|chunk| {
            ensure(chunk.kind == ChunkKind::Block && chunk.span == (first, ticks), "index")?;
            let contents = chunk.read_contents(&mut self.medium)?;
            read_block(translation, self.header.tick_at(first), ticks, with_commands, &mut Cursor(&contents))
        });
        pages.inspect_err(|error| {
            self.index.blocks.truncate(block);
            self.index.markers.retain(|marker| marker.position < first);
            self.damage = Some(error.clone());
        })
    }
}
