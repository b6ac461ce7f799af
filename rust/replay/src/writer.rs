//! Writes a recording, a block at a time. Whatever it has written can be played, whether or not it is ever finished.

use std::io::{self, Write};
use std::sync::Arc;

use tickwire_session::{Game, JournalEntry, Page};
use tickwire_wire::Tick;

use crate::format::{Chunk, ChunkKind, END_MAGIC, Header, MAGIC, Pen, VERSION, write_block};
use crate::index::{BlockPlace, Index, Marker};

/// A recording that is being written. It buffers nothing, so a process that is killed loses no block.
pub struct Writer<W> {
    out: W,
    game: Arc<Game>,
    first_tick: Tick,
    written: u64,
    index: Index,
    contents: Pen,
    chunks: Vec<u8>,
}

impl<W: Write> Writer<W> {
    /// Writes the header, which must describe this game.
    pub fn new(out: W, game: Arc<Game>, header: &Header) -> io::Result<Self> {
        let (chunks, contents) = ([&MAGIC[..], &VERSION.to_le_bytes()].concat(), Pen::default());
        let mut writer =
            Self { out, game, first_tick: header.first_tick, written: 0, index: Index::default(), contents, chunks };
        header.write(&mut writer.contents);
        writer.seal(ChunkKind::Header, (0, 0))?;
        writer.flush().map(|()| writer)
    }

    /// How many bytes it has written.
    pub fn written(&self) -> u64 {
        self.written
    }

    /// Writes consecutive pages: a block for each that has a standing, as the first must.
    pub fn write<'a>(&mut self, pages: impl IntoIterator<Item = &'a Page>) -> io::Result<()> {
        let pages: Vec<_> = pages.into_iter().collect();
        pages.chunk_by(|_, next| next.standing.is_none()).try_for_each(|block| self.write_block(block))
    }

    fn write_block(&mut self, pages: &[&Page]) -> io::Result<()> {
        let (first, ticks) = (pages[0].frame.tick().0.wrapping_sub(self.first_tick.0), pages.len() as u32);
        let place = BlockPlace { offset: self.written, first, ticks };
        self.index.add(place).map_err(|_| io::Error::other("the recording is as long as one may be"))?;
        write_block(&self.game, pages, &mut self.contents);
        self.seal(ChunkKind::Block, (first, ticks))?;
        let marked = (first..).zip(pages).flat_map(|(position, page)| {
            page.entries.iter().filter_map(move |entry| match entry {
                JournalEntry::Marked(label, player) => Some(Marker { position, label: label.clone(), player: *player }),
                _ => None,
            })
        });
        let listed = self.index.markers.len();
        self.index.mark(marked.collect());
        // They have a chunk of their own, so that a file without an index lists them with no block unpacked.
        if self.index.markers.len() > listed {
            Marker::write_all(&self.index.markers[listed..], &mut self.contents);
            self.seal(ChunkKind::Markers, (0, 0))?;
        }
        self.flush()
    }

    /// Writes the index.
    pub fn finish(mut self) -> io::Result<W> {
        self.index.write(&mut self.contents);
        self.seal(ChunkKind::Index, (0, 0))?;
        self.chunks.extend([self.written.to_le_bytes(), END_MAGIC].as_flattened());
        self.flush().map(|()| self.out)
    }

    fn seal(&mut self, kind: ChunkKind, span: (u32, u32)) -> io::Result<()> {
        Chunk::write(kind, span, &self.contents.0, &mut self.chunks).map(|()| self.contents.0.clear())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.write_all(&self.chunks)?;
        self.written += self.chunks.len() as u64;
        self.chunks.clear();
        self.out.flush()
    }
}
