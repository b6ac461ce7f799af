//! Measures recordings and kill cams in real time, and prints the figures:
//!
//! `cargo test -p tickwire --test replays figures -- --ignored --nocapture --test-threads 1`

use std::cell::RefCell;
use std::fs::{self, File};
use std::net::Ipv4Addr;
use std::rc::Rc;
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use tickwire_replay::{ClipFeed, ClipInbox, Destination, Recorder, Recording, Replay};
use tickwire_runtime::{Companion, Hosting, Joined, Listing, ServerThread};
use tickwire_session::{Client, ClientEvent, ClientOptions, Death, Phase, Server, ServerOptions};
use tickwire_sim::BotMode;
use tickwire_testkit::skirmish::Dash;
use tickwire_testkit::{Match, Referee, levels, ms, seconds};
use tickwire_transport::{Dial, KeyPin, ServerKey, Service, SideListener, UdpDial, UdpTransport, monotonic_now};
use tickwire_wire::{SidePorts, TickRate};

use crate::folders::empty_folder;
use crate::studio::{Viewer, core_of, skirmish_game};

const PLAYERS: usize = 24;

#[test]
#[ignore = "a measurement"]
fn seeking() {
    let folder = empty_folder("seeking");
    for minutes in [1, 30] {
        let (mut game, path) = (Match::on(levels::arena()), folder.join("match.replay"));
        game.referee().damage = 10;
        game.add_bots(PLAYERS, BotMode::Fight);
        let destination = Destination::File(path.clone(), Box::new(File::create(&path).unwrap()));
        let (recorder, mut scribe) = Recorder::new(core_of(&game), TickRate::DEFAULT, destination);
        game.hosting.companions.push(Box::new(recorder));
        for _ in 0..60 * minutes {
            game.run(seconds(1));
            game.referee().events.clear();
            scribe.work();
        }
        drop(scribe);
        let began = Instant::now();
        let recording = Recording::open(File::open(&path).unwrap()).unwrap();
        let (opening, mut dice) = (began.elapsed(), fastrand::Rng::with_seed(1));
        let mut viewer = Viewer::of(Replay::new(recording, core_of(&game)).unwrap());
        let seek = |_| {
            let began = Instant::now();
            viewer.seek(dice.u32(..3600 * minutes));
            began.elapsed()
        };
        let mut times: Vec<_> = (0..500).map(seek).collect();
        times.sort();
        let kilobytes = fs::metadata(&path).unwrap().len() / u64::from(minutes) / 1000;
        println!(
            "{minutes} min of {PLAYERS} bots: {kilobytes} KB a minute, open {opening:.2?}, median seek {:.2?}",
            times[250]
        );
    }
    fs::remove_dir_all(folder).unwrap();
}

/// Kills everyone on one tick, and says when that was.
struct Massacre(u64, std::sync::mpsc::Sender<Duration>);

impl Companion for Massacre {
    fn after_tick(&mut self, now: Duration, server: &mut Server) {
        if server.stats().ticks == self.0 {
            let ids: Vec<_> = server.players().iter().map(|player| player.info.id).collect();
            ids.iter()
                .zip(ids.iter().cycle().skip(1))
                .for_each(|(&victim, &killer)| server.show_death(Death { victim, killer }));
            self.1.send(now).unwrap();
        }
    }
}

/// A server on its thread, and fighting clients on this one, over UDP.
fn fight_over_udp(records: bool, has_kill_cam: bool) {
    const LENGTH: Duration = seconds(15);
    let (folder, game, key, local) =
        (empty_folder("live"), skirmish_game(), ServerKey::generate(), Some(Ipv4Addr::LOCALHOST.into()));
    let [socket, clips] = [(); 2].map(|()| UdpTransport::listen(local, 0, 2 * PLAYERS, &key, || {}).unwrap());
    let [port, clips_port] = [&socket, &clips].map(|each| each.local_address().unwrap().port());
    let mut entrance = tickwire_transport::Mix::default();
    entrance.add(Box::new(clips));
    let ((listener, passes), (tell, died)) = (SideListener::new(entrance, 1), std::sync::mpsc::channel());
    let mut companions: Vec<Box<dyn Companion>> = Vec::new();
    if records {
        let destination =
            Destination::File(folder.clone(), Box::new(File::create(folder.join("match.replay")).unwrap()));
        companions.push(Box::new(Recorder::start(game.clone(), TickRate::DEFAULT, destination).unwrap()));
    }
    if has_kill_cam {
        companions.push(Box::new(ClipFeed::start(game.clone(), TickRate::DEFAULT, listener).unwrap()));
        companions.push(Box::new(Massacre(660, tell)));
    }
    let (core, level) = (game.clone(), levels::arena());
    let mut server = ServerThread::start(Default::default(), move |_| {
        let mut server = Server::new(core, levels::arena(), ServerOptions::default(), monotonic_now());
        server.set_side_ports(SidePorts { voice: None, clips: has_kill_cam.then_some(clips_port) });
        let mut hosting = Hosting::new(Rc::new(RefCell::new(server)), Referee::default(), Listing::default());
        (hosting.rules.damage, hosting.companions, hosting.passes) = (10, companions, vec![passes]);
        hosting.add_transport(socket);
        Ok(hosting)
    })
    .unwrap();
    let pin = KeyPin::new(Some(key.public()));
    let dial =
        Arc::new(UdpDial { address: "127.0.0.1".into(), default_port: port, bind: local, pin, on_thread_start: || {} });
    let join = |seed| {
        let mut joined =
            Joined::new(Client::new(game.clone(), ClientOptions::default()), dial.dial(Service::Game, 0).unwrap());
        joined.dial = Some(dial.clone());
        joined.client.set_autopilot(Some(BotMode::Fight), seed);
        (joined, ClipInbox::default())
    };
    let (mut clients, mut arrivals, end): (Vec<_>, _, _) =
        ((0..PLAYERS as u64).map(join).collect(), Vec::new(), monotonic_now() + LENGTH);
    while monotonic_now() < end {
        for (joined, inbox) in &mut clients {
            joined.frame(monotonic_now(), &mut Dash::default());
            while let Some(event) = joined.client.poll_event() {
                if let ClientEvent::LoadLevel(_) = event {
                    joined.client.level_loaded(level.clone());
                }
            }
            arrivals.extend(
                inbox.poll(monotonic_now(), joined.side_door(Service::Clips)).map(|clip| (monotonic_now(), clip.len())),
            );
        }
        sleep(ms(14));
    }
    server.stop();
    let report = server.report();
    let copying = report.phases[Phase::Companions as usize] / report.stats.ticks as u32;
    let share = 100.0 * copying.div_duration_f64(report.tick_mean - copying);
    println!("recording {records}, kill cam {has_kill_cam}, {} clients:", report.stats.players_peak);
    println!(
        "  tick {:.1?}, of which copying {copying:.1?} (+{share:.1}%), {} late",
        report.tick_mean, report.stats.late_ticks
    );
    if records {
        let recording = Recording::open(File::open(folder.join("match.replay")).unwrap()).unwrap();
        let bytes = fs::metadata(folder.join("match.replay")).unwrap().len() as f64;
        println!("  {:.0} KB a minute", bytes * 0.06 / recording.seconds());
    }
    if let (Ok(died), Some((last, _))) = (died.try_recv(), arrivals.last()) {
        let largest = arrivals.iter().map(|(_, bytes)| bytes).max().unwrap();
        println!(
            "  {} clips of up to {largest} B, the last {:.0?} after the cut",
            arrivals.len(),
            *last - died - seconds(1)
        );
    }
    assert_eq!(arrivals.len(), if has_kill_cam { PLAYERS } else { 0 });
    fs::remove_dir_all(folder).unwrap();
}

#[test]
#[ignore = "a measurement"]
fn the_tick_and_24_deaths_at_once() {
    [(false, false), (true, false), (true, true)]
        .into_iter()
        .for_each(|(records, has_kill_cam)| fight_over_udp(records, has_kill_cam));
}
