//! New connections: those that a client dials, and those that a listener takes or turns away.

use std::time::Duration;

use tickwire_transport::ConnectionId;

use super::Pump;
use super::connection::Connection;
use super::endpoint::Endpoint;
use crate::SteamId;
use crate::api::{Call, Handle, Steam};
use crate::ending::{Cause, Ending};
use crate::mail::{Opening, Report, Role};

impl<S: Steam> Pump<S> {
    pub(super) fn open(&mut self, now: Duration, opening: Opening) {
        let key = self.next_serial().into();
        let mut endpoint = Endpoint::new(opening, key);
        match endpoint.role {
            Role::Listener { .. } => drop(self.ports.entry(endpoint.port()).or_insert(false)),
            Role::Client { of } => self.dial(now, key, &mut endpoint, of).unwrap_or_else(|sentence| {
                endpoint.reports.push(Report::Disconnected(ConnectionId(0), Cause::outage(&sentence)));
            }),
        }
        self.endpoints.insert(key, endpoint);
    }

    fn dial(&mut self, now: Duration, key: u64, endpoint: &mut Endpoint, server: SteamId) -> Result<(), String> {
        let handle = self.steam.call(Call::Connect { to: server, port: endpoint.port() })?;
        let mut connection = Connection::new(now, self.next_serial(), handle, key, server, server, true);
        if endpoint.takes_tickets() {
            connection.ticket = self.steam.call(Call::IssueTicket { checker: server }).ok();
        }
        if connection.ticket.is_none() {
            connection.show_ticket(&mut self.steam, (!endpoint.takes_tickets()).then_some(&[]));
        }
        self.connections.insert(handle, connection);
        Ok(())
    }

    /// A port stays open for good: closing it would cut off the last words to those who were just disconnected.
    pub(super) fn open_ports(&mut self) {
        for (&port, is_open) in &mut self.ports {
            if self.account.is_some() && !std::mem::replace(is_open, true) {
                self.heard.extend(self.steam.call(Call::Listen { port }).err().map(crate::api::Notice::Failed));
            }
        }
    }

    pub(super) fn admit(&mut self, now: Duration, handle: Handle, from: SteamId, port: u8) {
        let accepted = self.make_room(from, port).and_then(|key| {
            let own_id = self.account.ok_or(Ending::NotHosting)?;
            self.steam.call(Call::Accept(handle)).map_err(|_| Ending::Closed)?;
            Ok(Connection::new(now, self.next_serial(), handle, key, from, own_id, false))
        });
        match accepted {
            Ok(connection) => drop(self.connections.insert(handle, connection)),
            Err(ending) => drop(self.steam.call(Call::Close { connection: handle, code: ending as i32 })),
        }
    }

    /// An account has one connection on each port, so it cannot fill a server, and coming back replaces a dead link.
    fn make_room(&mut self, from: SteamId, port: u8) -> Result<u64, Ending> {
        let listener = self.endpoints.iter().rev().find_map(|(&key, end)| Some((key, end, end.room_on(port)?)));
        let (key, endpoint, room) = listener.ok_or(Ending::NotHosting)?;
        let mut taken = 0;
        for connection in self.connections.values_mut().filter(|it| it.endpoint == key && !it.is_ending()) {
            if connection.share.peer == from {
                connection.fail(&mut self.steam, Ending::Replaced);
            } else {
                taken += 1;
            }
        }
        if taken >= room || endpoint.reports.is_behind() {
            endpoint.total.count_dropped();
            return Err(Ending::Full);
        }
        Ok(key)
    }
}
