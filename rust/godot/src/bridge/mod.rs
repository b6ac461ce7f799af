//! Calls between the main thread and the rules. Only copies of plain data cross, and every `await` of one is resumed.

mod arguments;
mod mailbox;
mod outcome;
mod parcel;

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::time::Duration;

pub use arguments::Arguments;
use godot::classes::{Engine, SceneTree};
use godot::prelude::*;
use mailbox::{Call, Letter, Mailbox};
pub use outcome::Outcome;
use parcel::Parcel;

use crate::awaited::Awaited;
use crate::script_errors;

/// The most calls that one side waits for.
const MAX_CALLS: usize = 16_384;

/// One thread's part in an exchange.
pub trait Side {
    /// The node that a call is for.
    fn find(&self, target: &str) -> Result<Gd<Node>, String>;

    /// Runs scripts.
    fn run(&self, _what: &'static str, scripts: impl FnOnce()) {
        scripts();
    }
}

/// The main thread, where a path starts at this node or else at the root, among the autoloads.
pub struct MainThread(pub Option<Gd<Node>>);

impl Side for MainThread {
    fn find(&self, target: &str) -> Result<Gd<Node>, String> {
        let tree = Engine::singleton().get_main_loop().and_then(|main| main.try_cast::<SceneTree>().ok());
        let root = tree.and_then(|tree| tree.get_root()).map(Gd::upcast);
        let mut starts = self.0.iter().chain(&root).filter(|node| node.is_instance_valid());
        starts
            .find_map(|start| {
                (start.is_inside_tree() || !target.starts_with('/')).then(|| start.get_node_or_null(target))?
            })
            .ok_or_else(|| format!("\"{target}\" is neither an autoload nor a node's path from the session"))
    }
}

/// One end of a bridge, before it has reached its thread.
pub struct Landing {
    inbox: Mailbox,
    outbox: Mailbox,
}

impl Landing {
    pub fn pair() -> (Self, Self) {
        let (one, other) = (Mailbox::default(), Mailbox::default());
        (Self { inbox: one.clone(), outbox: other.clone() }, Self { inbox: other, outbox: one })
    }
}

/// A call of this side's that has no answer yet.
struct Waiting {
    answer: Awaited,
    /// The call, as an error names it.
    title: String,
    deadline: Duration,
}

/// One thread's end. Make calls at any time, and [`Self::exchange`] once a tick or a frame. No borrow is held while a
/// script runs.
pub struct Bridge {
    landing: Landing,
    last_number: Cell<u64>,
    waiting: RefCell<BTreeMap<u64, Waiting>>,
    /// The other side's calls that are suspended here.
    suspended: RefCell<Vec<(u64, Outcome)>>,
}

impl Bridge {
    pub fn new(landing: Landing) -> Self {
        Self { landing, last_number: Cell::new(0), waiting: RefCell::default(), suspended: RefCell::default() }
    }

    /// Sends a call, and gives the signal of its result. A call that cannot be made is logged, and gives null.
    pub fn call(&self, now: Duration, request: Request) -> Variant {
        let Request { caller, target, method, arguments, timeout_seconds } = request;
        let title = match target.is_empty() {
            true => format!("{caller}(\"{method}\")"),
            false => format!("{caller}(\"{target}\", \"{method}\")"),
        };
        let number = self.last_number.get() + 1;
        self.last_number.set(number);
        let send = || {
            if timeout_seconds.is_nan() || timeout_seconds <= 0.0 {
                return Err(format!("the timeout is {timeout_seconds}; give more than 0 seconds, or INF for none"));
            } else if self.waiting.borrow().len() == MAX_CALLS {
                return Err(format!("at most {MAX_CALLS} calls may wait for their results"));
            }
            let arguments = Parcel::pack("arguments", &arguments.to_variant())?;
            self.landing.outbox.post_call(Call { number, target, method, arguments })
        };
        if let Err(problem) = send() {
            return fail(&title, &problem);
        }
        let answer = Awaited::new();
        let signal = answer.signal();
        let deadline = now.saturating_add(Duration::try_from_secs_f64(timeout_seconds).unwrap_or(Duration::MAX));
        self.waiting.borrow_mut().insert(number, Waiting { answer, title, deadline });
        signal.to_variant()
    }

    /// Runs the other side's calls, answers those that have ended, and resumes whoever has an answer or has run out of time.
    pub fn exchange(&self, now: Duration, side: &impl Side) {
        for letter in self.landing.inbox.letters() {
            match letter {
                Letter::Call(call) => side.run("A function that `call_rules()` called", || self.answer(call, side)),
                Letter::Answer(number, result) => self.resume(number, result, side),
            }
        }
        self.suspended.borrow_mut().retain(|(number, outcome)| {
            outcome.result().map(|result| self.landing.outbox.post_answer(*number, result)).is_none()
        });
        let is_overdue = |(number, waiting): (&u64, &Waiting)| (waiting.deadline <= now).then_some(*number);
        let overdue: Vec<_> = self.waiting.borrow().iter().filter_map(is_overdue).collect();
        for number in overdue {
            self.resume(number, Err("it gave no result within its `timeout_seconds`".into()), side);
        }
    }

    fn answer(&self, call: Call, side: &impl Side) {
        let outcome = Outcome::of(|| {
            let mut node = side.find(&call.target)?;
            if !node.has_method(&call.method) {
                return Err("there is no such method".into());
            }
            let arguments: Vec<_> = call.arguments.open().to::<VarArray>().iter_shared().collect();
            node.try_call(&call.method, &arguments).map_err(|_| {
                let types =
                    arguments.iter().map(|each| godot::global::type_string(each.get_type().ord.into()).to_string());
                format!("the method does not take these arguments: ({})", Vec::from_iter(types).join(", "))
            })
        });
        match outcome.result() {
            Some(result) => self.landing.outbox.post_answer(call.number, result),
            None => self.suspended.borrow_mut().push((call.number, outcome)),
        }
    }

    fn resume(&self, number: u64, result: Result<Parcel, String>, side: &impl Side) {
        let Some(waiting) = self.waiting.borrow_mut().remove(&number) else { return };
        side.run("A function that awaited `call_main()`", || {
            let value = result.map_or_else(|problem| fail(&waiting.title, &problem), |parcel| parcel.open());
            waiting.answer.fire(&[value]);
        });
    }

    /// Once the other side has gone: runs its last calls, and resumes with null whoever still waits.
    pub fn close(&self, side: &impl Side) {
        self.exchange(Duration::ZERO, side);
        for waiting in self.waiting.take().into_values() {
            if waiting.answer.is_awaited() {
                godot_warn!("{}: the match ended before it gave a result.", waiting.title);
            }
            waiting.answer.fire(&[Variant::nil()]);
        }
    }

    /// Whether a call of this side's has yet to be answered.
    pub fn is_waiting(&self) -> bool {
        !self.waiting.borrow().is_empty()
    }

    /// The number of the other side's latest call that is suspended here, or 0.
    pub fn latest_suspended(&self) -> u64 {
        self.suspended.borrow().last().map_or(0, |(number, _)| *number)
    }

    /// As [`Awaited::hold_functions`], for this side's calls.
    pub fn hold_functions(&self) {
        Awaited::hold_functions(self.waiting.borrow_mut().values_mut().map(|waiting| &mut waiting.answer));
    }
}

/// A script's wish for a call.
pub struct Request {
    /// The method that it used, for messages.
    pub caller: &'static str,
    pub target: String,
    pub method: String,
    pub arguments: Arguments,
    pub timeout_seconds: f64,
}

/// Logs why a call has failed, and gives what its caller gets.
fn fail(title: &str, problem: &str) -> Variant {
    godot_error!("{title}: {problem}");
    script_errors::note();
    Variant::nil()
}
