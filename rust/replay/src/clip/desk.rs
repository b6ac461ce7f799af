//! The server's side of kill cams: its thread copies each tick, and a worker keeps them, cuts clips and sends those.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tickwire_runtime::Companion;
use tickwire_session::{Death, Game, Server};
use tickwire_transport::{SideListener, monotonic_now};
use tickwire_wire::{Channel, Tick, TickRate};

use super::cut::cut;
use super::reel::Reel;
use super::{Circumstances, MAX_CLIP_BYTES, PART_BYTES, SECONDS_AFTER, SECONDS_BEFORE, Take};
use crate::feed::{Feed, Tray, feed};
use crate::worker::Worker;

/// How often the worker looks for ticks and callers: while a clip is due, and otherwise. A death gives a second's notice.
const PAUSE_DUE: Duration = Duration::from_millis(20);
const PAUSE: Duration = Duration::from_millis(250);

#[derive(Default)]
struct Tally {
    sent: AtomicU64,
    dropped: AtomicU64,
    largest: AtomicU64,
}

/// The part that rides on the server's thread.
pub struct ClipFeed {
    feed: Feed<Circumstances>,
    tally: Arc<Tally>,
    _worker: Option<Worker>,
}

impl ClipFeed {
    /// A feed whose desk the caller runs.
    pub fn new(game: Arc<Game>, rate: TickRate, listener: SideListener) -> (Self, ClipDesk) {
        let ((feed, tray), tally) = (feed(rate), Arc::<Tally>::default());
        let desk = ClipDesk {
            game,
            rate,
            listener,
            tray,
            reel: Reel::default(),
            waiting: VecDeque::new(),
            tally: tally.clone(),
        };
        (Self { feed, tally, _worker: None }, desk)
    }

    /// A feed with a thread of its own.
    pub fn start(game: Arc<Game>, rate: TickRate, listener: SideListener) -> io::Result<Self> {
        let (feed, mut desk) = Self::new(game, rate, listener);
        let work = move || {
            desk.work(monotonic_now);
            if desk.waiting.is_empty() { PAUSE } else { PAUSE_DUE }
        };
        Ok(Self { _worker: Some(Worker::start("tickwire-clips", work)?), ..feed })
    }
}

impl Companion for ClipFeed {
    fn after_tick(&mut self, _: Duration, server: &mut Server) {
        self.feed.send(server, |server, Take { more, .. }| {
            server.deaths().clone_into(&mut more.deaths);
            server.copy_secrecy(&mut more.secrecy);
            more.culling_level = server.occluder_mask().map(|mask| (server.level().clone(), mask));
        });
    }

    fn figures(&self, figures: &mut Vec<(&'static str, f64)>) {
        let Tally { sent, dropped, largest } = &*self.tally;
        let named = [("kill_cams_sent", sent), ("kill_cams_dropped", dropped), ("kill_cam_bytes_max", largest)];
        figures.extend(named.map(|(name, count)| (name, count.load(Ordering::Relaxed) as f64)));
    }
}

/// The part that keeps, cuts and sends.
pub struct ClipDesk {
    game: Arc<Game>,
    rate: TickRate,
    listener: SideListener,
    tray: Tray<Circumstances>,
    reel: Reel,
    /// Deaths whose last second is still being played, with their ticks. A player has at most one.
    waiting: VecDeque<(Tick, Death)>,
    tally: Arc<Tally>,
}

impl ClipDesk {
    /// Takes the callers and the ticks that wait, and sends each clip that those complete.
    pub fn work(&mut self, clock: impl Fn() -> Duration) {
        // A player has nothing to say here but its token.
        while self.listener.poll(clock()).is_some() {}
        while let Some(take) = self.tray.take() {
            let tick = take.page.frame.tick();
            self.keep(take);
            let after = (SECONDS_AFTER * self.rate.per_second()) as i32;
            while let Some((died, death)) = self.waiting.pop_front_if(|(died, _)| tick - *died >= after) {
                let count = if self.send(death, died, &clock) { &self.tally.sent } else { &self.tally.dropped };
                count.fetch_add(1, Ordering::Relaxed);
            }
        }
        self.listener.flush(clock());
    }

    fn keep(&mut self, mut take: Box<Take>) {
        if take.page.is_cut {
            self.tally.dropped.fetch_add(self.waiting.drain(..).count() as u64, Ordering::Relaxed);
        }
        for &death in &take.more.deaths {
            match self.waiting.iter().any(|(_, other)| other.victim == death.victim) {
                true => drop(self.tally.dropped.fetch_add(1, Ordering::Relaxed)),
                false => self.waiting.push_back((take.page.frame.tick(), death)),
            }
        }
        self.reel.add(&mut take, ((SECONDS_BEFORE + SECONDS_AFTER) * self.rate.per_second()) as usize);
        self.tray.give_back(take);
    }

    fn send(&mut self, death: Death, died: Tick, clock: impl Fn() -> Duration) -> bool {
        if !self.listener.players().any(|player| player == death.victim) {
            return false;
        }
        let kept = self.reel.unwind(died - (SECONDS_BEFORE * self.rate.per_second()) as i32);
        let Ok(clip) = cut(&self.game, self.rate, &kept, death, died) else { return false };
        self.tally.largest.fetch_max(clip.len() as u64, Ordering::Relaxed);
        if clip.len() > MAX_CLIP_BYTES {
            return false;
        }
        for (index, part) in clip.chunks(PART_BYTES).enumerate() {
            let head = [clip.len(), index * PART_BYTES].map(|number| (number as u32).to_le_bytes());
            self.listener.send(clock(), death.victim, Channel::Control, &[head.as_flattened(), part].concat());
        }
        // It leaves while the next is cut, which also spreads a burst of them out.
        self.listener.flush(clock());
        true
    }
}
