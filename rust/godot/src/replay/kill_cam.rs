//! Shows a player its own death, over the live match.

use std::rc::{Rc, Weak};

use godot::classes::control::{LayoutPreset, MouseFilter};
use godot::classes::node::InternalMode;
use godot::classes::notify::NodeNotification;
use godot::classes::{Camera3D, CanvasLayer, ICanvasLayer, SubViewport, SubViewportContainer, Viewport, World3D};
use godot::prelude::*;
use tickwire_transport::monotonic_now;

use super::frames::Frames;
use super::screening::{Act, Screening};
use crate::names::id_number;
use crate::session::{NetSession, Running};

/// Shows the clips that [method NetRules.send_kill_cam] sends: four seconds before a death and one after, through the
/// killer's eyes. Make it a child of the [NetSession], on the server and on each client.
///
/// A clip plays in a world of its own, which covers the screen while the live match runs on behind it. That world is
/// built a little in each frame: a copy of how the level looks, and the game's own view scenes. This layer is visible
/// only while a clip plays, so a [Control] under it, such as a banner, comes and goes with the clip.
#[derive(GodotClass)]
#[class(tool, init, base = CanvasLayer)]
pub struct NetKillCam {
    /// Whether this player wants to see clips. It makes no difference to what a host sends to others.
    #[export]
    #[init(val = true)]
    enabled: bool,
    /// Hides the killer's view, whose body would block the camera.
    #[export]
    #[init(val = true)]
    hide_killer: bool,
    /// Whether a clip is on screen.
    #[var(no_set)]
    playing: bool,
    /// The player through whose eyes that clip is seen, or the last one was.
    #[var(no_set)]
    killer_id: i64,
    /// How much of that clip is left, in seconds.
    #[var(no_set)]
    seconds_left: f64,
    /// How many clips have come on screen.
    #[var(no_set)]
    played_count: i64,
    /// The most that any frame has spent on building or freeing the clips' world, in milliseconds.
    #[var(no_set)]
    worst_build_ms: f64,
    /// The session that clips play in. Its signals are those of a live match, for the game's effects. It is the same
    /// object for every clip, and exists once this node is in the tree.
    #[var(no_set)]
    session: Option<Gd<NetSession>>,
    /// The clips' world, from then on. Add effects under it.
    #[var(no_set, get = get_clip_viewport)]
    viewport: Option<Gd<SubViewport>>,
    /// The killer's eye, from then on. Each clip starts with the lens of the camera that is showing the live match. To
    /// use a camera and lens of your own, put it under [member viewport], and give it to the driver of [member session].
    #[var(no_set)]
    camera: Option<Gd<Camera3D>>,
    live: Weak<Running>,
    /// It is taken out during a frame, in which scripts run.
    screening: Option<Screening>,
    is_skipped: bool,
    frames: Frames,
    base: Base<CanvasLayer>,
}

#[godot_api]
impl ICanvasLayer for NetKillCam {
    fn on_notification(&mut self, what: NodeNotification) {
        if what == NodeNotification::ENTER_TREE && self.session.is_none() && !godot::init::is_editor_hint() {
            self.build_stage();
        }
    }

    fn get_configuration_warnings(&self) -> PackedStringArray {
        crate::editor::warnings(&self.base())
    }
}

#[godot_api]
impl NetKillCam {
    #[func]
    fn get_clip_viewport(&self) -> Option<Gd<SubViewport>> {
        self.viewport.clone()
    }

    /// A clip has come on screen.
    #[signal]
    fn started(killer_id: i64);
    /// It has left the screen: it ended or was skipped, another came, or the level or the match ended.
    #[signal]
    fn finished();

    /// From the next frame, ends the clip that is on screen, or drops one that is being built.
    #[func]
    fn skip(&mut self) {
        self.is_skipped = true;
    }
}

impl NetKillCam {
    fn build_stage(&mut self) {
        let (mut screen, mut viewport) = (SubViewportContainer::new_alloc(), SubViewport::new_alloc());
        let (camera, session) = (Camera3D::new_alloc(), NetSession::new_alloc());
        screen.set_stretch(true);
        screen.set_anchors_preset(LayoutPreset::FULL_RECT);
        screen.set_mouse_filter(MouseFilter::IGNORE);
        viewport.set_world_3d(&World3D::new_gd());
        viewport.set_disable_input(true);
        if let Some(mut driver) = session.bind().get_driver() {
            driver.set("use_devices", &false.to_variant());
            driver.set("camera", &camera.to_variant());
        }
        viewport.add_child(&camera);
        viewport.add_child(&session);
        screen.add_child(&viewport);
        (self.session, self.viewport, self.camera) = (Some(session), Some(viewport), Some(camera));
        self.base_mut().hide();
        self.base_mut().add_child_ex(&screen).internal(InternalMode::FRONT).done();
        let this = self.to_gd();
        self.frames.follow(&this, Self::frame);
    }

    /// The live match, if it has a player here.
    fn live_match(this: &Gd<Self>) -> Option<Rc<Running>> {
        let session = this.get_parent().filter(|_| this.is_inside_tree())?.try_cast::<NetSession>().ok()?;
        session.bind().running().filter(|running| !running.is_replay() && running.with_client(|_| ()).is_some())
    }

    fn frame(mut this: Gd<Self>) {
        let live = Self::live_match(&this);
        let mut cam = this.bind_mut();
        let session = cam.session.as_ref().filter(|session| session.is_instance_valid()).cloned();
        let now_live = live.as_ref().map(Rc::downgrade).unwrap_or_default();
        let is_same_match = std::mem::replace(&mut cam.live, now_live).ptr_eq(&cam.live);
        let (mut screening, elapsed) = (cam.screening.take().unwrap_or_default(), cam.frames.lap());
        let (is_enabled, is_skipped, was_playing) = (cam.enabled, std::mem::take(&mut cam.is_skipped), cam.playing);
        drop(cam);
        if !is_same_match {
            std::mem::take(&mut screening).close();
        }
        let mut spent = 0.0;
        if let Some((live, session)) = live.zip(session) {
            screening.listen(&live);
            if is_skipped || !is_enabled {
                screening.skip();
            }
            // A clip leaves the screen in a frame of its own, before any of it is freed.
            if (is_enabled || screening.act != Act::Waiting) && (!was_playing || screening.act == Act::Playing) {
                let began = monotonic_now();
                screening.work(&live, &session);
                spent = (monotonic_now() - began).as_secs_f64() * 1000.0;
            }
        }
        let clip = screening.clip().filter(|_| screening.act == Act::Playing);
        let left = clip.as_ref().and_then(|clip| {
            clip.play_replay(if was_playing { elapsed.as_secs_f64() } else { 0.0 }, elapsed.as_secs_f32());
            clip.with_replay(|replay| {
                let rate = f64::from(replay.recording().header().rate.per_second());
                (replay.watched(), replay.recording().seconds() - replay.position() / rate)
            })
        });
        if left.is_some_and(|(_, seconds)| seconds <= 0.0) {
            screening.wind_up();
        }
        if !this.is_instance_valid() {
            return;
        }
        let mut cam = this.bind_mut();
        let (playing, hide_killer) = (left.is_some() && screening.act == Act::Playing, cam.hide_killer);
        (cam.screening, cam.worst_build_ms) = (Some(screening), cam.worst_build_ms.max(spent));
        let killer_id = left.map_or(cam.killer_id, |(killer, _)| id_number(killer));
        (cam.playing, cam.killer_id, cam.seconds_left) = (playing, killer_id, left.map_or(0.0, |(_, seconds)| seconds));
        cam.played_count += i64::from(playing && !was_playing);
        drop(cam);
        if let Some(clip) = clip.filter(|_| playing && hide_killer) {
            let killer = clip.session.clone().call("get_view", &[killer_id.to_variant()]).try_to::<Gd<Node3D>>();
            killer.into_iter().for_each(|mut killer| killer.hide());
        }
        if playing != was_playing && this.is_instance_valid() {
            Self::switch(this, playing, killer_id);
        }
    }

    /// Makes current the camera that the clip's driver moves. The stock one takes the live camera's lens.
    fn ready_camera(this: &Gd<Self>, live: &Gd<Viewport>) {
        let session = this.bind().session.as_ref().filter(|session| session.is_instance_valid()).cloned();
        let Some(mut camera) = session.and_then(|session| session.bind().get_driver()?.bind().get_camera()) else {
            return;
        };
        let is_stock = this.bind().camera.as_ref().map(Gd::instance_id_unchecked) == Some(camera.instance_id());
        if let Some(lens) = live.get_camera_3d().filter(|_| is_stock) {
            let names = ["fov", "near", "far", "keep_aspect", "cull_mask", "environment", "attributes"];
            names.into_iter().for_each(|name| camera.set(name, &lens.get(name)));
        }
        camera.make_current();
    }

    /// Brings the clips' world on screen, looking as the live one does, or takes it off.
    fn switch(mut this: Gd<Self>, is_on: bool, killer_id: i64) {
        let viewport = this.bind().viewport.as_ref().filter(|viewport| viewport.is_instance_valid()).cloned();
        if let Some(mut viewport) = viewport {
            viewport.set_as_audio_listener_3d(is_on);
            if let Some(live) = this.get_viewport().filter(|_| is_on) {
                viewport.set_msaa_3d(live.get_msaa_3d());
                if let Some((mut world, live)) = viewport.get_world_3d().zip(live.find_world_3d()) {
                    ["environment", "camera_attributes"].into_iter().for_each(|name| world.set(name, &live.get(name)));
                }
                Self::ready_camera(&this, &live);
            }
        }
        this.set_visible(is_on);
        if this.is_instance_valid() {
            match is_on {
                true => this.emit_signal("started", &[killer_id.to_variant()]),
                false => this.emit_signal("finished", &[]),
            };
        }
    }
}
