//! What a client has measured.

use tickwire_wire::Feedback;

/// Totals since joining, and the state of the link.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ClientStats {
    /// Snapshots applied.
    pub snapshots: u64,
    /// Seconds spent in the match.
    pub seconds: f64,
    /// Packets from the server that could not be used.
    pub packets_dropped: u64,
    /// Times that it came back after a lost connection.
    pub reconnects: u64,
    /// Commands made.
    pub commands: u64,
    /// How far the player's character has moved, teleports aside.
    pub metres_moved: f64,
    /// The most characters shown at once.
    pub characters_seen: usize,
    /// Snapshots that differed from the prediction in anything, spawns and teleports aside.
    pub corrections: u64,
    /// Snapshots that differed from the prediction of a rigid body that the player does not steer.
    pub body_corrections: u64,
    /// Snapshots after which rigid bodies were stepped again: for any correction, or because others had come near.
    pub body_replays: u64,
    /// How many rigid bodies the newest snapshot had it predict.
    pub bodies_predicted: usize,
    /// Corrections that were too large to smooth.
    pub snaps: u64,
    /// The largest error of position among them, in metres.
    pub max_prediction_error: f32,
    /// Hitscan shots and lag-compensated projectiles that met a hitbox as drawn, less those whose shooter or target the server had already killed.
    pub shots_on_drawn_target: u64,
    /// Those of them that the server scored on the same target.
    pub shots_confirmed: u64,
    /// Shots whose rewind was cut short.
    pub shots_capped: u64,
    /// How many times the server has run out of the player's commands.
    pub starvations: u64,
    /// What the server last said of the link.
    pub feedback: Feedback,
    /// How many commands each packet carries.
    pub redundancy: usize,
    /// How many seconds behind the newest snapshot ghosts aim to play.
    pub interpolation_delay: f64,
    /// How many seconds the clock is ahead of what it steers to.
    pub drift: f64,
}
