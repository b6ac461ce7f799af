//! An entity's exact body, from which everyone's rounded motion comes.

use glam::Quat;
use tickwire_physics::State;
use tickwire_sim::{Body, Placement};
use tickwire_wire::{Aim, Audience, Coding, RecordBuf, RecordRef};

use super::{Orientation, Part, Parts};
use crate::rigid::pose_of;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ExactBody(Body);

/// Where each of [`Body::to_words`] lies. The two level axes change together, and the vertical one seldom does.
const ORDER: [usize; Body::WORDS] = [0, 2, 1, 3, 5, 4, 6];

impl Part for ExactBody {
    const NAME: &str = "exact state";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[
        Coding::changes(2, 32, 18),
        Coding::changes(1, 32, 18),
        Coding::whole(2, 32),
        Coding::whole(1, 32),
        Coding::whole(1, 10),
    ];

    #[inline]
    fn load(words: &[u32]) -> Self {
        Self(Body::from_words(&ORDER.map(|word| words[word])).unwrap_or_default())
    }

    #[inline]
    fn store(self, words: &mut [u32]) {
        ORDER.into_iter().zip(self.0.to_words()).for_each(|(place, word)| words[place] = word);
    }
}

/// The direction that the last teleport faced, which the character's player turns to.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Facing(pub Aim);

impl Part for Facing {
    const NAME: &str = "teleports";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[Coding::whole(1, 16)];

    fn load(words: &[u32]) -> Self {
        Self(Aim::from_steps(words[0] as i16, 0))
    }

    fn store(self, words: &mut [u32]) {
        words[0] = (self.0.steps().0 as u16).into();
    }
}

impl Parts {
    /// The exact body in a record that has its detail words.
    #[inline]
    pub(crate) fn body_of(&self, record: RecordRef) -> Body {
        if self.is_rigid() {
            let motion = self.state_of(record).motion();
            return Body { position: motion.pose.position, velocity: motion.linear_velocity, ..Body::default() };
        }
        self.body.get(record).0
    }

    /// Stores a body exactly for its owner, and rounded for everyone.
    pub(crate) fn store_body(&self, record: &mut RecordBuf, body: &Body) {
        if self.is_rigid() {
            // Only a change wakes it.
            let before = self.body_of(record.as_ref());
            if (before.position, before.velocity) != (body.position, body.velocity) {
                self.change_rigid(record, |rigid| {
                    rigid.state.set_position(body.position);
                    rigid.state.set_linear_velocity(body.velocity);
                });
            }
            return;
        }
        self.body.set(record, ExactBody(*body));
        record.set_motion(body.position, body.velocity);
        self.stance.change(record, |stance| {
            stance.grounded = body.grounded;
            stance.crouched = body.crouched;
        });
    }

    /// Turns an entity whose type rotates freely.
    pub(crate) fn turn(&self, record: &mut RecordBuf, rotation: Quat) {
        self.orientation.set(record, Orientation::nearest(rotation));
        if self.is_rigid() {
            self.change_rigid(record, |rigid| rigid.state.set_rotation(rotation));
        }
    }

    /// Puts a body elsewhere, at rest, in a way that nobody blends across.
    pub(crate) fn teleport(&self, record: &mut RecordBuf, body: &mut Body, to: Placement) {
        let facing = Aim::new(to.yaw(), 0.0);
        *body = Body::at(to.position);
        record.mark_teleport();
        record.set_aim(facing);
        self.aim(record, facing);
        self.contacts.clear(record);
        self.facing.set(record, Facing(facing));
        self.orientation.set(record, Orientation::nearest(to.rotation()));
        self.ride.clear(record);
        if self.is_rigid() {
            self.change_rigid(record, |rigid| rigid.state = State::at(pose_of(to)));
        }
    }
}
