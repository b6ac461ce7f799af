//! Keeps up with the viewports and lights of the game's tree, and notices when a view gains a node.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::iter::successors;
use std::rc::{Rc, Weak};

use godot::classes::{Light3D, ReflectionProbe, Viewport};
use godot::prelude::*;

thread_local! {
    /// All sessions share one, so that a kill cam begins without a search of the tree.
    static SHARED: RefCell<Weak<Census>> = const { RefCell::new(Weak::new()) };
}

/// The nodes of one class that are in the tree.
pub(super) struct Roll<T: GodotClass>(RefCell<BTreeMap<InstanceId, Gd<T>>>);

impl<T: Inherits<Node>> Roll<T> {
    fn under(root: &Gd<Node>) -> Self {
        let roll = Self(RefCell::default());
        roll.consider(root);
        let found = root.find_children_ex("*").type_(&T::class_id().to_gstring()).owned(false).done();
        found.iter_shared().for_each(|node| roll.consider(&node));
        roll
    }

    fn consider(&self, node: &Gd<Node>) {
        if let Ok(node) = node.clone().try_cast::<T>() {
            self.0.borrow_mut().insert(node.instance_id(), node);
        }
    }

    pub fn each(&self, mut visit: impl FnMut(&Gd<T>)) {
        let mut nodes = self.0.borrow_mut();
        nodes.retain(|_, node| node.is_instance_valid() && node.upcast_ref::<Node>().is_inside_tree());
        nodes.values().for_each(&mut visit);
    }
}

/// It listens to the tree for as long as anything holds it.
pub struct Census {
    tree: Gd<SceneTree>,
    on_node_added: Callable,
    pub(super) viewports: Roll<Viewport>,
    pub(super) lights: Roll<Light3D>,
    pub(super) probes: Roll<ReflectionProbe>,
    /// The watched nodes under which nothing has been added.
    unchanged: RefCell<BTreeSet<InstanceId>>,
}

/// Tells whether a node has gained a descendant, or been moved in the tree.
pub(super) struct Watch(Rc<Census>, InstanceId);

impl Watch {
    /// Whether that has happened since the last call. The first call says that it has.
    pub fn take_change(&self) -> bool {
        self.0.unchanged.borrow_mut().insert(self.1)
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.0.unchanged.borrow_mut().remove(&self.1);
    }
}

impl Census {
    /// The census of the tree that a node is in.
    pub fn of(node: &Node) -> Option<Rc<Self>> {
        if let Some(shared) = SHARED.with_borrow(Weak::upgrade) {
            return Some(shared);
        }
        let mut tree = node.get_tree_or_null()?;
        let root = tree.get_root()?.upcast();
        let on_node_added = Callable::from_fn("count_node", |arguments| {
            let node = arguments.first().and_then(|node| node.try_to().ok());
            if let Some((census, node)) = SHARED.with_borrow(Weak::upgrade).zip(node) {
                census.count(node);
            }
        });
        tree.connect("node_added", &on_node_added);
        let (viewports, lights, probes) = (Roll::under(&root), Roll::under(&root), Roll::under(&root));
        let census = Rc::new(Self { tree, on_node_added, viewports, lights, probes, unchanged: RefCell::default() });
        SHARED.set(Rc::downgrade(&census));
        Some(census)
    }

    pub(super) fn watch(self: &Rc<Self>, node: InstanceId) -> Watch {
        Watch(self.clone(), node)
    }

    fn count(&self, node: Gd<Node>) {
        self.viewports.consider(&node);
        self.lights.consider(&node);
        self.probes.consider(&node);
        let mut unchanged = self.unchanged.borrow_mut();
        for holder in successors(Some(node), |node| node.get_parent()) {
            unchanged.remove(&holder.instance_id_unchecked());
        }
    }
}

impl Drop for Census {
    fn drop(&mut self) {
        if self.tree.is_instance_valid() {
            self.tree.disconnect("node_added", &self.on_node_added);
        }
    }
}
