//! One test for each rule of movement.

use std::f32::consts::{FRAC_PI_2, PI};

use glam::{Affine3A, Vec2, Vec3};

use super::*;
use crate::aim::{aim_direction, level};
use crate::fixtures::Level;
use crate::{ALL_LAYERS, Capsule, Collider, Thing};

const RATES: [f32; 3] = [20.0, 60.0, 128.0];
const IDLE: MoveInput = MoveInput { direction: Vec2::ZERO, yaw: 0.0, jump: false, crouch: false };
const EAST: MoveInput = MoveInput { direction: Vec2::X, ..IDLE };
const WEST: MoveInput = MoveInput { direction: Vec2::NEG_X, ..IDLE };

fn heading(yaw: f32) -> MoveInput {
    MoveInput { direction: Vec2::Y, yaw, ..IDLE }
}

struct Player<'a> {
    world: &'a Collider,
    settings: MovementSettings,
    others: Vec<Capsule>,
    body: Body,
    rate: f32,
}

impl<'a> Player<'a> {
    /// A character that has had a second to come to rest.
    fn on(world: &'a Collider, feet: [f32; 3], rate: f32) -> Self {
        let (settings, body) = (MovementSettings::default(), Body::at(feet.into()));
        let mut player = Self { world, settings, others: Vec::new(), body, rate };
        player.hold(IDLE, 1.0);
        player
    }

    fn tick(&mut self, input: MoveInput) -> Body {
        let others: Vec<_> = (1..).zip(&self.others).map(|(id, &other)| Thing::character(id, other)).collect();
        Mover::default().step(
            &mut self.body,
            &input,
            &self.settings,
            Space { things: &others.as_slice(), ..Space::of(self.world) },
            1.0 / self.rate,
        );
        assert!(
            !self.world.overlaps(&self.settings.capsule(self.body.position, self.body.crouched), ALL_LAYERS),
            "{:?}",
            self.body
        );
        assert_eq!(Body::from_words(&self.body.to_words()), Some(self.body));
        self.body
    }

    fn hold(&mut self, input: MoveInput, seconds: f32) -> Vec<Body> {
        (0..(seconds * self.rate).round() as u32).map(|_| self.tick(input)).collect()
    }

    /// Checks that a run is grounded and at full speed on every tick after the first few.
    #[track_caller]
    fn runs_freely(&mut self, input: MoveInput, seconds: f32) {
        self.hold(input, 0.25);
        for pair in self.hold(input, seconds).windows(2) {
            let speed = level(pair[1].position - pair[0].position).length() * self.rate;
            assert!(pair[1].grounded && (speed - 6.0).abs() < 0.1, "{speed} m/s at {} Hz: {pair:?}", self.rate);
        }
    }

    #[track_caller]
    fn comes_to_rest(&mut self, input: MoveInput) {
        self.hold(input, 2.0);
        let rest = self.body;
        for body in self.hold(input, 0.5) {
            assert!(body.grounded && body.position == rest.position, "{} Hz: {rest:?} became {body:?}", self.rate);
        }
    }
}

fn peak(trace: &[Body]) -> f32 {
    trace.iter().map(|body| body.position.y).fold(f32::MIN, f32::max)
}

#[test]
fn input_accelerates_to_full_speed_and_friction_stops() {
    let world = Level::floor().build();
    let mut player = Player::on(&world, [0.0; 3], 60.0);
    assert!((player.tick(EAST).velocity.x - 1.0).abs() < 1e-4);
    player.runs_freely(MoveInput { direction: Vec2::ONE, ..IDLE }, 1.0);
    assert!((player.tick(IDLE).velocity.length() - 5.25).abs() < 1e-3);
    assert_eq!(player.hold(IDLE, 0.15).pop().unwrap().velocity, Vec3::ZERO);
}

#[test]
fn a_jump_is_as_high_at_any_tick_rate_and_needs_ground() {
    let world = Level::floor().build();
    for rate in RATES {
        let mut player = Player::on(&world, [0.0; 3], rate);
        let trace = player.hold(MoveInput { jump: true, ..IDLE }, 0.6);
        assert!((peak(&trace) - 1.105).abs() < 0.01, "{} at {rate} Hz", peak(&trace));
        player.comes_to_rest(IDLE);
    }
}

#[test]
fn air_control_steers_but_gains_no_speed() {
    let world = Level::floor().build();
    let mut player = Player::on(&world, [0.0; 3], 60.0);
    player.hold(EAST, 0.5);
    player.tick(MoveInput { jump: true, ..EAST });
    let velocity = level(player.hold(heading(0.0), 0.5).pop().unwrap().velocity);
    assert!(velocity.z < -3.0 && velocity.length() < 6.001, "{velocity}");
}

#[test]
fn a_crouched_character_is_slow_and_stands_only_with_headroom() {
    let world = Level::floor().block([2.0, 1.3, -5.0], [6.0, 3.0, 5.0]).build();
    let mut player = Player::on(&world, [0.0; 3], 60.0);
    player.comes_to_rest(EAST);
    assert!(player.body.position.x < 2.0);
    assert_eq!(player.hold(MoveInput { crouch: true, ..EAST }, 0.6).pop().unwrap().velocity.x, 3.0);
    assert!(player.tick(EAST).crouched);
    assert!(!player.hold(EAST, 1.5).pop().unwrap().crouched);
}

#[test]
fn stairs_are_taken_at_full_speed_up_and_down_without_leaving_the_ground() {
    for (rise, run) in [(0.4, 0.4), (0.4, 0.8), (0.45, 0.5), (0.18, 0.28), (0.05, 0.3)] {
        let world = Level::floor().stairs(rise, run).build();
        for (rate, turn) in RATES.into_iter().flat_map(|rate| [(rate, 0.0), (rate, 0.35)]) {
            let mut player = Player::on(&world, [-1.0, 0.0, 2.0], rate);
            player.runs_freely(heading(turn - FRAC_PI_2), 1.8);
            assert!((player.body.position.y - rise * 8.0).abs() < 0.01);
            player.hold(IDLE, 0.3);
            player.runs_freely(heading(turn + FRAC_PI_2), 1.8);
            assert!(player.body.position.y < 0.01);
        }
    }
}

#[test]
fn a_step_is_climbed_from_rest_at_a_creep_even_if_bevelled_or_under_a_lintel() {
    let step = |height| Level::floor().block([1.0, 0.0, -5.0], [9.0, height, 5.0]);
    let bevelled = Level::floor().profile(&[[1.0, 0.0], [1.0, 0.3], [1.05, 0.4], [9.0, 0.4]]);
    for world in [step(0.4), bevelled, step(0.1).block([1.0, 1.95, -5.0], [9.0, 4.0, 5.0])].map(Level::build) {
        for rate in RATES {
            let mut player = Player::on(&world, [0.59, 0.0, 0.0], rate);
            player.hold(MoveInput { direction: Vec2::X * 0.1, ..IDLE }, 2.0);
            assert!(player.body.position.x > 1.6, "{rate} Hz: {:?}", player.body);
        }
    }
}

#[test]
fn a_ledge_above_the_step_height_needs_a_jump() {
    for height in [0.48, 1.0] {
        let world = Level::floor().block([1.0, 0.0, -5.0], [19.0, height, 5.0]).build();
        for rate in RATES {
            let mut player = Player::on(&world, [0.0; 3], rate);
            assert!(peak(&player.hold(EAST, 1.0)) < 0.01);
            player.tick(MoveInput { jump: true, ..EAST });
            assert!(player.hold(EAST, 1.0).pop().unwrap().position.x > 2.0);
        }
    }
}

#[test]
fn ramps_are_taken_at_full_speed_with_no_launch_at_the_crest() {
    let world = Level::floor().profile(&[[2.0, 0.0], [5.0, 3.0], [8.0, 0.0], [9.0, 0.3], [10.0, 0.0]]).build();
    for rate in RATES {
        Player::on(&world, [0.0; 3], rate).runs_freely(EAST, 2.0);
    }
}

#[test]
fn an_idle_body_reaches_an_exact_fixed_point_on_floors_slopes_and_edges() {
    for (origin, rate) in [(0.0, 60.0), (1000.0, 20.0), (-4000.0, 128.0)] {
        let slope = [[-9.0, 0.0], [-4.0, 0.0], [-1.0, 2.9], [1.0, 0.0]];
        let world = Level::empty_at(Vec3::splat(origin)).profile(&slope).stairs(0.4, 0.5).build();
        for x in [-6.0, -4.1, -3.0, -1.0, 2.2, 2.7, 3.13] {
            let mut player = Player::on(&world, [origin + x, origin + 3.2, origin], rate);
            let rest = player.body;
            assert!(rest.grounded && (x > 0.0 || rest.position.x == origin + x), "{x}: {rest:?}");
            assert!(player.hold(IDLE, 1.0).iter().all(|body| body.to_words() == rest.to_words()), "{x}: {rest:?}");
        }
    }
}

#[test]
fn a_steep_slope_cannot_be_climbed_or_stood_on() {
    for (gradient, facet) in [(1.2, 8.0), (1.2, 0.07), (3.0, 0.3)] {
        let points: Vec<_> =
            (0..=(8.0 / facet) as u16).map(|index| f32::from(index) * facet).map(|x| [2.0 + x, x * gradient]).collect();
        let world = Level::floor().profile(&points).build();
        for rate in RATES {
            let mut player = Player::on(&world, [0.0; 3], rate);
            assert!(peak(&player.hold(EAST, 2.0)) < 0.02);
            let highest = peak(&player.hold(MoveInput { jump: true, ..EAST }, 5.0));
            assert!(highest < 1.13, "{highest} m up a gradient of {gradient} in {facet} m facets at {rate} Hz");
            let mut dropped = Player::on(&world, [3.5, 1.5 * gradient + 1.0, 0.0], rate);
            assert!(dropped.hold(IDLE, 1.0).pop().unwrap().position.y < 0.02);
        }
    }
}

#[test]
fn a_runner_is_not_pulled_down_around_the_end_of_a_ledge() {
    let world = Level::floor().block([-5.0, 0.0, -5.0], [2.0, 3.0, 5.0]).build();
    let trace = Player::on(&world, [0.0, 3.0, 0.0], 60.0).hold(EAST, 1.5);
    let airborne = trace.iter().find(|body| !body.grounded).unwrap();
    assert!(airborne.position.y > 2.85 && airborne.position.x < 2.55, "{airborne:?}");
    assert!(trace.last().unwrap().grounded);
}

#[test]
fn seams_in_walls_and_floors_cost_no_speed() {
    for origin in [0.0, 1000.0, 4000.0] {
        let tiles = (-4..40i8).map(|tile| f32::from(tile) * 0.37);
        let world = tiles.fold(Level::empty_at(Vec3::splat(origin)), |level, x| {
            level
                .block([x, -1.0, -3.0], [x + 0.37, 0.0, 3.0])
                .block([x, 0.0, -1.0], [x + 0.37, 0.3, -0.5])
                .block([x, 0.3, -1.0], [x + 0.37, 3.0, -0.5])
        });
        let world = world.build();
        for rate in RATES {
            let mut player = Player::on(&world, [origin; 3], rate);
            player.hold(heading(-1.0), 0.7);
            for pair in player.hold(heading(-1.0), 1.5).windows(2) {
                let moved = (pair[1].position - pair[0].position) * rate;
                assert!(moved.abs_diff_eq(Vec3::X * 6.0 * libm::sinf(1.0), 0.08), "{rate} Hz: {pair:?}");
            }
        }
    }
}

#[test]
fn pushing_into_a_corner_does_not_jitter() {
    for half_angle in [0.2, 0.8, 1.3] {
        let (apex, up) = (Vec3::X * 4.0, Vec3::Y * 9.0);
        let wall = |side: f32| [apex, apex + up, apex + aim_direction(FRAC_PI_2 + side * half_angle, 0.0) * 9.0];
        let world = Level::floor()
            .with(|level| level.add_triangles(Affine3A::IDENTITY, &[wall(1.0), wall(-1.0)].concat()))
            .build();
        for rate in RATES {
            Player::on(&world, [0.0; 3], rate).comes_to_rest(heading(0.1 - FRAC_PI_2));
        }
    }
    let sloping_roof = Level::floor().profile(&[[-2.0, 2.5], [9.0, 0.5]]).build();
    Player::on(&sloping_roof, [-1.0, 0.0, 0.0], 60.0).comes_to_rest(EAST);
}

#[test]
fn a_crease_between_steep_faces_can_be_stood_in_walked_along_and_jumped_from() {
    let world = Level::empty_at(Vec3::ZERO).profile(&[[-2.0, 4.0], [0.0, 0.0], [1.5, 4.0]]).build();
    for rate in RATES {
        let mut player = Player::on(&world, [0.3, 2.0, 4.0], rate);
        player.comes_to_rest(IDLE);
        player.comes_to_rest(EAST);
        player.runs_freely(heading(0.0), 0.5);
        let floor = player.body.position.y;
        assert!(peak(&player.hold(MoveInput { jump: true, ..IDLE }, 0.5)) > floor + 1.0);
    }
}

#[test]
fn nothing_tunnels_out_of_a_thin_room_at_top_speed() {
    let mut rng = fastrand::Rng::with_seed(1);
    for origin in [0.0, 1000.0, -4090.0] {
        let world = Level::empty_at(Vec3::splat(origin)).room([-2.0, 0.0, -2.0], [2.0, 4.0, 2.0]).build();
        let mut player = Player::on(&world, [origin; 3], 20.0);
        for _ in 0..2000 {
            player.body.push(aim_direction(rng.f32() * 7.0, (rng.f32() - 0.5) * PI) * 400.0);
            let offset = player.tick(EAST).position - origin - Vec3::Y * 2.0;
            assert!(offset.abs().max_element() < 2.0, "{offset}");
        }
    }
}

#[test]
fn a_tilted_plane_as_large_as_the_world_is_smooth_far_from_the_origin() {
    let world = Level::empty_at(Vec3::ZERO)
        .with(|level| level.add_plane(Affine3A::IDENTITY, Vec3::new(-0.5, 1.0, 0.0), 0.0))
        .build();
    for x in [0.0, 1000.0, 4000.0] {
        let mut player = Player::on(&world, [x, x / 2.0, x], 60.0);
        player.runs_freely(heading(-0.7), 3.0);
        player.comes_to_rest(IDLE);
    }
}

#[test]
fn extreme_settings_never_escape_a_cluttered_room() {
    let default = MovementSettings::default;
    let small = MovementSettings { radius: 0.1, height: 0.2, crouch_height: 0.2, step_height: 0.1, ..default() };
    let extremes = [
        MovementSettings { eye_height: 0.1, crouch_eye_height: 0.1, ..small },
        MovementSettings {
            radius: 1.5,
            height: 5.0,
            crouch_height: 3.0,
            step_height: 2.5,
            max_slope: 1.4,
            ..default()
        },
        MovementSettings { speed: MAX_SPEED, acceleration: 1e4, air_acceleration: 1e4, gravity: 200.0, ..default() },
        MovementSettings { step_height: 0.0, max_slope: 0.1, friction: 0.0, ..default() },
        MovementSettings { gravity: 0.0, ..default() },
    ];
    let room = Level::empty_at(Vec3::ZERO).room([-8.0, 0.0, -8.0], [8.0, 8.0, 8.0]);
    let world = room.stairs(0.3, 0.5).profile(&[[-8.0, 7.0], [-6.0, 2.0], [-2.0, 0.0]]).build();
    let mut rng = fastrand::Rng::with_seed(2);
    for settings in extremes {
        assert_eq!(settings.validate(), Ok(()));
        let mut player = Player { settings, ..Player::on(&world, [0.0; 3], 30.0) };
        for _ in 0..400 {
            let input = MoveInput { jump: rng.f32() < 0.2, crouch: rng.f32() < 0.2, ..heading(rng.f32() * 7.0) };
            let feet = player.hold(input, 0.5).pop().unwrap().position;
            assert!(feet.y > 0.0 && feet.abs().max_element() < 8.0, "{feet} with {:?}", player.settings);
        }
    }
}

#[test]
fn the_edge_of_the_world_and_the_speed_limit_hold() {
    let world = Collider::default();
    let mut player = Player::on(&world, [WORLD_EXTENT - 1.0, -3000.0, 0.0], 20.0);
    assert!(player.hold(EAST, 20.0).iter().any(|body| body.velocity.y == -MAX_SPEED));
    assert_eq!(player.body.position, Vec3::new(WORLD_EXTENT, -WORLD_EXTENT, 0.0));
}

#[test]
fn input_that_is_not_a_number_moves_nothing() {
    let world = Level::floor().build();
    let mut player = Player::on(&world, [0.0; 3], 60.0);
    let rest = player.body;
    assert_eq!(player.tick(MoveInput { direction: Vec2::NAN, ..IDLE }), rest);
    assert_eq!(player.tick(heading(f32::INFINITY)), rest);
    player.rate = f32::NAN;
    assert_eq!(player.tick(EAST), rest);
}

#[test]
fn an_impulse_carries_through_the_air_and_fades_on_the_ground() {
    let world = Level::floor().build();
    let mut player = Player::on(&world, [-15.0, 0.0, 0.0], 60.0);
    player.body.push(Vec3::new(15.0, 10.0, 0.0));
    let flight = player.hold(EAST, 0.9);
    assert!((peak(&flight) - 2.505).abs() < 0.01 && flight.iter().all(|body| body.velocity.x == 15.0));
    assert!((player.hold(EAST, 0.5).pop().unwrap().velocity.x - 6.0).abs() < 1e-4);
}

#[test]
fn a_body_placed_inside_the_level_is_freed() {
    let world =
        Level::floor().block([2.0, 0.0, -5.0], [3.0, 4.0, 5.0]).block([-9.0, 1.4, -5.0], [-5.0, 4.0, 5.0]).build();
    for feet in [[0.0, 0.0, 0.0], [0.0, -0.1, 0.0], [0.0, -0.45, 0.0], [1.8, -0.2, 0.0], [-7.0, 0.0, 0.0]] {
        let body = Player::on(&world, feet, 60.0).body;
        assert!(body.grounded && body.position.y.abs() < 0.01 && body.crouched == (feet[0] == -7.0), "{body:?}");
    }
}

#[test]
fn other_characters_block_and_can_be_slid_past_and_stood_on() {
    let world = Level::floor().build();
    let mut player = Player::on(&world, [0.0; 3], 60.0);
    player.others = vec![player.settings.capsule(Vec3::X * 3.0, false)];
    player.comes_to_rest(EAST);
    assert!((player.body.position.x - 2.2).abs() < 0.01);
    assert!(player.hold(heading(0.3 - FRAC_PI_2), 1.0).pop().unwrap().position.x > 4.0);
    player.body = Body::at(Vec3::new(3.1, 3.0, 0.0));
    player.comes_to_rest(IDLE);
    assert!(player.body.position.y > 1.7);
}

#[test]
fn overlapping_characters_neither_trap_nor_push() {
    let world = Level::floor().block([-2.0, 0.0, -5.0], [-0.41, 4.0, 5.0]).build();
    let ring = [0.0, 1.5, 3.0, 4.5].map(|yaw| aim_direction(yaw, 0.0) * 0.7);
    for crowd in [&[Vec3::ZERO][..], &[Vec3::X * 0.2], &ring] {
        let mut player = Player::on(&world, [0.0; 3], 60.0);
        player.others = crowd.iter().map(|&feet| player.settings.capsule(feet, false)).collect();
        let rest = player.body;
        assert_eq!(player.tick(IDLE), rest);
        assert!(player.hold(EAST, 1.0).pop().unwrap().position.x > 3.0, "{crowd:?}");
    }
}

#[test]
fn a_slight_overlap_is_no_way_through_a_character() {
    let world = Level::floor().build();
    let mut player = Player::on(&world, [0.0; 3], 60.0);
    player.others = vec![player.settings.capsule(Vec3::X * 0.7, false)];
    assert!(player.hold(EAST, 1.0).pop().unwrap().position.x < 0.01);
    player.runs_freely(WEST, 0.5);
}

#[test]
fn a_move_depends_only_on_the_words_and_not_on_the_movers_past() {
    let world = Level::floor().stairs(0.4, 0.5).build();
    let (mut shared, mut stranger) = (Mover::default(), Body::at(Vec3::new(4.0, 4.0, 0.0)));
    let mut player = Player::on(&world, [0.0; 3], 60.0);
    for tick in 0..600u16 {
        let input = MoveInput { jump: tick % 70 == 0, crouch: tick % 90 > 70, ..heading(f32::from(tick) * -0.02) };
        let mut replayed = Body::from_words(&player.body.to_words()).unwrap();
        for body in [&mut stranger, &mut replayed] {
            shared.step(body, &input, &player.settings, Space::of(&world), 1.0 / 60.0);
        }
        assert_eq!(replayed.to_words(), player.tick(input).to_words());
    }
}
