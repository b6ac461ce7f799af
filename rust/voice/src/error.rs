//! Why some part of voice cannot work.

/// It displays as one sentence for the player.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VoiceError {
    /// A source's rate is outside [`crate::SOURCE_RATES`].
    #[error("Voice takes sound at 8,000 to 384,000 Hz, not at {0} Hz.")]
    Rate(u32),
    /// The file that stands in for the microphone, and what is wrong with it.
    #[error("Cannot speak from \"{0}\": {1}.")]
    InputFile(String, String),
    /// The file that stands in for the speakers, and what went wrong.
    #[error("Cannot write voices to \"{0}\": {1}.")]
    OutputFile(String, String),
    /// An open microphone has stopped, or never started.
    #[error("The microphone gives no sound. Check that it is plugged in, and that the game may use it.")]
    DeadMicrophone,
}
