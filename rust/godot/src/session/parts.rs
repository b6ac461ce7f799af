//! All that a session knows of its optional parts. They import it, and it imports none of them.

use std::sync::{Arc, OnceLock};

use godot::prelude::*;
use tickwire_runtime::ServerSetup;
use tickwire_transport::Dial;

use super::{Failure, NetSession};

static PARTS: OnceLock<&[&dyn SessionPart]> = OnceLock::new();

/// A feature that a session can do without, such as voice. It is asked about every session, and finds its own node
/// with [`NetSession::find_part`].
pub trait SessionPart: Sync {
    /// Adds its entrances, side channels and companions to a server that is about to start.
    fn serve(&self, session: &Gd<NetSession>, setup: &mut ServerSetup) -> Result<(), Failure>;

    /// The way to a server, if the address is of this part's own kind.
    fn dial(&self, _session: &Gd<NetSession>, _address: &str) -> Result<Option<Arc<dyn Dial>>, Failure> {
        Ok(None)
    }
}

/// Names the parts, in the order in which they are asked. The library does this once, as it loads.
pub fn register_parts(parts: &'static [&'static dyn SessionPart]) {
    PARTS.get_or_init(|| parts);
}

pub(super) fn parts() -> &'static [&'static dyn SessionPart] {
    PARTS.get().copied().unwrap_or_default()
}
