//! Tells a client's scripts of the fields that have changed.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;

use godot::prelude::*;
use tickwire_wire::{Holder, Reference, Value};

use super::NetSession;
use super::running::Running;
use crate::fields::{Fields, NetMatchFields, Source};
use crate::unbound;

impl NetSession {
    /// The object is the same from match to match, so that a script need connect to it only once.
    pub(super) fn match_fields(&self) -> Gd<NetMatchFields> {
        let made = self.own_match_fields.get_or_init(|| NetMatchFields::create(Rc::default()));
        let is_blank = !made.bind().fields.has_game();
        if let Some(game) = self.game.as_ref().filter(|_| is_blank).map(Gd::bind)
            && let Some(core) = game.bake_match_alone()
        {
            made.clone().bind_mut().fields = Fields::new(&Arc::new(core), Holder::Match, Source::Gone);
            game.load_classes().into_iter().for_each(|(_script, classes)| classes.give(made, ""));
        }
        made.clone()
    }
}

impl Running {
    pub(super) fn fields_of(self: &Rc<Self>, holder: Holder) -> Rc<Fields> {
        Fields::new(&self.game.core, holder, Source::Client(Rc::downgrade(self)))
    }

    /// Has the session's match fields read from this match, if they do not yet.
    pub(super) fn follow_match_fields(self: &Rc<Self>) {
        let mut object = self.session.bind().match_fields();
        if object.bind().fields.running().is_none_or(|running| !Rc::ptr_eq(&running, self)) {
            let fields = self.fields_of(Holder::Match);
            // The last match may have been of another game.
            object.set_script(Gd::null_arg());
            self.game.classes.give(&object, "");
            let earlier = std::mem::replace(&mut object.bind_mut().fields, fields.clone());
            fields.succeed(&earlier).into_iter().for_each(|field| fields.tell(object.clone().upcast(), field));
        }
    }

    fn object_of(&self, holder: Holder) -> Option<(Gd<Object>, Rc<Fields>)> {
        Some(match holder {
            Holder::Entity(entity) => {
                let view = self.view_named(entity.reference())?;
                (view.clone().upcast(), unbound::with(&view, |link| link.fields.clone()))
            }
            Holder::Player(id) => {
                let player = self.scenery.players.borrow().get(&id)?.clone();
                (player.clone().upcast(), player.bind().fields.clone())
            }
            Holder::Match => {
                let object = self.session.bind().match_fields();
                (object.clone().upcast(), object.bind().fields.clone())
            }
        })
    }

    pub(super) fn tell_of_field(&self, holder: Holder, field: usize) {
        // A blended field of a view may have yet to leave the value that it was last seen with.
        if let Some((object, fields)) = self.object_of(holder)
            && (fields.refresh(field) || matches!(holder, Holder::Entity(_)))
        {
            fields.tell(object, field);
        }
    }

    /// Notes a field whose value names an entity that has no view yet, and so reads as null for now.
    pub fn await_views(&self, holder: Holder, field: usize, value: &Value) {
        value.mentions(&mut |entity| {
            if self.view_named(entity).is_none() {
                self.scenery.awaited.borrow_mut().insert((holder, field, entity));
            }
            false
        });
    }

    /// Tells of each field that now reads as a view where it read as null.
    pub(super) fn tell_of_awaited_views(&self) {
        let is_named = |&(holder, field, entity): &(Holder, usize, Reference)| {
            let value = self.with_client(|client| client.field_of(holder, field)).flatten();
            value.is_some_and(|value| value.mentions(&mut |named| named == entity))
        };
        let (found, missing): (BTreeSet<_>, _) = self
            .scenery
            .awaited
            .take()
            .into_iter()
            .filter(is_named)
            .partition(|each| self.view_named(each.2).is_some());
        self.scenery.awaited.replace(missing);
        let found: BTreeSet<_> = found.into_iter().map(|(holder, field, _)| (holder, field)).collect();
        for (holder, field) in found {
            if let Some((object, fields)) = self.object_of(holder).filter(|_| !self.is_over.get()) {
                fields.tell(object, field);
            }
        }
    }
}
