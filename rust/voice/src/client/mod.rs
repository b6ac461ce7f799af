//! One player's whole part: a source, the link to the relay, and playback.

mod thread;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

pub use thread::ClientThread;
use tickwire_transport::{Channel, SideDoor, SideLink};
use tickwire_wire::EntityId;

use crate::packet::{read_forwarded, write_muted};
use crate::{Capture, CaptureSettings, FrameCounts, Outlet, Packet, Place, Playback, SILENCE_DB, Source, VoiceError};

/// The relay is told who is muted no more often than this, to stay under its limit on packets.
const MUTED_INTERVAL: Duration = Duration::from_millis(250);
/// The most failures that wait to be told. Later ones are dropped.
const MAX_FAILURES: usize = 8;

/// What a client's owner may tell it.
pub enum Order {
    /// Use this way to the relay, or none.
    Door(Option<SideDoor>),
    /// Listen to this source, or to none.
    Source(Option<Box<dyn Source>>),
    /// Capture with these settings.
    Capture(CaptureSettings),
    /// Play the mix here, or nowhere.
    Mix(Option<Box<dyn Outlet>>),
    /// Give a speaker a place, or take it away.
    Place(EntityId, Option<Place>),
    /// See [`Playback::waits_for_places`].
    WaitForPlaces(bool),
    /// Hear nothing of these players, and have the relay not send them.
    Muted(BTreeSet<EntityId>),
    /// See [`Playback::gains`].
    Gains(BTreeMap<EntityId, f32>),
}

/// How a client is doing.
#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    /// Whether the relay has taken its token.
    pub is_connected: bool,
    /// Whether its own speech is going out.
    pub is_speaking: bool,
    /// The others whose speech is arriving, in order.
    pub speakers: Vec<EntityId>,
    /// The source's level, in dB of full scale.
    pub level_db: f32,
    /// Packets of speech that it has sent.
    pub packets_sent: u64,
    /// Packets of speech that have arrived.
    pub packets_received: u64,
    /// The frames that it has played.
    pub frames: FrameCounts,
    /// The longest that any speaker is being held for jitter and loss.
    pub hold: Duration,
    /// When the latest source was first read.
    pub source_started: Option<Duration>,
    /// When the latest outlet for the mix was first fed.
    pub mix_started: Option<Duration>,
}

impl Default for Status {
    fn default() -> Self {
        Self {
            is_connected: false,
            is_speaking: false,
            speakers: Vec::new(),
            level_db: SILENCE_DB,
            packets_sent: 0,
            packets_received: 0,
            frames: FrameCounts::default(),
            hold: Duration::ZERO,
            source_started: None,
            mix_started: None,
        }
    }
}

/// One player's voice chat. It is told the time, so it also runs in virtual time.
pub struct VoiceClient {
    /// What it hears.
    pub playback: Playback,
    /// The sources and outlets that failed, and were dropped, since its owner last looked.
    pub failures: Vec<VoiceError>,
    link: Option<SideLink>,
    source: Option<Box<dyn Source>>,
    capture: Capture,
    muted: BTreeSet<EntityId>,
    /// The muted players that the relay knows of, and when it may next be told.
    told: (BTreeSet<EntityId>, Duration),
    status: Status,
    samples: Vec<f32>,
    outgoing: Vec<Packet>,
    bytes: Vec<u8>,
}

impl Default for VoiceClient {
    fn default() -> Self {
        Self {
            playback: Playback::default(),
            failures: Vec::new(),
            link: None,
            source: None,
            capture: Capture::new(CaptureSettings::default()),
            muted: BTreeSet::new(),
            told: Default::default(),
            status: Status::default(),
            samples: Vec::new(),
            outgoing: Vec::new(),
            bytes: Vec::new(),
        }
    }
}

impl VoiceClient {
    /// Carries out an order.
    pub fn obey(&mut self, now: Duration, order: Order) {
        match order {
            Order::Door(door) => {
                self.link = door.map(SideLink::new);
                self.told.0.clear();
                self.playback.retain(|_| false);
            }
            Order::Source(source) => {
                self.end_source();
                self.status.source_started = source.as_ref().map(|_| now).or(self.status.source_started);
                self.source = source;
            }
            Order::Capture(settings) => self.capture.settings = settings,
            Order::Mix(outlet) => {
                self.status.mix_started = outlet.as_ref().map(|_| now).or(self.status.mix_started);
                self.playback.mix = outlet;
            }
            Order::Place(speaker, Some(place)) => drop(self.playback.places.insert(speaker, place)),
            Order::Place(speaker, None) => drop(self.playback.places.remove(&speaker)),
            Order::WaitForPlaces(waits) => self.playback.waits_for_places = waits,
            Order::Muted(muted) => {
                self.playback.retain(|speaker| !muted.contains(&speaker));
                self.muted = muted;
            }
            Order::Gains(gains) => self.playback.gains = gains,
        }
    }

    /// Takes what has arrived, feeds the outlets, and sends what the source has captured.
    pub fn run(&mut self, now: Duration) {
        self.receive(now);
        let outcomes = [self.playback.play(now), self.listen(now)];
        self.failures.extend(outcomes.into_iter().filter_map(Result::err));
        self.failures.truncate(MAX_FAILURES);
        self.send(now);
    }

    /// How it is doing.
    pub fn status(&self, now: Duration) -> Status {
        let is_connected = self.link.as_ref().is_some_and(SideLink::is_open);
        Status {
            is_connected,
            is_speaking: is_connected && self.capture.is_speaking(),
            speakers: self.playback.speaking(now).collect(),
            level_db: self.capture.level_db(),
            frames: self.playback.counts(),
            hold: self.playback.longest_hold(now),
            ..self.status
        }
    }

    fn receive(&mut self, now: Duration) {
        while let Some((_, bytes, at)) = self.link.as_mut().and_then(|link| link.poll(now)) {
            let Ok((speaker, packet)) = read_forwarded(bytes) else { continue };
            self.status.packets_received += 1;
            if !self.muted.contains(&speaker) {
                self.playback.push(at, speaker, packet);
            }
        }
    }

    fn listen(&mut self, now: Duration) -> Result<(), VoiceError> {
        let Some(source) = &mut self.source else { return Ok(()) };
        self.samples.clear();
        let has_more = source.read(now, &mut self.samples).and_then(|has_more| {
            self.capture.push(source.rate(), &mut self.samples, &mut |packet| self.outgoing.push(packet))?;
            Ok(has_more)
        });
        if has_more != Ok(true) {
            self.end_source();
        }
        has_more.map(drop)
    }

    fn end_source(&mut self) {
        self.source = None;
        self.capture.finish(&mut |packet| self.outgoing.push(packet));
    }

    fn send(&mut self, now: Duration) {
        let Some(link) = self.link.as_mut().filter(|link| link.is_open()) else {
            // A relay that is dialled again has forgotten who was muted.
            self.told.0.clear();
            return self.outgoing.clear();
        };
        let must_tell = now >= self.told.1 && self.told.0 != self.muted;
        if must_tell {
            self.told = (self.muted.clone(), now + MUTED_INTERVAL);
            write_muted(self.muted.iter().copied(), &mut self.bytes);
            link.send(now, Channel::Control, &self.bytes);
        } else if self.outgoing.is_empty() {
            return;
        }
        for packet in self.outgoing.drain(..) {
            self.status.packets_sent += 1;
            packet.write(&mut self.bytes);
            link.send(now, Channel::State, &self.bytes);
        }
        link.flush(now);
    }
}
