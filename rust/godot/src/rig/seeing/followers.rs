//! The nodes of a view that follow its bones, and so say whether a pose would matter.

use std::iter::successors;
use std::rc::Rc;
use std::time::Duration;

use godot::classes::skeleton_3d::ModifierCallbackModeProcess;
use godot::classes::{
    AudioStreamPlayer3D, BoneAttachment3D, CpuParticles3D, GpuParticles3D, Light3D, MeshInstance3D, RenderingServer,
    Skeleton3D, VisualInstance3D,
};
use godot::prelude::*;
use tickwire_rig::Rig;

use super::census::Watch;
use super::frustum::Ball;
use super::{Census, Outlook};
use crate::convert::{affine, vec3};
use crate::rig::nodes;

/// What depends on where its bone is, seen or not.
const SENSITIVE: [&str; 7] = [
    "Camera3D",
    "AudioListener3D",
    "CollisionObject3D",
    "RayCast3D",
    "ShapeCast3D",
    "SpringArm3D",
    "RemoteTransform3D",
];

/// A node on a bone whose effects reach beyond the model.
enum Actor {
    Sound(Gd<AudioStreamPlayer3D>),
    GpuParticles(Gd<GpuParticles3D>),
    CpuParticles(Gd<CpuParticles3D>),
    Light(Gd<Light3D>),
    Script(Gd<Node>),
}

impl Actor {
    fn all_in(node: &Gd<Node>) -> impl Iterator<Item = Self> {
        let actors = [
            node.clone().try_cast().ok().map(Self::Sound),
            node.clone().try_cast().ok().map(Self::GpuParticles),
            node.clone().try_cast().ok().map(Self::CpuParticles),
            node.clone().try_cast().ok().map(Self::Light),
            node.get_script().map(|_| Self::Script(node.clone())),
        ];
        actors.into_iter().flatten()
    }

    fn is_active(&self) -> bool {
        match self {
            Self::Sound(node) => node.is_instance_valid() && node.is_playing(),
            Self::GpuParticles(node) => node.is_instance_valid() && node.is_emitting(),
            Self::CpuParticles(node) => node.is_instance_valid() && node.is_emitting(),
            Self::Light(node) => node.is_instance_valid() && node.is_visible_in_tree(),
            Self::Script(node) => node.is_instance_valid() && (node.is_processing() || node.is_physics_processing()),
        }
    }
}

pub struct Followers {
    view: Gd<Node>,
    watch: Watch,
    /// What holds the hitboxes in any pose, in the skeleton's frame.
    body: Ball,
    /// The radius of what also holds all that is drawn.
    reach: f32,
    visuals: Vec<Gd<VisualInstance3D>>,
    actors: Vec<Actor>,
    always_matters: bool,
    /// How the skeleton ran its modifiers, while it is kept from that for having none.
    own_mode: Option<ModifierCallbackModeProcess>,
}

impl Followers {
    pub fn new(view: Gd<Node>, rig: &Rig, census: &Rc<Census>) -> Self {
        let (bounds, origin) = (rig.bounds(), rig.origin());
        let centre = origin.rotation.conjugate() * (bounds.a.midpoint(bounds.b).as_dvec3() - origin.translation);
        let radius = (bounds.a.distance(bounds.b) / 2.0 + bounds.radius) / origin.scale as f32;
        let (watch, body) =
            (census.watch(view.instance_id()), Ball { centre: (centre / origin.scale).as_vec3(), radius });
        Self {
            view,
            watch,
            body,
            reach: radius,
            visuals: Vec::new(),
            actors: Vec::new(),
            always_matters: false,
            own_mode: None,
        }
    }

    /// Whether a pose of this age should be renewed. The skeleton must be in the tree.
    pub fn want_pose(&mut self, skeleton: &Gd<Skeleton3D>, age: Duration, outlook: &Outlook, home: &Gd<Node>) -> bool {
        if self.watch.take_change() {
            self.survey(skeleton, home);
            self.spare_modifiers(skeleton.clone());
        }
        if self.always_matters || outlook.is_blind() || self.actors.iter().any(Actor::is_active) {
            return true;
        }
        let placed = affine(skeleton.get_global_transform());
        let axes = placed.matrix3;
        let scale = axes.x_axis.length().max(axes.y_axis.length()).max(axes.z_axis.length());
        let ball = Ball { centre: placed.transform_point3(self.body.centre), radius: self.reach * scale };
        let is_shown = |node: &Gd<VisualInstance3D>| node.is_instance_valid() && node.is_visible_in_tree();
        outlook.patience(ball, self.body.radius * scale).is_some_and(|patience| age >= patience)
            && (skeleton.is_visible_in_tree() && self.visuals.is_empty() || self.visuals.iter().any(is_shown))
    }

    /// Tells the renderer where the meshes are, for a pose that comes after the tree has done so for this frame.
    pub fn hand_to_renderer(&self) {
        for visual in self.visuals.iter().filter(|node| node.is_instance_valid() && node.is_inside_tree()) {
            RenderingServer::singleton().instance_set_transform(visual.get_instance(), visual.get_global_transform());
        }
    }

    /// The engine gives each skeleton a modifier for ragdolls, and so copies its bones twice a frame even if it has none.
    fn spare_modifiers(&mut self, mut skeleton: Gd<Skeleton3D>) {
        let modifies = |node: Gd<Node>| node.is_class("SkeletonModifier3D") || node.is_class("PhysicalBone3D");
        if !skeleton.get_children().iter_shared().any(modifies) {
            self.own_mode.get_or_insert(skeleton.get_modifier_callback_mode_process());
            skeleton.set_modifier_callback_mode_process(ModifierCallbackModeProcess::MANUAL);
        } else if let Some(mode) = self.own_mode.take() {
            skeleton.set_modifier_callback_mode_process(mode);
        }
    }

    fn survey(&mut self, skeleton: &Gd<Skeleton3D>, home: &Gd<Node>) {
        if !self.view.is_instance_valid() {
            return;
        }
        self.visuals.clear();
        self.actors.clear();
        self.reach = self.body.radius;
        // In another viewport it may be in another world, whose cameras are not read.
        self.always_matters = skeleton.get_viewport() != home.get_viewport();
        let bones = skeleton.clone().upcast::<Node>();
        for node in nodes::find_all::<Node>(&self.view) {
            let holders = || successors(Some(node.clone()), |node| node.get_parent()).take_while(|it| *it != self.view);
            let attachment = holders().filter_map(|it| it.try_cast::<BoneAttachment3D>().ok()).last();
            let skinned = node.clone().try_cast::<MeshInstance3D>().ok();
            let is_skinned =
                skinned.is_some_and(|it| it.get_node_or_null(&it.get_skeleton_path()).as_ref() == Some(&bones));
            if attachment.is_none() && !is_skinned && !holders().any(|holder| holder == bones) {
                continue;
            }
            self.always_matters |= SENSITIVE.iter().any(|&class| node.is_class(class));
            self.actors.extend(Actor::all_in(&node));
            let is_particles = node.is_class("GPUParticles3D") || node.is_class("CPUParticles3D");
            let is_drawn = !is_particles && node.is_class("GeometryInstance3D") || node.is_class("Decal");
            if let Some(visual) = node.try_cast().ok().filter(|_| is_drawn) {
                self.reach = self.reach.max(self.reach_of(&visual, attachment, skeleton));
                self.visuals.push(visual);
            }
        }
    }

    /// How far from the body's centre a mesh can be. One on an attachment may swing all round that.
    fn reach_of(&self, visual: &Gd<VisualInstance3D>, on: Option<Gd<BoneAttachment3D>>, skeleton: &Skeleton3D) -> f32 {
        let to_skeleton = affine(skeleton.get_global_transform()).inverse();
        let pivot =
            on.as_ref().map_or(self.body.centre, |on| to_skeleton.transform_point3(vec3(on.get_global_position())));
        let (bounds, placed) = (visual.get_aabb(), to_skeleton * affine(visual.get_global_transform()));
        let corners = tickwire_sim::box_corners(vec3(bounds.size).as_dvec3() / 2.0);
        let corners = corners.map(|corner| placed.transform_point3(corner.as_vec3() + vec3(bounds.center())));
        let furthest = corners.into_iter().map(|corner| corner.distance(pivot)).fold(0.0, f32::max);
        furthest + on.map_or(0.0, |_| self.body.radius.max(pivot.distance(self.body.centre)))
    }
}
