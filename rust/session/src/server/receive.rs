//! Takes packets from clients. One that is at fault is dropped whole, and counted.

use std::time::Duration;

use tickwire_wire::{Channel, CommandPacket, ConnectionId, Reason, ToServer, ViewTime};

use super::conduct::Fault;
use super::input_buffer::Arrival;
use super::{Server, ServerEvent};

impl Server {
    /// Takes a packet that arrived at `at`.
    pub fn receive(&mut self, at: Duration, from: ConnectionId, channel: Channel, bytes: &[u8]) {
        let Some(index) = self.peer_ids.get(&from).and_then(|&id| self.peer_index(id)) else { return };
        if let Err(fault) = self.take_packet(index, at, channel, bytes) {
            self.stats.faults[fault as usize] += 1;
            if !self.peers[index].conduct.forgive(at, fault) {
                self.expel(index, fault.reason());
            }
        }
    }

    fn take_packet(&mut self, index: usize, at: Duration, channel: Channel, bytes: &[u8]) -> Result<(), Fault> {
        if bytes.len() > channel.max_bytes() {
            return Err(Fault::Oversized);
        }
        self.peers[index].conduct.admit(at, bytes.len())?;
        match channel {
            Channel::State => self.take_commands(index, at, &CommandPacket::read(bytes)?),
            Channel::Control | Channel::Loose => match ToServer::read(self.game().schema(), bytes)? {
                ToServer::Message(message) => self.take_message(index, at, channel, message),
                _ if channel == Channel::Loose => Err(Fault::Malformed),
                ToServer::Hello { version, greeting } => self.hello(index, version, greeting),
                ToServer::Proof(proof) => self.take_proof(index, proof),
                ToServer::Introduction(introduction) => self.take_introduction(index, introduction),
                ToServer::Ready { offer, game_hash, level_hash } => self.ready(index, offer, game_hash, level_hash),
                ToServer::Write(values) => self.take_write(index, at, values),
                ToServer::WantChecked(wanted) => {
                    self.peers[index].wants_checked = wanted;
                    Ok(())
                }
                // The client's own words are not passed on: a reason is shown to others as the server's.
                ToServer::Goodbye(_) => {
                    self.remove_peer(index, Reason::new("Left the match."));
                    Ok(())
                }
            },
            Channel::EngineReliable | Channel::EngineUnreliable if self.peers[index].is_member => {
                let (from, reliable) = (self.peers[index].id, channel.is_reliable());
                self.raise(ServerEvent::EnginePacket { from, reliable, bytes: bytes.to_vec() });
                Ok(())
            }
            _ => Err(Fault::Malformed),
        }
    }

    fn take_commands(&mut self, index: usize, at: Duration, packet: &CommandPacket) -> Result<(), Fault> {
        let (recorded, now) = (self.recorded, self.tick + self.ticks_owed(at) as i32);
        // Commands are still on their way when the level changes.
        let seat = self.peers[index].seat_mut();
        let Some(seat) = seat.filter(|seat| !seat.sender.log.predates(packet.acknowledgement.newest, recorded)) else {
            return Ok(());
        };
        let was_sent = |view| seat.sender.log.may_have_shown(view, recorded);
        if !was_sent(ViewTime::at(packet.acknowledgement.newest)) {
            return Err(Fault::ForgedView);
        }
        for command in packet.commands.iter().filter(|command| seat.input.lacks(command.number)) {
            if !(was_sent(command.view) && command.events.iter().all(|event| was_sent(event.view))) {
                return Err(Fault::ForgedView);
            }
            self.setting.game.read_command_data(&command.data)?;
        }
        seat.sender.log.acknowledge(packet.acknowledgement, at);
        let newest = packet.commands.iter().fold(Arrival::Duplicate, |_, command| seat.input.push(command, now));
        match newest {
            Arrival::Queued | Arrival::Duplicate => Ok(()),
            Arrival::Untimely => Err(Fault::Stale),
            Arrival::Overflow => Err(Fault::Flood),
        }
    }
}
