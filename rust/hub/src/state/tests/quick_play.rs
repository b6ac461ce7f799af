use tickwire_hub_protocol::Wish;

use super::*;

fn seats(seats: u16) -> Request {
    Request::QuickPlay(Wish { seats, ..Wish::default() })
}

impl Bench {
    /// Has a server answer what it was last asked, and gives the tickets.
    pub(super) fn answer(&mut self, server: PeerId, granted: bool) -> Vec<Ticket> {
        let Event::Reserve { reservation, tickets, .. } = self.last(server) else { panic!("it was not asked") };
        self.send(server, Request::Reserved { reservation, granted, free_seats: 0 });
        tickets
    }
}

#[test]
fn tickets_leave_only_once_their_own_server_has_said_yes() {
    let mut hub = Bench::default();
    let (busy, empty, player) = (hub.list(with_seats(3, 8)), hub.list(with_seats(8, 8)), hub.connect());
    hub.send(player, seats(3));
    hub.send(empty, Request::Reserved { reservation: 1, granted: true, free_seats: 8 });
    let refused = hub.answer(busy, false);
    assert_eq!(hub.heard(player), []);
    let granted = hub.answer(empty, true);
    assert!(matches!(hub.last(player), Event::Seats { tickets, .. } if tickets == granted && tickets != refused));
}

#[test]
fn only_a_server_that_fits_is_asked() {
    let mut hub = Bench::default();
    let tags = || [("mode".to_owned(), "flags".to_owned())].into();
    let fits = Listing { tags: [("MODE".into(), "flags".into())].into(), ..with_seats(2, 8) };
    for misfit in [
        Listing { free_seats: 1, ..fits.clone() },
        Listing { has_password: true, ..fits.clone() },
        Listing { version: "2".into(), ..fits.clone() },
        Listing { tags: [("mode".into(), "duel".into())].into(), ..fits.clone() },
        Listing { port: Some(9), ..fits.clone() },
    ] {
        hub.list(misfit);
    }
    let foreign = hub.state.connect("another game".into(), HOME.into());
    hub.send(foreign, Request::ListServer(fits.clone()));
    let wish =
        Request::QuickPlay(Wish { seats: 2, tags: tags(), avoid: vec!["192.0.2.1:9".into()], ..Wish::default() });
    let player = hub.connect();
    assert_eq!(hub.ask(player, wish.clone()), Fault::NoServer.into());
    hub.list(fits.clone());
    let dedicated = hub.list(Listing { dedicated: true, free_seats: 8, ..fits });
    hub.send(player, wish);
    assert_eq!(hub.answer(dedicated, true).len(), 2);
}

#[test]
fn a_silent_server_is_passed_by_for_a_while_and_one_that_has_gone_at_once() {
    let mut hub = Bench::default();
    let [silent, gone, good] = [1, 2, 3].map(|free| hub.list(with_seats(free, 8)));
    let player = hub.connect();
    hub.send(player, seats(1));
    hub.wait(2);
    hub.state.disconnect(hub.now, gone, Parting::Dropped);
    hub.wait(0);
    hub.answer(good, true);
    hub.answer(silent, true);
    assert!(matches!(hub.heard(player)[..], [Event::Seats { .. }]));
    hub.send(silent, Request::ListServer(with_seats(1, 8)));
    assert_eq!(hub.ask(player, seats(1)), Fault::NoServer.into());
    hub.wait(10);
    hub.send(player, seats(1));
    assert_eq!(hub.answer(silent, true).len(), 1);
}

#[test]
fn one_address_cannot_hold_every_seat() {
    let mut hub = Bench::default();
    let player = hub.connect();
    (0..4).for_each(|_| assert_eq!(hub.ask(player, seats(128)), Fault::NoServer.into()));
    assert_eq!(hub.ask(player, seats(1)), Fault::TooFast.into());
}

#[test]
fn parties_stay_whole_and_nothing_is_overfilled_while_others_walk_in_unannounced() {
    for seed in 0..50 {
        let (mut hub, mut random) = (Bench::default(), fastrand::Rng::with_seed(seed));
        let mut servers: Vec<_> = (1..=6)
            .map(|port| (hub.list(Listing { port: Some(port), ..with_seats(16, 16) }), 16_usize, Vec::new()))
            .collect();
        let parties: Vec<_> = (0..60).map(|_| (hub.connect(), random.u16(1..5))).collect();
        for step in 0..400 {
            parties.get(step).into_iter().for_each(|&(player, size)| hub.send(player, seats(size)));
            let (server, free, held) = &mut servers[random.usize(..6)];
            *free = free.saturating_sub(usize::from(random.u8(..8) == 0));
            for event in hub.heard(*server) {
                let Event::Reserve { reservation, tickets, .. } = event else { panic!("{event:?}") };
                let granted = tickets.len() <= *free;
                if granted {
                    *free -= tickets.len();
                    held.extend(tickets);
                }
                hub.send(*server, Request::Reserved { reservation, granted, free_seats: *free as u16 });
            }
        }
        let mut seated = 0;
        for (player, size) in parties {
            match &hub.heard(player)[..] {
                [Event::Seats { server, tickets }] => {
                    let held = &servers[usize::from(server.listing.port.unwrap()) - 1].2;
                    assert!(tickets.len() == usize::from(size) && tickets.iter().all(|ticket| held.contains(ticket)));
                    seated += tickets.len();
                }
                other => assert_eq!(other, [Fault::NoServer.into()], "seed {seed}"),
            }
        }
        assert!(
            seated == servers.iter().map(|server| server.2.len()).sum::<usize>() && seated > 60,
            "seed {seed}: {seated}"
        );
    }
}
