//! The ways in which a WAV file stores one sample.

/// All but those that compress.
#[derive(Clone, Copy)]
pub(super) enum Encoding {
    Unsigned,
    Signed,
    Float,
    Double,
    /// The two of G.711, which telephones use.
    ALaw,
    MuLaw,
}

impl Encoding {
    /// What a format's tag stands for with samples of this size, or why that cannot be read.
    pub fn of(tag: u16, sample_bytes: usize) -> Result<Self, String> {
        let compression = match (tag, sample_bytes) {
            (1, 1) => return Ok(Self::Unsigned),
            (1, 2..=8) => return Ok(Self::Signed),
            (3, 4) => return Ok(Self::Float),
            (3, 8) => return Ok(Self::Double),
            (6, 1) => return Ok(Self::ALaw),
            (7, 1) => return Ok(Self::MuLaw),
            (1 | 3 | 6 | 7, _) => return Err(format!("its encoding has no samples of {} bits", sample_bytes * 8)),
            (0x02 | 0x11, _) => "ADPCM".into(),
            (0x31, _) => "GSM".into(),
            (0x50 | 0x55, _) => "MPEG".into(),
            _ => format!("format {tag:#06x}"),
        };
        Err(format!("it is compressed as {compression}; export it as PCM"))
    }

    /// A sample, where full scale is 1.
    pub fn decode(self, bytes: &[u8], is_big_endian: bool) -> f32 {
        let push = |bits: u64, byte: &u8| (bits << 8) | u64::from(*byte);
        let bits = if is_big_endian { bytes.iter().fold(0, push) } else { bytes.iter().rev().fold(0, push) };
        let sample = match self {
            Self::Unsigned => (bits as f32 - 128.0) / 128.0,
            Self::Signed => (bits << (64 - 8 * bytes.len())) as i64 as f32 / i64::MAX as f32,
            Self::Float => f32::from_bits(bits as u32),
            Self::Double => f64::from_bits(bits) as f32,
            Self::ALaw => {
                let (sign, segment, step) = split_g711(bits as u8 ^ 0x55);
                let size = if segment == 0 { 2 * step + 1 } else { (2 * step + 33) << (segment - 1) };
                -sign * size as f32 / 4096.0
            }
            Self::MuLaw => {
                let (sign, segment, step) = split_g711(!bits as u8);
                sign * (((2 * step + 33) << segment) - 33) as f32 / 8192.0
            }
        };
        if sample.is_finite() { sample } else { 0.0 }
    }
}

fn split_g711(code: u8) -> (f32, u32, u32) {
    (if code & 0x80 == 0 { 1.0 } else { -1.0 }, u32::from((code >> 4) & 7), u32::from(code & 15))
}
