//! The real clock that threaded transports stamp packets with.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

/// The time since the first call in this process. It never goes back.
pub fn monotonic_now() -> Duration {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    EPOCH.elapsed()
}
