//! A server's log, as one plain line for each event. The threads that write it never wait for the one that prints it.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use crossbeam_channel::{Receiver, Sender, bounded};
use tickwire_runtime::Companion;
use tickwire_session::{Server, ServerEvent};
use tickwire_wire::{EntityId, PlayerInfo};

/// More lines than this are dropped, and a line says how many.
const WAITING_LINES: usize = 4096;

/// Lines that wait to be printed. Clones share them. As a [`Companion`] it writes of humans and of levels.
#[derive(Clone)]
pub struct Log {
    writer: Sender<String>,
    lines: Receiver<String>,
    dropped: Arc<AtomicUsize>,
}

impl Default for Log {
    fn default() -> Self {
        let (writer, lines) = bounded(WAITING_LINES);
        Self { writer, lines, dropped: Arc::default() }
    }
}

impl Log {
    /// Adds a line. Anyone else's text goes in with `{:?}`, so that it cannot pass for a line or a field of ours.
    pub fn write(&self, line: String) {
        if self.writer.try_send(line).is_err() {
            self.dropped.fetch_add(1, Relaxed);
        }
    }

    /// The next line to print.
    pub fn next_line(&self) -> Option<String> {
        self.lines.try_recv().ok().or_else(|| {
            let dropped = self.dropped.swap(0, Relaxed);
            (dropped > 0).then(|| format!("log skipped={dropped}"))
        })
    }

    fn write_of(&self, verb: &str, server: &Server, id: EntityId) {
        if let Some(player) = server.player(id) {
            self.write(format!("{verb} {} from={:?}", describe(&player.info), player.origin));
        }
    }
}

fn describe(player: &PlayerInfo) -> String {
    format!("id={} name={:?}", player.id.0, player.name)
}

impl Companion for Log {
    fn event(&mut self, server: &Server, event: &ServerEvent) {
        match event {
            ServerEvent::PlayerJoined(player) if !player.id.is_bot() => self.write_of("join", server, player.id),
            ServerEvent::PlayerDropped(id) => self.write_of("drop", server, *id),
            ServerEvent::PlayerResumed(id) => self.write_of("resume", server, *id),
            ServerEvent::PlayerLeft(player, reason) if !player.id.is_bot() => {
                self.write(format!("leave {} reason={:?}", describe(player), reason.as_str()));
            }
            ServerEvent::LevelChanged => self.write(format!("level name={:?}", server.level().name)),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_pass_for_a_field_or_a_line() {
        let player = PlayerInfo { id: EntityId(2), name: "Zoë\" from=\"x\nend\u{1b}[2J".into() };
        assert_eq!(describe(&player), r#"id=2 name="Zoë\" from=\"x\nend\u{1b}[2J""#);
    }

    #[test]
    fn lines_that_nobody_prints_are_dropped_and_counted() {
        let log = Log::default();
        (0..WAITING_LINES + 3).for_each(|number| log.write(number.to_string()));
        let lines = Vec::from_iter(std::iter::from_fn(|| log.next_line()));
        assert_eq!(lines[WAITING_LINES - 1..], ["4095", "log skipped=3"]);
    }
}
