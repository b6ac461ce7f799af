//! An operator's commands to a running server. The answers go to its log.

mod input;
mod lines;
mod players;

use std::sync::{Arc, Mutex};
use std::time::Duration;

pub use input::StandardInput;
pub use lines::Lines;
use tickwire_runtime::Companion;
use tickwire_session::Server;

use crate::Log;

/// A command that the server's own thread carries out.
type Action = fn(&mut Server, &str, &Log) -> Result<(), String>;

/// The name, the help and the action of each of those.
const COMMANDS: [(&str, &str, Action); 5] = [
    ("status", "status: shows the level and the players", players::status),
    ("kick", "kick PLAYER [REASON]: disconnects a player, given by id or by name", players::kick),
    ("ban", "ban PLAYER [TIME] [REASON]: also refuses its origin, for good or for a time such as 30m", players::ban),
    ("bans", "bans: lists the bans", players::bans),
    ("unban", "unban ORIGIN: lifts a ban", players::unban),
];

/// Hands one command at a time to a server's thread. Clones share it, and one rides there as a [`Companion`].
#[derive(Clone)]
pub struct Console {
    waiting: Arc<Mutex<Option<(Action, String)>>>,
    log: Log,
}

impl Console {
    /// A console that answers in this log.
    pub fn new(log: Log) -> Self {
        Self { waiting: Arc::default(), log }
    }

    /// The name and the help of each command that [`Self::submit`] takes.
    pub fn commands() -> impl Iterator<Item = (&'static str, &'static str)> {
        COMMANDS.into_iter().map(|(name, help, _)| (name, help))
    }

    /// A line's command in lower case, and the text after it.
    pub fn split(line: &str) -> (String, &str) {
        let (name, text) = line.trim().split_once(char::is_whitespace).unwrap_or((line.trim(), ""));
        (name.to_lowercase(), text.trim_start())
    }

    /// Whether the last command has been answered. Waiting for that keeps the answers in order.
    pub fn is_idle(&self) -> bool {
        self.waiting.try_lock().is_ok_and(|waiting| waiting.is_none())
    }

    /// While it is idle, has the server carry a command out. Tells whether there is one of this name.
    pub fn submit(&self, name: &str, text: &str) -> bool {
        let action = COMMANDS.into_iter().find(|(known, ..)| *known == name).map(|(.., action)| action);
        if let Ok(mut waiting) = self.waiting.lock() {
            *waiting = action.map(|action| (action, text.into()));
        }
        action.is_some()
    }

    /// Writes an answer, which may hold anyone's text: no line of it can pass for an event, or steer a terminal.
    pub fn reply(&self, text: &str) {
        for line in text.lines() {
            let escape =
                |each: char| if each.is_control() { each.escape_default().collect() } else { each.to_string() };
            self.log.write(format!("console {}", String::from_iter(line.chars().map(escape))));
        }
    }
}

impl Companion for Console {
    fn after_tick(&mut self, _now: Duration, server: &mut Server) {
        if let Ok(mut waiting) = self.waiting.try_lock()
            && let Some((action, text)) = waiting.take()
            && let Err(problem) = action(server, &text, &self.log)
        {
            self.reply(&problem);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_cannot_pass_for_an_event() {
        let log = Log::default();
        Console::new(log.clone()).reply("Zoë\nend\u{1b}[2J");
        assert_eq!(Vec::from_iter(std::iter::from_fn(|| log.next_line())), ["console Zoë", r"console end\u{1b}[2J"]);
    }
}
