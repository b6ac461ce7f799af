//! One server, in real time, with players on different transports.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use tickwire_runtime::{Hosting, Joined, Listing};
use tickwire_session::{Client, ClientEvent, ClientOptions, Game, Server, ServerOptions};
use tickwire_sim::BotMode;
use tickwire_testkit::skirmish::{self, Dash};
use tickwire_testkit::{Referee, levels};
use tickwire_transport::*;
use tickwire_websocket::ListenOptions;

use crate::pair::*;
use crate::ways;

#[test]
fn a_udp_player_and_a_websocket_player_see_each_other_walk() {
    let (game, level, key) = (Arc::new(Game::new(skirmish::spec()).unwrap()), levels::flat(), ServerKey::generate());
    let server = Server::new(game.clone(), level.clone(), ServerOptions::default(), monotonic_now());
    let mut hosting = Hosting::new(Rc::new(RefCell::new(server)), Referee::default(), Listing::default());
    let udp = UdpTransport::listen(Some(V4), 0, 4, &key, || {}).unwrap();
    let (websocket, address) = ways::listen(ListenOptions { key: key.clone(), ..ways::options() });
    let pin = KeyPin::new(Some(key.public()));
    let by_udp = UdpTransport::connect(&udp.local_address().unwrap().to_string(), 0, Some(V4), &pin, || {}).unwrap();
    hosting.add_transport(udp);
    hosting.add_transport(websocket.game);
    let mut players = [Box::new(by_udp) as Box<dyn Transport>, ways::dial(address, Service::Game)].map(|transport| {
        let mut client = Client::new(game.clone(), ClientOptions::default());
        client.set_autopilot(Some(BotMode::Roam), 1);
        Joined::new(client, transport)
    });

    let (deadline, mut first_seen, mut has_seen_walking) = (monotonic_now() + PATIENCE, [None; 2], [false; 2]);
    while has_seen_walking != [true; 2] {
        std::thread::sleep(ms(4));
        let now = monotonic_now();
        assert!(now < deadline, "{first_seen:?} {has_seen_walking:?}");
        if now >= hosting.server.borrow().next_tick_due() {
            hosting.tick(now);
        }
        for index in 0..2 {
            let (other, joined) = (players[1 - index].client.player(), &mut players[index]);
            joined.frame(now, &mut Dash::default());
            while let Some(event) = joined.client.poll_event() {
                match event {
                    ClientEvent::LoadLevel(_) => joined.client.level_loaded(level.clone()),
                    ClientEvent::Closed(reason) => panic!("{}", reason.as_str()),
                    _ => {}
                }
            }
            if let Some(at) = other.and_then(|other| joined.client.view(other)).map(|view| view.placement.position) {
                has_seen_walking[index] |= first_seen[index].get_or_insert(at).distance(at) > 3.0;
            }
        }
    }
    assert_eq!(hosting.report().links.len(), 2);
}
