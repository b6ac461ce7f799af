//! Tells the rules when a body that asks for it begins and ceases to touch something.

use std::collections::BTreeMap;

use glam::Vec3;
use tickwire_physics::Contact;
use tickwire_wire::{EntityId, Identity};

use crate::server::events::Pending;
use crate::server::{Server, ServerEvent};

/// A body touches something, or did.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Touch {
    /// The body.
    pub body: Identity,
    /// The other body, the structure or the character, or none for the level and its platforms.
    pub other: Option<Identity>,
    /// Where they first met.
    pub point: Vec3,
    /// The direction in which the body was pushed.
    pub normal: Vec3,
    /// How fast they were closing.
    pub speed: f32,
}

/// What each such body touches, by the two ids. One that sleeps keeps what it had.
#[derive(Default)]
pub(super) struct Contacts {
    lasting: BTreeMap<(EntityId, Option<EntityId>), Touch>,
    /// Memory that is used again for each body.
    now: Vec<Touch>,
}

impl Server {
    pub(super) fn report_contacts(&mut self) {
        let (stage, Contacts { lasting, now }) = (self.config.stage(), &mut self.bodies.contacts);
        let of_body = |id: EntityId| (id, None)..=(id, Some(EntityId(u32::MAX)));
        for &id in self.entities.gone() {
            lasting.extract_if(of_body(id), |_, _| true).for_each(drop);
        }
        let all = &self.bodies.simulation.contacts;
        for entity in self.bodies.simulation.stepped.iter().filter_map(|(id, _)| self.entities.get(*id)) {
            if !stage.rigid_body(entity.as_entity()).is_some_and(|body| body.placed().reports_contacts) {
                continue;
            }
            let body = entity.identity();
            let own = all[all.partition_point(|contact| contact.body < body.id.0)..].iter();
            now.clear();
            now.extend(own.take_while(|it| it.body == body.id.0).map(
                |&Contact { other, point, normal, speed, .. }| {
                    let other = other.and_then(|id| self.entities.get(EntityId(id))).map(|other| other.identity());
                    Touch {
                        body,
                        other: other.filter(|&other| stage.game.type_of(other).is_some()),
                        point,
                        normal,
                        speed,
                    }
                },
            ));
            let ended = lasting.extract_if(of_body(body.id), |_, was| now.iter().all(|is| is.other != was.other));
            self.pending.extend(ended.map(|(_, touch)| Pending::Event(ServerEvent::ContactEnded(touch))));
            for &touch in now.iter() {
                lasting.entry((body.id, touch.other.map(|other| other.id))).or_insert_with(|| {
                    self.pending.push_back(Pending::Event(ServerEvent::ContactBegan(touch)));
                    touch
                });
            }
        }
    }

    /// What a body that reports its contacts touches.
    pub fn contacts_of(&self, id: EntityId) -> impl Iterator<Item = &Touch> {
        self.bodies.contacts.lasting.range((id, None)..=(id, Some(EntityId(u32::MAX)))).map(|(_, touch)| touch)
    }
}
