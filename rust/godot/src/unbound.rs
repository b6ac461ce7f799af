//! Lets a script's frequent calls reach an object's state without binding the object.
//!
//! With threads on, the bindings end each `bind()` with a system call, and a method that takes `&self` binds. That costs
//! ten times what most of our calls do. So a class keeps what those calls need in an [`Unbound`], they are declared
//! with `#[func(gd_self)]`, and they get at it by [`with`]. `on_get` and `on_set` must be among them, since the engine
//! asks those first for every property. [`accessors!`] lets a `#[var]` use such functions.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::ops::Deref;
use std::rc::{Rc, Weak};

use godot::obj::{Bounds, bounds};
use godot::prelude::*;

thread_local! {
    static REGISTERED: RefCell<BTreeMap<InstanceId, Weak<dyn Any>>> = const { RefCell::new(BTreeMap::new()) };
}

#[derive(Default)]
struct Entry<S> {
    owner: Cell<Option<InstanceId>>,
    state: S,
}

/// State that an object shares with the thread that registered it.
#[derive(Default)]
pub struct Unbound<S>(Rc<Entry<S>>);

impl<S: 'static> Unbound<S> {
    /// State for an object that exists.
    pub fn of(owner: InstanceId, state: S) -> Self {
        let unbound = Self(Rc::new(Entry { owner: Cell::new(None), state }));
        unbound.register(owner);
        unbound
    }

    /// Makes an object around its state.
    pub fn create<C: HasUnbound>(state: S, make: impl FnOnce(Self) -> C) -> Gd<C> {
        let unbound = Self(Rc::new(Entry { owner: Cell::new(None), state }));
        let object = Gd::from_object(make(Self(unbound.0.clone())));
        unbound.register(object.instance_id_unchecked());
        object
    }

    fn register(&self, owner: InstanceId) {
        self.0.owner.set(Some(owner));
        let entry: Weak<Entry<S>> = Rc::downgrade(&self.0);
        REGISTERED.with_borrow_mut(|all| all.insert(owner, entry));
    }
}

impl<S> Deref for Unbound<S> {
    type Target = S;

    fn deref(&self) -> &S {
        &self.0.state
    }
}

impl<S> Drop for Entry<S> {
    fn drop(&mut self) {
        let Some(owner) = self.owner.get() else { return };
        // At the end of a thread its list may have gone first, and the object may have newer state by now.
        _ = REGISTERED.try_with(|all| {
            let mut all = all.borrow_mut();
            if all.get(&owner).is_some_and(|entry| entry.strong_count() == 0) {
                all.remove(&owner);
            }
        });
    }
}

/// A class that keeps an [`Unbound`].
pub trait HasUnbound: GodotClass + Bounds<Declarer = bounds::DeclUser> {
    type State: 'static;

    fn unbound(&self) -> &Unbound<Self::State>;
}

/// Runs a call on an object's state. On any thread but the one that registered it, this binds the object after all.
pub fn with<C: HasUnbound, T>(object: &Gd<C>, call: impl FnOnce(&C::State) -> T) -> T {
    let found = REGISTERED.try_with(|all| all.borrow().get(&object.instance_id_unchecked())?.upgrade());
    match found.ok().flatten().and_then(|entry| entry.downcast::<Entry<C::State>>().ok()) {
        Some(entry) => call(&entry.state),
        None => call(object.bind().unbound()),
    }
}

/// Gives `#[var(get = ..., set = ...)]` names that stand for `#[func]`s which do not take `self`.
///
/// The bindings check that an accessor takes `self`, and then look its registered name up in the class's table of
/// functions, which is the second argument. Each name here passes that check, and is never called.
macro_rules! accessors {
    ($class:ident, $functions:ident, get { $($getter:ident: $get:ident),* $(,)? } set { $($setter:ident: $set:ident),* $(,)? }) => {
        impl $class {
            $(fn $getter<T>(&self) -> T { unreachable!() })*
            $(fn $setter<T>(&mut self, _: T) { unreachable!() })*
        }

        #[allow(non_upper_case_globals)]
        impl $functions {
            $(const $getter: &str = stringify!($get);)*
            $(const $setter: &str = stringify!($set);)*
        }
    };
}
pub(crate) use accessors;
