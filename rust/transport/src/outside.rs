//! The ports at which players reach a server, where something in front of it maps them.

use std::sync::{Arc, OnceLock};

/// Filled in once they are known, which may be well after the server has started. Clones share them.
#[derive(Clone, Debug, Default)]
pub struct OutsidePorts {
    /// The game's UDP port.
    pub game: Arc<OnceLock<u16>>,
    /// The WebSocket listener's TCP port.
    pub websocket: Arc<OnceLock<u16>>,
}
