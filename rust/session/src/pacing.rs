//! What both ends count on for the rate of a client's messages and writes.

use std::time::Duration;

use tickwire_bucket::Bucket;

use crate::settings::UNCONFIRMED_SECONDS;

/// How many records of a kind with this rate a client may have on their way, so how many may arrive at once.
pub(crate) fn most_unconfirmed(per_second: f32) -> usize {
    ((per_second * UNCONFIRMED_SECONDS).ceil() as usize).max(2)
}

/// Counts in a record that its sender kept to a rate by its own clock, and that a link may since have bunched.
pub(crate) fn take_paced(bucket: &mut Bucket, now: Duration, per_second: f32) -> bool {
    const CLOCK_TOLERANCE: f32 = 1.05;
    let burst = most_unconfirmed(per_second) as f32 + 2.0 * per_second.max(1.0);
    bucket.take(now, 1.0, per_second * CLOCK_TOLERANCE, burst)
}
