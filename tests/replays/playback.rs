//! A replay shows what the live match had.

use std::io::Cursor;

use glam::Vec3;
use tickwire_replay::Recording;
use tickwire_session::{
    Ammo, BuiltInButtons, ClientEvent, Launching, Penetration, PlatformMotion, Recovery, Rounds, Spread, Weapon,
};
use tickwire_sim::BotMode;
use tickwire_testkit::armoury::armed_with;
use tickwire_testkit::ordnance::{self, SHELL, SMOKE, STICKY};
use tickwire_testkit::skirmish::{self, AMMO, CHARGE, DRONE, MOTTO, NOTICE, ORDERS, SCORE, SOLDIER, chat, notice};
use tickwire_testkit::{Link, Match, Player, levels, ms, seconds};
use tickwire_wire::{Button, Command, EntityId, Reason, Tick, TickRate, Value};

use crate::studio::{Tape, Viewer, core_of, figure, start_brawl};

/// Twelve seconds in which a bit of everything happens, with the tick's wrap in the middle.
fn eventful(rate: u32) -> (Match, Player, Tape, Vec<u8>) {
    let mut game = Match::on(levels::arena()).link(Link::rtt_ms(60)).options(|options| {
        (options.first_tick, options.rate) = (Tick(u32::MAX - 5 * rate), TickRate::new(rate).unwrap());
    });
    let (tape, human) = (Tape::default(), start_brawl(&mut game, 5));
    tape.record(&mut game, None);
    let id = game.id(human);
    game.server().set_round_clock(Some(7.0));
    for round in 0..4 {
        let (drone, bot) = (game.spawn(DRONE, Vec3::Y * 3.0), game.add_bots(1, BotMode::Roam)[0]);
        game.set_field(id, SCORE, Value::Int(round * 7));
        game.run(ms(730));
        game.set_field(drone, CHARGE, Value::Float(333.33));
        game.set_field(id, ORDERS, Value::Text(format!("plan {round}")));
        game.set_field(bot, MOTTO, Value::Text("héllo".into()));
        game.server().add_marker("kill", Some(id));
        game.run(ms(1410));
        game.server().despawn(drone);
        game.server().kick(bot, Reason::new("Gone."));
        game.run(ms(860));
    }
    let bytes = tape.finish(&mut game);
    (game, human, tape, bytes)
}

#[test]
fn pellets_penetration_recoil_and_the_inventory_are_replayed() {
    let ammo = Some(Ammo { magazine: Rounds::Own(6), reserve: None, reload_seconds: None, reloads_singly: false });
    let (spread, penetration) = (Spread { base: 0.05, ..Spread::default() }, Penetration { depth: 2.0, named: vec![] });
    let (recoil, recovery) = (vec![glam::Vec2::Y * 0.1], Recovery { delay: 10.0, seconds: 1.0 });
    let shotgun = Weapon { slot: Some(0), is_carried: false, pellets: 4, ..Weapon::new("shotgun", 0.0) };
    let shotgun = Weapon { ammo, spread, penetration, recoil, recovery, ..shotgun };
    let mut game = Match::on(levels::flat()).playing(armed_with([Weapon::new("pistol", 0.0), shotgun]));
    let (tape, player) = (Tape::default(), game.join());
    tape.record(&mut game, None);
    let id = game.id(player);
    game.server().arsenal_mut(id).unwrap().give(1);
    game.settle().tap(player, Button::FIRE);
    let live: Vec<_> = game.settle().referee().shots().iter().map(|shot| shot.pellet).collect();
    let mut viewer = Viewer::new(&tape.finish(&mut game), core_of(&game));
    viewer.replay.watch(Some(id));
    viewer.play_to_end(1.0);
    let pellet = |event: &ClientEvent| if let ClientEvent::Fired(shot) = event { Some(shot.pellet) } else { None };
    assert_eq!((viewer.events.iter().filter_map(pellet).collect::<Vec<_>>(), live.len()), (live.clone(), 8));
    let (client, view) = (&viewer.replay.client, viewer.replay.client.view(id).unwrap());
    let arsenal = client.arsenal(view.identity).unwrap();
    assert_eq!((arsenal.in_hand(), arsenal.owns(0), arsenal.ammo(1)), (Some(1), false, Some(5)));
    assert!((client.recoil(view).y - 0.1).abs() < 0.001);
}

#[test]
fn a_graph_is_replayed_word_for_word_from_wherever_a_seek_lands() {
    let mut game = Match::on(levels::arena()).playing(skirmish::spec_with_tree()).link(Link::rtt_ms(60));
    let tape = Tape::default();
    start_brawl(&mut game, 5);
    tape.record(&mut game, None);
    game.run(seconds(6));
    let mut viewer = Viewer::new(&tape.finish(&mut game), core_of(&game));
    for position in (0..350).step_by(7).rev() {
        viewer.seek(position);
        viewer.assert_shows(&tape.reel().truths);
    }
}

#[test]
fn stuck_bombs_clouds_and_nobodys_shells_play_and_seek_alike() {
    let mut game = Match::on(levels::flat()).playing(ordnance::spec());
    let (tape, thrower, runner) = (Tape::default(), game.join(), game.join());
    game.place(thrower, Vec3::Z * 8.0);
    game.place(runner, Vec3::Z * 4.0);
    tape.record(&mut game, None);
    game.wield(thrower, STICKY);
    game.fire_at_drawn(thrower, runner);
    game.run(ms(600));
    game.strafe(runner, ms(100));
    game.wield(thrower, SMOKE);
    game.fire_at(thrower, Vec3::X * -9.0);
    let core = core_of(&game);
    let cargo = core.spec().projectiles[0].pack(&[Value::Float(77.0)]);
    game.server().launch_projectile(None, Launching { cargo, ..Launching::new(SHELL, Vec3::Y, Vec3::X * 9.0) });
    game.run(ms(500));
    game.server().kick(game.id(thrower), Reason::new("Gone."));
    game.run(seconds(6));
    let (mut viewer, id) = (Viewer::new(&tape.finish(&mut game), core), game.id(runner));
    let flying = |viewer: &Viewer| -> Vec<_> {
        viewer
            .replay
            .client
            .projectiles()
            .iter()
            .map(|each| (each.shot.weapon, each.shot.cargo, each.position))
            .collect()
    };
    let mut played = Vec::new();
    for position in 0..tape.reel().truths.len() {
        viewer.advance(position.min(1) as f64);
        played.push(flying(&viewer));
        let clouds = viewer.replay.client.views().iter().filter(|view| view.identity.kind == DRONE).count();
        if (60..300).contains(&position) {
            let (weapon, _, bomb) = played[position][0];
            assert!(weapon == STICKY && (bomb - viewer.position_of(id)).with_y(0.0).length() < 0.6);
            assert_eq!(played[position].len() + clouds, 3, "at {position}");
        }
    }
    assert!(played[60].iter().any(|each| (each.0, each.1) == (SHELL, cargo)));
    assert_eq!(viewer.events.iter().filter(|event| matches!(event, ClientEvent::Impact(_))).count(), 3);
    for position in (0..played.len()).rev().step_by(7) {
        viewer.seek(position as u32);
        assert_eq!(flying(&viewer), played[position], "at {position}");
    }
}

#[test]
fn every_tick_of_a_replay_is_the_live_one() {
    for rate in [20, 60, 128] {
        let (mut game, human, tape, bytes) = eventful(rate);
        assert!(game.referee().kills > 0);
        let (mut viewer, reel) = (Viewer::new(&bytes, core_of(&game)), tape.reel());
        viewer.replay.watch(Some(game.id(human)));
        viewer.advance(0.0);
        assert_eq!(viewer.replay.recording().last_position() as usize + 1, reel.truths.len());
        for _ in &reel.truths {
            viewer.assert_shows(&reel.truths);
            viewer.advance(1.0);
        }
        assert!(viewer.replay.is_finished() && viewer.replay.recording().damage().is_none());
        assert_eq!(viewer.replay.recording().markers().len(), 4);
    }
}

#[test]
fn any_seek_gives_the_live_state_and_the_same_projectiles_as_playing_there() {
    let (game, human, tape, bytes) = eventful(60);
    let (mut viewer, reel, mut dice) = (Viewer::new(&bytes, core_of(&game)), tape.reel(), fastrand::Rng::with_seed(5));
    let flying = |viewer: &Viewer| {
        viewer.replay.client.projectiles().iter().map(|each| (each.shot.source, each.position)).collect()
    };
    let played: Vec<Vec<_>> = (0..reel.truths.len())
        .map(|position| {
            viewer.advance(position.min(1) as f64);
            flying(&viewer)
        })
        .collect();
    assert!(played.iter().any(|projectiles| projectiles.len() > 1));
    for _ in 0..400 {
        let position = dice.usize(..reel.truths.len());
        viewer.events.clear();
        viewer.replay.watch(dice.choice([None, Some(game.id(human)), Some(EntityId::FIRST_BOT)]).unwrap());
        viewer.seek(position as u32);
        viewer.assert_shows(&reel.truths);
        assert_eq!(flying(&viewer), played[position], "at {position}");
        assert!(!viewer.events.iter().any(|event| matches!(event, ClientEvent::Fired(_) | ClientEvent::Impact(_))));
        assert!(
            !viewer
                .events
                .iter()
                .any(|event| matches!(event, ClientEvent::Hidden(entity) if entity.id == game.id(human)))
        );
        viewer.advance(dice.u8(..90).into());
        viewer.assert_shows(&reel.truths);
    }
}

#[test]
fn a_replay_tells_its_game_what_a_live_spectator_was_told_at_any_speed() {
    let mut spec = skirmish::spec();
    spec.messages[NOTICE].records_private = true;
    let (mut game, tape) = (Match::on(levels::arena()).playing(spec), Tape::default());
    game.referee().benches_newcomers = true;
    let spectator = game.join();
    game.referee().benches_newcomers = false;
    tape.record(&mut game, None);
    let human = start_brawl(&mut game, 4);
    let (now, id) = (game.now(), game.id(human));
    game.client(human).send_message(now, chat("over here", &[Vec3::X])).unwrap();
    game.server().send_message(None, notice("to all")).unwrap();
    game.server().send_message(Some(id), notice("to one")).unwrap();
    game.run(seconds(8));
    game.script(human, |client, _| client.input().set_button(Button::FIRE, false));
    (0..4).for_each(|bot| game.server().set_ai(EntityId(EntityId::FIRST_BOT.0 + bot), Some(BotMode::Idle)).unwrap());
    game.run(seconds(4));
    let bytes = tape.finish(&mut game);
    let told = |events: &[ClientEvent]| {
        use ClientEvent::*;
        let wanted = events.iter().filter(|event| {
            matches!(event, Fired(_) | Impact(_) | Effect(..) | Message(..) | PlayerJoined(_) | AliveChanged(..))
        });
        let mut told: Vec<_> = wanted.map(|event| format!("{event:?}")).collect();
        told.sort();
        told
    };
    let live = told(&game[spectator].events);
    for part in ["Fired", "Impact", "Effect", "over here", "to all", "AliveChanged"] {
        assert!(live.iter().any(|event| event.contains(part)), "{part}");
    }
    for ticks_per_frame in [0.37, 1.0, 16.0] {
        let mut viewer = Viewer::new(&bytes, core_of(&game));
        viewer.play_to_end(ticks_per_frame);
        assert_eq!(told(&viewer.events), live);
    }
    let mut viewer = Viewer::new(&bytes, core_of(&game));
    viewer.replay.watch(Some(id));
    viewer.play_to_end(1.0);
    assert!(viewer.events.contains(&ClientEvent::Message(None, notice("to one"))));
}

#[test]
fn between_ticks_a_replay_blends() {
    let (mut game, tape) = (Match::on(levels::flat()), Tape::default());
    let human = game.join();
    tape.record(&mut game, None);
    game.walk(human, glam::Vec2::Y, seconds(2));
    let mut viewer = Viewer::new(&tape.finish(&mut game), core_of(&game));
    // The last tick of one block, and the first of the next.
    viewer.seek(59);
    let [from, middle, to] = [0.0, 0.5, 0.5].map(|ticks| {
        viewer.advance(ticks);
        viewer.position_of(game.id(human))
    });
    assert!(from.distance(to) > 0.005 && middle.distance(from.midpoint(to)) < 1e-4, "{from} {middle} {to}");
}

#[test]
fn every_command_is_recorded() {
    let (game, _, tape, bytes) = eventful(60);
    let (core, mut recording) = (core_of(&game), Recording::open(Cursor::new(bytes)).unwrap());
    let pages: Vec<_> = (0..recording.blocks()).flat_map(|block| recording.pages(block, &core).unwrap()).collect();
    let sorted = |commands: &[(EntityId, Command)]| {
        let mut commands = commands.to_vec();
        commands.sort_by_key(|(player, _)| *player);
        for (_, command) in &mut commands {
            command.data = core.write_command_data(&core.read_command_data(&command.data).unwrap());
        }
        commands
    };
    assert!(pages.iter().flat_map(|page| &page.commands).any(|(_, command)| !command.events.is_empty()));
    for (page, truth) in pages.iter().zip(&tape.reel().truths) {
        let mut run = sorted(&truth.commands);
        // A stick is stored as the direction that it gave, which rounds again where that was cut to full tilt.
        for ((_, run), (_, stored)) in run.iter_mut().zip(&page.commands) {
            assert!(run.stick.vector().abs_diff_eq(stored.stick.vector(), 1.01 / 127.0));
            run.stick = stored.stick;
        }
        assert_eq!(page.commands, run);
    }
}

#[test]
fn a_change_of_level_is_played_and_sought_across_with_its_platforms() {
    let lift = levels::furnished(
        "lift",
        vec![levels::slab(Vec3::Y * 4.0, 2.0, PlatformMotion::BackAndForth(0.0))],
        Vec::new(),
    );
    let (mut game, tape) = (Match::on(levels::flat()), Tape::default());
    game.add_bots(3, BotMode::Roam);
    tape.record(&mut game, None);
    game.run(ms(1500));
    game.change_level(lift.clone());
    game.run(ms(1500));
    let mut viewer = Viewer::new(&tape.finish(&mut game), core_of(&game));
    viewer.levels.push(lift);
    let level_of = |viewer: &Viewer| viewer.replay.client.stage().unwrap().level.name.clone();
    viewer.advance(0.0);
    while !viewer.replay.is_finished() {
        viewer.advance(1.0);
        viewer.assert_shows(&tape.reel().truths);
    }
    let high = viewer.replay.client.platform(0).unwrap().position.y;
    viewer.seek(10);
    assert_eq!(level_of(&viewer), "flat");
    viewer.seek(95);
    viewer.assert_shows(&tape.reel().truths);
    assert_eq!(level_of(&viewer), "lift");
    assert!(high > viewer.replay.client.platform(0).unwrap().position.y + 1.0);
}

#[test]
fn a_stalled_disk_costs_ticks_of_the_recording_and_none_of_the_match() {
    let (mut game, tape) = (Match::on(levels::flat()), Tape::default());
    let bot = game.add_bots(2, BotMode::Roam)[0];
    tape.record(&mut game, None);
    tape.reel().is_stalled = true;
    game.run(seconds(5));
    game.server().kick(bot, Reason::new("Gone in the gap."));
    game.run(seconds(1));
    tape.reel().is_stalled = false;
    game.run(seconds(2));
    assert!((119.0..=122.0).contains(&figure(&game, "unrecorded_ticks")));
    let mut viewer = Viewer::new(&tape.finish(&mut game), core_of(&game));
    viewer.play_to_end(1.0);
    viewer.assert_shows(&tape.reel().truths);
    viewer.seek(300);
    assert_eq!(viewer.replay.client.time().unwrap().0, tape.reel().truths[239].frame.tick());
}

#[test]
fn a_private_message_is_recorded_only_if_its_type_says_so() {
    for records_private in [false, true] {
        let mut spec = skirmish::spec();
        spec.messages[NOTICE].records_private = records_private;
        let (mut game, tape) = (Match::on(levels::flat()).playing(spec), Tape::default());
        tape.record(&mut game, None);
        let player = game.join();
        let id = game.id(player);
        game.server().send_message(None, notice("to all")).unwrap();
        game.server().send_message(Some(id), notice("to one")).unwrap();
        game.run(seconds(1));
        let mut recording = tickwire_replay::Recording::open(std::io::Cursor::new(tape.finish(&mut game))).unwrap();
        let pages: Vec<_> =
            (0..recording.blocks()).map(|block| recording.pages(block, &core_of(&game)).unwrap()).collect();
        let held = format!("{pages:?}");
        assert_eq!([held.contains("to all"), held.contains("to one")], [true, records_private]);
    }
}

#[test]
fn a_replay_looks_through_what_the_watched_player_steered() {
    let (mut game, tape) = (Match::on(levels::flat()), Tape::default());
    let human = game.join();
    let (id, puppet) = (game.id(human), game.spawn(SOLDIER, Vec3::X * 5.0));
    game.set_field(puppet, AMMO, Value::Int(7));
    tape.record(&mut game, None);
    for steered in [None, Some(puppet), None] {
        game.server().steer(id, steered).unwrap();
        game.run(seconds(1));
    }
    let mut viewer = Viewer::new(&tape.finish(&mut game), core_of(&game));
    viewer.replay.watch(Some(id));
    for (position, focus, ammo) in [(90, puppet, 7), (30, id, 30), (150, id, 30)] {
        viewer.seek(position);
        let client = &viewer.replay.client;
        assert_eq!((client.focus(), client.field(puppet, AMMO)), (Some(focus), Some(Value::Int(ammo))));
    }
}
