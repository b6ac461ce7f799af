//! Projectiles that stick, that scripts launch and set off, that become entities, and that are lag-compensated.

use std::f32::consts::FRAC_PI_2;
use std::sync::Arc;

use glam::{Vec2, Vec3};
use tickwire_session::settings::MAX_LAUNCHES;
use tickwire_session::{
    BuiltInButtons, ClientEvent, Game, Launching, Level, LevelSpec, Marker, PlatformMotion, ProjectileView,
    ServerEvent, ShotView, Turn,
};
use tickwire_sim::Placement;
use tickwire_testkit::ordnance::{self, BULLET, SHELL, SMOKE, STICKY};
use tickwire_testkit::skirmish::{BARRICADE, CHARGE, DRONE, SOLDIER, dash_button};
use tickwire_testkit::{Fate, Guest, Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Button, Channel, EntityId, Reason, Value};

const LINK: Link = Link::rtt_ms(150);

/// A thrower with a weapon in hand, which faces another player 4 m away.
fn duel_on(level: Arc<Level>, weapon: u8) -> (Match, Player, Player) {
    let mut game = Match::on(level).playing(ordnance::spec()).link(LINK);
    let (thrower, other) = (game.join(), game.join());
    game.wield(thrower, weapon);
    game.place(thrower, Vec3::Z * 8.0);
    game.place(other, Vec3::Z * 4.0);
    (game, thrower, other)
}

fn duel(weapon: u8) -> (Match, Player, Player) {
    duel_on(levels::flat(), weapon)
}

fn give_ability(game: &mut Match, player: Player, ability: fn(&mut Turn)) {
    game.referee().dash.instead = Some(ability);
    game[player].dash.instead = Some(ability);
}

fn impacts(game: &Match, player: Player) -> Vec<ShotView> {
    let impact = |event: &ClientEvent| if let ClientEvent::Impact(shot) = event { Some(*shot) } else { None };
    game[player].events.iter().filter_map(impact).collect()
}

fn visible(game: &mut Match, player: Player) -> Vec<ProjectileView> {
    game.client(player).projectiles().iter().filter(|each| each.is_visible()).cloned().collect()
}

#[track_caller]
fn bomb(game: &mut Match, player: Player) -> Vec3 {
    let [bomb] = &visible(game, player)[..] else { panic!("not one bomb is drawn") };
    bomb.position
}

fn throw_down(game: &mut Match, player: Player) {
    game.input(player).set_aim(0.0, -FRAC_PI_2);
    game.tap(player, Button::FIRE);
}

#[test]
fn a_sticky_jump_causes_no_correction_by_ability_or_by_fuse() {
    for is_by_ability in [true, false] {
        let (mut game, jumper, watcher) = duel(STICKY);
        give_ability(&mut game, jumper, |turn| turn.detonate(Some(STICKY)));
        for _ in 0..2 {
            throw_down(&mut game, jumper);
            game.run(ms(300));
        }
        if is_by_ability {
            game.tap(jumper, dash_button());
            game.run(ms(40));
            assert_eq!((impacts(&game, jumper).len(), visible(&mut game, jumper).len()), (2, 0), "it is seen at once");
        }
        let mut peak = 0.0f32;
        game.watch(jumper, seconds(8), |game| peak = peak.max(game.position(jumper).y));
        assert!(peak > 2.0, "{peak}");
        assert_eq!((game.stats(jumper).corrections, game.referee().blasts().len()), (0, 2));
        for player in [jumper, watcher] {
            assert_eq!((impacts(&game, player).len(), game.client(player).projectiles().len()), (2, 0));
        }
    }
}

#[test]
fn a_bomb_that_the_rules_set_off_pushes_its_thrower_once() {
    let (mut game, thrower, _) = duel(STICKY);
    throw_down(&mut game, thrower);
    game.run(seconds(1));
    let id = game.server().projectiles()[0].id;
    assert!(game.server().detonate_projectile(id));
    assert!(!game.server().detonate_projectile(id));
    let mut is_aloft = Vec::new();
    game.watch(thrower, seconds(8), |game| is_aloft.push(game.position(thrower).y > 0.5));
    is_aloft.dedup();
    assert_eq!(is_aloft, [false, true, false]);
}

#[test]
fn a_bomb_rides_a_runner_on_every_screen_and_falls_when_it_dies() {
    let (mut game, thrower, runner) = duel(STICKY);
    let id = game.id(runner);
    game.fire_at_drawn(thrower, runner);
    game.run(ms(50));
    game.watch(thrower, seconds(1), |game| assert_eq!(visible(game, thrower).len(), 1, "it never flickers"));
    let late = game.join();
    game.input(runner).set_direction(Vec2::X);
    let stuck_at = game.server().projectiles()[0].flight.position;
    let held = stuck_at - game.position(runner);
    for player in [thrower, runner, late] {
        game.watch(player, ms(400), |game| {
            let drawn = bomb(game, player) - game.drawn(player, id);
            assert!(drawn.abs_diff_eq(held, 0.02), "{drawn}, not {held}");
        });
    }
    assert!(game.position(runner).x > 5.0);
    game.server().entity_mut(id).unwrap().set_alive(false);
    game.run(seconds(1));
    let fallen = game.server().projectiles()[0].flight;
    assert!(fallen.is_stuck && fallen.position.y < 0.15, "{fallen:?}");
    assert_eq!([thrower, runner, late].map(|player| bomb(&mut game, player)), [fallen.position; 3]);
    let stuck = game.referee().events.iter().filter_map(|event| match event {
        ServerEvent::ProjectileStuck(stuck) => Some(stuck.contact.target),
        _ => None,
    });
    assert_eq!(stuck.collect::<Vec<_>>(), [Some(id), None]);
}

#[test]
fn a_bomb_rides_a_platform_and_goes_off_where_that_has_taken_it() {
    let lift = levels::slab(Vec3::new(8.0, 3.0, 0.0), 2.0, PlatformMotion::OnDemand);
    let (mut game, thrower, watcher) = duel_on(levels::furnished("lift", vec![lift], vec![]), STICKY);
    game.place(watcher, Vec3::X * -12.0);
    game.fire_at(thrower, Vec3::Y * 2.0);
    game.run(seconds(1));
    let held = game.server().projectiles()[0].flight.position;
    game.server().set_platform_open(0, true);
    for player in [thrower, watcher] {
        game.watch(player, seconds(1), |game| {
            let drawn = bomb(game, player) - game.client(player).platform(0).unwrap().position;
            assert!(drawn.abs_diff_eq(held, 0.001), "{drawn}, not {held}");
        });
    }
    game.run(seconds(4));
    for player in [thrower, watcher] {
        assert!(impacts(&game, player)[0].contact.point.abs_diff_eq(held + Vec3::new(8.0, 3.0, 0.0), 0.01));
    }
}

#[test]
fn a_weightless_bomb_goes_off_when_its_structure_is_removed() {
    let mut spec = ordnance::spec();
    spec.types[usize::from(SOLDIER)].weapons[usize::from(STICKY)].projectile.as_mut().unwrap().ballistics.gravity = 0.0;
    let mut game = Match::on(levels::flat()).playing(spec).link(LINK);
    let (thrower, wall) = (game.join(), game.spawn(BARRICADE, Vec3::ZERO));
    game.wield(thrower, STICKY);
    game.place(thrower, Vec3::Z * 8.0);
    game.fire_at(thrower, Vec3::Y);
    game.run(seconds(1));
    assert_eq!(game.server().projectiles()[0].carrier().map(|carrier| carrier.id), Some(wall));
    game.server().despawn(wall);
    game.run(ms(300));
    assert_eq!((game.referee().blasts().len(), impacts(&game, thrower).len()), (1, 1));
}

#[test]
fn a_bomb_does_not_give_away_the_hidden_character_that_carries_it() {
    let (mut game, thrower, spy) = duel(STICKY);
    let (watcher, id) = (game.join(), game.id(spy));
    game.fire_at_drawn(thrower, spy);
    game.server().entity_mut(id).unwrap().exposure.team_only = true;
    game.run(seconds(1));
    let [veiled] = game.client(watcher).projectiles() else { panic!("it saw the bomb fly") };
    assert!(!veiled.is_visible() && !format!("{veiled:?}").contains(&format!("On({id:?})")));
    game.server().entity_mut(id).unwrap().exposure.team_only = false;
    game.run(ms(500));
    assert!(bomb(&mut game, watcher).distance(game.server().projectiles()[0].flight.position) < 0.01);
    game.run(seconds(5));
    assert_eq!(impacts(&game, watcher).len(), 1);
}

#[test]
fn a_stuck_bomb_outlasts_its_thrower_and_an_outage_but_not_its_level() {
    let mut spec = ordnance::spec();
    spec.types[usize::from(SOLDIER)].weapons[usize::from(STICKY)].projectile.as_mut().unwrap().ballistics.fuse = 300.0;
    let mut game = Match::on(levels::flat()).playing(spec).link(LINK);
    let (thrower, returner) = (game.join(), game.join());
    game.wield(thrower, STICKY);
    throw_down(&mut game, thrower);
    game.run(seconds(1));
    game.server().kick(game.id(thrower), Reason::new("Gone."));
    game[returner].joined.set_link(LINK.loss(1.0));
    game.run(seconds(12));
    game[returner].joined.set_link(LINK);
    let late = game.join();
    game.run(seconds(5));
    let place = game.server().projectiles()[0].flight.position;
    assert_eq!([returner, late].map(|player| bomb(&mut game, player)), [place; 2]);
    game.change_level(levels::arena());
    game.run(seconds(2));
    assert!(game.client(late).projectiles().is_empty() && game.server().projectiles().is_empty());
}

#[test]
fn a_fused_grenade_bounces_off_a_player() {
    let (mut game, thrower, target) = duel(SMOKE);
    game.fire_at_drawn(thrower, target);
    game.run(seconds(3));
    let blast = game.referee().blasts()[0].contact;
    assert!(blast.target.is_none() && blast.point.z > 4.2, "{blast:?}");
    for player in [thrower, target] {
        assert_eq!(impacts(&game, player).iter().map(|shot| shot.contact.point).collect::<Vec<_>>(), [blast.point]);
    }
}

#[test]
fn a_grenade_becomes_its_cloud_with_no_gap_and_no_double_even_if_a_channel_is_held_up() {
    for held_up in [None, Some(Channel::Shots), Some(Channel::Control)] {
        for is_thrower in [true, false] {
            let (mut game, thrower, other) = duel(SMOKE);
            let player = if is_thrower { thrower } else { other };
            game.fire_at(thrower, Vec3::X * 9.0);
            game.run(seconds(1));
            let mut story = Vec::new();
            let mut look = |game: &mut Match| {
                let clouds = game.client(player).views().iter().filter(|view| view.identity.kind == DRONE).count();
                story.push((visible(game, player).len(), clouds));
            };
            game.watch(player, ms(500), &mut look);
            held_up.into_iter().for_each(|channel| game[player].down.treat(channel, Fate::Hold));
            game.watch(player, ms(500), &mut look);
            game[player].down.clear();
            game.watch(player, seconds(2), &mut look);
            story.dedup();
            assert_eq!((story, impacts(&game, player).len()), (vec![(1, 0), (0, 1)], 1), "{held_up:?}, {is_thrower}");
            let cloud = game.referee().blasts()[0].successor.unwrap();
            assert_eq!(cloud.owner, Some(game.id(thrower)));
        }
    }
}

#[test]
fn the_rules_launch_for_nobody_or_a_player_and_the_fields_reach_every_end() {
    let (mut game, player, target) = duel(STICKY);
    let core = game.server().game().clone();
    let shooter = game.server().entity(game.id(player)).unwrap().identity();
    let shell = core.projectile(shooter, SHELL).unwrap();
    let launching =
        Launching { cargo: shell.pack(&[Value::Float(77.0)]), ..Launching::new(SHELL, Vec3::Y, Vec3::Z * 28.0) };
    for (round, shooter) in [None, Some(shooter)].into_iter().enumerate() {
        game.server().launch_projectile(shooter, launching).unwrap();
        game.place(target, Vec3::Z * 4.0);
        game.run(seconds(2));
        let blast = game.referee().blasts()[round].clone();
        assert_eq!((blast.shooter.id, blast.cargo), (shooter.map_or(EntityId(0), |it| it.id), launching.cargo));
        assert_eq!(game.shown_field(player, blast.successor.unwrap().id, CHARGE), Value::Float(77.0));
        assert_eq!(impacts(&game, player)[round].cargo, launching.cargo);
    }
    // The count of the player's own shots is still right, so a true one is not taken back.
    game.fire_at(player, Vec3::X * 9.0);
    game.run(seconds(2));
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::ShotCancelled(_))), 0);
    let id = game.server().projectiles()[0].id;
    assert!(game.server().remove_projectile(id));
    game.run(seconds(6));
    assert_eq!([player, target].map(|player| impacts(&game, player).len()), [2, 2]);
}

#[test]
fn an_abilitys_launches_are_predicted_and_limited() {
    let (mut game, player, watcher) = duel(STICKY);
    give_ability(&mut game, player, |turn| {
        let launching = Launching::new(STICKY, turn.eye(), Vec3::X * 20.0);
        assert_eq!((0..100).filter(|_| turn.launch(launching)).count(), MAX_LAUNCHES);
    });
    game.tap(player, dash_button());
    game.run(ms(40));
    assert_eq!([player, watcher].map(|player| visible(&mut game, player).len()), [MAX_LAUNCHES, 0]);
    game.run(seconds(2));
    assert_eq!([player, watcher].map(|player| visible(&mut game, player).len()), [MAX_LAUNCHES; 2]);
    assert_eq!((game.server().projectiles().len(), game.stats(player).corrections), (MAX_LAUNCHES, 0));
}

#[test]
fn a_projectile_that_cannot_work_is_named() {
    let error = |change: fn(&mut tickwire_session::ProjectileType)| {
        let mut spec = ordnance::spec();
        change(&mut spec.projectiles[0]);
        Game::new(spec).unwrap_err().to_string()
    };
    assert!(error(|it| it.becomes = Some("fog".into())).starts_with("projectile \"shell\": it becomes \"fog\""));
    assert!(error(|it| it.ballistics.fuse = f32::NAN).contains("fuse"));
    let text = error(|it| it.fields[0].value_type = tickwire_wire::ValueType::Text { max_bytes: 64 });
    assert!(text.contains("field \"charge\"") && text.contains("32 bytes"), "{text}");
}

/// A marksman, and a target that runs to and fro 100 m away.
fn range(link: Link, fps: u32) -> (Match, Player, Player) {
    let markers = vec![Marker { groups: Vec::new(), placement: Placement::new(Vec3::Y * 0.01, 0.0) }];
    let world = levels::block([-200.0, -1.0, -200.0], [200.0, 0.0, 200.0]);
    let level = Level::new(LevelSpec { name: "range".into(), world, markers, ..LevelSpec::default() }).unwrap();
    let mut game = Match::on(Arc::new(level)).playing(ordnance::spec()).link(link);
    let (marksman, target) = (game.join_as(Guest { fps, ..Guest::default() }), game.join());
    game.wield(marksman, BULLET);
    game.place(marksman, Vec3::Z * 50.0);
    game.place(target, Vec3::Z * -50.0);
    game.strafe(target, seconds(1));
    (game, marksman, target)
}

/// Fires with lead and holdover for the quarter of a second that a bullet takes, and so much error to the side.
fn snipe(game: &mut Match, marksman: Player, target: Player, error: f32) {
    let id = game.id(target);
    let velocity = game.client(marksman).view(id).unwrap().seen().velocity();
    let point = game.drawn(marksman, id) + velocity * 0.26 + Vec3::new(error, 1.5, 0.0);
    game.fire_at(marksman, point);
}

#[test]
fn a_bullet_with_drop_that_hit_a_runner_on_screen_at_100_m_is_confirmed_at_150_ms() {
    for (fps, link) in [(60, LINK), (144, LINK.jitter_ms(10).loss(0.03))] {
        let (mut game, marksman, target) = range(link, fps);
        let mut dice = fastrand::Rng::with_seed(4);
        for _ in 0..300 {
            snipe(&mut game, marksman, target, (dice.f32() - 0.5) * 0.6);
            game.run(ms(dice.u64(120..220)));
        }
        game.run(seconds(2));
        let (stats, id) = (game.stats(marksman), Some(game.id(target)));
        let hits = game.referee().blasts().iter().filter(|blast| blast.contact.target == id).count() as u64;
        println!(
            "{fps} fps: {} of 300 hit on screen, {} confirmed",
            stats.shots_on_drawn_target, stats.shots_confirmed
        );
        assert!((80..290).contains(&stats.shots_on_drawn_target));
        assert_eq!(
            [stats.shots_confirmed, hits, stats.shots_capped],
            [stats.shots_on_drawn_target, stats.shots_on_drawn_target, 0]
        );
        let is_hit =
            |event: &ClientEvent| matches!(event, ClientEvent::ShotConfirmed(shot) if shot.contact.target == id);
        assert_eq!(game.count(marksman, is_hit) as u64, hits);
    }
}

#[test]
fn rewind_for_a_bullet_has_its_limit_and_the_rules_have_the_last_word() {
    let (mut game, marksman, target) = range(Link::rtt_ms(900), 60);
    snipe(&mut game, marksman, target, 0.0);
    game.run(seconds(3));
    assert!(game.referee().blasts()[0].capped && game.stats(marksman).shots_capped == 1);

    for is_sent_away in [false, true] {
        let (mut game, marksman, target) = range(LINK, 60);
        game.script(target, |client, _| client.input().set_direction(Vec2::ZERO));
        game.run(seconds(1));
        snipe(&mut game, marksman, target, 0.0);
        game.run(ms(280));
        if is_sent_away {
            game.teleport(game.id(target), Vec3::X * 40.0);
        }
        game.run(seconds(2));
        assert_eq!(game.referee().blasts()[0].contact.target.is_none(), is_sent_away);
    }
}

#[test]
fn a_bullet_flies_on_when_its_shooter_falls_silent() {
    let (mut game, marksman, target) = range(LINK, 60);
    snipe(&mut game, marksman, target, 5.0);
    game.run(ms(100));
    game[marksman].up.treat(Channel::State, Fate::Drop);
    game.run(ms(1700));
    assert!(game.referee().blasts()[0].capped && game.server().projectiles().is_empty());
}
