//! Pellets, spread, recoil, bursts, charging and penetration: the shooter's screen and the server agree on each ray.

use glam::{Vec2, Vec3};
use tickwire_session::{
    BuiltInButtons, Burst, Charging, ClientEvent, Penetration, Recovery, Shot, ShotView, Spread, Weapon,
};
use tickwire_sim::{BotMode, aim_angles};
use tickwire_testkit::armoury::{Wall, armed_with, walled};
use tickwire_testkit::skirmish::BARRICADE;
use tickwire_testkit::{Guest, Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Button, Channel};

use crate::shots::shoot_at_some_hitbox;

fn shotgun() -> Weapon {
    Weapon { pellets: 8, spread: Spread { base: 0.05, ..Spread::default() }, ..Weapon::new("shotgun", 0.0) }
}

fn piercing(named: &[(&str, f32)]) -> Weapon {
    let named = named.iter().map(|&(name, depth)| (name.into(), depth)).collect();
    Weapon { penetration: Penetration { depth: 0.0, named }, ..Weapon::new("sniper", 0.0) }
}

pub fn range(weapons: impl IntoIterator<Item = Weapon>) -> (Match, Player) {
    let mut game = Match::on(levels::flat()).playing(armed_with(weapons)).link(Link::rtt_ms(150));
    let player = game.join_as(Guest { fps: 144, ..Guest::default() });
    game.place(player, Vec3::Z * 10.0);
    (game, player)
}

pub fn fired(game: &Match, player: Player) -> Vec<ShotView> {
    let shot = |event: &ClientEvent| if let ClientEvent::Fired(shot) = event { Some(*shot) } else { None };
    game[player].events.iter().filter_map(shot).collect()
}

/// The yaw and the pitch at which a shot left.
fn angles(shot: &Shot) -> Vec2 {
    aim_angles(shot.contact.point - shot.origin).into()
}

/// Fires so many shots of a shotgun, a rifle that goes through wood and soldiers, and a script's ricochet, all with
/// spread and recoil. The shooter runs, and changes weapon every ten shots.
fn marksman(fps: u32, shots: usize) {
    let spread = Spread { base: 0.002, per_shot: 0.002, most_from_fire: 0.01, moving: 0.003, in_air: 0.0 };
    let lively = |weapon| Weapon {
        recoil: vec![Vec2::new(0.0001, 0.0003)],
        recovery: Recovery { delay: 0.0, seconds: 0.2 },
        draw_seconds: 0.05,
        ..weapon
    };
    let sniper = Weapon { spread, ..piercing(&[("soldier", 2.0), ("wood", 0.5)]) };
    let ricochet = Weapon { spread, script: Some("ricochet".into()), ..Weapon::new("ricochet", 0.0) };
    let level = walled(&levels::arena(), 16.0, &[Wall { surface: "wood", z: [9.0, 8.9], is_solid: true }]);
    let mut game = Match::on(level)
        .playing(armed_with([shotgun(), sniper, ricochet].map(lively)))
        .link(Link::rtt_ms(150).loss(0.03));
    let bots = game.add_bots(23, BotMode::Roam);
    let player = game.join_as(Guest { fps, ..Guest::default() });
    game.place(player, Vec3::new(-3.0, 0.0, 12.0));
    game.strafe(player, seconds(2));
    let (before, mut rng, mut taken) = (game.stats(player), fastrand::Rng::with_seed(fps.into()), 0);
    let (mut counts, mut run, id) = ([0; 4], Vec::new(), game.id(player));
    while taken < shots {
        game.wield(player, (taken / 10 % 3) as u8);
        if rng.bool() {
            shoot_at_some_hitbox(&mut game, player, &bots, &mut rng);
        } else {
            let chest = game.drawn(player, bots[rng.usize(..bots.len())]) + Vec3::Y;
            game.fire_at(player, chest);
        }
        let commands = game.referee().dash.commands.replace(Vec::new()).unwrap_or_default();
        run.extend(commands.iter().filter(|(entity, _)| *entity == id).map(|(_, command)| command.number));
        game.run(ms(rng.u64(20..50)));
        for event in std::mem::take(&mut game[player].events) {
            assert!(!matches!(event, ClientEvent::ShotCancelled(_)), "{event:?}");
            let ClientEvent::Fired(shot) = event else { continue };
            taken += usize::from(shot.pellet.is_first());
            let is_indirect = shot.pellet.pierced > 0 || shot.weapon == 2 && shot.pellet.number > 0;
            counts[if is_indirect { 3 } else { usize::from(shot.weapon) }] +=
                usize::from(shot.contact.target.is_some());
        }
    }
    let stats = game.settle().settle().stats(player);
    let (drawn, confirmed) = (stats.shots_on_drawn_target, stats.shots_confirmed);
    let corrections = stats.corrections - before.corrections;
    // A command of which every copy is lost is a correction, whatever the weapons do.
    let lost = run.windows(2).filter(|pair| pair[1] - pair[0] != 1).count() as u64;
    println!("{fps} fps: {confirmed} of {drawn} rays confirmed {counts:?}, {corrections} corrections, {lost} gaps");
    assert_eq!((confirmed, corrections), (drawn, lost));
    assert!(counts.iter().all(|&count| count > 0), "{counts:?}");
}

#[test]
fn every_pellet_penetration_and_scripted_ray_on_a_drawn_target_is_confirmed() {
    [60, 144, 240].into_iter().for_each(|fps| marksman(fps, 300));
}

#[test]
#[ignore = "takes a minute"]
fn so_are_those_of_10_000_shots() {
    std::thread::scope(|scope| {
        [60, 144, 240].into_iter().for_each(|fps| _ = scope.spawn(move || marksman(fps, 10_000)))
    });
}

#[test]
fn the_shooter_the_rules_and_a_watcher_get_the_same_pellets_in_few_bytes() {
    let (mut game, shooter) = range([shotgun()]);
    let watcher = game.join();
    game.settle()[watcher].down.record();
    game.tap(shooter, Button::FIRE);
    let records = game.settle()[watcher].down.take_records();
    let bytes: usize = records.iter().filter(|it| it.channel == Channel::Shots).map(|it| it.bytes.len()).sum();
    let shots = game.settle().referee().shots();
    assert_eq!(shots.iter().map(|shot| shot.pellet.number).collect::<Vec<_>>(), [0, 1, 2, 3, 4, 5, 6, 7]);
    for ((shot, own), seen) in shots.iter().zip(fired(&game, shooter)).zip(fired(&game, watcher)) {
        assert_eq!((own.contact, own.pellet, seen.pellet), (shot.contact, shot.pellet, shot.pellet));
        assert!(seen.contact.point.distance(shot.contact.point) < 0.004 && angles(shot).length() <= 0.0501);
    }
    assert!(shots.windows(2).all(|pair| pair[0].contact.point != pair[1].contact.point));
    assert_eq!((fired(&game, shooter).len(), fired(&game, watcher).len()), (8, 8));
    println!("eight pellets take {bytes} bytes");
    assert!((20..80).contains(&bytes));
}

#[test]
fn the_server_seeds_the_spread_and_waiting_changes_nothing() {
    let pattern = |seed, wait| {
        let mut game = Match::on(levels::flat()).playing(armed_with([shotgun()])).options(|it| it.secret.0[0] = seed);
        let player = game.join();
        game.run(ms(wait));
        game.tap(player, Button::FIRE);
        game.settle().referee().shots().iter().map(|shot| shot.contact.point).collect::<Vec<_>>()
    };
    assert_eq!(pattern(1, 500), pattern(1, 1737));
    assert_ne!(pattern(1, 500), pattern(2, 500));
}

#[test]
fn pellets_after_the_one_that_kills_stop_in_the_body_and_kill_nobody_again() {
    let (mut game, shooter) = range([shotgun()]);
    let target = game.join();
    game.place(target, Vec3::Z * 8.0);
    game.referee().damage = 50;
    game.fire_at_drawn(shooter, target);
    assert_eq!(game.settle().hits_on(target), 2);
    assert!(game.referee().shots().iter().all(|shot| shot.contact.point.z > 7.0));
    assert_eq!(game.stats(shooter).shots_confirmed, 8);
}

#[test]
fn spread_grows_with_fire_and_motion_and_recovers() {
    let spread = Spread { base: 0.01, per_shot: 0.01, most_from_fire: 0.045, moving: 0.1, in_air: 0.2 };
    let (mut game, player) = range([Weapon { automatic: true, spread, ..Weapon::new("rifle", 0.1) }]);
    let assert_spread = |game: &mut Match, expected: f32| {
        let identity = game.server().entity(game.id(player)).unwrap().identity();
        let spread = game.client(player).arsenal(identity).unwrap().spread(0);
        assert!((spread - expected).abs() < 0.001, "{spread} is not {expected}");
    };
    game.hold(player, Button::FIRE, ms(260));
    assert_spread(&mut game, 0.04);
    game.hold(player, Button::FIRE, ms(1000));
    assert_spread(&mut game, 0.055);
    assert_spread(game.settle(), 0.01);
    game.walk(player, Vec2::X, ms(700));
    assert_spread(&mut game, 0.11);
    game.settle().hold(player, Button::JUMP, ms(100));
    assert_spread(&mut game, 0.21);
}

#[test]
fn recoil_follows_its_pattern_and_each_shot_goes_where_the_camera_pointed() {
    let recoil = vec![Vec2::new(0.0, 0.02), Vec2::new(0.01, 0.01)];
    let (mut game, player) = range([Weapon { recoil, ..Weapon::new("rifle", 0.0) }]);
    let (id, corrections, mut cameras) = (game.id(player), game.stats(player).corrections, Vec::new());
    for wait in [100, 100, 100, 290, 600, 0] {
        game.frame(player);
        let client = game.client(player);
        cameras.push(client.recoil(client.view(id).unwrap()));
        game.tap(player, Button::FIRE);
        game.run(ms(wait));
    }
    let shots: Vec<_> = game.settle().referee().shots().iter().map(angles).collect();
    assert_eq!(shots.len(), cameras.len());
    shots.iter().zip(&cameras).for_each(|(shot, camera)| assert!(shot.distance(*camera) < 2e-4, "{shot} {camera}"));
    for (index, expected) in
        [(0, [0.0, 0.0]), (1, [0.0, 0.02]), (2, [-0.01, 0.03]), (3, [-0.02, 0.04]), (5, [0.0, 0.0])]
    {
        assert!(shots[index].distance(expected.into()) < 3e-4, "{shots:?}");
    }
    assert!((0.02..0.03).contains(&shots[4].y), "half of it has gone: {shots:?}");
    assert_eq!(game.stats(player).corrections, corrections);
}

#[test]
fn a_press_fires_a_burst_and_switching_away_from_one_gains_no_time() {
    let burst = Weapon { burst: Some(Burst { shots: 3, interval: 0.1 }), ..Weapon::new("burst", 0.5) };
    let (mut game, player) = range([burst, Weapon::new("pistol", 0.0)]);
    let mut after = |slot, wait| {
        game.wield(player, slot);
        game.tap(player, Button::FIRE);
        game.run(ms(wait));
        fired(&game, player).len()
    };
    assert_eq!([after(0, 150), after(0, 500), after(0, 100), after(0, 50)], [2, 3, 3, 4]);
    assert_eq!([after(1, 50), after(0, 300)], [4, 4]);
    assert_eq!(game.settle().referee().shots().len(), 4);
}

#[test]
fn a_charge_is_shown_and_fired_at_the_aim_of_its_release() {
    let charging = Some(Charging { seconds: 1.0, least: 0.2 });
    let rail = Weapon { charging, automatic: true, ..Weapon::new("rail", 0.1) };
    let (mut game, player) = range([Weapon { charging, ..Weapon::new("bow", 0.1) }, rail]);
    game.hold(player, Button::FIRE, ms(100));
    game.run(ms(100));
    game.hold(player, Button::FIRE, ms(500));
    game.input(player).set_aim(1.0, 0.0);
    let identity = game.server().entity(game.id(player)).unwrap().identity();
    assert!((game.client(player).arsenal(identity).unwrap().charge(0) - 0.5).abs() < 0.03);
    game.settle().hold(player, Button::FIRE, ms(3000));
    game.settle().wield(player, 1);
    game.hold(player, Button::FIRE, ms(2300));
    let shots = game.settle().referee().shots();
    let charges: Vec<_> = shots.iter().map(|shot| (shot.weapon, shot.pellet.charge / 5)).collect();
    assert_eq!(charges, [(0, 25), (0, 51), (1, 51), (1, 51)]);
    assert!(angles(&shots[0]).x.abs() < 1e-4);
    assert_eq!(fired(&game, player).len(), 4);
}

/// The z and the strength, in tenths, of each thing that one shot along -Z meets, with a soldier at z = -5.
fn path_through(weapon: Weapon, walls: &[Wall], has_barricade: bool) -> Vec<(i32, i32)> {
    let mut game = Match::on(walled(&levels::flat(), 8.0, walls)).playing(armed_with([weapon])).link(Link::rtt_ms(80));
    let (shooter, target) = (game.join(), game.join());
    has_barricade.then(|| game.spawn(BARRICADE, Vec3::ZERO));
    game.teleport(game.id(target), Vec3::new(0.0, 0.01, -5.0));
    game.place(shooter, Vec3::Z * 10.0);
    game.fire_at_drawn(shooter, target);
    let shots = game.settle().referee().shots();
    let predicted: Vec<_> = fired(&game, shooter).iter().map(|shot| (shot.contact, shot.pellet)).collect();
    assert_eq!(predicted, shots.iter().map(|shot| (shot.contact, shot.pellet)).collect::<Vec<_>>());
    shots.iter().map(|it| (it.contact.point.z.round() as i32, (it.pellet.strength() * 10.0).round() as i32)).collect()
}

#[test]
fn a_ray_goes_through_what_is_thin_enough_for_its_surface() {
    let wall = |surface, near, far, is_solid| Wall { surface, z: [near, far], is_solid };
    let through = |walls: &[Wall]| path_through(piercing(&[("wood", 0.5)]), walls, false);
    for is_solid in [true, false] {
        assert_eq!(through(&[wall("wood", 5.0, 4.8, is_solid)]), [(5, 10), (-5, 6)]);
        assert_eq!(through(&[wall("wood", 5.0, 4.4, is_solid)]), [(5, 10)]);
        assert_eq!(through(&[wall("steel", 5.0, 4.99, is_solid)]), [(5, 10)]);
    }
    assert_eq!(through(&[wall("wood", 5.0, 5.0, false)]), [(5, 10), (-5, 10)]);
    assert_eq!(through(&[wall("wood", 5.0, 4.7, true), wall("wood", 3.0, 2.7, true)]), [(5, 10), (3, 4)]);
    for steel in [wall("steel", 4.9, 4.8, true), wall("steel", 4.95, 4.9, true), wall("steel", 4.95, 4.93, true)] {
        assert_eq!(through(&[wall("wood", 5.0, 4.9, true), steel]), [(5, 10)], "{steel:?}");
    }
    let planks: Vec<_> = (0..9).map(|at| wall("wood", 8.0 - at as f32, 7.99 - at as f32, true)).collect();
    assert_eq!(through(&planks).len(), 8);
}

#[test]
fn a_ray_goes_through_structures_and_soldiers_that_its_weapon_names() {
    let path = path_through(piercing(&[("barricade", 4.0), ("soldier", 2.0)]), &[], true);
    assert_eq!(path.iter().map(|&(z, _)| z).skip(1).collect::<Vec<_>>(), [-5, -24]);
    assert!(path[0].1 > path[1].1 && path[1].1 > path[2].1, "{path:?}");
    assert_eq!(path_through(piercing(&[("soldier", 2.0)]), &[], true).len(), 1);
}

#[test]
fn one_command_fires_no_more_rays_than_its_limit() {
    let on = |trigger, name: &str| {
        let burst = Some(Burst { shots: 20, interval: 0.01 });
        Weapon { slot: Some(0), trigger: Some(trigger), pellets: 32, burst, name: name.into(), ..shotgun() }
    };
    let spec = armed_with([on(Button::FIRE, "left"), on(Button::ALT_FIRE, "right")]);
    let slow = tickwire_wire::TickRate::new(20).unwrap();
    let mut game = Match::on(levels::flat()).playing(spec).options(|it| it.rate = slow).link(Link::rtt_ms(200));
    let player = game.join();
    [Button::FIRE, Button::ALT_FIRE].into_iter().for_each(|button| game.tap(player, button));
    game.run(seconds(3));
    let shots = fired(&game, player);
    let most = shots.chunk_by(|a, b| a.source.command == b.source.command).map(<[_]>::len).max();
    assert_eq!((most, shots.len()), (Some(128), game.referee().shots().len()));
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::ShotCancelled(_))), 0);
}
