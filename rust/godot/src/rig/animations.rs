//! Samples animations at even steps, through the engine, so that every kind of key and compression reads alike.

use std::collections::BTreeMap;

use godot::classes::animation::TrackType;
use godot::classes::{AnimationMixer, Skeleton3D};
use godot::prelude::*;
use tickwire_rig::{BoneDescription, ClipDescription};

use super::{nodes, placement, tree};

/// Lands on every key of an animation imported at Godot's default of 30 a second.
const STEP_SECONDS: f64 = 1.0 / 60.0;

/// The skeleton of a model and the players that animate it.
pub struct Animations<'a> {
    pub players: Vec<Gd<AnimationMixer>>,
    /// The track that a tree takes as root motion, and so does not apply.
    pub root_motion: NodePath,
    pub skeleton: &'a Gd<Skeleton3D>,
    pub bones: &'a [BoneDescription],
}

impl Animations<'_> {
    pub fn sample(&self, name: &str) -> Result<ClipDescription, String> {
        let sources = self.players.iter().filter(|player| player.has_animation(name));
        let sources = sources.filter_map(|player| Some((player.clone(), player.get_animation(name)?)));
        // A weapon's own player may have an animation of the same name.
        let source =
            sources.max_by_key(|(mixer, animation)| nodes::bone_tracks(mixer, animation, self.skeleton).count());
        let (mixer, animation) = source.ok_or_else(|| self.missing(name))?;

        let (seconds, looping) = (animation.get_length().into(), tree::looping(animation.get_loop_mode().ord().into()));
        let clip = ClipDescription { name: name.into(), seconds, step: STEP_SECONDS, looping, tracks: Vec::new() };
        let steps = clip.steps();
        let motion_scale = f64::from(self.skeleton.get_motion_scale());
        let mut tracks = BTreeMap::new();
        for (track, bone) in nodes::bone_tracks(&mixer, &animation, self.skeleton) {
            // Shared libraries have tracks for bones that a given model lacks, which the engine skips too.
            let Some(rest) = self.bones.iter().find(|known| known.name == bone).map(|known| known.rest) else {
                continue;
            };
            let keys = tracks.entry(bone).or_insert_with(|| vec![rest; steps + 1]);
            if animation.track_get_key_count(track) == 0 || animation.track_get_path(track) == self.root_motion {
                continue;
            }
            let kind = animation.track_get_type(track);
            for (step, key) in keys.iter_mut().enumerate() {
                let time = if step == steps { seconds } else { step as f64 * STEP_SECONDS };
                match kind {
                    TrackType::POSITION_3D => {
                        key.translation =
                            placement::vector(animation.position_track_interpolate(track, time)) * motion_scale;
                    }
                    TrackType::ROTATION_3D => {
                        key.rotation = placement::rotation(animation.rotation_track_interpolate(track, time));
                    }
                    TrackType::SCALE_3D => {
                        key.scale =
                            placement::uniform(placement::vector(animation.scale_track_interpolate(track, time)));
                    }
                    _ => break,
                }
            }
        }
        if tracks.is_empty() && animation.get_track_count() > 0 {
            return Err(format!(
                "no track of the animation \"{name}\" moves a bone of \"{}\"; \
                 check its track paths and the `root_node` of \"{}\", \
                 or import a model that is animated as plain nodes with `import_as_skeleton_bones`",
                self.skeleton.get_name(),
                mixer.get_name(),
            ));
        }
        Ok(ClipDescription { tracks: tracks.into_iter().collect(), ..clip })
    }

    fn missing(&self, name: &str) -> String {
        let lists = self.players.iter().map(|player| player.get_animation_list().to_vec());
        let known: Vec<_> = lists.flatten().map(|known| known.to_string()).collect();
        if known.is_empty() {
            format!("the animation \"{name}\" is missing; add an AnimationPlayer that has it to the scene")
        } else {
            format!("the animation \"{name}\" is missing; add it, or name one of: {}", known.join(", "))
        }
    }
}
