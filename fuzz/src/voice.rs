//! The voice channel both ways: tokens and speech into the relay, and the relay's packets into a listener's mix.

use std::time::Duration;

use tickwire_transport::{Channel, Event, Service};
use tickwire_voice::{Member, Order, Outlet, Pace, Relay, SAMPLE_RATE, VoiceClient, VoiceError};
use tickwire_wire::{EntityId, Token};

use super::script::{Script, Step};
use super::side::{PLAYER, Side, TOKEN};

const OTHER: (EntityId, Token) = (EntityId(3), Token([3; 16]));
/// Any bytes are Opus after a first one that says 20 ms of wideband speech.
const OPUS: &[u8] = b"\x48\x82\xb4\x11\x9d\x3c\x70\x05\xe1\x42\x66\x0b";
/// Decoding is slow, so the listener's clock stops here.
const LONGEST: Duration = Duration::from_millis(600);

/// An opcode's low three bits are a channel, the next is the caller, and the rest let time pass.
fn read(opcode: u8) -> (Channel, usize, Duration) {
    let wait = Duration::from_millis(5 * u64::from(opcode >> 4).pow(2));
    (Channel::ALL[usize::from(opcode & 7) % 6], usize::from(opcode >> 3 & 1), wait)
}

pub fn seeds(to_relay: Script, mut from_relay: Script) -> (Script, Script) {
    let mut to_relay = to_relay.with(0, TOKEN.0).with(8, OTHER.1.0).with(8, [9, 0, 0, 0, 0, 0, 0, 0]);
    for number in [0, 1, 3, 2, 4, 6, 7, 8] {
        let packet = [&[number, 0, if number == 8 { 0x81 } else { 1 }], OPUS].concat();
        to_relay.add(0x21, &packet);
        from_relay.add(0x21, [&OTHER.0.0.to_le_bytes()[..], &packet].concat());
    }
    (to_relay, from_relay)
}

pub fn relay(steps: &[Step]) -> u64 {
    let Side { listener, mut passes, door } = Side::open(Service::Voice);
    passes.grant([(PLAYER, TOKEN), OTHER]);
    let (mut relay, mut now) = (Relay::new(listener), Duration::ZERO);
    relay.routing.members.extend([PLAYER, OTHER.0].map(|id| Member { id, ..Member::default() }));
    let mut callers = [(); 2].map(|()| (door.dial.dial(Service::Voice, 0).expect("loopback always dials"), None));
    for &(opcode, body) in steps {
        let (channel, caller, wait) = read(opcode);
        let (transport, connection) = &mut callers[caller];
        now += wait;
        while let Some(event) = transport.poll(now) {
            if let Event::Connected(id) = event {
                *connection = Some(id);
            }
        }
        connection.iter().for_each(|&to| transport.send(now, to, channel, body));
        transport.flush(now);
        relay.run(now);
    }
    relay.stats().forwarded
}

struct Ear(Pace);

impl Outlet for Ear {
    fn wanted(&mut self, now: Duration) -> usize {
        self.0.take(now, Duration::ZERO)
    }

    fn play(&mut self, samples: &[f32]) -> Result<(), VoiceError> {
        assert!(samples.iter().all(|sample| sample.abs() <= 1.0), "the mix is out of range");
        Ok(())
    }
}

pub fn listen(steps: &[Step]) -> u64 {
    let Side { mut listener, door, passes: _passes } = Side::open(Service::Voice);
    let (mut client, mut now) = (VoiceClient::default(), Duration::ZERO);
    client.obey(now, Order::Door(Some(door)));
    client.obey(now, Order::Mix(Some(Box::new(Ear(Pace::new(SAMPLE_RATE.into()))))));
    let (greeting, tail) = ([(1, &[][..]); 3], [(0x31, &[][..]); 3]);
    for &(opcode, body) in greeting.iter().chain(steps).chain(&tail) {
        let (channel, _, wait) = read(opcode);
        now = LONGEST.min(now + wait);
        while listener.poll(now).is_some() {}
        listener.send(now, PLAYER, channel, body);
        listener.flush(now);
        client.run(now);
    }
    client.status(now).packets_received
}
