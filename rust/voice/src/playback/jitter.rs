//! One speaker's jitter buffer. It decides what plays when, and touches no sound.

use std::collections::VecDeque;
use std::time::Duration;

use super::arrivals::{Arrivals, remember};
use super::{FRAME_TIME, MILLISECOND, Micros, micros};
use crate::packet::Opus;
use crate::{Packet, SAMPLE_RATE};

/// One second. When it is full, the oldest goes.
const MAX_HELD: usize = 50;
/// A packet further than this from the newest, or after a longer silence, starts the stream afresh.
const MAX_JUMP: i64 = 100;
const MAX_SILENCE: Micros = 1000 * MILLISECOND;
/// A longer gap in the numbers is the relay's choice, not the link's loss.
const LONGEST_LOSS: i64 = 5;
/// After this many made-up frames with nothing in sight, the spurt counts as over.
const MAX_STARVED: u32 = 6;
/// Speech that is further behind than this is dropped. Less is caught up by playing faster.
const MAX_BACKLOG: Micros = 400 * MILLISECOND;
/// How far playing may be ahead of its target, and behind it, before sound is stretched.
const DEAD_BAND: (Micros, Micros) = (4 * MILLISECOND, 8 * MILLISECOND);
/// The frames over which the noise in an outlet's pace is filtered out.
const OFFSETS: usize = 8;

/// What to play next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Nothing. Ask again soon.
    Silence,
    /// The first frame of a spurt.
    Start(Opus),
    /// The next frame.
    Play(Opus),
    /// The spare copy in this frame, since the one before it is lost.
    Recover(Opus),
    /// A made-up frame.
    Conceal,
}

struct Playing {
    spurt: u8,
    /// The offsets at which recent frames played, less `shift` as it then was.
    offsets: VecDeque<Micros>,
    /// All the time that has been added to the spurt.
    shift: Micros,
    starved: u32,
}

#[derive(Clone, Copy)]
struct Newest {
    number: i64,
    spurt: u8,
    at: Micros,
}

/// Puts packets in order, and plays them as early as their jitter allows.
#[derive(Default)]
pub struct JitterBuffer {
    /// In the order of their numbers, which here do not wrap.
    held: VecDeque<(i64, Packet)>,
    arrivals: Arrivals,
    newest: Option<Newest>,
    /// The first number that has not played.
    next: i64,
    playing: Option<Playing>,
}

impl JitterBuffer {
    /// Takes a packet that arrived at `at`.
    pub fn push(&mut self, at: Duration, packet: Packet) {
        let (at, spurt) = (micros(at), packet.spurt);
        let ahead_of = |newest: &Newest| i64::from(packet.number.wrapping_sub(newest.number as u16) as i16);
        let known = self.newest.filter(|newest| ahead_of(newest).abs() <= MAX_JUMP && at - newest.at <= MAX_SILENCE);
        let (number, ahead) = match known {
            Some(newest) => (newest.number + ahead_of(&newest), ahead_of(&newest)),
            None => {
                self.held.clear();
                (self.playing, self.next) = (None, i64::MIN);
                (packet.number.into(), 1)
            }
        };
        if ahead > 0 {
            if known.is_none_or(|newest| newest.spurt != spurt) {
                self.arrivals.start_spurt();
            }
            if (1..=LONGEST_LOSS).contains(&(ahead - 1)) {
                self.arrivals.note_loss(at);
            }
            self.newest = Some(Newest { number, spurt, at });
        }
        let Err(place) = self.held.binary_search_by_key(&number, |(number, _)| *number) else { return };
        if self.is_timed(spurt) {
            self.arrivals.note(number, at);
        }
        if number >= self.next {
            self.held.insert(place, (number, packet));
            self.held.drain(..self.held.len().saturating_sub(MAX_HELD));
        }
    }

    /// What should play from `now`. After anything but silence, ask again when those 20 ms have played.
    pub fn step(&mut self, now: Duration) -> Step {
        let now = micros(now);
        if let Some((playing, (_, first))) = self.playing.as_ref().zip(self.held.front())
            && playing.spurt != first.spurt
        {
            self.playing = None;
        }
        let Some(playing) = &mut self.playing else { return self.start(now) };
        remember(&mut playing.offsets, now - self.next * FRAME_TIME - playing.shift, OFFSETS);
        self.skip();

        let Some((number, first)) = self.held.front() else { return self.starve() };
        match number - self.next {
            0 => self.take().map_or(Step::Conceal, Step::Play),
            missing => {
                self.next += 1;
                if missing == 1 { Step::Recover(first.opus.clone()) } else { Step::Conceal }
            }
        }
    }

    /// How many samples should be added to the sound, or taken out if it is negative.
    pub fn wanted_stretch(&self) -> isize {
        let behind = self.behind();
        let is_near = (-DEAD_BAND.0..=DEAD_BAND.1).contains(&behind);
        if is_near { 0 } else { (-behind * Micros::from(SAMPLE_RATE) / 1_000_000) as isize }
    }

    /// Hears how many were.
    pub fn stretched(&mut self, samples: isize) {
        self.shift(samples as Micros * 1_000_000 / Micros::from(SAMPLE_RATE));
    }

    /// How long it means to hold a packet that was not delayed.
    pub fn hold(&self) -> Duration {
        Duration::from_micros(self.arrivals.hold() as u64)
    }

    /// Whether the target is about this spurt. It is not once the next has begun to arrive.
    fn is_timed(&self, spurt: u8) -> bool {
        self.newest.is_some_and(|newest| newest.spurt == spurt)
    }

    /// How much later than its target the spurt is playing.
    fn behind(&self) -> Micros {
        let playing = self.playing.as_ref().filter(|playing| self.is_timed(playing.spurt));
        let offset = playing.and_then(|playing| Some(playing.offsets.iter().min()? + playing.shift));
        offset.map_or(0, |offset| offset - self.arrivals.target())
    }

    fn shift(&mut self, time: Micros) {
        self.playing.iter_mut().for_each(|playing| playing.shift += time);
    }

    fn start(&mut self, now: Micros) -> Step {
        while let Some(&(number, Packet { spurt, .. })) = self.held.front() {
            let offset = now - number * FRAME_TIME;
            let behind = if self.is_timed(spurt) { offset - self.arrivals.target() } else { 0 };
            if behind < 0 {
                break;
            }
            if behind <= MAX_BACKLOG {
                self.playing = Some(Playing { spurt, offsets: [offset].into(), shift: 0, starved: 0 });
                return self.take().map_or(Step::Silence, Step::Start);
            }
            self.held.pop_front();
        }
        Step::Silence
    }

    /// Passes over lost frames whose time has already been filled, and over a backlog.
    fn skip(&mut self) {
        while let Some(&(number, _)) = self.held.front() {
            let is_lost = number > self.next;
            if is_lost && self.behind() >= FRAME_TIME - DEAD_BAND.0 {
                self.next += 1;
            } else if !is_lost && self.behind() > MAX_BACKLOG {
                self.take();
            } else {
                return;
            }
            self.shift(-FRAME_TIME);
        }
    }

    /// The frame may be late rather than lost, so its place is kept.
    fn starve(&mut self) -> Step {
        self.shift(FRAME_TIME);
        self.playing.iter_mut().for_each(|playing| playing.starved += 1);
        self.playing.take_if(|playing| playing.starved > MAX_STARVED);
        if self.playing.is_some() { Step::Conceal } else { Step::Silence }
    }

    fn take(&mut self) -> Option<Opus> {
        let (number, packet) = self.held.pop_front()?;
        self.next = number + 1;
        self.playing.take_if(|_| packet.is_last);
        self.playing.iter_mut().for_each(|playing| playing.starved = 0);
        Some(packet.opus)
    }
}
