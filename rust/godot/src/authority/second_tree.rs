//! Makes the server's scene tree without disturbing the game's.

use godot::classes::{Engine, SceneTree};
use godot::prelude::*;

use super::random_state;
use super::tweens::Tweens;

/// The tree itself, which is made and freed on the main thread. Only the server's thread touches what is in it.
pub struct SecondTree(Gd<SceneTree>);

impl SecondTree {
    pub fn new() -> Self {
        // Making a tree resets this setting of the main one, and reseeds the global random numbers.
        let main = Engine::singleton().get_main_loop().and_then(|main| main.try_cast::<SceneTree>().ok());
        let interpolation = main.map(|main| (main.is_physics_interpolation_enabled(), main));
        let tree = random_state::kept_through(|| {
            let tree = Self(SceneTree::new_alloc());
            Tweens::prepare(&mut tree.root());
            tree
        });
        if let Some((was_enabled, mut main)) = interpolation {
            main.set_physics_interpolation_enabled(was_enabled);
        }
        tree
    }

    pub fn id(&self) -> InstanceId {
        self.0.instance_id()
    }

    pub fn root(&self) -> Gd<Node> {
        self.0.get_root().expect("a tree has a root").upcast()
    }

    /// Lets go of the nodes of a halted thread. One of them is in the middle of a call, so they are never freed.
    pub fn abandon_nodes(&self) {
        let mut root = self.root();
        root.get_children().iter_shared().for_each(|child| root.remove_child(&child));
    }
}

impl Drop for SecondTree {
    fn drop(&mut self) {
        self.0.clone().free();
    }
}
