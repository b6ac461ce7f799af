//! Advances Godot's own animation players with the server's ticks.

use std::cell::RefCell;

use godot::classes::animation::{LoopMode, TrackType};
use godot::classes::animation_mixer::{AnimationCallbackModeMethod, AnimationCallbackModeProcess};
use godot::classes::{Animation, AnimationPlayer, Os};
use godot::prelude::*;

use super::runner::script_of;
use super::tree::Stepping;

/// Times this close are the same, in seconds.
const SAME_TIME: f64 = 1e-5;

/// An animation, and how far into it.
type Position = (StringName, f64);

pub(super) struct AnimationPlayers {
    /// Each with where its last tick left it, if it was playing.
    all: RefCell<Vec<(Gd<AnimationPlayer>, Option<Position>)>>,
    /// The editor's build of the engine skips method tracks outside a running tree. An exported game's calls them.
    calls_methods: bool,
}

impl AnimationPlayers {
    pub fn new() -> Self {
        Self { all: RefCell::default(), calls_methods: Os::singleton().has_feature("editor") }
    }

    /// Call this before the player is ready, when it may start to play.
    pub fn add(&self, mut player: Gd<AnimationPlayer>) {
        // A deferred call would run on the main thread.
        player.set_callback_mode_method(AnimationCallbackModeMethod::IMMEDIATE);
        self.all.borrow_mut().push((player, None));
    }

    pub fn step(&self, stepping: &Stepping, seconds: f64) {
        self.all.borrow_mut().retain(|(player, _)| player.is_instance_valid());
        let count = self.all.borrow().len();
        for index in 0..count {
            let playing = self.all.borrow().get(index).filter(|(player, _)| is_playing(player)).cloned();
            let Some((player, last)) = playing else {
                self.all.borrow_mut()[index].1 = None;
                continue;
            };
            let is_manual = player.get_callback_mode_process() == AnimationCallbackModeProcess::MANUAL;
            if player.is_active() && !is_manual && stepping.is_running(&player.clone().upcast()) {
                let script = script_of(&player);
                let advance = || self.advance(stepping, player, last, seconds);
                let reached = stepping.runner.run("An AnimationPlayer", script, advance);
                self.all.borrow_mut()[index].1 = reached;
            }
        }
    }

    /// Returns where the player is, if it has simply played on.
    fn advance(
        &self,
        stepping: &Stepping,
        mut player: Gd<AnimationPlayer>,
        last: Option<Position>,
        seconds: f64,
    ) -> Option<Position> {
        let start = position_of(&player)?;
        let is_fresh = last.as_ref() != Some(&start);
        if is_fresh {
            // The first advance after `play()` takes no time, whatever it is given.
            player.advance(0.0);
        }
        let goes_on = |player: &Gd<AnimationPlayer>| {
            is_playing(player)
                && stepping.is_running(&player.clone().upcast())
                && position_of(player).as_ref() == Some(&start)
        };
        if self.calls_methods && goes_on(&player) {
            call_methods(stepping, &player, &start, is_fresh, seconds);
        }
        if !goes_on(&player) {
            return None;
        }
        let speed = player.get_playing_speed();
        let goal = start.1 + f64::from(speed) * seconds;
        player.advance(seconds);
        // A handler of `animation_finished` may have started it again.
        let (name, reached) = position_of(&player).filter(|(name, _)| *name == start.0 && player.is_playing())?;
        let loops = || player.get_animation(&name).is_some_and(|animation| animation.get_loop_mode() != LoopMode::NONE);
        ((reached - goal).abs() < SAME_TIME && player.get_playing_speed() == speed || loops())
            .then_some((name, reached))
    }
}

fn is_playing(player: &Gd<AnimationPlayer>) -> bool {
    player.is_instance_valid() && player.is_playing()
}

fn position_of(player: &Gd<AnimationPlayer>) -> Option<Position> {
    let name = player.is_instance_valid().then(|| player.get_assigned_animation()).filter(|name| !name.is_empty())?;
    player.is_animation_active().then(|| (name, player.get_current_animation_position()))
}

/// Calls the keys of method tracks that the coming advance will pass, in the order of their times.
fn call_methods(
    stepping: &Stepping,
    player: &Gd<AnimationPlayer>,
    (name, from): &Position,
    is_fresh: bool,
    seconds: f64,
) {
    let Some((animation, root)) = player.get_animation(name).zip(player.get_node_or_null(&player.get_root_node()))
    else {
        return;
    };
    let (speed, section) =
        (f64::from(player.get_playing_speed()), [player.get_section_start_time(), player.get_section_end_time()]);
    let mut due = Vec::new();
    for track in (0..animation.get_track_count()).filter(|&track| is_method_track(&animation, track)) {
        for key in 0..animation.track_get_key_count(track) {
            let time = animation.track_get_key_time(track, key);
            let away = distance_to(time, *from, speed < 0.0, section, animation.get_loop_mode(), is_fresh);
            due.extend(away.filter(|&away| away <= speed.abs() * seconds + SAME_TIME).map(|away| (away, track, key)));
        }
    }
    due.sort_by(|a, b| a.0.total_cmp(&b.0));
    for (_, track, key) in due {
        let target =
            root.is_instance_valid().then(|| root.get_node_or_null(&animation.track_get_path(track))).flatten();
        if let Some(mut target) = target.filter(|target| stepping.is_running(target)) {
            target.callv(&animation.method_track_get_name(track, key), &animation.method_track_get_params(track, key));
        }
    }
}

fn is_method_track(animation: &Animation, track: i32) -> bool {
    animation.track_get_type(track) == TrackType::METHOD && animation.track_is_enabled(track)
}

/// How far playback has to go to reach a key. It has passed one at `from`, unless it has only just been put there.
fn distance_to(
    key: f64,
    from: f64,
    backwards: bool,
    [start, end]: [f64; 2],
    looping: LoopMode,
    is_fresh: bool,
) -> Option<f64> {
    if !(start - SAME_TIME..=end + SAME_TIME).contains(&key) {
        return None;
    }
    let (ahead, to_edge) = if backwards { (from - key, from - start) } else { (key - from, end - from) };
    match looping {
        _ if ahead > SAME_TIME || is_fresh && ahead >= -SAME_TIME => Some(ahead),
        LoopMode::LINEAR => Some(ahead + end - start).filter(|&away| away > SAME_TIME),
        LoopMode::PINGPONG => Some(2.0 * to_edge - ahead).filter(|&away| away > SAME_TIME),
        _ => None,
    }
}
