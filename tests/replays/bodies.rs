//! Rigid bodies in recordings and kill cams.

use std::sync::Arc;

use glam::{Vec2, Vec3};
use tickwire_physics::Pose;
use tickwire_session::{Game, Level};
use tickwire_testkit::garage::{self, TRUCK, pyramid, yard};
use tickwire_testkit::{Match, ms, seconds};
use tickwire_wire::{EntityId, Tick};

use crate::kill_cams::Cinema;
use crate::studio::{Tape, Viewer, core_of};

const VERSION_4: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/replays/version_4.replay");

fn level() -> Arc<Level> {
    yard(pyramid(Vec3::ZERO, 3))
}

fn viewer(bytes: &[u8], game: Arc<Game>) -> Viewer {
    Viewer { levels: vec![level()], ..Viewer::new(bytes, game) }
}

type Poses = Arc<std::sync::Mutex<Vec<(Tick, Vec<(EntityId, Pose)>)>>>;

/// Keeps where each body is at the end of each tick.
fn witness(game: &mut Match) -> Poses {
    let poses = Poses::default();
    let kept = poses.clone();
    // The rules run before the step, and so see the end of the tick before.
    game.each_tick(move |server| {
        let ids = server.entities().map(|entity| entity.identity().id);
        let bodies = ids.filter_map(|id| Some((id, server.rigid_body(id)?.motion().pose))).collect();
        kept.lock().unwrap().push((server.tick() - 1, bodies));
    });
    poses
}

#[track_caller]
fn assert_shows_bodies(viewer: &Viewer, poses: &Poses) {
    let (client, poses) = (&viewer.replay.client, poses.lock().unwrap());
    let (_, bodies) = poses.iter().find(|(tick, _)| *tick == client.time().unwrap().0).unwrap();
    assert_eq!(bodies.len(), 8);
    for (id, pose) in bodies {
        let drawn = client.view(*id).unwrap().placement;
        assert!(drawn.position.distance(pose.position) < 0.002 && drawn.rotation().dot(pose.rotation).abs() > 0.99999);
    }
}

/// A truck is driven through a pyramid, for three seconds.
fn record_a_crash() -> (Match, Vec<u8>, Poses) {
    let (mut game, tape) = (Match::with_bodies(level()), Tape::default());
    let (player, poses) = (game.join(), witness(&mut game));
    game.drive_off(player, TRUCK, Vec3::Z * -6.0);
    tape.record(&mut game, None);
    game.walk(player, Vec2::Y, seconds(2));
    game.walk(player, Vec2::X, seconds(1));
    let bytes = tape.finish(&mut game);
    game.run(ms(100));
    (game, bytes, poses)
}

#[test]
fn a_recording_shows_each_body_as_it_was_wherever_it_is_sought() {
    let (game, bytes, poses) = record_a_crash();
    let mut viewer = viewer(&bytes, core_of(&game));
    for position in [170, 0, 110, 111, 60, 150] {
        viewer.seek(position);
        assert_shows_bodies(&viewer, &poses);
    }
}

#[test]
fn a_kill_cam_follows_a_driver_s_vehicle_among_the_bodies() {
    let mut cinema = Cinema::new(Match::with_bodies(level()));
    let (players, poses) = (cinema.seat(2), witness(&mut cinema.game));
    let truck = cinema.game.drive_off(players[0], TRUCK, Vec3::Z * -6.0);
    cinema.run(seconds(3));
    cinema.game.input(players[0]).set_direction(Vec2::Y);
    cinema.run(seconds(2));
    cinema.kill(players[1], cinema.game.id(players[0]));
    cinema.run(seconds(2));
    let mut viewer = viewer(&cinema.clips[0].2, core_of(&cinema.game));
    viewer.seek(240);
    assert_shows_bodies(&viewer, &poses);
    assert_eq!(viewer.replay.client.focus(), Some(truck));
}

#[test]
#[ignore = "it made the stored recording"]
fn write_the_stored_recording_of_bodies() {
    let mut file = std::fs::File::create_new(VERSION_4).unwrap();
    std::io::Write::write_all(&mut file, &record_a_crash().1).unwrap();
}

#[test]
fn the_stored_version_4_recording_plays_even_once_the_types_are_in_another_order() {
    let bytes = std::fs::read(VERSION_4).unwrap();
    assert_eq!(bytes[8..12], 4u32.to_le_bytes());
    let mut spec = garage::spec();
    spec.types.reverse();
    let mut viewer = viewer(&bytes, Arc::new(Game::new(spec).unwrap()));
    viewer.seek(0);
    let ids: Vec<_> = viewer.replay.client.views().iter().map(|view| view.identity.id).collect();
    let [driver, .., top, truck, trailer] = ids[..] else { panic!("{ids:?}") };
    assert!(viewer.position_of(top).distance(Vec3::Y * 2.0) < 0.05);
    assert!(viewer.replay.client.rigid_body(top).unwrap().is_asleep());

    viewer.play_to_end(1.0);
    let client = &viewer.replay.client;
    assert_eq!((viewer.replay.recording().damage(), viewer.replay.changed_level(), ids.len()), (None, None, 9));
    assert!(viewer.position_of(top).y < 1.9 && viewer.position_of(truck).z > 1.0);
    assert_eq!(viewer.position_of(driver), viewer.position_of(truck));
    assert!((client.rigid_body(truck).unwrap().steering() + 0.6).abs() < 0.001);
    assert!(client.view(truck).unwrap().placement.yaw() < -0.1);
    assert_eq!(client.rigid_body(trailer).unwrap().source().first, truck);
    assert!(client.wheel(trailer, 3).unwrap().ground.is_some());
}
