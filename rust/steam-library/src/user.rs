//! The signed-in user: tickets, friends, lobbies and the server browser.

use std::collections::BTreeMap;
use std::ffi::CStr;
use std::mem::offset_of;
use std::ptr::null_mut;
use std::time::Duration;

use steamworks::{Client, FriendFlags, SteamAPIInitError, sys};
use tickwire_steam::api::{Call, Entry, Handle, Lobby, Notice, Person};
use tickwire_steam::{LobbyId, SteamId};

use crate::callbacks::Callback;
use crate::text::{from_c, from_field, identity_of, number_of, to_c, to_field};

const LOBBY_KEY: &CStr = c"tickwire";
const TICKET_BYTES: usize = 2048;
/// How often the server list and changed names are read.
const SURVEY_INTERVAL: Duration = Duration::from_millis(250);
/// Values of `EResult` and `EChatRoomEnterResponse`.
const OK: i32 = 1;
const ENTER_ERROR: u32 = 5;

/// Every call below relies on `client` keeping Steam, and so the interfaces, alive.
pub struct User {
    pub client: Client,
    app_id: u32,
    user: *mut sys::ISteamUser,
    friends: *mut sys::ISteamFriends,
    matchmaking: *mut sys::ISteamMatchmaking,
    browser: *mut sys::ISteamMatchmakingServers,
    /// Tickets that Steam has yet to confirm.
    tickets: BTreeMap<Handle, Vec<u8>>,
    /// The attempts to enter a lobby that Steam has yet to answer.
    entering: BTreeMap<sys::SteamAPICall_t, u32>,
    lobby: Option<u64>,
    search: Option<Search>,
    names_have_changed: bool,
    next_survey: Duration,
}

struct Search {
    attempt: u32,
    request: sys::HServerListRequest,
    /// By the server's place in the list.
    is_told: Vec<bool>,
    /// Valve does not say that it is copied.
    _filter: Box<sys::MatchMakingKeyValuePair_t>,
}

impl User {
    pub fn start(app_id: u32) -> Result<Self, SteamAPIInitError> {
        let client = Client::init()?;
        // SAFETY: Steam has started.
        let (user, friends, matchmaking, browser) = unsafe {
            (
                sys::SteamAPI_SteamUser_v023(),
                sys::SteamAPI_SteamFriends_v018(),
                sys::SteamAPI_SteamMatchmaking_v009(),
                sys::SteamAPI_SteamMatchmakingServers_v002(),
            )
        };
        if user.is_null() || friends.is_null() || matchmaking.is_null() || browser.is_null() {
            return Err(SteamAPIInitError::VersionMismatch(String::new()));
        }
        Ok(Self {
            client,
            app_id,
            user,
            friends,
            matchmaking,
            browser,
            tickets: BTreeMap::new(),
            entering: BTreeMap::new(),
            lobby: None,
            search: None,
            names_have_changed: true,
            next_survey: Duration::ZERO,
        })
    }

    pub fn call(&mut self, call: Call) -> Result<Handle, String> {
        let matchmaking = self.matchmaking;
        // SAFETY: Steam checks ids and handles, and each string outlives its call.
        unsafe {
            match call {
                Call::IssueTicket { checker } => return self.issue_ticket(checker),
                Call::CancelTicket(ticket) => {
                    self.tickets.remove(&ticket);
                    sys::SteamAPI_ISteamUser_CancelAuthTicket(self.user, ticket.0);
                }
                Call::Browse { attempt, tag } => self.browse(attempt, &tag),
                Call::CreateLobby { attempt, seats } => {
                    let kind = sys::ELobbyType::k_ELobbyTypeFriendsOnly;
                    let call = sys::SteamAPI_ISteamMatchmaking_CreateLobby(matchmaking, kind, seats.into());
                    self.entering.insert(call, attempt);
                }
                Call::JoinLobby { attempt, lobby } => {
                    self.entering.insert(sys::SteamAPI_ISteamMatchmaking_JoinLobby(matchmaking, lobby.0), attempt);
                }
                Call::LeaveLobby(lobby) => {
                    self.lobby.take_if(|own| *own == lobby.0);
                    sys::SteamAPI_ISteamMatchmaking_LeaveLobby(matchmaking, lobby.0);
                }
                Call::SetLobbyData { lobby, data } => {
                    let (key, data) = (LOBBY_KEY.as_ptr(), to_c(&data));
                    if !sys::SteamAPI_ISteamMatchmaking_SetLobbyData(matchmaking, lobby.0, key, data.as_ptr()) {
                        return Err("Steam refused the party's data.".into());
                    }
                }
                Call::Invite { lobby, friend: Some(friend) } => {
                    if !sys::SteamAPI_ISteamMatchmaking_InviteUserToLobby(matchmaking, lobby.0, friend.0) {
                        return Err("Steam could not send the invitation.".into());
                    }
                }
                Call::Invite { lobby, friend: None } => {
                    if !self.client.utils().is_overlay_enabled() {
                        return Err("Steam's overlay is not available.".into());
                    }
                    sys::SteamAPI_ISteamFriends_ActivateGameOverlayInviteDialog(self.friends, lobby.0);
                }
                _ => return Err("Only a dedicated server can be listed.".into()),
            }
        }
        Ok(Handle::default())
    }

    fn issue_ticket(&mut self, checker: SteamId) -> Result<Handle, String> {
        let (mut bytes, mut length, checker) = (vec![0; TICKET_BYTES], 0, identity_of(checker));
        // SAFETY: the buffer has the size given.
        let ticket = Handle(unsafe {
            let buffer = bytes.as_mut_ptr().cast();
            sys::SteamAPI_ISteamUser_GetAuthSessionTicket(self.user, buffer, TICKET_BYTES as i32, &mut length, &checker)
        });
        if ticket.0 == 0 {
            return Err("Steam gave no ticket.".into());
        }
        bytes.truncate(length as usize);
        self.tickets.insert(ticket, bytes);
        Ok(ticket)
    }

    /// The request has no response object, which would be a C++ class. The list is read in [`Self::survey`].
    fn browse(&mut self, attempt: u32, tag: &str) {
        self.end_search();
        let mut filter =
            Box::new(sys::MatchMakingKeyValuePair_t { m_szKey: to_field("gametagsand"), m_szValue: to_field(tag) });
        let (browser, mut filters) = (self.browser, &raw mut *filter);
        // SAFETY: the one filter outlives the request.
        let request = unsafe {
            sys::SteamAPI_ISteamMatchmakingServers_RequestInternetServerList(
                browser,
                self.app_id,
                &mut filters,
                1,
                null_mut(),
            )
        };
        self.search = (!request.is_null()).then(|| Search { attempt, request, is_told: Vec::new(), _filter: filter });
    }

    fn end_search(&mut self) {
        if let Some(search) = self.search.take() {
            // SAFETY: the request is released once. Releasing also cancels it.
            unsafe { sys::SteamAPI_ISteamMatchmakingServers_ReleaseRequest(self.browser, search.request) };
        }
    }

    /// Reads what no callback carries. The first time, that is who the user is.
    pub fn survey(&mut self, now: Duration, notices: &mut Vec<Notice>) {
        if now < self.next_survey {
            return;
        }
        self.next_survey = now + SURVEY_INTERVAL;
        if std::mem::take(&mut self.names_have_changed) {
            let me = Person { id: SteamId(self.client.user().steam_id().raw()), name: self.client.friends().name() };
            let friends = self.client.friends().get_friends(FriendFlags::IMMEDIATE);
            let online = friends.iter().map(|friend| friend.id().raw()).filter(|&id| self.is_online(id));
            notices.extend([Notice::SignedIn(me), Notice::Friends(online.map(|id| self.person(id)).collect())]);
            notices.extend(self.lobby.map(|lobby| Notice::Lobby(self.read_lobby(lobby))));
        }
        let Some(Search { attempt, request, is_told, .. }) = &mut self.search else { return };
        // SAFETY: the request has not been released, and each of its servers is null or valid until then.
        unsafe {
            let count = sys::SteamAPI_ISteamMatchmakingServers_GetServerCount(self.browser, *request);
            is_told.resize(count.try_into().unwrap_or(0), false);
            for (index, is_told) in (0..).zip(is_told).filter(|(_, is_told)| !**is_told) {
                let server = sys::SteamAPI_ISteamMatchmakingServers_GetServerDetails(self.browser, *request, index);
                if let Some(server) = server.as_ref().filter(|server| server.m_bHadSuccessfulResponse) {
                    *is_told = true;
                    notices.push(describe(*attempt, server));
                }
            }
        }
    }

    pub fn hear(&mut self, callback: &Callback) -> Option<Notice> {
        if let Some(call) = callback.call {
            let (attempt, entered) = (self.entering.remove(&call)?, entered(callback).unwrap_or(Err(ENTER_ERROR)));
            self.lobby = entered.ok().or(self.lobby);
            return Some(Notice::Entered { attempt, lobby: entered.map(|lobby| self.read_lobby(lobby)) });
        }
        let changes = [
            sys::LobbyDataUpdate_t_k_iCallback as i32,
            sys::LobbyChatUpdate_t_k_iCallback as i32,
            sys::LobbyKicked_t_k_iCallback as i32,
        ];
        match callback.kind {
            // Each of these starts with its lobby.
            kind if changes.contains(&kind) => Some(Notice::Lobby(self.read_lobby(callback.id(0)?))),
            kind if kind == sys::GetAuthSessionTicketResponse_t_k_iCallback as i32 => {
                type Response = sys::GetAuthSessionTicketResponse_t;
                let ticket = Handle(callback.int(offset_of!(Response, m_hAuthTicket))? as u32);
                let (bytes, result) = (self.tickets.remove(&ticket)?, callback.int(offset_of!(Response, m_eResult))?);
                Some(Notice::Ticket { ticket, bytes: (result == OK).then_some(bytes) })
            }
            kind if kind == sys::LobbyInvite_t_k_iCallback as i32 => {
                // SAFETY: it holds only integers.
                let invite: sys::LobbyInvite_t = unsafe { callback.read(0) }?;
                let is_ours = steamworks::GameId::from_raw(invite.m_ulGameID).app_id().0 == self.app_id;
                let (lobby, by) = (LobbyId(invite.m_ulSteamIDLobby), self.person(invite.m_ulSteamIDUser));
                is_ours.then_some(Notice::Invited { lobby, by })
            }
            kind if kind == sys::GameLobbyJoinRequested_t_k_iCallback as i32 => {
                let lobby = callback.id(offset_of!(sys::GameLobbyJoinRequested_t, m_steamIDLobby))?;
                Some(Notice::JoinRequested(LobbyId(lobby)))
            }
            kind => {
                self.names_have_changed |= kind == sys::PersonaStateChange_t_k_iCallback as i32;
                None
            }
        }
    }

    fn is_online(&self, id: u64) -> bool {
        // SAFETY: Steam checks ids.
        let state = unsafe { sys::SteamAPI_ISteamFriends_GetFriendPersonaState(self.friends, id) };
        state != sys::EPersonaState::k_EPersonaStateOffline
    }

    fn person(&self, id: u64) -> Person {
        // SAFETY: the name is copied at once.
        let name = unsafe { from_c(sys::SteamAPI_ISteamFriends_GetFriendPersonaName(self.friends, id)) };
        Person { id: SteamId(id), name }
    }

    fn read_lobby(&self, id: u64) -> Lobby {
        let api = self.matchmaking;
        // SAFETY: Steam checks ids, the members are counted before they are read, and the data is copied at once.
        unsafe {
            let count = sys::SteamAPI_ISteamMatchmaking_GetNumLobbyMembers(api, id);
            let members = (0..count).map(|index| sys::SteamAPI_ISteamMatchmaking_GetLobbyMemberByIndex(api, id, index));
            Lobby {
                id: LobbyId(id),
                members: members.map(|member| self.person(member)).collect(),
                owner: SteamId(sys::SteamAPI_ISteamMatchmaking_GetLobbyOwner(api, id)),
                data: from_c(sys::SteamAPI_ISteamMatchmaking_GetLobbyData(api, id, LOBBY_KEY.as_ptr())),
            }
        }
    }
}

impl Drop for User {
    fn drop(&mut self) {
        self.end_search();
    }
}

/// Reads the result of `CreateLobby` or of `JoinLobby`.
fn entered(result: &Callback) -> Option<Result<u64, u32>> {
    if result.kind == sys::LobbyCreated_t_k_iCallback as i32 {
        let is_made = result.int(offset_of!(sys::LobbyCreated_t, m_eResult))? == OK;
        return result.id(offset_of!(sys::LobbyCreated_t, m_ulSteamIDLobby)).filter(|_| is_made).map(Ok);
    }
    let response = result.int(offset_of!(sys::LobbyEnter_t, m_EChatRoomEnterResponse))?;
    let lobby = result.id(offset_of!(sys::LobbyEnter_t, m_ulSteamIDLobby))?;
    Some(if response == OK { Ok(lobby) } else { Err(response as u32) })
}

fn describe(attempt: u32, server: &sys::gameserveritem_t) -> Notice {
    let entry = Entry {
        name: from_field(&server.m_szServerName),
        map: from_field(&server.m_szMap),
        tags: from_field(&server.m_szGameTags),
        bots: server.m_nBotPlayers.try_into().unwrap_or(0),
        max_players: server.m_nMaxPlayers.try_into().unwrap_or(0),
        has_password: server.m_bPassword,
    };
    let (id, ping_ms) = (SteamId(number_of(server.m_steamID)), server.m_nPing.try_into().unwrap_or(0));
    Notice::Server { attempt, id, entry, ping_ms }
}
