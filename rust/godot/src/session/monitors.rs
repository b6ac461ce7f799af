//! Shows a match's costs in the debugger and to `Performance.get_custom_monitor`, and gives a debug run its bad link.

mod debugger;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::rc::Rc;

use godot::classes::Performance;
use godot::prelude::*;
use tickwire_session::Phase;
use tickwire_transport::Link;

use self::debugger::Feed;
use super::running::Running;
use crate::editor::settings::debug_link;
use crate::refusal::OrReport;

/// A total, and the seconds or ticks that it took. A monitor shows how the one grew against the other.
type Totals = Option<(f64, f64)>;

/// The monitors of one match. Of several matches in a process, the first has them.
#[derive(Default)]
pub(super) struct Monitors {
    names: RefCell<Vec<StringName>>,
    /// For each message type, how many the client has sent and how many it has received.
    messages: RefCell<Vec<[u64; 2]>>,
    feed: RefCell<Option<Feed>>,
}

impl Monitors {
    pub fn count_message(&self, kind: usize, is_received: bool) {
        if let Some(counts) = self.messages.borrow_mut().get_mut(kind) {
            counts[usize::from(is_received)] += 1;
        }
    }

    pub fn remove(&self) {
        drop(self.feed.take());
        self.names.take().iter().for_each(|name| Performance::singleton().remove_custom_monitor(name));
    }
}

impl Running {
    pub(super) fn add_monitors(self: &Rc<Self>) {
        if self.is_server() {
            for (phase, name) in Phase::NAMES.into_iter().enumerate() {
                self.monitor(format!("Tickwire tick (ms)/{name}"), move |running| {
                    running
                        .with_report(|report| (report.phases[phase].as_secs_f64() * 1000.0, report.stats.ticks as f64))
                });
            }
            self.monitor("Tickwire messages (per s)/taken by the server".into(), |running| {
                let rate = f64::from(running.game.options.rate.per_second());
                running.with_report(|report| (report.stats.messages_received as f64, report.stats.ticks as f64 / rate))
            });
        }
        if self.joined.borrow().is_some() {
            self.add_client_monitors();
        }
        if self.virtual_time.is_none() {
            self.monitors.feed.replace(Feed::open(self, self.apply_debug_link()));
        }
    }

    /// Gives the local player the project's simulated link, unless a script has set one. Returns the player's own link.
    fn apply_debug_link(&self) -> Link {
        let scripted = self.transport.bind().link;
        if scripted != Link::PERFECT || self.joined.borrow().is_none() {
            return if self.is_server() { Link::PERFECT } else { scripted };
        }
        let link = debug_link().or_report("The project's Tickwire > Debug settings");
        if link != Link::PERFECT {
            let (lag, jitter, loss) = (link.lag.as_millis(), link.jitter.as_millis(), link.loss * 100.0);
            godot_print!("Tickwire > Debug simulates {lag} ms of lag, {jitter} ms of jitter and {loss:.1}% loss.");
            self.set_player_link(link);
        }
        link
    }

    /// Changes only the local player's end, so that a host and a guest with the same settings each get them once.
    fn set_player_link(&self, link: Link) {
        self.joined.borrow_mut().iter_mut().for_each(|joined| joined.set_link(link));
    }

    fn add_client_monitors(self: &Rc<Self>) {
        let schema = self.game.core.schema();
        for (kind, layout) in schema.layouts.iter().enumerate() {
            let fields: BTreeSet<_> = layout.groups().iter().map(|group| Some(group.name.clone())).collect();
            for field in [None].into_iter().chain(fields) {
                let name = format!("Tickwire {} (B per s)/{}", layout.name(), field.as_deref().unwrap_or("all fields"));
                self.monitor(name, move |running| {
                    running.with_client(|client| {
                        let is_wanted = |each: &(&str, u64)| field.as_ref().is_none_or(|field| each.0 == field);
                        let bits: u64 = client.bits_of_type(kind).filter(is_wanted).map(|(_, bits)| bits).sum();
                        (bits as f64 / 8.0, client.stats().seconds)
                    })
                });
            }
        }
        self.monitors.messages.replace(vec![[0; 2]; schema.messages.len()]);
        for (kind, message) in schema.messages.iter().enumerate() {
            for (way, verb) in ["sent", "received"].into_iter().enumerate() {
                self.monitor(format!("Tickwire messages (per s)/{} {verb}", message.name), move |running| {
                    running.with_client(|client| {
                        (running.monitors.messages.borrow()[kind][way] as f64, client.stats().seconds)
                    })
                });
            }
        }
    }

    /// Each reading covers the time since the last one that had anything new.
    fn monitor(self: &Rc<Self>, name: String, totals: impl Fn(&Self) -> Totals + 'static) {
        let (name, running, last) = (StringName::from(&name), Rc::downgrade(self), Cell::new((0.0, 0.0, 0.0)));
        if Performance::singleton().has_custom_monitor(&name) {
            return;
        }
        let read = Callable::from_fn("monitor", move |_| {
            let (amount_before, span_before, _) = last.get();
            let now = running.upgrade().and_then(|running| totals(&running)).filter(|&(_, span)| span > span_before);
            if let Some((amount, span)) = now {
                last.set((amount, span, (amount - amount_before).max(0.0) / (span - span_before)));
            }
            last.get().2
        });
        Performance::singleton().add_custom_monitor(&name, &read);
        self.monitors.names.borrow_mut().push(name);
    }
}
