//! The hitboxes that the server checks are the ones that the client drew, and it poses no others.

use std::f32::consts::FRAC_PI_3;

use glam::Vec3;
use tickwire_rig::{Pose, Shape};
use tickwire_session::{BuiltInButtons, ClientEvent, Ray};
use tickwire_sim::Convex;
use tickwire_sim::{BotMode, aim_direction};
use tickwire_testkit::skirmish::{PISTOL, SOLDIER, spec, spec_with_tree};
use tickwire_testkit::{Guest, Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Button, EntityId};

/// Poses a ghost as a renderer does: from its view alone.
pub fn as_rendered(game: &mut Match, viewer: Player, id: EntityId) -> Vec<Shape> {
    let client = game.client(viewer);
    let (view, mut pose) = (client.view(id).unwrap(), Pose::default());
    let rig = client.game().type_of(view.identity).unwrap().rig.as_ref().unwrap();
    rig.pose(&view.rig_input(client.stage().unwrap()), &mut pose);
    rig.hitboxes(&pose).map(|shape| shape.transformed(view.placement.affine())).collect()
}

#[test]
fn server_hitboxes_equal_the_drawn_ones_at_60_30_and_20_snapshots_on_a_turn_of_60_degrees_a_tick() {
    for (interval, spec) in (1..=3).flat_map(|interval| [(interval, spec()), (interval, spec_with_tree())]) {
        let mut game = Match::on(levels::flat()).playing(spec).link(Link::rtt_ms(100));
        game = game.options(|options| options.snapshot_interval = interval);
        let (shooter, target) = (game.join_as(Guest { fps: 144, ..Guest::default() }), game.join());
        game.place(target, Vec3::new(-14.0, 0.0, 4.0));
        game.client(shooter).set_wants_checked(true);
        game.wield(shooter, PISTOL);
        game.script(target, |client, _| {
            let (frame, input) = (client.stats().commands, client.input());
            input.set_aim(input.aim().0 + FRAC_PI_3, (frame as f32 * 0.1).sin());
            input.set_direction(glam::Vec2::from_angle(input.aim().0 + frame as f32 * 0.1));
            input.set_button(Button::FIRE, frame % 50 < 20);
            input.set_button(Button::CROUCH, frame % 70 < 30);
            input.set_button(Button::JUMP, frame % 110 == 0);
        });
        game.settle();
        let (id, mut rendered) = (game.id(target), Vec::new());
        for _ in 0..200 {
            game.run(ms(23));
            rendered.push(as_rendered(&mut game, shooter, id));
            game.fire_at(shooter, game.drawn(shooter, id) + Vec3::Y * 0.7);
        }
        let checked = game.settle()[shooter].events.iter().filter_map(|event| match event {
            ClientEvent::HitboxesChecked { drawn, checked, .. } => Some((drawn, checked)),
            _ => None,
        });
        let checked: Vec<_> = checked.collect();
        assert_eq!((checked.len(), rendered[0].len()), (200, 21));
        assert!(
            checked.iter().zip(&rendered).all(|(&(drawn, checked), rendered)| drawn == checked && checked == rendered)
        );
        println!("{} snapshots a second: 200 poses of 21 hitboxes, equal to the bit", 60 / interval);
    }
}

#[test]
fn a_fight_of_20_poses_only_the_skeletons_that_a_shot_could_reach() {
    let mut game = Match::on(levels::arena());
    game.referee().damage = 20;
    game.add_bots(20, BotMode::Fight);
    let bounds = game.server().game().spec().types[usize::from(SOLDIER)].rig.as_ref().unwrap().bounds();
    let (mut in_reach, mut hits) = (0, 0);
    for _ in 0..3600 {
        let living: Vec<_> = (game.server().entities().filter(|each| each.is_alive()))
            .map(|each| (each.identity(), each.body().position))
            .collect();
        game.referee().events.clear();
        let posed = game.server().stats().skeletons_posed;
        game.tick();
        let shots = game.referee().shots();
        let is_in_reach = |&&(soldier, feet): &&(_, Vec3)| {
            let around = Shape::Capsule(bounds).transformed(glam::Affine3A::from_translation(feet));
            shots.iter().filter(|shot| shot.shooter != soldier).any(|shot| {
                let Ray { origin, direction, length, .. } = Ray::between(shot.origin, shot.contact.point, 0.0);
                around.cast(Ray { origin, direction, length, radius: 0.01 }).is_some()
            })
        };
        let reachable = living.iter().filter(is_in_reach).count() as u64;
        assert!(game.server().stats().skeletons_posed - posed <= reachable);
        in_reach += reachable;
        hits += shots.iter().filter(|shot| shot.contact.target.is_some()).count();
    }
    let stats = game.server().stats().clone();
    let posed = stats.skeletons_posed as f64;
    let (per_tick, per_shot) = (posed / stats.ticks as f64, posed / stats.shots as f64);
    println!(
        "{} shots, {hits} hits, posed {posed} of {in_reach} in reach: {per_tick:.2} a tick, {per_shot:.2} a shot",
        stats.shots
    );
    assert!(stats.shots > 1000 && per_shot > 0.3 && posed < hits as f64 * 1.1);
}

#[test]
fn nothing_is_posed_while_nobody_shoots_or_for_a_shot_at_the_sky() {
    let mut game = Match::on(levels::flat());
    game.add_bots(19, BotMode::Roam);
    let player = game.join();
    game.place(player, Vec3::new(-22.0, 0.0, -22.0));
    game.fire_at(player, game.position(player) + aim_direction(0.0, 1.4) * 50.0);
    game.run(seconds(2));
    let stats = game.server().stats().clone();
    assert_eq!((stats.shots, stats.skeletons_posed), (1, 0));
}

#[test]
fn a_shot_past_the_ear_poses_nobody() {
    let mut game = Match::on(levels::flat());
    let (shooter, target) = (game.join(), game.join());
    game.place(shooter, Vec3::Z * 8.0);
    game.place(target, Vec3::ZERO);
    game.fire_at(shooter, Vec3::new(0.16, 1.7, 0.0));
    let stats = game.settle().server().stats().clone();
    assert_eq!((stats.shots, stats.skeletons_posed), (1, 0));
}

#[test]
fn a_shot_names_the_hitbox_that_it_hit() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(100));
    let (shooter, target) = (game.join(), game.join());
    let names = spec().types[0].rig.as_ref().unwrap().hitbox_names().to_vec();
    let (head, id) = (names.iter().position(|name| name == "head").unwrap(), game.id(target));
    let centre = game.client(shooter).hitboxes(id)[head].bounding_sphere().0;
    game.fire_at(shooter, centre);
    assert_eq!(usize::from(game.settle().referee().shots()[0].contact.hitbox), head);
}

#[test]
fn a_character_without_a_rig_is_hit_as_the_capsule_of_its_stance() {
    let mut plain = spec();
    plain.types[0].rig = None;
    (plain.types[0].weapons[0].fire_gesture, plain.types[0].weapons[0].reload_gesture) = (None, None);
    let mut game = Match::on(levels::flat()).playing(plain).link(Link::rtt_ms(100));
    let (shooter, target) = (game.join(), game.join());
    for (crouches, height, hits) in [(false, 1.6, 1), (true, 1.6, 1), (true, 0.9, 2)] {
        game.input(target).set_button(Button::CROUCH, crouches);
        let point = game.settle().position(target) + Vec3::Y * height;
        game.fire_at(shooter, point);
        assert_eq!(game.settle().hits_on(target), hits);
    }
}

#[test]
fn the_rules_can_trace_sweep_and_overlap_in_the_world_that_a_player_saw() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(200));
    let (viewer, runner) = (game.join(), game.join());
    game.place(runner, Vec3::ZERO);
    game.strafe(runner, ms(900));
    let (id, viewer, present) = (game.id(runner), Some(game.id(viewer)), game.position(runner));
    let mut server = game.server();
    let past = server.hitboxes(viewer, id)[2].bounding_sphere().0;
    assert!((1.2..1.8).contains(&(present.x - past.x)), "{present} against {past}");

    let across = |aside: f32, radius| {
        Ray::between(past + Vec3::new(aside, 0.0, 5.0), past + Vec3::new(aside, 0.0, -5.0), radius)
    };
    let mut hits = |viewer, ray: Ray| {
        server.trace(viewer, ray.into(), Default::default()).and_then(|(contact, _)| contact.target) == Some(id)
    };
    assert_eq!([hits(viewer, across(0.0, 0.0)), hits(None, across(0.0, 0.0))], [true, false]);
    assert_eq!([hits(viewer, across(-0.9, 0.0)), hits(viewer, across(-0.9, 0.8))], [false, true]);
    assert_eq!(
        [
            server.overlap(viewer, Convex::sphere(&past, 0.3), Default::default()),
            server.overlap(None, Convex::sphere(&past, 0.3), Default::default())
        ],
        [vec![id], vec![]]
    );
    assert_eq!(server.entity(id).unwrap().body().position, present);
}
