//! Takes packets from the server.

use std::time::Duration;

use tickwire_wire::{Call, Channel, Reason, ReliablePacket, ToClient, WireError, read_occurrences};

use super::joining::Phase;
use super::{Client, ClientEvent};

impl Client {
    /// Takes a packet that arrived at `at`.
    pub fn receive(&mut self, at: Duration, channel: Channel, bytes: &[u8]) {
        if let Err(error) = self.take_packet(at, channel, bytes) {
            self.shared.stats.packets_dropped += 1;
            // Nothing that follows a lost reliable packet can be trusted to make sense.
            if channel.is_reliable() {
                self.leave(Reason::new(format!("The server sent something unreadable: {error}.")));
            }
        }
    }

    fn take_packet(&mut self, at: Duration, channel: Channel, bytes: &[u8]) -> Result<(), WireError> {
        match (channel, &mut self.phase) {
            (_, Phase::Connecting | Phase::Closed) => return Ok(()),
            (Channel::Control, Phase::Greeting(..)) => {
                self.take_answer_to_greeting(at, ToClient::read(self.game.schema(), bytes)?);
                return Ok(());
            }
            (Channel::State, Phase::Playing(presence)) => return presence.take_snapshot(&mut self.shared, at, bytes),
            (Channel::State, _) | (_, Phase::Greeting(..)) => return Ok(()),
            (Channel::Loose, _) => self.inbox.take_loose(bytes)?,
            _ => match ReliablePacket::read(channel, bytes)? {
                ReliablePacket::Plain(record) => return self.take_record(at, channel, record),
                ReliablePacket::Receipt(receipt) => return self.open_stream().take_receipt(receipt),
                ReliablePacket::Data { wants_receipt, bytes } => {
                    self.open_stream();
                    self.inbox.take_data(channel, wants_receipt, bytes)?;
                }
            },
        }
        let mut record = std::mem::take(&mut self.record);
        while !matches!(self.phase, Phase::Closed)
            && let Some(channel) = self.inbox.next(true, &mut record)?
        {
            match self.take_record(at, channel, &record) {
                Err(_) if channel == Channel::Loose => self.shared.stats.packets_dropped += 1,
                taken => taken?,
            }
        }
        self.record = record;
        Ok(())
    }

    fn take_record(&mut self, at: Duration, channel: Channel, record: &[u8]) -> Result<(), WireError> {
        match channel {
            Channel::Shots => self.take_occurrences(record),
            Channel::Control => self.take_control(at, ToClient::read(self.game.schema(), record)?),
            // What may be lost can overtake the welcome.
            Channel::Loose if self.player.is_none() => Ok(()),
            Channel::Loose if !Call::is_in(record) => match ToClient::read(self.game.schema(), record)? {
                message @ ToClient::Message(..) => self.take_control(at, message),
                _ => Err(WireError::Invalid("channel")),
            },
            _ => {
                let (call, stamp) = Call::read(record)?;
                if self.offered.as_ref().is_some_and(|offered| self.call_order.admits(&call, stamp, offered.number)) {
                    self.shared.events.push_back(ClientEvent::Call(call));
                }
                Ok(())
            }
        }
    }

    fn take_occurrences(&mut self, record: &[u8]) -> Result<(), WireError> {
        let (tick, steered) = read_occurrences(record, &mut self.occurrences)?;
        if let Phase::Playing(presence) = &mut self.phase {
            self.occurrences.iter().for_each(|&each| presence.take_occurrence(&mut self.shared, tick, steered, each));
        }
        Ok(())
    }
}
