//! The time of one tree.

use std::rc::Weak;

use godot::prelude::*;

use crate::authority::Handle;
use crate::session::Running;

/// What a clock reads its time from.
#[derive(Default)]
pub enum TimeSource {
    #[default]
    Nothing,
    Session(Weak<Running>),
    Server(Handle),
}

/// What a clock shows at one moment.
#[derive(Default)]
pub struct Reading {
    pub tick: u32,
    pub fraction: f32,
    pub rate: u32,
    pub round_trip_ms: f64,
    pub drift_ms: f64,
}

/// The tick of one tree: a [NetSession] has one, and so do the [NetRules].
///
/// A client's clock steers to the last tick that it heard, so it runs one trip behind the server's. It follows real
/// time: pausing the tree or changing [member Engine.time_scale] does not bend it. Outside a match, it reads zero.
///
/// In a replay it shows the recorded tick, and moves only as the [NetReplay] plays, seeks or steps it.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct NetClock {
    /// The newest tick that has begun. It goes back to 0 after 4,294,967,295.
    #[var(no_set, get = get_tick)]
    tick: PhantomVar<i64>,
    /// How far this frame is from that tick to the next, from 0 to 1. On a server it is 0.
    #[var(no_set, get = get_tick_fraction)]
    tick_fraction: PhantomVar<f32>,
    /// Ticks a second. A client adopts the server's rate.
    #[var(no_set, get = get_tick_rate)]
    tick_rate: PhantomVar<i64>,
    /// The time to the server and back, in milliseconds.
    #[var(no_set, get = get_round_trip_ms)]
    round_trip_ms: PhantomVar<f64>,
    /// How far the clock is ahead of the ticks that it hears, in milliseconds. Within 10 it is left alone.
    #[var(no_set, get = get_drift_ms)]
    drift_ms: PhantomVar<f64>,
    pub source: TimeSource,
}

#[godot_api]
impl NetClock {
    #[func]
    fn get_tick(&self) -> i64 {
        self.read().tick.into()
    }

    #[func]
    fn get_tick_fraction(&self) -> f32 {
        self.read().fraction
    }

    #[func]
    fn get_tick_rate(&self) -> i64 {
        self.read().rate.into()
    }

    #[func]
    fn get_round_trip_ms(&self) -> f64 {
        self.read().round_trip_ms
    }

    #[func]
    fn get_drift_ms(&self) -> f64 {
        self.read().drift_ms
    }

    fn read(&self) -> Reading {
        match &self.source {
            TimeSource::Nothing => Reading::default(),
            TimeSource::Session(running) => running.upgrade().map(|running| running.read_clock()).unwrap_or_default(),
            TimeSource::Server(handle) => handle.on_server("NetClock", |server| {
                Ok(Reading { tick: server.tick().0, rate: server.rate().per_second(), ..Reading::default() })
            }),
        }
    }
}
