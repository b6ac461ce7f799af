//! The twin of Godot's timer, which refuses to start outside a running tree.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use godot::classes::notify::NodeNotification;
use godot::prelude::*;

use super::Handle;
use super::runner::script_of;
use super::tree::Stepping;
use crate::refusal::OrReport;

/// A timer with fewer seconds left has run out, and what is left is the error of its subtractions.
const DUST: f64 = 1e-6;

/// A timer's state, which a tick reads without binding its node.
#[derive(Default)]
struct Countdown {
    wait: Cell<f64>,
    /// It is none while the timer is stopped.
    left: Cell<Option<f64>>,
    is_one_shot: Cell<bool>,
    is_paused: Cell<bool>,
    is_listed: Cell<bool>,
}

/// A [Timer] for the server's scenes, with the same members. It counts the match's ticks.
///
/// To port a scene, change its timer's type to this. It runs only on the server, under the rules or an entity.
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct NetTimer {
    /// The seconds from [method start] to [signal timeout]. It times out at most once a tick.
    #[export(range = (0.001, 4096.0, 0.001, or_greater, exp, suffix = "s"))]
    #[var(get = get_wait_time, set = set_wait_time)]
    wait_time: PhantomVar<f64>,
    /// Whether it stops when it times out, and does not start again.
    #[export]
    #[var(get = is_one_shot, set = set_one_shot)]
    one_shot: PhantomVar<bool>,
    /// Whether it starts as it is added.
    #[export]
    autostart: bool,
    /// While true, it does not count.
    #[var(get = is_paused, set = set_paused)]
    paused: PhantomVar<bool>,
    /// The seconds until [signal timeout], or 0 if it is stopped.
    #[var(no_set, get = get_time_left)]
    time_left: PhantomVar<f64>,
    #[init(val = Rc::new(Countdown { wait: Cell::new(1.0), ..Countdown::default() }))]
    countdown: Rc<Countdown>,
    base: Base<Node>,
}

#[godot_api]
impl INode for NetTimer {
    fn on_notification(&mut self, what: NodeNotification) {
        let is_added = matches!(what, NodeNotification::PARENTED | NodeNotification::READY);
        if is_added && self.autostart && Handle::above(&self.to_gd().upcast()).is_some() {
            self.autostart = false;
            self.start(-1.0);
        }
    }
}

#[godot_api]
impl NetTimer {
    /// Emitted when the time has run out.
    #[signal]
    fn timeout();

    /// Starts it, or starts it again. A time above 0 becomes its [member wait_time].
    #[func]
    fn start(&self, #[opt(default = -1.0)] time_sec: f64) {
        if time_sec > 0.0 || time_sec.is_nan() {
            self.set_wait_time(time_sec);
        }
        let Some(handle) = Handle::above(&self.to_gd().upcast()) else {
            return godot_error!("NetTimer.start: add it under the rules or an entity first. In a view, use a Timer");
        };
        handle.with("NetTimer.start", |authority| {
            self.countdown.left.set(Some(self.countdown.wait.get()));
            if !self.countdown.is_listed.replace(true) {
                authority.stepping.node_timers.0.borrow_mut().push((self.to_gd().upcast(), self.countdown.clone()));
            }
            Ok(())
        });
    }

    /// Stops it, without [signal timeout].
    #[func]
    fn stop(&mut self) {
        self.autostart = false;
        self.countdown.left.set(None);
    }

    /// Whether it has been stopped, has run out or has not been started.
    #[func]
    fn is_stopped(&self) -> bool {
        self.countdown.left.get().is_none()
    }

    #[func]
    fn get_wait_time(&self) -> f64 {
        self.countdown.wait.get()
    }

    #[func]
    fn set_wait_time(&self, seconds: f64) {
        let checked = (seconds > 0.0).then(|| self.countdown.wait.set(seconds));
        checked.ok_or_else(|| format!("it is {seconds}, but must be above 0")).or_report("NetTimer.wait_time");
    }

    #[func]
    fn is_one_shot(&self) -> bool {
        self.countdown.is_one_shot.get()
    }

    #[func]
    fn set_one_shot(&self, one_shot: bool) {
        self.countdown.is_one_shot.set(one_shot);
    }

    #[func]
    fn is_paused(&self) -> bool {
        self.countdown.is_paused.get()
    }

    #[func]
    fn set_paused(&self, paused: bool) {
        self.countdown.is_paused.set(paused);
    }

    #[func]
    fn get_time_left(&self) -> f64 {
        self.countdown.left.get().unwrap_or(0.0).max(0.0)
    }
}

impl Countdown {
    /// Counts a tick, and says whether the time has run out.
    fn step(&self, seconds: f64) -> bool {
        let Some(left) = self.left.get().filter(|_| !self.is_paused.get()).map(|left| left - seconds) else {
            return false;
        };
        let has_run_out = left < DUST;
        let again = (!self.is_one_shot.get()).then(|| (left + self.wait.get()).max(0.0));
        self.left.set(if has_run_out { again } else { Some(left) });
        has_run_out
    }
}

/// The timers that have been started.
#[derive(Default)]
pub(super) struct Timers(RefCell<Vec<(Gd<Node>, Rc<Countdown>)>>);

impl Timers {
    pub fn step(&self, stepping: &Stepping, seconds: f64) {
        self.0.borrow_mut().retain(|(node, countdown)| {
            countdown.is_listed.set(countdown.left.get().is_some() && node.is_instance_valid());
            countdown.is_listed.get()
        });
        let count = self.0.borrow().len();
        for index in 0..count {
            let due = self
                .0
                .borrow()
                .get(index)
                .filter(|(node, it)| it.step(seconds) && stepping.is_running(node))
                .map(|(node, _)| node.clone());
            if let Some(mut node) = due {
                stepping.runner.run("`timeout` of a NetTimer", script_of(&node), || node.emit_signal("timeout", &[]));
            }
        }
    }
}
