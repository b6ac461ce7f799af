//! Each mode of a bot, driving a real body.

use super::*;
use crate::Collider;
use crate::aim::{aim_angles, wrap_angle};
use crate::fixtures::Level;
use crate::movement::{MoveInput, Mover};

const DT: f32 = 1.0 / 60.0;

struct Bot {
    world: Collider,
    nav: RefCell<Navigation>,
    brain: Brain,
    body: Body,
    targets: Vec<Target>,
    jump_held: bool,
}

impl Bot {
    fn new(level: Level, mode: BotMode) -> Self {
        let world = level.build();
        let nav = RefCell::default();
        Self { world, nav, brain: Brain::new(5, mode), body: Body::default(), targets: Vec::new(), jump_held: false }
    }

    fn against(self, chest: [f32; 3]) -> Self {
        Self { targets: vec![Target { id: 1, position: chest.into(), velocity: Vec3::ZERO }], ..self }
    }

    /// The intent, and the body that it was made for.
    fn tick(&mut self, dt: f32) -> (Intent, Body) {
        let (settings, body) = (&MovementSettings::default(), self.body);
        self.nav.get_mut().begin_tick(dt);
        let (space, nav, targets) = (Space::of(&self.world), &self.nav, &self.targets);
        let intent = self.brain.think(&Senses { body: &body, settings, space, cover: space, nav, targets, dt });
        let jump = !std::mem::replace(&mut self.jump_held, intent.jump) && intent.jump;
        let input = MoveInput { direction: intent.direction, yaw: intent.yaw, jump, crouch: intent.crouch };
        Mover::default().step(&mut self.body, &input, settings, space, dt);
        (intent, body)
    }

    fn play(&mut self, seconds: f32) -> Vec<(Intent, Body)> {
        (0..(seconds / DT) as u32).map(|_| self.tick(DT)).collect()
    }
}

fn room() -> Level {
    Level::empty_at(Vec3::ZERO).room([-12.0, 0.0, -12.0], [12.0, 6.0, 12.0])
}

/// A wall at x = 3 whose only door is narrow and off the mesh's grid.
fn divided_room() -> Level {
    room().block([3.0, 0.0, -12.0], [3.2, 6.0, 8.25]).block([3.0, 0.0, 9.25], [3.2, 6.0, 12.0])
}

#[test]
fn a_roamer_keeps_running_turning_swaying_and_jumping() {
    let mut bot = Bot::new(room(), BotMode::Roam).against([0.0, 1.0, -3.0]);
    let trace = bot.play(120.0);
    assert!(trace.iter().all(|(intent, _)| !intent.fire && intent.direction.length() > 0.999));
    assert!(trace.windows(2).all(|pair| wrap_angle(pair[1].0.yaw - pair[0].0.yaw).abs() < 2.501 * DT));
    assert!(trace.iter().any(|(intent, _)| intent.pitch > 0.2) && trace.iter().any(|(intent, _)| intent.pitch < -0.2));
    let jumps = trace.windows(2).filter(|pair| pair[1].0.jump && !pair[0].0.jump).count();
    let speed = trace.iter().map(|(_, body)| level(body.velocity).length()).sum::<f32>() / trace.len() as f32;
    assert!((34..46).contains(&jumps) && speed > 5.5, "{jumps} jumps at {speed} m/s");
}

#[test]
fn an_idle_bot_stands_until_a_goal_takes_it_through_a_door_and_onto_a_crate() {
    let mut bot = Bot::new(divided_room().block([7.0, 0.0, -7.0], [10.0, 0.9, -4.0]), BotMode::Idle);
    assert!(bot.play(1.0).iter().all(|(intent, _)| intent.direction == Vec2::ZERO));
    let goal = Vec3::new(8.5, 0.9, -5.5);
    bot.brain.set_goal(Some(goal));
    bot.play(7.0);
    assert!(bot.brain.goal().is_none() && bot.body.position.distance(goal) < 1.0, "{:?}", bot.body);
    assert_eq!(bot.body.velocity, Vec3::ZERO);
}

#[test]
fn a_bot_jumps_a_kerb_just_above_its_step_wherever_the_grid_falls() {
    for edge in [3.0, 3.1, 3.2, 3.3, 3.4] {
        let mut bot = Bot::new(room().block([edge, 0.0, -12.0], [12.0, 0.5, 12.0]), BotMode::Idle);
        bot.brain.set_goal(Some(Vec3::new(6.0, 0.5, 0.0)));
        bot.play(1.5);
        assert_eq!(bot.brain.goal(), None, "{edge}");
    }
}

#[test]
fn a_bot_works_its_way_around_something_that_the_mesh_does_not_show() {
    let mut bot = Bot::new(room(), BotMode::Idle);
    bot.nav.get_mut().spread_points(&bot.world, &MovementSettings::default(), &[Vec3::ZERO], 1);
    bot.world = room().block([3.0, 0.0, -0.5], [4.0, 3.0, 0.5]).build();
    bot.brain.set_goal(Some(Vec3::X * 9.0));
    bot.play(10.0);
    assert_eq!(bot.brain.goal(), None);
}

#[test]
fn a_fighter_hunts_a_hidden_enemy_and_fires_only_once_it_sees_it() {
    let mut bot = Bot::new(divided_room(), BotMode::Fight).against([9.0, 1.2, -9.0]);
    let trace = bot.play(8.0);
    let shots: Vec<_> = trace.iter().filter(|(intent, _)| intent.fire).collect();
    let sees = |body: &Body| bot.world.is_clear(body.position + Vec3::Y * 1.62, bot.targets[0].position, 1);
    assert!(shots.len() > 60 && shots.iter().all(|(_, body)| sees(body)));
}

#[test]
fn a_fighter_reacts_after_a_delay_and_later_to_an_enemy_behind_it() {
    let first_shot = |chest, skill| {
        let mut bot = Bot::new(Level::floor(), BotMode::Fight).against(chest);
        bot.brain.set_skill(skill);
        bot.play(0.5).iter().position(|(intent, _)| intent.fire)
    };
    assert!(matches!(first_shot([0.0, 1.2, -9.0], 0.5), Some(23..=26)));
    assert!(matches!(first_shot([0.0, 1.2, -9.0], 1.0), Some(5..=8)));
    assert!(matches!(first_shot([0.0, 1.2, 19.0], 1.0), Some(12..)), "it must first turn to hunt");
}

#[test]
fn full_skill_aims_exactly_at_any_frame_rate_while_strafing_and_less_skill_does_not() {
    for skill in [1.0, 0.5] {
        let mut bot = Bot::new(room(), BotMode::Fight).against([4.0, 2.0, -8.0]);
        bot.brain.set_skill(skill);
        let trace: Vec<_> = (0..600).map(|frame| bot.tick([0.004, 0.03, 0.011][frame % 3])).collect();
        let shots: Vec<_> = trace.iter().filter(|(intent, _)| intent.fire).collect();
        let exact = shots.iter().filter(|(intent, body)| {
            aim_angles(bot.targets[0].position - (body.position + Vec3::Y * 1.62)) == (intent.yaw, intent.pitch)
        });
        assert!(shots.len() > 500 && shots.iter().all(|(intent, _)| intent.direction.length() > 0.9));
        assert_eq!(exact.count(), if skill == 1.0 { shots.len() } else { 0 });
    }
}

#[test]
fn a_reset_forgets_the_enemy_and_faces_the_new_way() {
    let mut bot = Bot::new(room(), BotMode::Fight).against([0.0, 1.2, -8.0]);
    assert!(bot.play(1.0).pop().unwrap().0.fire);
    bot.brain.reset(2.0);
    let (intent, _) = bot.tick(0.0);
    assert!(!intent.fire && intent.yaw == 2.0);
}
