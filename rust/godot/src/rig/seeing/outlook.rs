//! All that the cameras of one world can see at one instant, and how stale a pose they would fail to notice.

use std::time::Duration;

use glam::{Mat4, Vec3};
use godot::classes::light_3d::Param;
use godot::classes::{DirectionalLight3D, Light3D, SubViewport, Viewport, Window, reflection_probe, sub_viewport};
use godot::prelude::*;

use super::Census;
use super::frustum::{Ball, Frustum, Light};
use crate::convert::{affine, vec3};

/// The share of the picture's height by which a limb may trail. That is two pixels at 720p.
const UNNOTICED: f32 = 1.0 / 360.0;
/// How fast limbs are taken to move, in radii of their rig a second.
const LIMB_SPEED: f32 = 2.0;
/// No pose that is in view is kept for longer. At 60 frames a second it is renewed in every fourth.
const STALEST: Duration = Duration::from_millis(55);

#[derive(Default)]
pub struct Outlook {
    frustums: Vec<Frustum>,
    lights: Vec<Light>,
    /// The boxes of the reflection probes that are drawn anew in each frame.
    probes: Vec<Ball>,
    /// Where the player's shots would leave from, and which way.
    aim: Option<(Vec3, Vec3)>,
}

fn is_drawn(viewport: &Gd<Viewport>) -> bool {
    let is_on = match viewport.clone().try_cast::<SubViewport>() {
        Ok(inner) => inner.get_update_mode() != sub_viewport::UpdateMode::DISABLED,
        Err(other) => other.try_cast::<Window>().is_ok_and(|window| window.is_visible()),
    };
    is_on && !viewport.is_3d_disabled()
}

fn describe(light: &Gd<Light3D>) -> Light {
    let placed = light.get_global_transform();
    match light.clone().try_cast::<DirectionalLight3D>() {
        Ok(_) => Light::Sun(-vec3(placed.basis.col_c()).normalize_or_zero()),
        Err(lamp) => Light::Lamp(Ball { centre: vec3(placed.origin), radius: lamp.get_param(Param::RANGE) }),
    }
}

impl Outlook {
    /// Reads the cameras and lights of the world that a viewport shows.
    pub fn look(&mut self, census: &Census, home: &Viewport, aim: Option<(Vec3, Vec3)>) {
        self.frustums.clear();
        self.lights.clear();
        self.probes.clear();
        self.aim = aim;
        let world = home.find_world_3d();
        let mut has_headset = false;
        census.viewports.each(|viewport| {
            let camera = viewport.get_camera_3d().filter(|_| is_drawn(viewport) && viewport.find_world_3d() == world);
            if let Some(camera) = camera.filter(|camera| camera.is_inside_tree()) {
                has_headset |= viewport.is_using_xr();
                let projection =
                    Mat4::from_cols_array_2d(&camera.get_camera_projection().cols.map(|column| column.to_array()));
                self.frustums.push(Frustum::new(affine(camera.get_camera_transform()), projection));
            }
        });
        // A headset has a projection for each eye, and turns its camera as it draws.
        if has_headset {
            self.frustums.clear();
        }
        let is_shown = |node: &Node3D| node.is_visible_in_tree() && node.get_world_3d() == world;
        let reaches_view = |light: &Light| match *light {
            Light::Sun(_) => true,
            Light::Lamp(lit) => self.frustums.iter().any(|frustum| frustum.magnification(lit.into()).is_some()),
        };
        census.lights.each(|light| {
            self.lights.extend((light.has_shadow() && is_shown(light)).then(|| describe(light)).filter(reaches_view));
        });
        census.probes.each(|probe| {
            if probe.get_update_mode() == reflection_probe::UpdateMode::ALWAYS && is_shown(probe) {
                let radius = (probe.get_size().length() / 2.0).max(probe.get_max_distance());
                self.probes.push(Ball { centre: vec3(probe.get_global_position()), radius });
            }
        });
    }

    /// Whether there is no camera to judge by.
    pub(super) fn is_blind(&self) -> bool {
        self.frustums.is_empty()
    }

    /// How old the pose of what is in a ball may be, unless nothing shows it. Its limbs are `limbs` metres long.
    pub(super) fn patience(&self, ball: Ball, limbs: f32) -> Option<Duration> {
        let shadows = self.lights.iter().filter_map(|light| light.shadow_of(ball));
        let cones = shadows.chain([ball.into()]);
        let sizes = cones.flat_map(|cone| self.frustums.iter().filter_map(move |it| it.magnification(cone)));
        let is_reflected = |probe: &Ball| probe.centre.distance(ball.centre) < probe.radius + ball.radius;
        let Some(largest) = sizes.reduce(f32::max) else {
            return self.probes.iter().any(is_reflected).then_some(STALEST);
        };
        // The server checks a shot against the exact pose, so what may be shot at is drawn in just that.
        let mut sights = self.frustums.iter().map(|frustum| (frustum.position, frustum.forward)).chain(self.aim);
        if sights.any(|(from, direction)| ball.is_aimed_at(from, direction)) {
            return Some(Duration::ZERO);
        }
        let seconds = UNNOTICED / (largest * limbs * LIMB_SPEED);
        Some(Duration::try_from_secs_f32(seconds).map_or(STALEST, |patience| patience.min(STALEST)))
    }
}
