use std::sync::Arc;
use std::time::Duration;

use tickwire_wire::{Channel, EntityId, Token};

use crate::{Dial, Entrances, Event, Link, Passes, Service, SideDoor, SideEvent, SideLink, SideListener};

const ANNA: (EntityId, Token) = (EntityId(2), Token([2; 16]));
const RATE: u32 = 50;

struct Side {
    listener: SideListener,
    passes: Passes,
    dial: Arc<dyn Dial>,
    now: Duration,
}

impl Side {
    fn new() -> Self {
        let mut entrances = Entrances::default();
        let dial = Arc::new(entrances.open_loopback(1));
        let (listener, mut passes) = SideListener::new(entrances.voice, RATE);
        passes.grant([ANNA]);
        Self { listener, passes, dial, now: Duration::ZERO }
    }

    fn link(&self, token: Token) -> SideLink {
        SideLink::new(SideDoor {
            dial: self.dial.clone(),
            service: Service::Voice,
            port: 0,
            token,
            link: Link::PERFECT,
        })
    }

    /// What the listener hears in a tenth of a second.
    fn run(&mut self, link: &mut SideLink) -> Vec<String> {
        let mut heard = Vec::new();
        for _ in 0..10 {
            self.now += Duration::from_millis(10);
            while link.poll(self.now).is_some() {}
            while let Some(event) = self.listener.poll(self.now) {
                heard.push(match event {
                    SideEvent::Entered(id) => format!("{} entered", id.0),
                    SideEvent::Packet { from, bytes, .. } => format!("{} sent {bytes:?}", from.0),
                    SideEvent::Left(id) => format!("{} left", id.0),
                });
            }
        }
        heard
    }
}

#[test]
fn a_token_opens_the_channel_both_ways() {
    let mut side = Side::new();
    let mut link = side.link(ANNA.1);
    assert_eq!(side.run(&mut link), ["2 entered"]);
    link.send(side.now, Channel::State, &[7]);
    assert_eq!(side.run(&mut link), ["2 sent [7]"]);
    side.listener.send(side.now, ANNA.0, Channel::Control, &[8]);
    assert_eq!(link.poll(side.now), Some((Channel::Control, &[8][..], side.now)));
}

#[test]
fn a_wrong_token_is_dropped_and_counted() {
    let mut side = Side::new();
    let mut link = side.link(Token([3; 16]));
    assert!(side.run(&mut link).is_empty() && !link.is_open());
    assert_eq!(side.listener.traffic().packets_dropped, 1);
}

#[test]
fn an_expired_token_ends_its_connection_and_opens_no_other() {
    let mut side = Side::new();
    let mut link = side.link(ANNA.1);
    side.run(&mut link);
    side.passes.grant([]);
    assert_eq!(side.run(&mut link), ["2 left"]);
    assert!((0..30).all(|_| side.run(&mut link).is_empty() && !link.is_open()));
    side.passes.grant([ANNA]);
    assert!((0..100).any(|_| side.run(&mut link) == ["2 entered"]));
}

#[test]
fn a_flood_is_cut_to_the_rate() {
    let mut side = Side::new();
    let mut link = side.link(ANNA.1);
    side.run(&mut link);
    (0..1000).for_each(|_| link.send(side.now, Channel::State, &[0]));
    assert_eq!(side.run(&mut link).len(), RATE as usize);
}

#[test]
fn a_connection_that_shows_nothing_is_ended() {
    let mut side = Side::new();
    let mut silent = side.dial.dial(Service::Voice, 0).unwrap();
    assert!(matches!(silent.poll(side.now), Some(Event::Connected(_))));
    for second in [0, 4, 7].map(Duration::from_secs) {
        assert_eq!(side.listener.poll(second), None);
        assert_eq!(matches!(silent.poll(second), Some(Event::Disconnected(..))), second.as_secs() == 7);
    }
}
