//! Sends each command several times: more often when the server has run dry, and less often on a congested link.

use std::collections::VecDeque;
use std::time::Duration;

use tickwire_wire::{
    Acknowledgement, BitWriter, Button, Command, CommandPacket, MAX_COMMANDS_PER_PACKET, MAX_UNRELIABLE_BYTES, TickRate,
};

use crate::buttons::BuiltInButtons;
use crate::settings::*;

/// The most commands that a frame sends again.
const MOST_REPEATED: usize = 2 * MAX_COMMANDS_PER_PACKET;
/// How many times a command goes on a congested link.
const THINNED_REDUNDANCY: usize = 2;

/// Give it each command, and have it send at the end of each frame.
#[derive(Debug)]
pub(crate) struct CommandSender {
    rate: TickRate,
    recent: VecDeque<Command>,
    unsent: usize,
    redundancy: usize,
    starvations: u8,
    calm_since: Duration,
    thinned_until: Duration,
    thinned_time: Duration,
}

impl CommandSender {
    pub fn new(rate: TickRate, now: Duration) -> Self {
        Self {
            rate,
            recent: VecDeque::new(),
            unsent: 0,
            redundancy: MIN_REDUNDANCY,
            starvations: 0,
            calm_since: now,
            thinned_until: Duration::ZERO,
            thinned_time: Duration::ZERO,
        }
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

    /// Hears that packets are queueing. That may be on the way up, which only the client can relieve.
    pub fn hear_of_congestion(&mut self, now: Duration) {
        if now >= self.thinned_until {
            let is_back = now < self.thinned_until + 2 * THINNED_TIME;
            self.thinned_time = (self.thinned_time * 2 * u32::from(is_back)).clamp(THINNED_TIME, LONGEST_THINNED_TIME);
        }
        self.thinned_until = now + self.thinned_time;
    }

    pub fn add(&mut self, command: Command) {
        self.recent.push_back(command);
        self.unsent += 1;
    }

    /// Enough frames to reach back to the oldest press that has yet to go [`PRESS_REDUNDANCY`] times.
    fn redundancy_for_presses(&self) -> usize {
        let is_press = |command: &Command| {
            command.pressed.0 != 0 || command.held.has(Button::FIRE) || command.held.has(Button::ALT_FIRE)
        };
        let per_frame = self.unsent.max(1);
        let mut recent = self.recent.iter().rev().take(PRESS_REDUNDANCY * per_frame);
        recent.rposition(is_press).map_or(0, |age| age / per_frame + 1)
    }

    /// Sends the new commands, after as many old ones as cover the loss of the last few frames' packets.
    pub fn send(
        &mut self,
        now: Duration,
        acknowledgement: Acknowledgement,
        out: &mut BitWriter,
        mut send: impl FnMut(&[u8]),
    ) {
        let (least, redundancy) = match now < self.thinned_until {
            true => (self.rate.scale(THINNED_TICKS) as usize, THINNED_REDUNDANCY),
            false => (1, self.redundancy.max(self.redundancy_for_presses())),
        };
        if self.unsent < least {
            return;
        }
        let carried = self.unsent + (self.unsent * (redundancy - 1)).min(MOST_REPEATED);
        let recent = &*self.recent.make_contiguous();
        let mut left = &recent[recent.len().saturating_sub(carried)..];
        while !left.is_empty() {
            for count in (1..=left.len().min(MAX_COMMANDS_PER_PACKET)).rev() {
                CommandPacket::write(acknowledgement, &left[..count], out.clear());
                if count == 1 || out.len_bits() <= MAX_UNRELIABLE_BYTES * 8 {
                    left = &left[count..];
                    break;
                }
            }
            send(out.finish());
        }
        self.recent.drain(..self.recent.len().saturating_sub(MOST_REPEATED));
        self.unsent = 0;
    }
}

#[cfg(test)]
mod tests {
    use tickwire_wire::{CommandNumber, MAX_COMMAND_DATA, Tick};

    use super::*;

    /// Runs ten frames of so many commands, and returns how many each packet of the last holds.
    fn carried(sender: &mut CommandSender, second: u64, per_frame: u32, data: usize) -> Vec<usize> {
        let acknowledgement = Acknowledgement { newest: Tick(0), earlier: 0, held: Duration::ZERO };
        let mut counts = Vec::new();
        for frame in 0..10 {
            for number in frame * per_frame..(frame + 1) * per_frame {
                let data = std::iter::repeat_n(number as u8, data).collect();
                sender.add(Command { number: CommandNumber(number), data, ..Command::default() });
            }
            counts.clear();
            sender.send(Duration::from_secs(second), acknowledgement, &mut BitWriter::default(), |packet| {
                counts.push(CommandPacket::read(packet).unwrap().commands.len())
            });
        }
        counts
    }

    fn sender() -> CommandSender {
        CommandSender::new(TickRate::DEFAULT, Duration::ZERO)
    }

    #[test]
    fn each_starvation_adds_two_up_to_eight_and_five_quiet_seconds_back_off() {
        let mut sender = sender();
        let counts = [(0, 0), (1, 1), (2, 3), (6, 3), (7, 3), (12, 3), (17, 3)].map(|(second, starvations)| {
            sender.observe(Duration::from_secs(second), starvations);
            carried(&mut sender, second, 1, 0)[0]
        });
        assert_eq!(counts, [3, 5, 8, 8, 6, 4, 3]);
    }

    #[test]
    fn a_press_goes_in_six_packets() {
        let acknowledgement = Acknowledgement { newest: Tick(0), earlier: 0, held: Duration::ZERO };
        let (mut sender, mut copies) = (sender(), 0);
        for number in 0..20 {
            let mut command = Command { number: CommandNumber(number), ..Command::default() };
            command.pressed.set(Button::JUMP, number == 5);
            sender.add(command);
            sender.send(Duration::ZERO, acknowledgement, &mut BitWriter::default(), |packet| {
                copies += CommandPacket::read(packet).unwrap().commands.iter().filter(|it| it.number.0 == 5).count();
            });
        }
        assert_eq!(copies, PRESS_REDUNDANCY);
    }

    #[test]
    fn a_slow_frame_repeats_whole_frames_and_large_commands_take_more_packets() {
        assert_eq!(carried(&mut sender(), 0, 4, 0), [8, 4]);
        assert_eq!(carried(&mut sender(), 0, 2, MAX_COMMAND_DATA), [4, 2]);
    }

    #[test]
    fn congestion_thins_packets_for_a_time_that_doubles_when_it_returns() {
        let mut sender = sender();
        sender.hear_of_congestion(Duration::from_secs(10));
        assert_eq!([carried(&mut sender, 11, 1, 0), carried(&mut sender, 12, 1, 0)], [[4], [3]]);
        sender.hear_of_congestion(Duration::from_secs(13));
        assert_eq!([carried(&mut sender, 16, 1, 0), carried(&mut sender, 17, 1, 0)], [[4], [3]]);
    }
}
