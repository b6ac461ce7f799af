//! The nodes that show projectiles.

use std::cell::RefCell;
use std::collections::HashMap;

use godot::classes::node::PhysicsInterpolationMode;
use godot::prelude::*;
use tickwire_session::{Client, Game, ShotView};
use tickwire_wire::Source;

use super::running::Running;
use super::scenery::discard;
use crate::convert::vector3;
use crate::launch;

struct Shown {
    node: Gd<Node3D>,
    /// Whether this frame has found it still there.
    is_current: bool,
    is_stuck: bool,
}

#[derive(Default)]
pub(super) struct ProjectileNodes(RefCell<HashMap<Source, Shown>>);

impl ProjectileNodes {
    pub fn clear(&self) {
        self.0.take().into_values().for_each(|shown| discard(shown.node));
    }
}

struct Launched {
    shot: ShotView,
    scene: Gd<PackedScene>,
    place: Transform3D,
    is_stuck: bool,
}

/// What a frame has to do that runs scripts, and so waits until nothing is borrowed.
#[derive(Default)]
pub(super) struct Changes {
    launched: Vec<Launched>,
    /// Those that have stuck, or come loose.
    stuck: Vec<(Gd<Node3D>, bool)>,
}

impl Running {
    fn scene_of(&self, shot: &ShotView) -> Option<Gd<PackedScene>> {
        let scene = match Game::listed_projectile(shot.weapon) {
            Some(index) => self.game.projectile_scenes.get(index),
            None => {
                self.game.types.get(usize::from(shot.shooter.kind))?.projectile_scenes.get(usize::from(shot.weapon))
            }
        };
        scene?.clone()
    }

    pub(super) fn move_projectiles(
        &self,
        client: &Client,
        toggled: &mut Vec<(Gd<Node3D>, bool)>,
        changes: &mut Changes,
    ) {
        let mut nodes = self.scenery.projectiles.0.borrow_mut();
        for projectile in client.projectiles() {
            let (shot, is_visible, is_stuck) = (projectile.shot, projectile.is_visible(), projectile.is_stuck());
            let (yaw, pitch) = tickwire_sim::aim_angles(projectile.velocity());
            let basis = Basis::from_euler(EulerOrder::YXZ, Vector3::new(pitch, yaw, 0.0));
            let place = Transform3D::new(basis, vector3(projectile.position));
            let Some(shown) = nodes.get_mut(&shot.source) else {
                let scene = self.scene_of(&shot).filter(|_| is_visible);
                changes.launched.extend(scene.map(|scene| Launched { shot, scene, place, is_stuck }));
                continue;
            };
            shown.is_current = true;
            if shown.node.is_instance_valid() {
                shown.node.set_transform(place);
                toggled.extend((shown.node.is_visible() != is_visible).then(|| (shown.node.clone(), is_visible)));
                if std::mem::replace(&mut shown.is_stuck, is_stuck) != is_stuck {
                    changes.stuck.push((shown.node.clone(), is_stuck));
                }
            }
        }
        let ended = nodes.extract_if(|_, shown| !std::mem::take(&mut shown.is_current)).map(|(_, shown)| shown.node);
        ended.filter(Gd::is_instance_valid).for_each(|mut node| node.queue_free());
    }

    pub(super) fn finish_projectiles(&self, changes: Changes) {
        for (mut node, is_stuck) in changes.stuck.into_iter().filter(|(node, _)| node.is_instance_valid()) {
            node.set("is_stuck", &is_stuck.to_variant());
        }
        for Launched { shot, scene, place, is_stuck } in changes.launched {
            let Some(mut node) = scene.try_instantiate_as::<Node3D>().filter(|_| !self.is_over.get()) else { continue };
            node.set_physics_interpolation_mode(PhysicsInterpolationMode::OFF);
            node.set_transform(place);
            for (name, value) in
                launch::fields_of(&self.game.core, shot.shooter, shot.weapon, &shot.cargo).iter_shared()
            {
                node.set(&StringName::from(&name.stringify()), &value);
            }
            if is_stuck {
                node.set("is_stuck", &true.to_variant());
            }
            let shown = Shown { node: node.clone(), is_current: false, is_stuck };
            self.scenery.projectiles.0.borrow_mut().insert(shot.source, shown);
            self.session.clone().add_child(&node);
        }
    }
}
