//! Clips: who gets them, what they hold, and what they must not.

use std::io::Cursor;
use std::sync::Arc;
use std::time::Duration;

use glam::Vec3;
use tickwire_replay::{ClipDesk, ClipFeed, ClipInbox, Recording};
use tickwire_session::{Death, JournalEntry, Launching, Page};
use tickwire_sim::BotMode;
use tickwire_testkit::ordnance::{self, SHELL, STICKY};
use tickwire_testkit::rich::{self, FRIENDS, HAND, SCORE, naming, numbers};
use tickwire_testkit::skirmish::{AMMO, DRONE, MOTTO, ORDERS, ROCKET, SOLDIER, notice};
use tickwire_testkit::{Guest, Link, Match, Player, Way, levels, ms, seconds};
use tickwire_transport::{Service, SideDoor, SideListener};
use tickwire_wire::{EntityId, Frame, Holder, SidePorts, Token, Value};

use crate::studio::{Tape, Viewer, core_of, figure};

/// A match with kill cams, and each clip that each of its players has had, with when.
pub struct Cinema {
    pub game: Match,
    desk: ClipDesk,
    seats: Vec<(Player, ClipInbox)>,
    pub clips: Vec<(Player, Duration, Vec<u8>)>,
}

impl Cinema {
    pub fn new(mut game: Match) -> Self {
        let (listener, passes) = SideListener::new(std::mem::take(&mut game.entrances.clips), 1);
        let rate = game.server().rate();
        let (feed, desk) = ClipFeed::new(core_of(&game), rate, listener);
        game.server().set_side_ports(SidePorts { voice: None, clips: Some(0) });
        game.hosting.companions.push(Box::new(feed));
        game.hosting.passes.push(passes);
        Self { game, desk, seats: Vec::new(), clips: Vec::new() }
    }

    pub fn seat(&mut self, count: usize) -> Vec<Player> {
        let players: Vec<_> =
            (0..count).map(|_| self.game.knock(Guest { way: Way::Loopback, ..Guest::default() })).collect();
        self.seats.extend(players.iter().map(|&player| (player, ClipInbox::default())));
        self.run(seconds(2));
        assert!(self.seats.iter().all(|(_, inbox)| inbox.is_open()));
        players
    }

    pub fn run(&mut self, duration: Duration) {
        for _ in 0..duration.as_millis() / 10 {
            self.game.run(ms(10));
            let now = self.game.now();
            self.desk.work(|| now);
            for (player, inbox) in &mut self.seats {
                let clip = inbox.poll(now, self.game[*player].joined.side_door(Service::Clips));
                self.clips.extend(clip.map(|clip| (*player, now, clip)));
            }
        }
    }

    pub fn kill(&mut self, victim: Player, killer: EntityId) {
        let victim = self.game.id(victim);
        self.game.server().show_death(Death { victim, killer });
    }

    /// All that the only clip holds, whether or not a client would show it.
    fn pages(&self) -> Vec<Page> {
        let [(_, _, clip)] = &self.clips[..] else { panic!("{} clips came", self.clips.len()) };
        let mut clip = Recording::open(Cursor::new(clip.clone())).unwrap();
        (0..clip.blocks()).flat_map(|block| clip.pages(block, &core_of(&self.game)).unwrap()).collect()
    }
}

#[test]
fn the_victim_alone_gets_four_seconds_before_and_one_after_as_they_were() {
    let (mut cinema, tape) = (Cinema::new(Match::on(levels::arena())), Tape::default());
    tape.witness(&mut cinema.game);
    let (victim, killer) = (cinema.seat(2)[0], cinema.game.add_bots(4, BotMode::Fight)[1]);
    cinema.run(ms(9370));
    cinema.kill(victim, killer);
    let died = cinema.game.server().tick() + 1;
    cinema.run(seconds(3));
    let [(to, _, clip)] = &cinema.clips[..] else { panic!("{} clips came", cinema.clips.len()) };
    let mut viewer = Viewer::new(clip, core_of(&cinema.game));
    let recording = viewer.replay.recording();
    assert_eq!((*to, recording.header().first_tick, recording.last_position()), (victim, died - 240, 300));
    assert_eq!((viewer.replay.watched(), recording.markers()[0].position), (Some(killer), 240));
    viewer.advance(0.0);
    for _ in 0..=300 {
        viewer.assert_shows(&tape.reel().truths);
        viewer.advance(1.0);
    }
}

#[test]
fn a_clip_holds_no_secret_of_anyone_but_the_killer() {
    let mut cinema = Cinema::new(Match::on(levels::flat()));
    let (victim, bots) = (cinema.seat(1)[0], cinema.game.add_bots(2, BotMode::Idle));
    let (game, [killer, other]) = (&mut cinema.game, bots[..].try_into().unwrap());
    let [trap, cloaked, plain] = [1.0, 2.0, 3.0].map(|x| game.spawn(DRONE, Vec3::X * x));
    let victim_id = game.id(victim);
    game.server().entity_mut(trap).unwrap().exposure.team_only = true;
    game.server().entity_mut(cloaked).unwrap().exposure.set_for(victim_id, Some(false));
    for round in ["before", "during"] {
        for (id, word) in [(killer, "known"), (other, "secret")] {
            cinema.game.set_field(id, ORDERS, Value::Text(format!("{word} {round}")));
            cinema.game.set_field(id, AMMO, Value::Int(13));
        }
        cinema.game.server().send_message(Some(other), notice("secret")).unwrap();
        cinema.game.server().add_marker("secret", None);
        cinema.run(seconds(3));
    }
    cinema.kill(victim, killer);
    cinema.run(seconds(2));
    let (pages, core) = (cinema.pages(), core_of(&cinema.game));
    let all = format!("{pages:?}");
    assert!(all.contains("known before") && all.contains("known during") && !all.contains("secret"));
    for Page { frame, commands, entries, .. } in &pages {
        assert_eq!(
            frame.iter().map(|entity| entity.identity.id).collect::<Vec<_>>(),
            [victim_id, killer, other, plain]
        );
        assert_eq!(
            [1, 2].map(|index| core.schema().layouts[0].get(AMMO, frame.at(index).record)),
            [13, 30].map(Value::Int)
        );
        assert!(commands.is_empty() && !entries.iter().any(|each| matches!(each, JournalEntry::Message { .. })));
    }
}

#[test]
fn a_clip_holds_neither_fields_nor_projectiles_of_a_hidden_entity_until_it_is_revealed() {
    let mut cinema = Cinema::new(Match::on(levels::flat()));
    let [victim, spy] = cinema.seat(2)[..].try_into().unwrap();
    let killer = cinema.game.add_bots(1, BotMode::Idle)[0];
    let (spy_id, ping) = (cinema.game.id(spy), cinema.game.spawn(SOLDIER, Vec3::X * 9.0));
    [spy_id, ping].into_iter().for_each(|id| cinema.game.server().entity_mut(id).unwrap().exposure.team_only = true);
    cinema.game.wield(spy, ROCKET);
    for round in 0..6 {
        cinema.game.set_field(spy_id, MOTTO, Value::Text(format!("secret {round}")));
        cinema.game.set_field(ping, MOTTO, Value::Text(if round < 5 { "secret" } else { "revealed" }.into()));
        cinema.game.fire_at(spy, Vec3::Y * 90.0);
        cinema.run(seconds(1));
    }
    cinema.kill(victim, killer);
    cinema.game.server().entity_mut(ping).unwrap().exposure.team_only = false;
    cinema.run(seconds(2));
    let pages = cinema.pages();
    let all = format!("{pages:?}");
    assert!(!all.contains("secret") && !all.contains("Launch"));
    assert!(pages.iter().any(|page| format!("{:?}", page.entries).contains("revealed")));
    assert!(!format!("{:?}", &pages[..230]).contains("revealed"));
}

#[test]
fn a_clip_has_nobodys_shell_and_a_stuck_bomb_but_not_the_hidden_character_under_it() {
    let mut cinema = Cinema::new(Match::on(levels::flat()).playing(ordnance::spec()));
    let (victim, bots) = (cinema.seat(1)[0], cinema.game.add_bots(2, BotMode::Idle));
    let (game, [killer, spy]) = (&mut cinema.game, bots[..].try_into().unwrap());
    game.server().entity_mut(spy).unwrap().exposure.team_only = true;
    let shooter = game.server().entity(game.id(victim)).unwrap().identity();
    for bot in [killer, spy] {
        let above = game.position_of(bot) + Vec3::Y * 3.0;
        game.server().launch_projectile(Some(shooter), Launching::new(STICKY, above, Vec3::ZERO));
    }
    game.server().launch_projectile(None, Launching::new(SHELL, Vec3::Y, Vec3::X));
    cinema.run(ms(4500));
    cinema.kill(victim, killer);
    cinema.run(seconds(2));
    let all = format!("{:?}", cinema.pages());
    let expected = [format!("On({killer:?})"), "Secret".into(), format!("emitter: {SHELL}"), format!("On({spy:?})")];
    assert_eq!(expected.map(|word| all.contains(&word)), [true, true, true, false]);
}

#[test]
fn a_clip_has_the_players_fields_but_no_detail_of_others_and_names_nothing_hidden() {
    let mut cinema = Cinema::new(Match::on(levels::flat()).playing(rich::spec()));
    let [victim, spy] = cinema.seat(2)[..].try_into().unwrap();
    let (killer, spy) = (cinema.game.add_bots(1, BotMode::Idle)[0], cinema.game.id(spy));
    let drone = cinema.game.spawn(DRONE, Vec3::Y);
    cinema.run(seconds(1));
    cinema.game.server().entity_mut(spy).unwrap().exposure.team_only = true;
    let named = |ids: [_; 2]| Value::List(ids.map(|id| naming(&cinema.game.server(), id)).into());
    let (friends, censored) = (named([Some(spy), Some(killer)]), named([None, Some(killer)]));
    cinema.run(seconds(5));
    cinema.game.set_field(drone, FRIENDS, friends);
    for id in [spy, killer] {
        cinema.game.server().set_field(Holder::Player(id), SCORE, &Value::Int(5)).unwrap();
        cinema.game.server().set_field(Holder::Player(id), HAND, &numbers(0..3)).unwrap();
    }
    cinema.kill(victim, killer);
    cinema.run(seconds(2));
    let pages = cinema.pages();
    let mut last = pages[0].standing.clone().unwrap();
    pages[1..].iter().for_each(|page| last.advance(page));
    assert!(last.entities.values().flatten().any(|held| *held == (FRIENDS, censored.clone())));
    let has = |id, held| last.lasting[&Holder::Player(id)].contains(&held);
    assert!(has(spy, (SCORE, Value::Int(5))) && has(killer, (HAND, numbers(0..3))) && !has(spy, (HAND, numbers(0..3))));
}

#[test]
fn with_culling_a_clip_holds_only_those_whom_the_killer_could_see() {
    for cull_hidden in [false, true] {
        let mut cinema = Cinema::new(Match::on(levels::arena()).options(|options| options.cull_hidden = cull_hidden));
        let (victim, bots) = (cinema.seat(1)[0], cinema.game.add_bots(3, BotMode::Idle));
        // The killer, one behind a pillar, and one in the open.
        for (&bot, (x, z)) in bots.iter().zip([(5.0, -4.0), (5.0, -11.0), (0.0, -4.0)]) {
            cinema.game.teleport(bot, Vec3::new(x, 0.01, z));
        }
        cinema.run(seconds(5));
        cinema.kill(victim, bots[0]);
        cinema.run(seconds(2));
        for page in cinema.pages() {
            assert_eq!(
                bots.iter().map(|&bot| page.frame.index_of_id(bot).is_some()).collect::<Vec<_>>(),
                [true, !cull_hidden, true]
            );
        }
    }
}

#[test]
fn a_wrong_token_gets_nothing_and_neither_does_a_death_that_a_new_level_follows() {
    let mut cinema = Cinema::new(Match::on(levels::flat()));
    let (victim, killer) = (cinema.seat(1)[0], cinema.game.add_bots(1, BotMode::Idle)[0]);
    let door = cinema.game[victim].joined.side_door(Service::Clips).unwrap();
    let (forged, mut stranger) =
        (SideDoor { token: Token([7; 16]), dial: Arc::clone(&door.dial), ..door }, ClipInbox::default());
    cinema.kill(victim, killer);
    for _ in 0..200 {
        cinema.run(ms(10));
        assert!(stranger.poll(cinema.game.now(), Some(forged.clone())).is_none() && !stranger.is_open());
    }
    assert_eq!(cinema.clips.len(), 1);
    cinema.kill(victim, killer);
    cinema.run(ms(300));
    cinema.game.change_level(levels::arena());
    cinema.run(seconds(2));
    assert_eq!((cinema.clips.len(), figure(&cinema.game, "kill_cams_dropped")), (1, 1.0));
}

#[test]
fn when_24_die_in_one_tick_each_gets_a_clip_of_at_most_80_kb_within_a_second() {
    let mut cinema = Cinema::new(Match::on(levels::arena()).link(Link::rtt_ms(100)));
    cinema.game.referee().damage = 5;
    let players = cinema.seat(24);
    (0..)
        .zip(&players)
        .for_each(|(seed, &player)| cinema.game.client(player).set_autopilot(Some(BotMode::Fight), seed));
    cinema.run(seconds(5));
    for (index, &victim) in players.iter().enumerate() {
        cinema.kill(victim, cinema.game.id(players[(index + 1) % 24]));
    }
    let cut = cinema.game.now() + seconds(1);
    cinema.run(seconds(2));
    assert!(players.iter().all(|player| cinema.clips.iter().filter(|(to, ..)| to == player).count() == 1));
    let largest = cinema.clips.iter().map(|(.., clip)| clip.len()).max().unwrap();
    println!("largest clip: {largest} bytes, with {} shots in the match", cinema.game.referee().shots().len());
    assert!(largest <= 80_000 && cinema.clips.iter().all(|(_, at, _)| *at < cut + seconds(1)));
}

#[test]
fn a_clip_looks_through_what_the_killer_steered_even_if_that_is_hidden() {
    let mut cinema = Cinema::new(Match::on(levels::flat()));
    let (victim, killer) = (cinema.seat(1)[0], cinema.game.add_bots(1, BotMode::Idle)[0]);
    let puppet = cinema.game.spawn(tickwire_testkit::skirmish::SOLDIER, Vec3::X * 5.0);
    cinema.game.server().steer(killer, Some(puppet)).unwrap();
    cinema.game.server().entity_mut(puppet).unwrap().exposure.team_only = true;
    cinema.run(seconds(5));
    cinema.kill(victim, killer);
    cinema.run(seconds(3));
    let (pages, game) = (cinema.pages(), core_of(&cinema.game));
    assert!(pages.len() > 240 && pages.iter().all(|page| game.steered_in(&page.frame, killer) == Some(puppet)));
}

#[test]
fn a_clip_and_a_recording_have_the_entities_that_rest_as_the_server_had_them() {
    let (mut cinema, tape) = (Cinema::new(Match::on(levels::flat())), Tape::default());
    let drones: Vec<_> = (0..200u8).map(|index| cinema.game.spawn(DRONE, Vec3::new(index.into(), 9.0, 0.0))).collect();
    tape.record(&mut cinema.game, None);
    let [victim, killer] = cinema.seat(2)[..] else { unreachable!() };
    cinema.run(seconds(5));
    for (turn, &drone) in drones.iter().step_by(40).enumerate() {
        match turn % 2 {
            0 => cinema.game.teleport(drone, Vec3::Y * 3.0),
            _ => _ = cinema.game.server().despawn(drone),
        }
        cinema.run(ms(700));
    }
    cinema.kill(victim, cinema.game.id(killer));
    cinema.run(seconds(2));

    let mut recording = Recording::open(Cursor::new(tape.finish(&mut cinema.game))).unwrap();
    let recorded = (0..recording.blocks()).flat_map(|block| recording.pages(block, &core_of(&cinema.game)).unwrap());
    let places = |frame: &Frame| frame.iter().map(|it| (it.identity, it.record.position())).collect::<Vec<_>>();
    let truths = &tape.reel().truths;
    assert!(truths.last().unwrap().frame.active().len() < 20);
    for page in recorded.chain(cinema.pages()) {
        let truth = &truths[(page.frame.tick() - truths[0].frame.tick()) as usize];
        assert_eq!(places(&page.frame), places(&truth.frame));
        let listed = page.standing.map(|standing| standing.entities.into_keys().collect::<Vec<_>>());
        assert!(listed.is_none_or(|listed| listed.iter().eq(truth.fields.iter().map(|(entity, _)| entity))));
    }
}
