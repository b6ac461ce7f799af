//! Lets the server's scripts read and write fields.
//!
//! A list, a record or bytes is *lent*: each read in a tick gives the same container, and what scripts have done to it
//! is stored when the tick ends. So `entity.items.append(x)` works. The container is read-only from then on.

use std::cell::RefCell;
use std::collections::BTreeMap;

use godot::builtin::AnyArray;
use godot::prelude::*;
use tickwire_session::RulesError;
use tickwire_wire::{Holder, PlayerInfo, Reference, Value, ValueType};

use super::{Authority, NetEntity};
use crate::fields::{self, Fields, Maker, Source, freeze, is_same, variant};
use crate::player::NetPlayer;
use crate::refusal::OrReport;

struct Loan {
    container: Variant,
    /// It and those inside it, as they were made.
    made: Vec<Variant>,
    /// The field's value when the container was made from it, or last stored in it.
    stored: Value,
    /// Whether it has been stored since it last grew to its bound.
    is_full: bool,
    /// How many of [`Loans::despawned`] it has been cleared of.
    cleared: usize,
}

#[derive(Default)]
pub(super) struct Loans {
    open: RefCell<BTreeMap<(Holder, usize), Loan>>,
    /// The nodes that have been despawned while something was lent.
    despawned: RefCell<Vec<InstanceId>>,
}

impl Loans {
    pub fn note_despawn(&self, node: InstanceId) {
        if !self.open.borrow().is_empty() {
            self.despawned.borrow_mut().push(node);
        }
    }
}

/// A script's value of a type, with null in place of some nodes. Containers are changed in place.
fn without(nodes: &[InstanceId], value_type: &ValueType, given: Variant) -> Variant {
    match value_type {
        ValueType::Entity if given.object_id_unchecked().is_some_and(|node| nodes.contains(&node)) => {
            return Variant::nil();
        }
        ValueType::List { item, .. } if item.has_references() => {
            if let Some(mut items) = given.try_to::<VarArray>().ok().filter(|items| !items.is_read_only()) {
                (0..items.len()).for_each(|index| items.set(index, &without(nodes, item, items.at(index))));
            }
        }
        ValueType::Record(members) => {
            if let Some(mut record) = given.try_to::<VarDictionary>().ok().filter(|record| !record.is_read_only()) {
                for member in members.iter().filter(|member| member.value_type.has_references()) {
                    if let Some(held) = record.get(member.name.as_str()) {
                        record.set(member.name.as_str(), &without(nodes, &member.value_type, held));
                    }
                }
            }
        }
        _ => {}
    }
    given
}

fn gone(holder: Holder) -> String {
    if let Holder::Entity(_) = holder { "the entity has been despawned" } else { "the player has left" }.into()
}

impl Authority {
    /// The node that a reference names, or null.
    pub(super) fn node_named(&self, reference: Reference) -> Variant {
        let is_named = |node: &Gd<NetEntity>| crate::unbound::with(node, |link| link.identity.reference()) == reference;
        self.entity(reference.id).filter(is_named).to_variant()
    }

    /// A player's object, which is made when it is first needed.
    pub(super) fn enrol(&self, info: &PlayerInfo, origin: &str) -> Gd<NetPlayer> {
        let fields = || Fields::new(&self.game, Holder::Player(info.id), Source::Server(self.handle));
        let player = self.player(info.id).unwrap_or_else(|| NetPlayer::create(info, origin, fields()));
        self.classes.give(&player, "");
        self.players.borrow_mut().insert(info.id, player.clone());
        player
    }

    pub fn field(&self, holder: Holder, field: usize) -> Result<Variant, String> {
        let value = self.server()?.field(holder, field).ok_or_else(|| gone(holder))?;
        match value {
            Value::List(_) | Value::Bytes(_) => Ok(self.lend(holder, field, value)),
            Value::Entity(Some(entity)) => Ok(self.node_named(entity)),
            _ => Ok(variant(&value)),
        }
    }

    pub fn set_field(&self, holder: Holder, field: usize, given: &Variant) -> Result<(), String> {
        let stored = self.store(holder, field, given)?;
        let mut open = self.loans.open.borrow_mut();
        if let Some(loan) = open.remove(&(holder, field)).filter(|loan| godot::global::is_same(&loan.container, given))
        {
            open.insert((holder, field), Loan { stored, ..loan });
        }
        Ok(())
    }

    /// Sets a field, and returns what it then holds.
    fn store(&self, holder: Holder, field: usize, given: &Variant) -> Result<Value, String> {
        let spec = &self.game.schema().fields_of(holder)[field];
        let blame = |problem| format!("\"{}\": {problem}", spec.name);
        let value = fields::value(&spec.value_type, given).map_err(blame)?;
        let mut server = self.server()?;
        match server.set_field(holder, field, &value) {
            Ok(()) if spec.value_type.is_plain() => Ok(value),
            Ok(()) => Ok(server.field(holder, field).unwrap_or(value)),
            Err(RulesError::BadValue(error)) => Err(blame(error.to_string())),
            Err(_) => Err(gone(holder)),
        }
    }

    fn lend(&self, holder: Holder, field: usize, value: Value) -> Variant {
        let value_type = &self.game.schema().fields_of(holder)[field].value_type;
        let despawned = self.loans.despawned.borrow();
        let open = self.loans.open.borrow_mut().remove(&(holder, field)).filter(|loan| is_same(&loan.stored, &value));
        let mut loan = open.unwrap_or_else(|| {
            let mut maker = Maker::new(|entity| self.node_named(entity));
            let container = maker.make(value_type, &value);
            Loan { container, made: maker.containers, stored: value, is_full: true, cleared: despawned.len() }
        });
        if loan.cleared < despawned.len() {
            without(&despawned[loan.cleared..], value_type, loan.container.clone());
            loan.cleared = despawned.len();
        }
        // The next item may be one too many, and those that came before it must not be refused along with it.
        if let &ValueType::List { max, .. } = value_type {
            let is_full = loan.container.try_to::<AnyArray>().is_ok_and(|items| items.len() >= max);
            if !std::mem::replace(&mut loan.is_full, is_full) && is_full {
                loan.stored = self.store(holder, field, &loan.container).unwrap_or(loan.stored);
            }
        }
        let container = loan.container.clone();
        self.loans.open.borrow_mut().insert((holder, field), loan);
        container
    }

    /// Stores what scripts have done to lent containers.
    pub(super) fn end_loans(&self) {
        self.loans.despawned.borrow_mut().clear();
        for ((holder, field), loan) in self.loans.open.take() {
            let now = self.server().ok().and_then(|server| server.field(holder, field));
            if now.is_some_and(|now| is_same(&now, &loan.stored)) {
                let class = match holder {
                    Holder::Entity(entity) => format!("NetEntity \"{}\"", self.game.layout_of(entity).name()),
                    Holder::Player(_) => "NetPlayer".into(),
                    Holder::Match => "NetMatchFields".into(),
                };
                self.store(holder, field, &loan.container).map(drop).or_report(&class);
            }
            freeze(&loan.made);
        }
    }

    /// Ends the tick's loans, and tells scripts which fields of the players and of the match have changed.
    pub(super) fn settle_fields(&self) {
        self.end_loans();
        let changed = self.server().map(|mut server| server.take_changed_fields()).unwrap_or_default();
        for (holder, bits) in changed {
            let (object, fields) = match holder.owner().map(|player| self.player(player)) {
                Some(Some(player)) => (player.clone().upcast(), player.bind().fields.clone()),
                Some(None) => continue,
                None => (self.match_fields.clone().upcast::<Object>(), self.match_fields.bind().fields.clone()),
            };
            for field in (0..fields.specs().len()).filter(|field| bits >> field & 1 == 1) {
                self.stepping.runner.run("a handler of `field_changed`", None, || fields.tell(object.clone(), field));
            }
        }
        self.end_loans();
    }
}
