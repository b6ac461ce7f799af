//! The fields of a view, a player or the match, as the properties of its object.

use std::cell::RefCell;
use std::rc::{Rc, Weak};
use std::sync::Arc;

use godot::prelude::*;
use tickwire_session::Game;
use tickwire_wire::{Field, Holder, Value};

use super::{Maker, freeze, is_same, value, variant};
use crate::authority::Handle;
use crate::names::FieldNames;
use crate::refusal::{OrReport, index_of};
use crate::session::Running;

/// Where the values are.
#[derive(Clone)]
pub enum Source {
    Server(Handle),
    Client(Weak<Running>),
    /// There is no match, or the holder has left it. The last values still read.
    Gone,
}

/// An object shares this with its own calls, so that it need not be bound while a script's callback runs.
pub struct Fields {
    game: Option<Arc<Game>>,
    holder: Holder,
    names: FieldNames,
    source: RefCell<Source>,
    /// The value that each field had when scripts were last told of it.
    last: RefCell<Vec<Value>>,
    /// Each list or record that has been read, with what was made of it, since making it takes time for each item.
    made: RefCell<Vec<(usize, Value, Variant)>>,
    watchers: RefCell<Vec<(StringName, Callable)>>,
}

impl Default for Fields {
    fn default() -> Self {
        let (last, made, watchers) = Default::default();
        let source = RefCell::new(Source::Gone);
        Self { game: None, holder: Holder::Match, names: FieldNames::default(), source, last, made, watchers }
    }
}

impl Fields {
    pub fn new(game: &Arc<Game>, holder: Holder, source: Source) -> Rc<Self> {
        let specs = game.schema().fields_of(holder);
        let fields = Self {
            game: Some(game.clone()),
            holder,
            names: FieldNames::new(specs),
            last: RefCell::new(specs.iter().map(|field| field.default.clone()).collect()),
            source: RefCell::new(source),
            ..Self::default()
        };
        if fields.running().is_some() {
            (0..specs.len()).for_each(|field| _ = fields.refresh(field));
        }
        Rc::new(fields)
    }

    pub fn has_game(&self) -> bool {
        self.game.is_some()
    }

    pub fn specs(&self) -> &[Field] {
        self.game.as_ref().map_or(&[], |game| game.schema().fields_of(self.holder))
    }

    pub fn running(&self) -> Option<Rc<Running>> {
        if let Source::Client(running) = &*self.source.borrow() { running.upgrade() } else { None }
    }

    fn handle(&self) -> Option<Handle> {
        if let Source::Server(handle) = *self.source.borrow() { Some(handle) } else { None }
    }

    pub fn find(&self, property: &StringName) -> Option<usize> {
        self.names.find(property)
    }

    fn value(&self, field: usize) -> Value {
        let live = match self.handle() {
            Some(handle) => handle.on_server("field", |server| Ok(server.field(self.holder, field))),
            None => self.running().and_then(|it| it.with_client(|client| client.field_of(self.holder, field))?),
        };
        live.unwrap_or_else(|| self.last.borrow()[field].clone())
    }

    /// On a client, lists and records are read-only.
    pub fn get(&self, field: usize, class: &str) -> Variant {
        if let Some(handle) = self.handle() {
            return handle.with(class, |authority| authority.field(self.holder, field));
        }
        let (value, value_type) = (self.value(field), &self.specs()[field].value_type);
        if value_type.is_plain() {
            return variant(&value);
        }
        let mut made = self.made.borrow_mut();
        made.retain(|(other, earlier, _)| *other != field || is_same(earlier, &value));
        if let Some((.., variant)) = made.iter().find(|(other, ..)| *other == field) {
            return variant.clone();
        }
        let running = self.running();
        let mut maker = Maker::new(|entity| running.as_ref().and_then(|it| it.view_named(entity)).to_variant());
        let variant = maker.make(value_type, &value);
        freeze(&maker.containers);
        if matches!(value, Value::List(_)) && !value_type.has_references() {
            made.push((field, value, variant.clone()));
        }
        variant
    }

    /// On a client, this asks the server.
    pub fn set(&self, field: usize, given: &Variant, class: &str) {
        if let Some(handle) = self.handle() {
            return handle.with(class, |authority| authority.set_field(self.holder, field, given));
        }
        let Field { name, value_type, .. } = &self.specs()[field];
        let written = value(value_type, given).map_err(|problem| format!("\"{name}\": {problem}")).and_then(|value| {
            let write = |it: Rc<Running>| it.with_client(|client| client.write_field_of(self.holder, field, &value));
            let is_view = matches!(self.holder, Holder::Entity(_));
            let gone = || if is_view { Ok(()) } else { Err(format!("\"{name}\" cannot be set outside the match")) };
            self.running().and_then(write).unwrap_or_else(gone)
        });
        written.or_report(class);
    }

    /// Notes a field's value, and tells whether scripts have yet to hear of it.
    pub fn refresh(&self, field: usize) -> bool {
        let value = self.value(field);
        self.running().inspect(|running| running.await_views(self.holder, field, &value));
        let last = &mut self.last.borrow_mut()[field];
        std::mem::replace(last, value) != *last
    }

    /// Keeps the values of a holder that is about to go.
    pub fn detach(&self) {
        (0..self.specs().len()).for_each(|field| _ = self.refresh(field));
        self.source.replace(Source::Gone);
    }

    /// Takes over the watchers of the fields that an object had before, and returns each field that now reads
    /// otherwise.
    pub fn succeed(&self, earlier: &Self) -> Vec<usize> {
        self.watchers.replace(earlier.watchers.take());
        let before = |name| earlier.find(name).map(|field| earlier.last.borrow()[field].clone());
        let differs = |&field: &usize| before(self.names.name(field)).as_ref() != Some(&self.last.borrow()[field]);
        (0..self.specs().len()).filter(differs).collect()
    }

    /// Emits the object's `field_changed`, and calls the field's watchers.
    pub fn tell(&self, mut object: Gd<Object>, field: usize) {
        let (name, value) = (self.names.name(field), self.get(field, "field_changed"));
        self.watchers.borrow_mut().retain(|(_, callback)| callback.is_valid());
        let watchers: Vec<_> = self.watchers.borrow().iter().filter(|(each, _)| each == name).cloned().collect();
        object.emit_signal("field_changed", &[name.to_variant(), value.clone()]);
        for (_, callback) in watchers.into_iter().filter(|(_, callback)| callback.is_valid()) {
            self.call_watcher(name, &callback, &value);
        }
    }

    /// Reports and forgets a function that cannot take the value. A direct call fails in silence, and a signal does not.
    fn call_watcher(&self, name: &StringName, callback: &Callable, value: &Variant) {
        const SIGNAL: &str = "watch_field";
        let mut source = RefCounted::new_gd();
        source.add_user_signal(SIGNAL);
        source.connect(SIGNAL, callback);
        if source.emit_signal(SIGNAL, std::slice::from_ref(value)) != godot::global::Error::OK {
            self.watchers.borrow_mut().retain(|(field, each)| field != name || each != callback);
            godot_error!(
                "watch_field: the function for \"{name}\" must take one argument, of the field's type. It will not be \
                 called again. If it needs no value, pass it with `unbind(1)`"
            );
        }
    }

    /// Calls a function with a field's value, now and after each change.
    pub fn watch(&self, name: StringName, callback: Callable, call: &str) {
        let found = match &self.game {
            _ if !callback.is_valid() => Err("the callback is not a function that can be called".into()),
            None => {
                Err("there are no fields yet. A view has them from `_ready` on, and a session once it has a game"
                    .into())
            }
            Some(_) => index_of("field", &name.to_string(), self.specs().iter().map(|field| field.name.as_str())),
        };
        let Some(field) = found.map(Some).or_report(call) else { return };
        let watcher = (name.clone(), callback.clone());
        if !self.watchers.borrow().contains(&watcher) {
            self.watchers.borrow_mut().push(watcher);
        }
        self.call_watcher(&name, &callback, &self.get(field, call));
    }
}
