//! Sends each command several times, and more often when the server reports that it ran dry.

use std::time::Duration;

use arrayvec::ArrayVec;
use tickwire_wire::{
    Acknowledgement, BitWriter, Command, CommandPacket, MAX_COMMANDS_PER_PACKET, MAX_UNRELIABLE_BYTES,
};

use crate::settings::{MIN_REDUNDANCY, REDUNDANCY_CALM, REDUNDANCY_STEP};

#[derive(Debug)]
pub(crate) struct CommandSender {
    recent: ArrayVec<Command, MAX_COMMANDS_PER_PACKET>,
    redundancy: usize,
    starvations: u8,
    calm_since: Duration,
}

impl CommandSender {
    pub fn new(now: Duration) -> Self {
        Self { recent: ArrayVec::new(), redundancy: MIN_REDUNDANCY, starvations: 0, calm_since: now }
    }

    pub fn redundancy(&self) -> usize {
        self.redundancy
    }

    /// Takes the server's wrapping count of starvations, and returns how many are new.
    pub fn observe(&mut self, now: Duration, starvations: u8) -> u8 {
        let new = starvations.wrapping_sub(std::mem::replace(&mut self.starvations, starvations));
        if new > 0 {
            self.redundancy = (self.redundancy + REDUNDANCY_STEP * usize::from(new)).min(MAX_COMMANDS_PER_PACKET);
            self.calm_since = now;
        } else if now >= self.calm_since + REDUNDANCY_CALM {
            self.redundancy = (self.redundancy - REDUNDANCY_STEP).max(MIN_REDUNDANCY);
            self.calm_since = now;
        }
        new
    }

    /// The packet for a new command. It repeats fewer old ones where they would not fit.
    pub fn packet<'a>(
        &mut self,
        command: Command,
        acknowledgement: Acknowledgement,
        out: &'a mut BitWriter,
    ) -> &'a [u8] {
        if self.recent.is_full() {
            self.recent.remove(0);
        }
        self.recent.push(command);
        for first in self.recent.len().saturating_sub(self.redundancy)..self.recent.len() {
            CommandPacket::write(acknowledgement, &self.recent[first..], out.clear());
            if out.len_bits() <= MAX_UNRELIABLE_BYTES * 8 {
                break;
            }
        }
        out.finish()
    }
}

#[cfg(test)]
mod tests {
    use tickwire_wire::{CommandNumber, MAX_COMMAND_DATA, Tick};

    use super::*;

    /// Sends ten commands with so many bytes of data, and returns how many the last packet holds.
    fn carried(sender: &mut CommandSender, data: usize) -> usize {
        let acknowledgement = Acknowledgement { newest: Tick(0), earlier: 0, held: Duration::ZERO };
        let counts = (0..10).map(|number| {
            let data = std::iter::repeat_n(number as u8, data).collect();
            let command = Command { number: CommandNumber(number), data, ..Command::default() };
            CommandPacket::read(sender.packet(command, acknowledgement, &mut BitWriter::default()))
                .unwrap()
                .commands
                .len()
        });
        counts.collect::<Vec<_>>()[9]
    }

    #[test]
    fn each_starvation_adds_two_up_to_eight_and_five_quiet_seconds_back_off() {
        let mut sender = CommandSender::new(Duration::ZERO);
        let counts = [(0, 0), (1, 1), (2, 3), (6, 3), (7, 3), (12, 3), (17, 3)].map(|(second, starvations)| {
            sender.observe(Duration::from_secs(second), starvations);
            carried(&mut sender, 0)
        });
        assert_eq!(counts, [3, 5, 8, 8, 6, 4, 3]);
    }

    #[test]
    fn large_commands_are_repeated_only_as_far_as_they_fit() {
        let mut sender = CommandSender::new(Duration::ZERO);
        sender.observe(Duration::ZERO, 9);
        assert_eq!(carried(&mut sender, MAX_COMMAND_DATA), 4);
    }
}
