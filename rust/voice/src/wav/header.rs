//! Finds where a WAV file's sound is and how it is stored, in RIFF, RIFX and RF64 containers.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};

use super::encoding::Encoding;

const MAX_CHUNKS: usize = 1024;
/// A length that the writer did not know, or that is too large for its field.
const UNKNOWN_LENGTH: u32 = u32::MAX;
const EXTENSIBLE: u16 = 0xfffe;
/// The length of the longest format chunk.
const FORMAT_BYTES: usize = 40;
const DAMAGED: &str = "its header is damaged";

/// How the samples are stored.
#[derive(Clone, Copy)]
pub(super) struct Format {
    pub rate: u32,
    pub channels: usize,
    pub encoding: Encoding,
    pub sample_bytes: usize,
    pub is_big_endian: bool,
}

/// Leaves `file` at the first sample, and gives the format and the most bytes of sound. An error ends a sentence.
pub(super) fn read(file: &mut (impl Read + Seek)) -> io::Result<(Format, u64)> {
    let mut start = Vec::new();
    file.take(12).read_to_end(&mut start)?;
    let is_big_endian = match (start.get(..4), start.get(8..)) {
        (Some(magic @ (b"RIFF" | b"RIFX" | b"RF64" | b"BW64")), Some(b"WAVE")) => magic == b"RIFX",
        _ => return Err(io::Error::other(not_a_wav(&start))),
    };
    let whole_length = Fields { bytes: &start, is_big_endian }.u32(4);
    read_chunks(file, is_big_endian, whole_length).map_err(|error| match error.kind() {
        ErrorKind::UnexpectedEof => io::Error::other("it ends before its sound begins"),
        _ => error,
    })
}

fn not_a_wav(start: &[u8]) -> String {
    let other = match start {
        [b'I', b'D', b'3', ..] | [0xff, 0xe2..=0xfb, ..] => "MP3 or AAC",
        [b'O', b'g', b'g', b'S', ..] => "Ogg",
        [b'f', b'L', b'a', b'C', ..] => "FLAC",
        [b'F', b'O', b'R', b'M', ..] => "AIFF",
        [b'r', b'i', b'f', b'f', ..] => "Wave64",
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => "MP4",
        _ => return "it is not a WAV file".into(),
    };
    format!("it is not a WAV file but {other}; export it as WAV")
}

fn read_chunks(file: &mut (impl Read + Seek), is_big_endian: bool, whole_length: u32) -> io::Result<(Format, u64)> {
    let mut format = None;
    let mut sound = None;
    let mut long_length = None;
    for _ in 0..MAX_CHUNKS {
        let mut head = [0; 8];
        file.read_exact(&mut head)?;
        let length = Fields { bytes: &head, is_big_endian }.u32(4);
        let start = file.stream_position()?;
        match &head[..4] {
            b"fmt " => {
                let mut bytes = [0; FORMAT_BYTES];
                file.read_exact(&mut bytes[..FORMAT_BYTES.min(length as usize)])?;
                format = Some(read_format(Fields { bytes: &bytes, is_big_endian }).map_err(io::Error::other)?);
            }
            b"ds64" => {
                let mut lengths = [[0; 8]; 2];
                file.read_exact(lengths.as_flattened_mut())?;
                long_length = Some(u64::from_le_bytes(lengths[1])).filter(|&length| length != 0);
            }
            b"data" => {
                // A recorder that wrote to a pipe, or was killed, never came back to fill the lengths in.
                let is_unfinished = whole_length == UNKNOWN_LENGTH || u64::from(whole_length) + 8 <= start;
                let is_unknown = length == UNKNOWN_LENGTH || (length == 0 && is_unfinished);
                sound = Some((start, if is_unknown { long_length.unwrap_or(u64::MAX) } else { length.into() }));
            }
            _ => {}
        }
        if let (Some(format), Some((start, length))) = (format, sound) {
            return file.seek(SeekFrom::Start(start)).map(|_| (format, length));
        }
        file.seek(SeekFrom::Start(start + u64::from(length).next_multiple_of(2)))?;
    }
    Err(io::Error::other(DAMAGED))
}

fn read_format(fields: Fields) -> Result<Format, String> {
    let is_extensible = fields.u16(0) == EXTENSIBLE;
    let tag = if is_extensible { fields.u32(24) as u16 } else { fields.u16(0) };
    let [channels, frame_bytes, bits] = [2, 12, 14].map(|offset| usize::from(fields.u16(offset)));
    let sample_bytes = frame_bytes.checked_div(channels).filter(|_| tag != 0).ok_or(DAMAGED)?;
    let encoding = Encoding::of(tag, sample_bytes)?;
    if sample_bytes * channels != frame_bytes || bits.div_ceil(8) > sample_bytes {
        return Err(DAMAGED.into());
    }
    // An extensible header puts the bits at the top. Of the writers of plain ones, some do and some do not.
    if !is_extensible && bits.div_ceil(8) < sample_bytes {
        return Err(format!("it does not say where its {bits}-bit samples lie in their {sample_bytes} bytes"));
    }
    Ok(Format { rate: fields.u32(4), channels, encoding, sample_bytes, is_big_endian: fields.is_big_endian })
}

struct Fields<'a> {
    bytes: &'a [u8],
    is_big_endian: bool,
}

impl Fields<'_> {
    fn u16(&self, offset: usize) -> u16 {
        let bytes = std::array::from_fn(|index| self.bytes[offset + index]);
        if self.is_big_endian { u16::from_be_bytes(bytes) } else { u16::from_le_bytes(bytes) }
    }

    fn u32(&self, offset: usize) -> u32 {
        let bytes = std::array::from_fn(|index| self.bytes[offset + index]);
        if self.is_big_endian { u32::from_be_bytes(bytes) } else { u32::from_le_bytes(bytes) }
    }
}
