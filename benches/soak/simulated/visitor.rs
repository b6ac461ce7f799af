//! One player's visit: it joins on a bad link, fights, chats and talks, and ends in one of several ways.

use std::io::Cursor;
use std::time::Duration;

use fastrand::Rng;
use tickwire_replay::{ClipInbox, Recording, Replay};
use tickwire_runtime::Joined;
use tickwire_session::{Client, ClientEvent, ClientOptions};
use tickwire_sim::BotMode;
use tickwire_testkit::seconds;
use tickwire_testkit::skirmish::{Dash, chat};
use tickwire_transport::{Channel, Dial, Link, Service, SideLink};
use tickwire_wire::Reason;

use super::Tally;
use super::venue::{PASSWORD, Venue};

const FAREWELL: &str = "Time to go.";
/// The longest visit, and then time for its goodbye to get through.
pub const LONGEST_VISIT: Duration = seconds(45);
const LINGER: Duration = seconds(3);
/// Longer than it takes both ends to give a connection up.
const OUTAGE: Duration = seconds(12);

#[derive(Clone, Copy, Debug, PartialEq)]
enum Plan {
    Leave,
    /// It vanishes without a word, so the server holds its place until the grace period ends.
    Crash,
    /// Its link dies for a while, and it resumes.
    DropOut,
    BeKicked,
    GuessPassword,
}

pub struct Visitor {
    joined: Joined,
    plan: Plan,
    link: Link,
    arrival: Duration,
    departure: Duration,
    closed_at: Option<Duration>,
    frames: u16,
    dash: Dash,
    clips: ClipInbox,
    voice: Option<SideLink>,
}

impl Visitor {
    pub fn arrive(now: Duration, number: u64, venue: &Venue, rng: &mut Rng) -> Self {
        use Plan::*;
        let plan = [DropOut, Leave, Crash, GuessPassword, BeKicked, Leave][number as usize % 6];
        let password = if plan == GuessPassword { format!("guess {number}") } else { PASSWORD.into() };
        let options = ClientOptions { name: format!("Visitor {number}"), password, ..ClientOptions::default() };
        let mut client = Client::new(venue.hosting.server.borrow().game().clone(), options);
        client.set_autopilot(Some(BotMode::Fight), rng.u64(..));
        let mut joined =
            Joined::new(client, venue.dial.dial(Service::Game, 0).expect("a virtual network always dials"));
        let link = Link::rtt_ms(rng.u32(20..300)).jitter_ms(rng.u32(..40)).loss(rng.f32() * 0.1);
        let link = link.duplication(0.01).reordering(0.02);
        joined.dial = Some(venue.dial.clone());
        joined.set_link(link);
        let stay = seconds(rng.u64(if plan == DropOut { 30 } else { 5 }..(LONGEST_VISIT - LINGER).as_secs()));
        let (dash, clips) = Default::default();
        Self {
            joined,
            plan,
            link,
            arrival: now,
            departure: now + stay,
            closed_at: None,
            frames: 0,
            dash,
            clips,
            voice: None,
        }
    }

    /// Runs a frame, and tells whether the visit goes on.
    pub fn frame(&mut self, now: Duration, venue: &Venue, tally: &mut Tally) -> Result<bool, String> {
        self.frames += 1;
        if self.frames.is_multiple_of(30) {
            let is_out =
                self.plan == Plan::DropOut && (seconds(6)..seconds(6) + OUTAGE).contains(&(now - self.arrival));
            self.joined.set_link(if is_out { self.link.loss(1.0) } else { self.link });
            let _ = self.joined.client.send_message(now, chat("Good game.", &[]));
        }
        match (self.plan, self.joined.client.player()) {
            _ if now < self.departure => {}
            (Plan::Crash, _) => return Ok(false),
            (Plan::BeKicked, Some(id)) => venue.hosting.server.borrow_mut().kick(id, Reason::new(FAREWELL)),
            _ => self.joined.client.leave(Reason::new(FAREWELL)),
        }
        self.joined.frame(now, &mut self.dash);
        while let Some(event) = self.joined.client.poll_event() {
            match event {
                ClientEvent::LoadLevel(name) => {
                    let level = venue.levels.iter().find(|level| level.name == name).ok_or("a level is unknown")?;
                    self.joined.client.level_loaded(level.clone());
                }
                ClientEvent::Closed(reason) => self.close(now, reason.as_str(), tally)?,
                _ => {}
            }
        }
        self.use_side_channels(now, tally)?;
        Ok(self.closed_at.is_none_or(|at| now < at + LINGER))
    }

    fn close(&mut self, now: Duration, reason: &str, tally: &mut Tally) -> Result<(), String> {
        let stats = self.joined.client.stats();
        (self.closed_at, tally.resumed) = (Some(now), tally.resumed + stats.reconnects);
        match (self.plan, reason) {
            (Plan::GuessPassword, "The password is wrong.") => tally.wrong_passwords += 1,
            (_, FAREWELL) => tally.played += u64::from(stats.snapshots > 0),
            _ if reason.starts_with("The server is full") => tally.turned_away += 1,
            _ => return Err(format!("a visitor ({:?}, {:?}) was told: {reason}", self.plan, self.link)),
        }
        Ok(())
    }

    fn use_side_channels(&mut self, now: Duration, tally: &mut Tally) -> Result<(), String> {
        if let Some(clip) = self.clips.poll(now, self.joined.side_door(Service::Clips)) {
            let game = self.joined.client.game().clone();
            let opened = Recording::open(Cursor::new(clip)).and_then(|recording| Replay::new(recording, game));
            opened.map_err(|error| format!("a kill cam {error}"))?;
            tally.kill_cams += 1;
        }
        let door = self.joined.side_door(Service::Voice);
        if self.voice.as_ref().map(SideLink::door) != door.as_ref() {
            self.voice = door.map(SideLink::new);
        }
        if let Some(voice) = &mut self.voice {
            while voice.poll(now).is_some() {}
            // The relay does not look into the Opus.
            if self.frames % 150 < 30 {
                voice.send(now, Channel::State, &[&self.frames.to_le_bytes()[..], &[0; 60]].concat());
            }
            voice.flush(now);
        }
        Ok(())
    }
}
