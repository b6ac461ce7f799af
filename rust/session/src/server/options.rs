//! How one server runs its game.

use std::time::Duration;

use tickwire_wire::{Tick, TickRate, Token};

use super::BanList;
use crate::settings::{
    DEFAULT_EXACT_DISTANCE, DEFAULT_GRACE, DEFAULT_HEARING_DISTANCE, DEFAULT_MAX_REWIND, PARALLEL_ENTRIES,
};

/// How one server runs its game.
#[derive(Clone, Debug)]
pub struct ServerOptions {
    /// Ticks a second.
    pub rate: TickRate,
    /// The most humans. Bots take no seat.
    pub max_players: usize,
    /// How far back a shot may be checked. Zero turns lag compensation off.
    pub max_rewind: Duration,
    /// The fewest ticks from one snapshot to the next, from 1 to 3.
    pub snapshot_interval: i32,
    /// The most bytes a second that each client's snapshots should take, until the rules set its own.
    pub budget: Option<u32>,
    /// Within how many metres a client gets every change exactly and at once, even in a crowd.
    pub exact_distance: f32,
    /// Whether a client is spared the characters and structures that it cannot see.
    pub cull_hidden: bool,
    /// The layers of the level that may hide them.
    pub occluder_mask: u32,
    /// Within how many metres a client gets the shots and effects of an entity that it was spared.
    pub hearing_distance: f32,
    /// From how many clients times entities up snapshots are written in parallel.
    pub parallel_entries: usize,
    /// Runs each ability twice, and reports one whose two runs differ.
    pub check_abilities: bool,
    /// The tick that the match starts on.
    pub first_tick: Tick,
    /// Seeds the bots.
    pub seed: u64,
    /// What players must give to join. Empty for none.
    pub password: String,
    /// The bans that the match starts with. The server takes them out of here.
    pub bans: BanList,
    /// Whether each join waits for the rules to accept it.
    pub authenticates: bool,
    /// How long a player whose link has dropped keeps its place. Zero turns reconnecting off.
    pub grace: Duration,
    /// What players' tokens and abilities' random numbers are made from. Outside tests it must be random.
    pub secret: Token,
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self {
            rate: TickRate::DEFAULT,
            max_players: 24,
            max_rewind: DEFAULT_MAX_REWIND,
            snapshot_interval: 1,
            budget: None,
            exact_distance: DEFAULT_EXACT_DISTANCE,
            cull_hidden: false,
            occluder_mask: u32::MAX,
            hearing_distance: DEFAULT_HEARING_DISTANCE,
            parallel_entries: PARALLEL_ENTRIES,
            check_abilities: false,
            first_tick: Tick(0),
            seed: 0,
            password: String::new(),
            bans: BanList::new(),
            authenticates: false,
            grace: DEFAULT_GRACE,
            secret: Token::default(),
        }
    }
}
