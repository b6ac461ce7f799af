//! Every input is a list of steps: an opcode and a body. A mark parts them, since a length would not survive a mutation.

const MARK: [u8; 3] = *b"\xfe~|";
/// The rest are ignored, which keeps a run short.
const MAX_STEPS: usize = 256;

/// Builds a seed.
#[derive(Default)]
pub struct Script(pub Vec<u8>);

impl Script {
    /// An input whose first byte picks a parser, or a variation of the match.
    pub fn new(choice: u8) -> Self {
        Self(vec![choice])
    }

    pub fn add(&mut self, opcode: u8, body: impl AsRef<[u8]>) {
        self.0.extend([&[opcode], body.as_ref(), &MARK].concat());
    }

    pub fn with(mut self, opcode: u8, body: impl AsRef<[u8]>) -> Self {
        self.add(opcode, body);
        self
    }
}

pub type Step<'a> = (u8, &'a [u8]);

/// An input's first byte, and its steps.
pub fn read(input: &[u8]) -> (u8, Vec<Step<'_>>) {
    let Some((&choice, mut rest)) = input.split_first() else { return (0, Vec::new()) };
    let mut steps = Vec::new();
    while let Some((&opcode, tail)) = rest.split_first().filter(|_| steps.len() < MAX_STEPS) {
        let end = tail.windows(MARK.len()).position(|window| window == MARK).unwrap_or(tail.len());
        steps.push((opcode, &tail[..end]));
        rest = tail.get(end + MARK.len()..).unwrap_or_default();
    }
    (choice, steps)
}
