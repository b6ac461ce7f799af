use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use tickwire_hub_client::protocol::{Fault, Listing, Wish};
use tickwire_hub_client::{Errand, Lister, ListingWatch, Standing};
use tickwire_runtime::{Hosting, ServerThread, Swarm};
use tickwire_session::{ClientOptions, Game, Server, ServerOptions};
use tickwire_testkit::skirmish::{self, Dash};
use tickwire_testkit::{Referee, levels};
use tickwire_transport::{KeyPin, OutsidePorts, ServerKey, Transport, UdpRoute, UdpTransport};

use super::*;

fn game() -> Arc<Game> {
    Arc::new(Game::new(skirmish::spec()).unwrap())
}

/// A server on its own thread and socket, once the hub lists it.
fn serve(hub: &Hub, max_players: usize) -> (ServerThread, ListingWatch) {
    let key = ServerKey::generate();
    let socket = UdpTransport::listen(Options::loopback().bind, 0, 128, &key, || {}).unwrap();
    let port = socket.local_address().map(|address| address.port());
    let listing = Listing { key: Some(key.public().0.into()), port, ..Listing::default() };
    let (lister, watch) = Lister::start(address(hub.address()), listing, OutsidePorts::default()).unwrap();
    let thread = ServerThread::start(Default::default(), move |_| {
        let options = ServerOptions { max_players, ..ServerOptions::default() };
        let server = Server::new(game(), levels::flat(), options, monotonic_now());
        let mut hosting = Hosting::new(Rc::new(RefCell::new(server)), Referee::default(), Default::default());
        hosting.companions.push(Box::new(lister));
        hosting.add_transport(socket);
        Ok(hosting)
    });
    wait_for(|| watch.poll().filter(|standing| *standing == Standing::Listed));
    (thread.unwrap(), watch)
}

/// Clients that each take one of these seats.
fn take(seats: Vec<Notice>) -> Swarm {
    let size = seats.len();
    let connect = move |now, index: usize| {
        let Notice::Seat(server, ticket) = &seats[index] else { panic!("{:?}", seats[index]) };
        let pin = KeyPin::new(Some(server.listing.key.as_ref().unwrap().as_str().parse().unwrap()));
        let route = UdpRoute::find(&server.address(), 0, Options::loopback().bind, &pin).unwrap();
        Ok(Some((Box::new(route.connect(now, 0).unwrap()) as Box<dyn Transport>, Some(*ticket))))
    };
    let mut swarm = Swarm::new(game(), ClientOptions::default(), size, 1, Box::new(connect));
    swarm.level_loaded(levels::flat());
    play(&mut swarm, |swarm| swarm.is_complete());
    swarm
}

fn play(swarm: &mut Swarm, mut until: impl FnMut(&Swarm) -> bool) {
    wait_for(|| {
        swarm.frame(monotonic_now, &mut Dash::default()).unwrap();
        until(swarm).then_some(())
    });
}

#[test]
fn of_110_who_ask_at_once_100_fill_five_servers_exactly() {
    let hub = start_hub();
    let mut servers = [10, 15, 20, 25, 30].map(|seats| serve(&hub, seats).0);
    let mut players: Vec<_> = (0..110).map(|_| HubClient::new(address(hub.address()))).collect();
    players.iter_mut().for_each(|player| player.quick_play(Wish::default()));
    let (refused, seats): (Vec<_>, Vec<_>) = players
        .iter_mut()
        .map(next)
        .partition(|notice| *notice == Notice::Failed(Errand::QuickPlay, Fault::NoServer.into()));
    assert_eq!((seats.len(), refused.len()), (100, 10));
    let mut swarm = take(seats);
    play(&mut swarm, |_| servers.iter_mut().map(|server| server.report().players).sum::<usize>() == 100);
    assert_eq!(servers.each_mut().map(|server| server.report().players), [10, 15, 20, 25, 30]);
}

#[test]
fn a_match_outlives_its_hub_and_is_listed_again_when_that_returns() {
    let hub = start_hub();
    let (port, (_server, watch)) = (hub.address().port(), serve(&hub, 2));
    let mut player = HubClient::new(address(hub.address()));
    player.quick_play(Wish::default());
    let mut swarm = take(vec![next(&mut player)]);

    drop(hub);
    play(&mut swarm, |_| matches!(watch.poll(), Some(Standing::Unlisted(why)) if why.contains("does not answer")));
    assert_eq!(player.poll(monotonic_now()), None);
    player.browse();
    assert!(
        matches!(next(&mut player), Notice::Failed(Errand::Browse, why) if why.sentence.contains("does not answer"))
    );
    let before = swarm.stats().next().unwrap().0.snapshots;
    play(&mut swarm, |swarm| swarm.stats().all(|(stats, _)| stats.snapshots > before + 30));

    let _hub = Hub::start(Options { port, ..Options::loopback() }).unwrap();
    play(&mut swarm, |_| watch.poll() == Some(Standing::Listed));
    player.browse();
    let Notice::Servers { servers, is_last: true } = next(&mut player) else { panic!("no list") };
    assert_eq!(
        Vec::from_iter(servers.iter().map(|each| (each.listing.max_players, each.listing.free_seats))),
        [(2, 1)]
    );
}
