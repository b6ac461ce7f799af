//! A dedicated server's console, and the commands that the main thread carries out: `level`, `help` and the game's own.

use std::collections::BTreeMap;

use godot::prelude::*;
use tickwire_fleet::{Console, Lines, StandardInput};

use super::NetDedicated;
use crate::bridge::Outcome;
use crate::refusal::{OrReport, index_of};

const OWN_COMMANDS: [(&str, &str); 2] =
    [("level", "level NAME: moves the match to another level"), ("help", "help: lists the commands")];
/// The most lines of one frame.
const LINES_PER_FRAME: usize = 16;
/// The most lines from scripts that wait, and the most of the game's commands that are awaiting something.
const MAX_WAITING: usize = 1024;

/// The part of the console that outlasts a match.
#[derive(Default)]
pub(super) struct Commands {
    /// The game's own, by name, each with its help.
    handlers: BTreeMap<String, (String, Callable)>,
    input: StandardInput,
    from_scripts: Lines,
    suspended: Vec<(String, Outcome)>,
}

fn built_in() -> impl Iterator<Item = (&'static str, &'static str)> {
    Console::commands().chain(OWN_COMMANDS)
}

#[godot_api(secondary)]
impl NetDedicated {
    /// Adds a command of the game's own to the console, or replaces one. `help` is what follows its name in the list.
    ///
    /// The handler runs on the main thread, and gets the rest of the line as one [String]. It may await, for example
    /// [method NetSession.call_rules]. What it returns is printed, unless that is null.
    #[func]
    fn add_command(&mut self, name: String, help: String, handler: Callable) {
        let name = name.to_lowercase();
        let added = if name.is_empty() || name.contains(char::is_whitespace) {
            Err(format!("\"{name}\" is not one word"))
        } else if built_in().any(|(known, _)| known == name) {
            Err(format!("\"{name}\" is built in; choose another name"))
        } else if handler.get_argument_count() != 1 {
            // The engine would drop a call that does not fit, and say nothing.
            Err(format!("the handler of \"{name}\" must take one argument, the rest of the line"))
        } else {
            self.commands.handlers.insert(name, (help, handler));
            Ok(())
        };
        added.or_report("NetDedicated.add_command");
    }

    /// Has the console run a line as if it had been typed, in the next frame. The answer goes to the log.
    #[func]
    fn run_command(&mut self, line: String) {
        let lines = &mut self.commands.from_scripts;
        let taken = if self.serving.is_none() {
            Err("the session is not serving".into())
        } else if line.contains(['\n', '\r']) {
            Err("give one line at a time".into())
        } else if lines.waiting() == MAX_WAITING {
            Err(format!("at most {MAX_WAITING} lines may wait"))
        } else {
            lines.feed(line.as_bytes());
            lines.end_line();
            Ok(())
        };
        taken.or_report("NetDedicated.run_command");
    }
}

impl NetDedicated {
    /// Runs the lines that have come. A command may end the match, or free this node.
    pub(super) fn attend_console(mut this: Gd<Self>) {
        let Some(console) = this.bind().console() else {
            // What was meant for one match must not reach the next.
            let commands = &mut this.bind_mut().commands;
            (commands.from_scripts, commands.suspended) = Default::default();
            return;
        };
        this.bind_mut().commands.suspended.retain(|(name, outcome)| !answer(&console, name, outcome));
        for _ in 0..LINES_PER_FRAME {
            let line = this.is_instance_valid().then(|| this.bind_mut().take_line()).flatten();
            let Some(line) = line else { return };
            line.and_then(|line| Self::obey(&mut this, &console, &line))
                .unwrap_or_else(|problem| console.reply(&problem));
        }
    }

    fn console(&self) -> Option<Console> {
        self.serving.as_ref().map(|serving| serving.console.clone())
    }

    fn take_line(&mut self) -> Option<Result<String, String>> {
        self.console().filter(Console::is_idle)?;
        let Commands { from_scripts, input, .. } = &mut self.commands;
        from_scripts.take().or_else(|| self.read_stdin.then(|| input.take_line())?)
    }

    fn obey(this: &mut Gd<Self>, console: &Console, line: &str) -> Result<(), String> {
        let (name, text) = Console::split(line);
        let handler = this.bind().commands.handlers.get(&name).map(|(_, handler)| handler.clone());
        match (name.as_str(), handler) {
            ("help", _) => {
                built_in().for_each(|(_, help)| console.reply(help));
                this.bind()
                    .commands
                    .handlers
                    .iter()
                    .for_each(|(name, (help, _))| console.reply(&format!("{name} {help}")));
            }
            ("level", _) => {
                let running =
                    this.bind().session().and_then(|session| session.bind().running()).ok_or("the match has ended")?;
                let level = text.trim_matches('"');
                let names = running.game.levels.iter().map(|(name, _)| name.as_str());
                let in_any_case = names.clone().find(|name| name.to_lowercase() == level.to_lowercase());
                let level =
                    index_of("level", level, names).map(|_| level).or_else(|unknown| in_any_case.ok_or(unknown))?;
                running.change_level(level)?;
            }
            (_, Some(_)) if this.bind().commands.suspended.len() == MAX_WAITING => {
                return Err(format!("{MAX_WAITING} commands have yet to finish"));
            }
            (_, Some(handler)) => {
                let outcome = Outcome::of_callable(&handler, text);
                if !answer(console, &name, &outcome) && this.is_instance_valid() {
                    this.bind_mut().commands.suspended.push((name, outcome));
                }
            }
            _ if console.submit(&name, text) => {}
            _ => return Err(format!("there is no command {name:?}; `help` lists them")),
        }
        Ok(())
    }
}

/// Prints what one of the game's commands has returned. Tells whether it has.
fn answer(console: &Console, name: &str, outcome: &Outcome) -> bool {
    match outcome.result().map(|result| result.map(|parcel| parcel.open())) {
        None => return false,
        Some(Ok(value)) if value.is_nil() => {}
        Some(Ok(value)) => console.reply(&value.to_string()),
        Some(Err(problem)) => console.reply(&format!("{name} failed: {problem}")),
    }
    true
}
