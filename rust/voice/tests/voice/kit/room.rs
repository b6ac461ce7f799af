//! A relay and its players, over simulated links, in virtual time.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use tickwire_transport::{Dial, Entrances, Link, Passes, Service, SideDoor, SideListener};
use tickwire_voice::{
    CaptureSettings, Member, Order, Outlet, PACKETS_PER_SECOND, Pace, Relay, Source, Status, Trigger, VoiceClient,
    VoiceError,
};
use tickwire_wire::{EntityId, Token};

use super::RATE;

/// As often as the real threads run.
const STEP: Duration = Duration::from_millis(2);

/// With the key down and no denoising.
pub const RAW: CaptureSettings = CaptureSettings { trigger: Trigger::Key(true), denoise: false };
pub const DENOISED: CaptureSettings = CaptureSettings { denoise: true, ..RAW };

pub struct Mouth {
    sound: std::vec::IntoIter<f32>,
    rate: usize,
    pace: Pace,
}

impl Mouth {
    /// A device that says it runs at `rate`, and runs `speed` times as fast.
    pub fn new(sound: Vec<f32>, rate: usize, speed: f64) -> Self {
        Self { sound: sound.into_iter(), rate, pace: Pace::new(rate as f64 * speed) }
    }
}

impl Source for Mouth {
    fn rate(&self) -> u32 {
        self.rate as u32
    }

    fn read(&mut self, now: Duration, samples: &mut Vec<f32>) -> Result<bool, VoiceError> {
        samples.extend(self.sound.by_ref().take(self.pace.take(now, Duration::ZERO)));
        Ok(self.sound.len() > 0)
    }
}

/// An outlet that keeps what it is given, and takes it `bite` samples at a time. Its clones share that.
#[derive(Clone)]
pub struct Tape {
    sound: Arc<Mutex<Vec<f32>>>,
    pace: Pace,
    owed: usize,
    bite: usize,
}

impl Tape {
    pub fn new(bite: usize) -> Self {
        Self { sound: Arc::default(), pace: Pace::new(RATE as f64), owed: 0, bite }
    }

    /// What has played since the last call.
    pub fn take(&self) -> Vec<f32> {
        std::mem::take(&mut self.sound.lock().unwrap())
    }
}

impl Outlet for Tape {
    fn wanted(&mut self, now: Duration) -> usize {
        self.owed += self.pace.take(now, STEP);
        self.owed / self.bite * self.bite
    }

    fn play(&mut self, samples: &[f32]) -> Result<(), VoiceError> {
        self.owed -= samples.len();
        self.sound.lock().unwrap().extend(samples);
        Ok(())
    }
}

/// Players are known by their indices.
pub struct Room {
    pub relay: Relay,
    pub passes: Passes,
    pub players: Vec<VoiceClient>,
    pub now: Duration,
    dial: Arc<dyn Dial>,
}

pub fn id(player: usize) -> EntityId {
    EntityId(player as u32 + 1)
}

pub fn token(player: usize) -> Token {
    Token([player as u8; 16])
}

impl Room {
    /// So many connected players. Player 0 has this link, and the others perfect ones.
    pub fn new(players: usize, link: Link) -> Self {
        let mut entrances = Entrances::default();
        let dial = Arc::new(entrances.open_loopback(7));
        let (listener, mut passes) = SideListener::new(entrances.voice, PACKETS_PER_SECOND);
        passes.grant((0..players).map(|player| (id(player), token(player))));
        let mut room = Self { relay: Relay::new(listener), passes, players: Vec::new(), now: Duration::ZERO, dial };
        for player in 0..players {
            room.relay.routing.members.push(Member { id: id(player), ..Member::default() });
            room.players.push(VoiceClient::default());
            room.order(
                player,
                Order::Door(Some(room.door(token(player), if player == 0 { link } else { Link::PERFECT }))),
            );
        }
        room.run(2.0);
        assert!((0..players).all(|player| room.status(player).is_connected));
        room
    }

    pub fn door(&self, token: Token, link: Link) -> SideDoor {
        SideDoor { dial: self.dial.clone(), service: Service::Voice, port: 0, token, link }
    }

    pub fn order(&mut self, player: usize, order: Order) {
        self.players[player].obey(self.now, order);
    }

    pub fn status(&self, player: usize) -> Status {
        self.players[player].status(self.now)
    }

    pub fn speak(&mut self, player: usize, settings: CaptureSettings, sound: Vec<f32>) {
        self.speak_from(player, settings, Mouth::new(sound, RATE, 1.0));
    }

    pub fn speak_from(&mut self, player: usize, settings: CaptureSettings, source: impl Source + 'static) {
        self.order(player, Order::Capture(settings));
        self.order(player, Order::Source(Some(Box::new(source))));
    }

    pub fn record(&mut self, player: usize) -> Tape {
        let tape = Tape::new(1);
        self.order(player, Order::Mix(Some(Box::new(tape.clone()))));
        tape
    }

    pub fn run(&mut self, seconds: f64) {
        let end = self.now + Duration::from_secs_f64(seconds);
        while self.now < end {
            self.relay.run(self.now);
            self.players.iter_mut().for_each(|player| player.run(self.now));
            self.now += STEP;
        }
    }

    /// What player 0 hears of player 1, from the moment that it starts until half a second after it ends.
    pub fn hear(&mut self, settings: CaptureSettings, sound: &[f32]) -> Vec<f32> {
        let tape = self.record(0);
        self.speak(1, settings, sound.to_vec());
        self.run(sound.len() as f64 / RATE as f64 + 0.5);
        tape.take()
    }
}

/// How faithful speech is at this loss, in dB: with concealment alone, and with FEC. Both lose the same packets.
pub fn fidelity_without_and_with_fec(speech: &[f32], loss: f32) -> [f64; 2] {
    let perfect = Room::new(2, Link::PERFECT).hear(RAW, speech);
    [false, true].map(|uses_fec| {
        let mut room = Room::new(2, Link::PERFECT.loss(loss));
        room.players[0].playback.uses_fec = uses_fec;
        super::meters::fidelity_db(&perfect, &room.hear(RAW, speech))
    })
}

/// How much quieter denoising makes what is heard of a sound, in dB, after its first second.
pub fn removed_db(sound: &[f32]) -> f32 {
    let level = |settings| super::meters::level_db(&Room::new(2, Link::PERFECT).hear(settings, sound)[RATE..]);
    level(RAW) - level(DENOISED)
}
