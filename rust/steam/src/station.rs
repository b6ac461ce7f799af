//! One signed-in account, as a game holds it: its transports, its list of servers, its friends and its party.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, bounded};
use tickwire_transport::parts::BufferPool;
use tickwire_transport::{Entrances, Service, TransportError};
use tickwire_wire::printable;

use crate::api::{Call, Notice, Person, Steam};
use crate::listing::{ListedServer, MAX_SERVERS, game_tag};
use crate::mail::{Line, Role};
use crate::worker::Worker;
use crate::{Destination, LobbyId, Party, Pump, SteamDial, SteamId, SteamTransport};

/// Requests that wait for the pump. One more fails with a sentence.
const REQUESTS: usize = 256;
/// Notices that wait for [`Station::poll`]. One more is dropped.
const NOTICES: usize = 2048;
const SPARE_BUFFERS: usize = 1024;
/// Valve's limit on a name.
const NAME_BYTES: usize = 127;

/// Something for the game to know.
#[derive(Clone, Debug, PartialEq)]
pub enum News {
    /// The account has an id, or a new one.
    SignedIn,
    /// A request failed, or the party was lost, in this sentence.
    Failed(String),
    /// A server has joined the list.
    Server(ListedServer),
    /// The friends who are online have changed.
    FriendsChanged,
    /// The user has entered or lost a party, or its members or leader have changed.
    PartyChanged,
    /// A friend invites the user to a party.
    Invited(LobbyId, Person),
    /// The party's leader says where to play. The leader hears it too.
    Called(Destination),
}

/// One account. Only starting and dropping it wait for Steam.
pub struct Station {
    line: Line,
    notices: Receiver<Notice>,
    news: VecDeque<News>,
    account: Option<Person>,
    friends: Vec<Person>,
    party: Party,
    /// The number of the last search, and the tag that it asked for.
    search: (u32, String),
    servers: Vec<ListedServer>,
    worker: Option<Worker>,
}

impl Station {
    /// Signs in on a thread that owns Steam from then on. A user's account is known on return. The error is a sentence.
    pub fn start<S: Steam>(sign_in: impl FnOnce() -> Result<S, String> + Send + 'static) -> Result<Self, String> {
        let (mut station, pump_for) = Self::parts();
        let worker = Worker::start(move || sign_in().map(pump_for))?;
        station.line.thread = worker.thread();
        (station.party, station.worker) = (Party::new(station.line.clone()), Some(worker));
        station.listen_to_pump(tickwire_transport::monotonic_now());
        Ok(station)
    }

    /// A station with no thread, and the pump that the caller must turn.
    pub fn by_hand<S: Steam>(steam: S) -> (Self, Pump<S>) {
        let (station, pump_for) = Self::parts();
        (station, pump_for(steam))
    }

    fn parts<S: Steam>() -> (Self, impl FnOnce(S) -> Pump<S> + Send + 'static) {
        let ((requests, far_requests), (far_notices, notices)) = (bounded(REQUESTS), bounded(NOTICES));
        let (buffers, life) = (BufferPool::new(SPARE_BUFFERS), Arc::new(()));
        let line = Line { requests, buffers: buffers.clone(), thread: None, life: Arc::downgrade(&life) };
        let station = Self {
            party: Party::new(line.clone()),
            line,
            notices,
            news: VecDeque::new(),
            account: None,
            friends: Vec::new(),
            search: (0, String::new()),
            servers: Vec::new(),
            worker: None,
        };
        (station, move |steam| Pump::new(steam, far_requests, far_notices, buffers, life))
    }

    /// The next piece of news. Call it regularly until it gives `None`.
    pub fn poll(&mut self, now: Duration) -> Option<News> {
        if self.news.is_empty() {
            self.listen_to_pump(now);
        }
        self.news.pop_front()
    }

    fn listen_to_pump(&mut self, now: Duration) {
        while let Ok(notice) = self.notices.try_recv() {
            self.hear(now, notice);
        }
        self.party.check_deadline(now, &mut self.news);
    }

    fn hear(&mut self, now: Duration, notice: Notice) {
        match notice {
            Notice::SignedIn(account) => {
                self.news.extend((self.party.me.replace(account.id) != Some(account.id)).then_some(News::SignedIn));
                self.account = Some(tidy(account));
            }
            Notice::Failed(sentence) => self.news.push_back(News::Failed(sentence)),
            Notice::Server { attempt, id, entry, ping_ms } => {
                let is_wanted = attempt == self.search.0 && self.servers.len() < MAX_SERVERS;
                let is_new = is_wanted && self.servers.iter().all(|known| known.id != id);
                if let Some(server) = ListedServer::read(&self.search.1, id, &entry, ping_ms).filter(|_| is_new) {
                    self.servers.push(server.clone());
                    self.news.push_back(News::Server(server));
                }
            }
            Notice::Friends(friends) => {
                let friends = Vec::from_iter(friends.into_iter().map(tidy));
                self.news.extend((friends != self.friends).then_some(News::FriendsChanged));
                self.friends = friends;
            }
            Notice::Entered { attempt, lobby } => self.party.hear_entered(attempt, lobby, &mut self.news),
            Notice::Lobby(lobby) => self.party.hear_lobby(lobby, &mut self.news),
            Notice::Invited { lobby, by } => self.news.push_back(News::Invited(lobby, tidy(by))),
            Notice::JoinRequested(lobby) => {
                self.news.extend(self.party.lobby().filter(|own| own.id != lobby).map(|_| News::PartyChanged));
                self.news.extend(self.party.join(now, lobby).err().map(News::Failed));
            }
            // The pump keeps these for itself.
            Notice::Incoming { .. } | Notice::Closed { .. } | Notice::Ticket { .. } | Notice::Verdict { .. } => {}
        }
    }

    /// Who is signed in.
    pub fn account(&self) -> Option<&Person> {
        self.account.as_ref()
    }

    /// The friends who are online.
    pub fn friends(&self) -> &[Person] {
        &self.friends
    }

    /// The user's party.
    pub fn party(&self) -> &Party {
        &self.party
    }

    /// The user's party, to change.
    pub fn party_mut(&mut self) -> &mut Party {
        &mut self.party
    }

    /// Takes connections for one service. If `is_listed`, what it is told to advertise goes on the master server list,
    /// which takes a dedicated server's account.
    pub fn listen(
        &self,
        service: Service,
        max_connections: usize,
        is_listed: bool,
    ) -> Result<SteamTransport, TransportError> {
        SteamTransport::open(&self.line, Role::Listener { max_connections }, service, is_listed)
    }

    /// Takes connections for every service.
    pub fn serve(
        &self,
        entrances: &mut Entrances,
        max_connections: usize,
        is_listed: bool,
    ) -> Result<(), TransportError> {
        for service in Service::ALL {
            let listener = self.listen(service, max_connections, is_listed && service == Service::Game)?;
            entrances.of(service).add(Box::new(listener));
        }
        Ok(())
    }

    /// The way to a player's match or a dedicated server.
    pub fn dial(&self, server: SteamId) -> SteamDial {
        SteamDial { line: self.line.clone(), server, has_been_in: Default::default() }
    }

    /// Empties the list of servers, and asks Steam for those of this game.
    pub fn browse(&mut self, game: &str) -> Result<(), String> {
        self.search = (self.search.0.wrapping_add(1), game_tag(game));
        self.servers.clear();
        self.news.retain(|news| !matches!(news, News::Server(_)));
        self.line.call(Call::Browse { attempt: self.search.0, tag: self.search.1.clone() })
    }

    /// The servers that have answered the last search.
    pub fn servers(&self) -> &[ListedServer] {
        &self.servers
    }
}

impl Drop for Station {
    fn drop(&mut self) {
        self.party.leave();
    }
}

pub(crate) fn tidy(person: Person) -> Person {
    Person { name: printable(&person.name, NAME_BYTES), ..person }
}
