//! Nobody is connected before Steam's verdict, and each refusal has its sentence.

use std::collections::HashSet;

use tickwire_steam::SteamId;
use tickwire_steam::api::{Call, Handle, Login, Notice, Steam, Verdict};
use tickwire_steam::fake::{FakeAccount, Faults};
use tickwire_transport::{Channel, Loss, Service};

use crate::stage::*;

const INVALID_TICKET: i32 = 1008;
const GARBLED: i32 = 1005;

/// What a guest is told, given that the host never hears of it.
fn refusal(login: &Login, faults: Faults) -> String {
    let mut stage = Stage::default();
    let ([host], guest) = (stage.users(), stage.sign_in(login));
    stage.steam.set_faults(guest, faults);
    let [listener, client] = [stage.listen(host, Service::Game, 4), stage.dial(guest, host, Service::Game)];
    stage.run(18_000);
    assert_eq!((stage.heard(listener), stage.steam.held()), (vec![], [0; 4]));
    let [sentence] = stage.heard(client).try_into().unwrap();
    sentence
}

#[test]
fn each_bad_verdict_has_its_own_sentence() {
    use Verdict::*;
    let verdicts = [(Invalid, "rejected"), (Cancelled, "cancelled"), (NoLicence, "own"), (Banned, "banned")];
    let mut sentences = HashSet::new();
    for (verdict, word) in verdicts.into_iter().chain([(Offline, "not connected"), (Elsewhere, "somewhere else")]) {
        let sentence = refusal(&USER, Faults { verdict: Some(verdict), ..Faults::default() });
        assert!(sentence.contains(word) && sentences.insert(sentence.clone()), "{sentence}");
    }
    assert_eq!(refusal(&Login { app_id: 481, ..USER }, Faults::default()), "The Steam ticket is for another game.");
}

#[test]
fn without_a_ticket_or_a_verdict_nobody_gets_in() {
    assert!(refusal(&USER, Faults { is_never_judged: true, ..Faults::default() }).contains("in time"));
    assert!(refusal(&USER, Faults { gets_no_tickets: true, ..Faults::default() }).contains("no ticket"));
}

#[test]
fn a_ticket_cancelled_during_the_match_ends_it() {
    let mut stage = Stage::default();
    let ([_, guest], ends) = stage.playing();
    stage.steam.cancel_tickets(guest);
    stage.run(50);
    assert_eq!(ends.map(|end| stage.heard(end)), [["The Steam ticket was cancelled."]; 2]);
}

#[test]
fn a_goodbye_arrives_before_its_ticket_is_cancelled() {
    let mut stage = Stage::default();
    let (_, [server, client]) = stage.playing();
    stage.say(client, Channel::Control, "goodbye");
    stage.drop_end(client);
    stage.run(3000);
    assert_eq!(stage.heard(server), ["goodbye", &Loss::Closed.to_string()]);
    assert_eq!(stage.steam.held(), [0; 4]);
}

/// A client that writes its own messages.
struct Impostor(FakeAccount, Handle);

impl Impostor {
    fn dial(stage: &Stage, host: SteamId) -> Self {
        let mut account = stage.steam.sign_in(&USER);
        let connection = account.call(Call::Connect { to: host, port: 0 }).unwrap();
        Self(account, connection)
    }

    fn handshake(&mut self, checker: SteamId) -> Vec<u8> {
        [&[0xff][..], &self.0.call(Call::IssueTicket { checker }).unwrap().0.to_le_bytes()].concat()
    }

    /// The code that the host closes with, if it does.
    fn try_with(&mut self, stage: &mut Stage, messages: &[&[u8]]) -> Option<i32> {
        messages.iter().for_each(|message| assert!(self.0.send(self.1, 0, true, message)));
        stage.run(200);
        let mut notices = Vec::new();
        self.0.run(stage.now, &mut notices);
        notices.into_iter().find_map(|notice| if let Notice::Closed { code, .. } = notice { Some(code) } else { None })
    }
}

#[test]
fn a_forged_borrowed_misaddressed_empty_or_huge_ticket_is_refused() {
    let mut stage = Stage::default();
    let [host, other] = stage.users();
    let listener = stage.listen(host, Service::Game, 16);
    let mut lender = Impostor::dial(&stage, host);
    for fixed in [Some(vec![0xff, 1, 2]), Some(lender.handshake(host)), None, Some(vec![0xff]), Some(vec![0xff; 9000])]
    {
        let mut impostor = Impostor::dial(&stage, host);
        let handshake = fixed.unwrap_or_else(|| impostor.handshake(other));
        assert_eq!(impostor.try_with(&mut stage, &[&handshake]), Some(INVALID_TICKET));
    }
    assert!(stage.heard(listener).is_empty());
}

#[test]
fn packets_sent_before_the_verdict_never_reach_the_game() {
    let mut stage = Stage::default();
    let [host] = stage.users();
    let listener = stage.listen(host, Service::Game, 16);
    assert_eq!(Impostor::dial(&stage, host).try_with(&mut stage, &[b"\0early"]), Some(GARBLED));
    let mut eager = Impostor::dial(&stage, host);
    let handshake = eager.handshake(host);
    assert_eq!(eager.try_with(&mut stage, &[&handshake, b"\0early"]), Some(GARBLED));
    assert!(stage.heard(listener).is_empty());
}

#[test]
fn an_empty_unknown_or_oversized_message_ends_a_checked_connection() {
    let mut stage = Stage::default();
    let [host] = stage.users();
    let listener = stage.listen(host, Service::Game, 16);
    for message in [&[][..], &[12, 0], &[0xff, 0], &[Channel::State.number(); 1142]] {
        let mut guest = Impostor::dial(&stage, host);
        let handshake = guest.handshake(host);
        assert_eq!(guest.try_with(&mut stage, &[&handshake]), None);
        assert_eq!(guest.try_with(&mut stage, &[b"\0fine", message]), Some(GARBLED));
        assert_eq!(
            stage.heard(listener)[1..],
            ["fine", "The other side sent something that is not Tickwire's protocol."]
        );
    }
}

#[test]
fn a_silent_caller_gives_up_its_seat() {
    let mut stage = Stage::default();
    let [host, guest] = stage.users();
    let listener = stage.listen(host, Service::Game, 1);
    let _silent = Impostor::dial(&stage, host);
    stage.run(15_100);
    stage.dial(guest, host, Service::Game);
    stage.run(200);
    assert_eq!(stage.heard(listener), [format!("connected {guest}")]);
}

#[test]
fn a_packet_that_overtakes_the_welcome_is_not_lost() {
    let mut stage = Stage::default();
    let ([guest], mut host) = (stage.users(), stage.steam.sign_in(&USER));
    host.call(Call::Listen { port: 0 }).unwrap();
    let client = stage.dial(guest, host.id(), Service::Game);
    stage.run(20);
    let mut notices = Vec::new();
    host.run(stage.now, &mut notices);
    let Some(Notice::Incoming { connection, .. }) = notices.pop() else { panic!("nobody called") };
    host.call(Call::Accept(connection)).unwrap();
    assert!(host.send(connection, 2, true, b"\x02shot") && host.send(connection, 0, true, &[0xff]));
    stage.run(20);
    assert_eq!(stage.heard(client), [&format!("connected {}", host.id()), "shot"]);
}
