//! The node for a part of the level that the rules switch off and on, and how it or a platform shows that.

use std::cell::Cell;
use std::rc::Rc;

use godot::prelude::*;
use tickwire_session::{Platform, PlatformMotion};

use super::{NetPlatform, warnings};
use crate::convert::vec3;

/// A wall, a bridge or a window, which the rules switch off and on with [method NetRules.set_piece_enabled].
///
/// Put it under a [NetLevel]. The colliders under it are its shape: bodies, CSG shapes, or plain [CollisionShape3D]
/// nodes. The rules name it by its path from the level's root.
#[derive(GodotClass)]
#[class(tool, init, base = Node3D)]
pub struct NetPiece {
    /// Hides it, with its children, while it is switched off. Without this, [signal enabled_changed] can show it broken.
    #[export]
    #[init(val = true)]
    hide_when_disabled: bool,
    #[init(val = Rc::new(Cell::new(true)))]
    is_enabled: Rc<Cell<bool>>,
    base: Base<Node3D>,
}

#[godot_api]
impl NetPiece {
    /// Emitted on each player's machine when it is switched, and on arriving in a level where it is off.
    #[signal]
    fn enabled_changed(enabled: bool);

    /// Whether it is switched on, at the moment that this machine draws.
    #[func]
    fn is_enabled(&self) -> bool {
        self.is_enabled.get()
    }
}

#[godot_api]
impl INode3D for NetPiece {
    fn get_configuration_warnings(&self) -> PackedStringArray {
        warnings::of_platform(&self.to_gd().upcast())
    }
}

/// The node of one of the core's platforms, which is a [`NetPiece`] if it stays put.
#[derive(Clone)]
pub struct PlatformNode {
    pub node: Gd<Node3D>,
    /// The same node, if it moves.
    pub mover: Option<Gd<NetPlatform>>,
    /// Shared with the node, so that each frame can compare it without a call.
    pub is_enabled: Rc<Cell<bool>>,
}

impl From<Gd<NetPlatform>> for PlatformNode {
    fn from(platform: Gd<NetPlatform>) -> Self {
        let is_enabled = platform.bind().is_enabled.clone();
        Self { node: platform.clone().upcast(), mover: Some(platform), is_enabled }
    }
}

impl PlatformNode {
    pub fn of(node: &Gd<Node>) -> Option<Self> {
        match_class! { node.clone(),
            platform @ NetPlatform => Some(platform.into()),
            piece @ NetPiece => {
                let is_enabled = piece.bind().is_enabled.clone();
                Some(Self { node: piece.upcast(), mover: None, is_enabled })
            },
            _ => None,
        }
    }

    /// Describes it to the core, with no shape yet.
    pub(super) fn bake(&mut self, name: String, start: Transform3D) -> Result<Platform, String> {
        let still = Platform {
            name,
            shape: Default::default(),
            start: vec3(start.origin),
            travel: glam::Vec3::ZERO,
            turn: 0.0,
            seconds: 1.0,
            motion: PlatformMotion::OnDemand,
        };
        match &mut self.mover {
            Some(mover) => mover.bind_mut().bake(still, start.basis),
            None => Ok(still),
        }
    }

    /// Shows that one has been switched, unless the game has freed it. This runs scripts.
    pub fn show_enabled(node: InstanceId, is_enabled: bool) {
        let Ok(mut node) = Gd::<Node3D>::try_from_instance_id(node) else { return };
        if node.get("hide_when_disabled").booleanize() {
            node.set_visible(is_enabled);
        }
        if node.is_instance_valid() {
            node.emit_signal("enabled_changed", &[is_enabled.to_variant()]);
        }
    }
}
