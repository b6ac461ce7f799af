//! Follows a call of a script's function to its result, which a coroutine has only later.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use godot::classes::Expression;
use godot::prelude::*;

use super::parcel::Parcel;
use crate::script_errors;

/// A call that has begun.
pub struct Outcome {
    result: Arc<OnceLock<Result<Parcel, String>>>,
    /// The suspended function. Only what it awaits keeps it alive.
    coroutine: Option<InstanceId>,
    /// The thread's count of errors when the function was last seen suspended.
    errors_before: Arc<AtomicU64>,
}

impl Outcome {
    /// Calls a game's function with one text.
    pub fn of_callable(function: &Callable, text: &str) -> Self {
        // A callable drops a call that does not fit it, and says nothing. An expression tells.
        let mut call = Expression::new_gd();
        call.parse_ex("function.call(text)").input_names(&["function".into(), "text".into()].into()).done();
        Self::of(|| {
            if !function.is_valid() {
                return Err("its function has been freed".into());
            }
            let result = call.execute_ex().inputs(&varray![function, text]).show_error(false).done();
            if call.has_execute_failed() { Err("its function must take one String".into()) } else { Ok(result) }
        })
    }

    /// Makes a call. A script's error in it fails it, since what it returns then is not to be trusted.
    pub fn of(call: impl FnOnce() -> Result<Variant, String>) -> Self {
        let (returned, has_succeeded) = script_errors::succeeds(call);
        let returned = returned.and_then(|value| has_succeeded.then_some(value).ok_or("it met an error".into()));
        let object = returned.as_ref().ok().and_then(|value| value.try_to::<Gd<Object>>().ok());
        let Some(mut coroutine) = object.filter(|object| object.get_class() == "GDScriptFunctionState") else {
            let result = returned.and_then(|value| Parcel::pack("result", &value));
            return Self { result: Arc::new(result.into()), coroutine: None, errors_before: Arc::default() };
        };
        let result = Arc::<OnceLock<_>>::default();
        let errors_before = Arc::new(AtomicU64::new(script_errors::raised()));
        let (shared, before) = (result.clone(), errors_before.clone());
        // A function that meets an error completes too, with its type's default, and the engine does not say which did.
        let complete = Callable::from_sync_fn("complete", move |values: &[&Variant]| {
            let may_have_failed = !values[0].booleanize() && script_errors::raised() != before.load(Ordering::Relaxed);
            shared.get_or_init(|| match may_have_failed {
                true => Err("a script met an error in the frame in which it ended".into()),
                false => Parcel::pack("result", values[0]),
            });
        });
        coroutine.connect("completed", &complete);
        Self { result, coroutine: Some(coroutine.instance_id()), errors_before }
    }

    /// The result, once there is one. Ask once a frame or a tick, on the function's own thread.
    pub fn result(&self) -> Option<Result<Parcel, String>> {
        self.errors_before.store(script_errors::raised(), Ordering::Relaxed);
        match self.result.get() {
            Some(result) => Some(result.clone()),
            None if self.coroutine.is_some_and(InstanceId::lookup_validity) => None,
            None => Some(Err("its object, or what it awaited, was freed before it returned".into())),
        }
    }
}
