//! The frame around each part of a recording. Its head has a checksum of its own, so a reader can hop from one to the
//! next without reading what they hold.

use std::io::{self, Read};

use xxhash_rust::xxh3::xxh3_64;

use super::MAX_CHUNK_BYTES;
use crate::error::{ReplayError, Result, ensure};

/// zstd's default. Higher levels save little on differences that are mostly noise.
const COMPRESSION_LEVEL: i32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub(crate) enum ChunkKind {
    Header = u32::from_le_bytes(*b"HEAD"),
    Block = u32::from_le_bytes(*b"BLCK"),
    Markers = u32::from_le_bytes(*b"MARK"),
    Index = u32::from_le_bytes(*b"INDX"),
}

/// The head of a chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chunk {
    pub kind: ChunkKind,
    pub stored: u32,
    unpacked: u32,
    /// For a block, its first position and its count of ticks.
    pub span: (u32, u32),
    checksum: u64,
}

impl Chunk {
    pub const HEAD_BYTES: usize = 32;

    /// Appends a whole chunk.
    pub fn write(kind: ChunkKind, span: (u32, u32), contents: &[u8], out: &mut Vec<u8>) -> io::Result<()> {
        let packed = zstd::bulk::compress(contents, COMPRESSION_LEVEL)?;
        if contents.len().max(packed.len()) > MAX_CHUNK_BYTES as usize {
            return Err(io::Error::other(format!("a second of the match takes over {MAX_CHUNK_BYTES} bytes")));
        }
        let start = out.len();
        out.extend(
            [kind as u32, packed.len() as u32, contents.len() as u32, span.0, span.1]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
        out.extend(xxh3_64(&packed).to_le_bytes());
        out.extend((xxh3_64(&out[start..]) as u32).to_le_bytes());
        out.extend(packed);
        Ok(())
    }

    pub fn read_head(input: &mut impl Read) -> Result<Self> {
        let mut head = [0; Self::HEAD_BYTES];
        input.read_exact(&mut head)?;
        let [kind, stored, unpacked, first, ticks, low, high, check] =
            std::array::from_fn(|word| u32::from_le_bytes(head.as_chunks().0[word]));
        ensure(check == xxh3_64(&head[..Self::HEAD_BYTES - 4]) as u32, "checksum")?;
        if stored.max(unpacked) > MAX_CHUNK_BYTES {
            return Err(ReplayError::TooLarge(stored.max(unpacked).into()));
        }
        let kinds = [ChunkKind::Header, ChunkKind::Block, ChunkKind::Markers, ChunkKind::Index];
        let kind = kinds.into_iter().find(|&each| each as u32 == kind).ok_or(ReplayError::Damaged("chunk"))?;
        Ok(Self { kind, stored, unpacked, span: (first, ticks), checksum: u64::from(high) << 32 | u64::from(low) })
    }

    /// Reads and unpacks what follows the head.
    pub fn read_contents(&self, input: &mut impl Read) -> Result<Vec<u8>> {
        let mut packed = vec![0; self.stored as usize];
        input.read_exact(&mut packed)?;
        ensure(xxh3_64(&packed) == self.checksum, "checksum")?;
        zstd::bulk::decompress(&packed, self.unpacked as usize).map_err(|_| ReplayError::Damaged("compressed block"))
    }
}
