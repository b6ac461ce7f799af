use tickwire_hub_protocol::{Room, Wish};

use super::*;

const START: Request = Request::StartMatch { key: None };

fn join(code: &str) -> Request {
    Request::JoinRoom { code: code.into(), name: "Guest".into(), version: String::new() }
}

impl Bench {
    /// A room with a place to spare: its code, and its members, the host first.
    fn room<const N: usize>(&mut self) -> (String, [(PeerId, Ticket); N]) {
        let mut code = String::new();
        let members = std::array::from_fn(|index| {
            let create = Request::CreateRoom { name: "Host".into(), version: String::new(), capacity: N as u16 + 1 };
            let peer = self.connect();
            let answer = self.ask(peer, if index == 0 { create } else { join(&code.to_lowercase()) });
            let Event::Joined { ticket, room, .. } = answer else { panic!("{answer:?}") };
            code = room.code.as_str().into();
            (peer, ticket)
        });
        (code, members)
    }

    fn seen_by(&mut self, peer: PeerId) -> Room {
        let (Event::Room { room } | Event::Joined { room, .. }) = self.last(peer) else { panic!("not a room") };
        room
    }

    fn call(&mut self, member: Ticket) -> Result<Ticket, Fault> {
        self.state.call(member, Service::Game, HOME.into())
    }
}

fn roster(room: &Room) -> Vec<(u64, bool)> {
    room.members.iter().map(|member| (member.id.0, member.connected)).collect()
}

#[test]
fn each_way_of_not_getting_in_has_its_own_answer() {
    let mut hub = Bench::default();
    let (code, [(host, _)]) = hub.room();
    let (late, later, foreign) = (hub.connect(), hub.connect(), hub.state.connect("other".into(), HOME.into()));
    let newer = Request::JoinRoom { code: code.clone(), name: String::new(), version: "2".into() };
    assert_eq!(hub.ask(late, join("AAAAAA")), Fault::WrongCode.into());
    assert_eq!(hub.ask(foreign, join(&code)), Fault::WrongCode.into());
    assert_eq!(hub.ask(late, newer), Fault::WrongVersion.into());
    assert_eq!(hub.ask(host, join(&code)), Fault::AlreadyInRoom.into());
    assert_eq!(hub.ask(late, START), Fault::NotInRoom.into());
    hub.send(host, START);
    hub.send(late, join(&code));
    assert_eq!(hub.seen_by(late).running.unwrap().number, 1);
    assert_eq!(hub.ask(late, Request::EndMatch), Fault::NotHost.into());
    assert_eq!(hub.ask(later, join(&code)), Fault::RoomFull.into());
}

#[test]
fn a_guesser_learns_nothing_even_from_the_right_code_on_a_new_connection() {
    let mut hub = Bench::default();
    let (code, [_host]) = hub.room();
    let (guesser, again) = (hub.connect(), hub.connect());
    (0..30).for_each(|_| assert_eq!(hub.ask(guesser, join("AAAAAA")), Fault::WrongCode.into()));
    assert_eq!(hub.ask(again, join(&code)), Fault::TooManyGuesses.into());
    hub.wait(2);
    assert!(matches!(hub.ask(again, join(&code)), Event::Joined { .. }));
}

#[test]
fn when_the_host_leaves_the_match_ends_and_the_next_may_host() {
    let mut hub = Bench::default();
    let (_, [(host, _), (second, _), (third, ticket)]) = hub.room();
    hub.send(host, START);
    let link = hub.call(ticket).unwrap();
    hub.state.disconnect(hub.now, host, Parting::Meant);
    let room = hub.seen_by(third);
    assert_eq!((room.host.0, room.running, &hub.cut[..]), (2, None, &[(link, Fault::HostLeft)][..]));
    assert_eq!(hub.call(ticket), Err(Fault::NoMatch));
    hub.send(second, START);
    assert_eq!(hub.seen_by(third).running.unwrap().number, 2);
    [second, third].into_iter().for_each(|peer| hub.send(peer, Request::LeaveRoom));
    assert_eq!((hub.state.rooms.counts(), hub.call(ticket)), ((0, 0), Err(Fault::WrongTicket)));
}

#[test]
fn a_dropped_member_has_a_minute_to_come_back() {
    let mut hub = Bench::default();
    let (_, [(host, _), (back, ticket), (lost, lapsed)]) = hub.room();
    [back, lost].into_iter().for_each(|peer| hub.state.disconnect(hub.now, peer, Parting::Dropped));
    hub.wait(59);
    assert_eq!(roster(&hub.seen_by(host)), [(1, true), (2, false), (3, false)]);
    let [back, newer, lost] = [(); 3].map(|()| hub.connect());
    hub.send(back, Request::ResumeRoom { ticket });
    hub.send(newer, Request::ResumeRoom { ticket });
    hub.state.disconnect(hub.now, back, Parting::Meant);
    hub.wait(1);
    assert_eq!(roster(&hub.seen_by(host)), [(1, true), (2, true)]);
    assert_eq!(hub.closed, [(back, Fault::Replaced)]);
    assert_eq!(hub.ask(lost, Request::ResumeRoom { ticket: lapsed }), Fault::WrongTicket.into());
}

#[test]
fn a_host_that_stays_away_goes_to_the_back() {
    let mut hub = Bench::default();
    let (_, [(host, _), (guest, ticket)]) = hub.room();
    hub.send(host, START);
    hub.state.disconnect(hub.now, host, Parting::Dropped);
    hub.wait(19);
    assert!(hub.seen_by(guest).running.is_some() && hub.call(ticket) == Err(Fault::HostSilent));
    hub.wait(1);
    let room = hub.seen_by(guest);
    assert_eq!((roster(&room), room.running), (vec![(2, true), (1, false)], None));
}

#[test]
fn a_room_goes_to_quick_play_together() {
    let mut hub = Bench::default();
    let (_small, large) = (hub.list(with_seats(2, 8)), hub.list(with_seats(3, 3)));
    let (_, members) = hub.room::<3>();
    let wish = Request::QuickPlay(Wish { with_room: true, ..Wish::default() });
    assert_eq!(hub.ask(members[1].0, wish.clone()), Fault::NotHost.into());
    hub.send(members[0].0, wish);
    let mut held = hub.answer(large, true);
    for (member, _) in members {
        let Event::Seats { tickets, .. } = hub.last(member) else { panic!("no seat") };
        assert_eq!(held.extract_if(.., |ticket| tickets.contains(ticket)).count(), 1);
    }
    assert_eq!(held, []);
}

#[test]
fn an_origin_follows_the_address_and_does_not_show_it() {
    let mut hub = Bench::default();
    let (_, [(host, _), (_, first), (_, second)]) = hub.room();
    hub.send(host, START);
    let [a, b, c] = [(first, HOME), (second, HOME), (first, [192, 0, 2, 2])].map(|(member, address)| {
        hub.state.call(member, Service::Voice, address.into()).unwrap();
        let Event::Incoming { origin, service: Service::Voice, .. } = hub.last(host) else { panic!("no call") };
        origin
    });
    assert!(a == b && a != c && !a.contains("192."));
}

#[test]
fn a_ninth_open_connection_ends_the_oldest() {
    let mut hub = Bench::default();
    let (_, [(host, _), (_, ticket)]) = hub.room();
    hub.send(host, START);
    let links = [(); 8].map(|()| hub.call(ticket).unwrap());
    hub.state.hang_up(ticket, links[0]);
    (0..2).for_each(|_| assert!(hub.call(ticket).is_ok()));
    hub.heard(host);
    assert_eq!(hub.cut, [(links[1], Fault::Replaced)]);
}
