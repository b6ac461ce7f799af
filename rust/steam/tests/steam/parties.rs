//! Parties: joining, inviting, and following the leader.

use std::time::Duration;

use tickwire_steam::api::{Call, Notice, Steam};
use tickwire_steam::fake::Faults;
use tickwire_steam::{Destination, LobbyId, MAX_PARTY, News, Station, SteamId};
use tickwire_wire::Token;

use crate::stage::*;

fn join(stage: &mut Stage, user: SteamId, lobby: LobbyId) {
    let now = stage.now;
    stage.station(user).party_mut().join(now, lobby).unwrap();
    stage.run(20);
}

/// A party that the first user leads, with nothing heard yet.
fn gather(stage: &mut Stage, seats: u8, users: &[SteamId]) -> LobbyId {
    let now = stage.now;
    stage.station(users[0]).party_mut().create(now, seats).unwrap();
    stage.run(20);
    let lobby = stage.station(users[0]).party().lobby().unwrap().id;
    users[1..].iter().for_each(|&user| join(stage, user, lobby));
    users.iter().for_each(|&user| assert!(stage.news(user).contains(&News::PartyChanged)));
    lobby
}

fn members(stage: &mut Stage, user: SteamId) -> Vec<SteamId> {
    stage.station(user).party().lobby().iter().flat_map(|lobby| &lobby.members).map(|member| member.id).collect()
}

fn lead(stage: &mut Stage, leader: SteamId, address: &str, tickets: &[Token]) -> Result<(), String> {
    stage.station(leader).party_mut().lead(address, "", tickets).inspect(|()| stage.run(20))
}

fn called(address: &str, seat: Option<Token>) -> News {
    News::Called(Destination { address: address.into(), key: String::new(), seat })
}

fn failed(sentence: &str) -> News {
    News::Failed(sentence.into())
}

#[test]
fn a_stranger_gets_in_only_by_invitation() {
    let mut stage = Stage::default();
    let [stranger, leader] = stage.users();
    stage.steam.set_faults(stranger, Faults { is_stranger: true, ..Faults::default() });
    let lobby = gather(&mut stage, 4, &[leader]);
    join(&mut stage, stranger, lobby);
    assert_eq!(stage.news(stranger), [failed("That party is only for its members' friends, and those they invite.")]);
    stage.station(leader).party().invite(Some(stranger)).unwrap();
    stage.run(20);
    assert_eq!(stage.news(stranger), [News::Invited(lobby, stage.station(leader).account().unwrap().clone())]);
    stage.steam.tell(stranger, Notice::JoinRequested(lobby));
    stage.run(20);
    assert_eq!([members(&mut stage, leader), members(&mut stage, stranger)], [[leader, stranger]; 2]);
}

#[test]
fn a_full_party_and_a_missing_one_have_their_sentences() {
    let mut stage = Stage::default();
    let [leader, friend, late] = stage.users();
    let lobby = gather(&mut stage, 2, &[leader, friend]);
    join(&mut stage, late, lobby);
    join(&mut stage, late, LobbyId(5));
    assert_eq!(stage.news(late), [failed("That party is full."), failed("That party no longer exists.")]);
}

#[test]
fn each_member_of_the_largest_party_is_called_once_with_its_own_seat() {
    let mut stage = Stage::default();
    let users: [_; MAX_PARTY as usize] = stage.users();
    gather(&mut stage, MAX_PARTY, &users);
    let (address, tickets) = ("\"".repeat(512), Vec::from_iter((0..MAX_PARTY).map(|seat| Token([seat; 16]))));
    lead(&mut stage, users[0], &address, &tickets).unwrap();
    for (user, ticket) in users.into_iter().zip(tickets) {
        assert_eq!(stage.news(user), [called(&address, Some(ticket))]);
    }
}

#[test]
fn a_late_member_follows_and_nobody_else_is_called_again() {
    let mut stage = Stage::default();
    let [leader, late, later] = stage.users();
    let lobby = gather(&mut stage, 4, &[leader]);
    lead(&mut stage, leader, "steam:9", &[Token([1; 16])]).unwrap();
    stage.news(leader);
    join(&mut stage, late, lobby);
    assert_eq!(stage.news(late), [News::PartyChanged, called("steam:9", None)]);
    assert_eq!(stage.news(leader), [News::PartyChanged]);
    lead(&mut stage, leader, "steam:9", &[]).unwrap();
    lead(&mut stage, leader, "", &[]).unwrap();
    assert_eq!(stage.news(late), [called("steam:9", None)]);
    join(&mut stage, later, lobby);
    assert_eq!(stage.news(later), [News::PartyChanged]);
}

#[test]
fn when_the_leader_leaves_its_call_lapses_and_another_leads() {
    let mut stage = Stage::default();
    let [leader, heir, late] = stage.users();
    let lobby = gather(&mut stage, 4, &[leader, heir]);
    lead(&mut stage, leader, "steam:9", &[]).unwrap();
    stage.station(leader).party_mut().leave();
    join(&mut stage, late, lobby);
    assert_eq!(stage.station(late).party().destination(), None);
    assert_eq!(members(&mut stage, late), [heir, late]);
    stage.news(late);
    lead(&mut stage, heir, "steam:8", &[]).unwrap();
    assert_eq!(stage.news(late), [called("steam:8", None)]);
}

#[test]
fn a_bad_call_is_refused_and_calls_nobody() {
    let mut stage = Stage::default();
    let [leader, member] = stage.users();
    gather(&mut stage, 4, &[leader, member]);
    assert!(lead(&mut stage, member, "steam:9", &[]).unwrap_err().contains("leader"));
    assert!(lead(&mut stage, leader, "steam:9", &[Token([1; 16])]).unwrap_err().contains("2 members"));
    assert!(lead(&mut stage, leader, &"a".repeat(513), &[]).unwrap_err().contains("512"));
    assert!(stage.station(leader).party_mut().create(Duration::ZERO, MAX_PARTY + 1).is_err());
    stage.run(20);
    assert_eq!((stage.news(member), members(&mut stage, member).len()), (vec![], 2));
}

#[test]
fn data_that_is_not_a_plan_calls_nobody() {
    let mut stage = Stage::default();
    let ([member], mut owner, mut notices) = (stage.users(), stage.steam.sign_in(&USER), Vec::new());
    owner.call(Call::CreateLobby { attempt: 0, seats: 4 }).unwrap();
    stage.run(20);
    owner.run(stage.now, &mut notices);
    let Some(Notice::Entered { lobby: Ok(lobby), .. }) = notices.pop() else { panic!("no lobby") };
    join(&mut stage, member, lobby.id);
    let plan = |round, address| format!(r#"{{"round":{round},"by":{},"address":"{address}"}}"#, lobby.owner.0);
    for data in ["[".repeat(8000), r#"{"round":-1}"#.into(), plan(1, r"a\nb"), plan(2, "good")] {
        owner.call(Call::SetLobbyData { lobby: lobby.id, data }).unwrap();
        stage.run(20);
    }
    assert_eq!(stage.news(member), [News::PartyChanged, called("good", None)]);
}

#[test]
fn changing_ones_mind_while_entering_leaves_no_lobby_behind() {
    let mut stage = Stage::default();
    let [leader, fickle] = stage.users();
    let (lobby, now) = (gather(&mut stage, 4, &[leader]), stage.now);
    let party = stage.station(fickle).party_mut();
    party.join(now, lobby).unwrap();
    party.create(now, 4).unwrap();
    party.join(now, lobby).unwrap();
    stage.run(50);
    assert_eq!((members(&mut stage, fickle), stage.steam.held()[3]), (vec![leader, fickle], 1));
}

#[test]
fn losing_steam_loses_the_party() {
    let mut stage = Stage::default();
    let [leader, member] = stage.users();
    gather(&mut stage, 4, &[leader, member]);
    stage.steam.cut_off(member);
    stage.run(20);
    assert_eq!(stage.news(member), [News::PartyChanged, failed("The connection to the party was lost.")]);
    assert_eq!(members(&mut stage, leader), [leader]);
}

#[test]
fn an_answer_that_never_comes_is_given_up() {
    let (mut station, _unturned) = Station::by_hand(Stage::default().steam.sign_in(&USER));
    station.party_mut().create(Duration::ZERO, 4).unwrap();
    assert_eq!(station.poll(Duration::from_secs(19)), None);
    assert_eq!(station.poll(Duration::from_secs(20)), Some(failed("Steam did not answer about the party.")));
}
