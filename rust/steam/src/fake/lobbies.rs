//! The fake's friends-only lobbies.

use super::World;
use crate::api::{Lobby, Notice};
use crate::{LobbyId, SteamId};

const FIRST_LOBBY: u64 = 109_775_240_917_155_840;
const MAX_DATA_BYTES: usize = 8191;
/// Values of `EChatRoomEnterResponse`.
const DOES_NOT_EXIST: u32 = 2;
const NOT_ALLOWED: u32 = 3;
const FULL: u32 = 4;

#[derive(Default)]
pub struct Room {
    seats: usize,
    /// The first is the owner.
    members: Vec<SteamId>,
    invited: Vec<SteamId>,
    data: String,
}

impl World {
    pub(super) fn create_lobby(&mut self, me: SteamId, attempt: u32, seats: u8) {
        let lobby = LobbyId(FIRST_LOBBY + u64::from(self.next_handle().0));
        self.rooms.insert(lobby, Room { seats: seats.into(), members: vec![me], ..Room::default() });
        self.tell(me, Notice::Entered { attempt, lobby: Ok(self.lobby(lobby)) });
    }

    pub(super) fn join_lobby(&mut self, me: SteamId, attempt: u32, lobby: LobbyId) {
        let is_stranger = self.faults(me).is_stranger;
        let entered = match self.rooms.get_mut(&lobby) {
            None => Err(DOES_NOT_EXIST),
            Some(room) if room.members.contains(&me) => Ok(()),
            Some(room) if is_stranger && !room.invited.contains(&me) => Err(NOT_ALLOWED),
            Some(room) if room.members.len() >= room.seats => Err(FULL),
            Some(room) => {
                room.members.push(me);
                Ok(())
            }
        };
        self.tell(me, Notice::Entered { attempt, lobby: entered.map(|()| self.lobby(lobby)) });
        if entered.is_ok() {
            self.tell_members(lobby);
        }
    }

    pub(super) fn leave_lobby(&mut self, me: SteamId, lobby: LobbyId) {
        let Some(room) = self.rooms.get_mut(&lobby).filter(|room| room.members.contains(&me)) else { return };
        room.members.retain(|&member| member != me);
        self.tell(me, Notice::Lobby(self.lobby(lobby)));
        self.tell_members(lobby);
        self.rooms.retain(|_, room| !room.members.is_empty());
    }

    pub(super) fn set_lobby_data(&mut self, me: SteamId, lobby: LobbyId, data: String) -> Result<(), String> {
        let room = self.rooms.get_mut(&lobby).filter(|room| room.members[0] == me && data.len() <= MAX_DATA_BYTES);
        room.ok_or("Steam refused the party's data.")?.data = data;
        self.tell_members(lobby);
        Ok(())
    }

    pub(super) fn invite(&mut self, me: SteamId, lobby: LobbyId, friend: Option<SteamId>) -> Result<(), String> {
        let friend = friend.ok_or("Steam's overlay is not available.")?;
        self.rooms.get_mut(&lobby).ok_or("Steam could not send the invitation.")?.invited.push(friend);
        self.tell(friend, Notice::Invited { lobby, by: self.person(me) });
        Ok(())
    }

    fn tell_members(&mut self, id: LobbyId) {
        let lobby = self.lobby(id);
        lobby.members.iter().for_each(|member| self.tell(member.id, Notice::Lobby(lobby.clone())));
    }

    fn lobby(&self, id: LobbyId) -> Lobby {
        let Room { members, data, .. } = &self.rooms[&id];
        let owner = members.first().copied().unwrap_or(SteamId(0));
        Lobby { id, owner, members: members.iter().map(|&member| self.person(member)).collect(), data: data.clone() }
    }
}
