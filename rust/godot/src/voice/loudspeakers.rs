//! The engine's audio players that voices come out of: one for the flat mix, and one for each positional speaker.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use godot::classes::{AudioServer, AudioStreamPlayer, AudioStreamPlayer3D};
use godot::prelude::*;
use tickwire_voice::{ClientThread, Order, Outlet, Place};
use tickwire_wire::EntityId;

use super::ring::EngineOutlet;

/// Where a voice comes from, without a scene that says so.
const MOUTH: Vector3 = Vector3::new(0.0, 1.5, 0.0);
/// A speaker keeps its player through a pause of this length.
const LINGER: Duration = Duration::from_secs(20);
const MIXER_PATIENCE: Duration = Duration::from_millis(250);

/// How the game wants voices played.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Staging {
    pub bus: StringName,
    pub is_positional: bool,
    pub scene: Option<Gd<PackedScene>>,
}

struct Spot {
    /// The player and its offset from the view. A speaker without a view has none, and is in the mix.
    player: Option<(Gd<AudioStreamPlayer3D>, Vector3)>,
    last_spoke: Instant,
}

#[derive(Default)]
pub(super) struct Loudspeakers {
    staging: Option<Staging>,
    flat: Option<Gd<AudioStreamPlayer>>,
    spots: BTreeMap<EntityId, Spot>,
    last_stop: Option<Instant>,
}

impl Loudspeakers {
    /// Plays as the game wants, or with none not at all.
    pub fn stage(&mut self, staging: Option<Staging>, holder: &mut Gd<Node>, thread: &mut ClientThread) {
        if staging == self.staging {
            return;
        }
        self.spots.keys().for_each(|&speaker| thread.order(Order::Place(speaker, None)));
        self.stop_players();
        thread.order(Order::WaitForPlaces(staging.as_ref().is_some_and(|staging| staging.is_positional)));
        thread.order(Order::Mix(staging.as_ref().and_then(|staging| {
            let (player, stream) = (self.flat.insert(AudioStreamPlayer::new_alloc()), EngineOutlet::stream());
            player.set_stream(&stream);
            player.set_bus(&staging.bus);
            holder.add_child(&*player);
            player.play();
            Some(Box::new(EngineOutlet::new(&stream, player.get_stream_playback()?)?) as Box<dyn Outlet>)
        })));
        self.staging = staging;
    }

    /// Gives each positional speaker a place, and moves its player to where `locate` finds its view.
    pub fn follow(
        &mut self,
        speakers: &[EntityId],
        locate: impl Fn(EntityId) -> Option<Transform3D>,
        holder: &mut Gd<Node>,
        thread: &mut ClientThread,
    ) {
        let Some(staging) = self.staging.as_ref().filter(|staging| staging.is_positional) else { return };
        let now = Instant::now();
        for &speaker in speakers {
            let spot = self.spots.entry(speaker).or_insert_with(|| {
                locate(speaker).is_none().then(|| thread.order(Order::Place(speaker, Some(Place::Mix))));
                Spot { player: None, last_spoke: now }
            });
            spot.last_spoke = now;
        }
        self.spots.retain(|&speaker, spot| {
            let is_kept = now < spot.last_spoke + LINGER;
            let view = locate(speaker).filter(|_| is_kept);
            if let Some((player, _)) = spot.player.take_if(|(player, _)| view.is_none() || !player.is_instance_valid())
            {
                dismiss(player.clone(), &mut self.last_stop);
                thread.order(Order::Place(speaker, Some(Place::Mix)));
            }
            if let Some(view) = view {
                let (player, mouth) = spot.player.get_or_insert_with(|| {
                    let (player, place) = start_positional(staging, holder);
                    player.clone().set_name(&format!("Voice{}", speaker.0));
                    thread.order(Order::Place(speaker, Some(place)));
                    (player.clone(), player.get_position())
                });
                player.set_transform(view.translated_local(*mouth));
            }
            (!is_kept).then(|| thread.order(Order::Place(speaker, None)));
            is_kept
        });
    }

    fn stop_players(&mut self) {
        self.flat.take().into_iter().for_each(|player| dismiss(player, &mut self.last_stop));
        let players = std::mem::take(&mut self.spots).into_values().filter_map(|spot| spot.player);
        players.for_each(|(player, _)| dismiss(player, &mut self.last_stop));
    }
}

impl Drop for Loudspeakers {
    /// The mixer lets go of a stopped sound on its next round. If the game quits before that, Godot reports a leak.
    fn drop(&mut self) {
        self.stop_players();
        let Some(stopped) = self.last_stop else { return };
        let mut server = AudioServer::singleton();
        while stopped.elapsed().as_secs_f64() < server.get_time_since_last_mix() && stopped.elapsed() < MIXER_PATIENCE {
            std::thread::sleep(Duration::from_millis(1));
        }
        server.lock();
        server.unlock();
    }
}

fn start_positional(staging: &Staging, holder: &mut Gd<Node>) -> (Gd<AudioStreamPlayer3D>, Place) {
    let root = staging.scene.as_ref().and_then(|scene| scene.instantiate());
    let wanted = root.and_then(|root| {
        let refuse = |root: Gd<Node>| {
            godot_error!("VoiceRelay.positional_scene: its root must be an AudioStreamPlayer3D.");
            root.free();
        };
        root.try_cast::<AudioStreamPlayer3D>().map_err(refuse).ok()
    });
    let mut player = wanted.unwrap_or_else(|| {
        let mut player = AudioStreamPlayer3D::new_alloc();
        player.set_position(MOUTH);
        player
    });
    // Instances of a scene share its resources, so each gets a stream of its own.
    let stream = EngineOutlet::stream();
    player.set_stream(&stream);
    player.set_bus(&staging.bus);
    holder.add_child(&player);
    player.play();
    let outlet = player.get_stream_playback().and_then(|playback| EngineOutlet::new(&stream, playback));
    (player, outlet.map_or(Place::Mix, |outlet| Place::Own(Box::new(outlet))))
}

fn dismiss<T: Inherits<Node>>(player: Gd<T>, last_stop: &mut Option<Instant>) {
    if player.is_instance_valid() {
        let mut player = player.upcast::<Node>();
        player.call("stop", &[]);
        player.queue_free();
    }
    *last_stop = Some(Instant::now());
}
