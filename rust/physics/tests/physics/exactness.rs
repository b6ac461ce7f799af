//! The same states give the same bits, on every machine and whatever else is in the world.

use glam::Vec3;
use tickwire_physics::*;

use crate::vehicles::add_trailer;
use crate::yard::*;

/// A car with a trailer on rough ground, before a pyramid, one body of each shape and a character. The car is body 1.
fn course() -> Yard {
    let mut yard = Yard::on(hills());
    let car = yard.add(&model(car()), Vec3::new(0.0, 0.5, -12.0));
    add_trailer(&mut yard, car);
    yard.add_pyramid(Vec3::new(0.0, 0.0, -4.0), 4);
    for (number, kind) in every_shape().into_iter().enumerate() {
        yard.add(&model(kind), Vec3::new(number as f32 * 0.4 - 1.0, 1.0 + number as f32, 0.0));
    }
    let wheel = yard.add(&model(cube(1.0, 10.0)), Vec3::new(2.0, 0.8, 1.0));
    let motor = Freedom { motor: Some(Motor { velocity: 2.0, max_force: 50.0 }), ..Freedom::default() };
    yard.join([None, Some(wheel)], Pose::at(Vec3::new(2.0, 0.8, 1.0)), JointKind::Hinge(motor));
    yard.movers.push(Mover { collider: None, position: Vec3::new(-6.0, -0.3, 0.0), velocity: Vec3::X });
    yard
}

fn steer(yard: &mut Yard, tick: u32) {
    let steering = if tick < 240 { 0.0 } else { 0.5 };
    yard.control(
        1,
        Controls { engine_force: if tick % 400 < 300 { 1200.0 } else { -900.0 }, steering, ..Controls::default() },
    );
}

#[test]
fn a_long_run_has_the_same_hash_everywhere() {
    let (mut yard, mut solver) = (course(), Solver::default());
    let mut hash = xxhash_rust::xxh3::Xxh3::new();
    let mut contacts = 0;
    for tick in 0..1800 {
        steer(&mut yard, tick);
        yard.step(&mut solver);
        contacts += yard.outcome.contacts.iter().filter(|it| it.body == 1 && it.other.is_some()).count();
        for state in yard.states() {
            let numbers = [state.position, state.rotation, state.linear_velocity, state.angular_velocity];
            numbers.iter().flat_map(|it| it.to_array()).for_each(|number| hash.update(&number.to_le_bytes()));
            hash.update(&[state.rest]);
        }
    }
    assert!(contacts > 20, "the car met too little: {contacts}");
    assert_eq!(hash.digest(), 17_554_468_134_311_589_644, "if the step was changed on purpose, pin the new hash");
}

#[test]
fn a_client_with_only_the_near_bodies_and_a_new_solver_gets_the_servers_bits() {
    let mut client = course();
    let near = client.props.len();
    let mut server = client.clone();
    // Enough to change the order in which one shared world would solve its contacts.
    let restless = model(Description { can_sleep: false, ..cube(0.5, 1.0) });
    for number in 0..300 {
        server.add(
            &restless,
            Vec3::new(
                (number % 30) as f32 * 1.5 - 22.0,
                0.3 + (number / 150) as f32 * 0.6,
                22.0 + (number / 30 % 5) as f32 * 1.5,
            ),
        );
    }
    let mut solver = Solver::default();
    for tick in 0..330 {
        steer(&mut client, tick);
        steer(&mut server, tick);
        client.step(&mut Solver::default());
        server.step(&mut solver);
        assert_eq!(client.states(), server.states()[..near], "tick {tick}");
    }
}

#[test]
fn a_lone_body_is_not_changed_by_those_it_is_solved_with() {
    let (mut alone, kinds) = (Yard::flat(), Vec::from_iter(every_shape().into_iter().map(model)));
    let mut crowded = alone.clone();
    for number in 0..200 {
        let pose = Pose { position: Vec3::new(number as f32 * 9.0, 0.6, 0.0), rotation: turn(Vec3::Z, number as f32) };
        let id = crowded.add_at(&kinds[number % kinds.len()], pose);
        crowded.throw(id, Vec3::Z * 4.0);
    }
    alone.props.insert(103, crowded.props[&103].clone());
    alone.awake.insert(103);
    alone.run(2.0);
    crowded.run(2.0);
    assert_eq!(alone.props[&103].state, crowded.props[&103].state);
}
