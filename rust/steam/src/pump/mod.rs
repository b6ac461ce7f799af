//! The one owner of Steam: it carries out requests, runs every connection, and passes on what Steam says.

mod admission;
mod connection;
mod delay;
mod endpoint;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use crossbeam_channel::{Receiver, Sender, TryRecvError};
use tickwire_transport::ConnectionId;
use tickwire_transport::parts::{BufferPool, Schedule};

use crate::SteamId;
use crate::api::{Call, Handle, Notice, Steam};
use crate::ending::Ending;
use crate::mail::{Order, Request};
use connection::Connection;
use endpoint::Endpoint;

/// The most messages taken in one turn, so that a flood holds up nothing else.
const MESSAGES_PER_TURN: usize = 16_384;
/// A ticket outlives its connection by this, or the news of its cancelling could overtake the player's goodbye.
const TICKET_AFTERLIFE: Duration = Duration::from_secs(2);
/// How long Steam is given to deliver a closed connection's last packets, before signing out.
const LINGER: Duration = Duration::from_millis(250);

/// Runs one account. [`Station::start`](crate::Station::start) turns it on a thread; a test turns it by hand.
pub struct Pump<S: Steam> {
    steam: S,
    requests: Receiver<Request>,
    notices: Sender<Notice>,
    buffers: BufferPool,
    /// Who is signed in.
    account: Option<SteamId>,
    /// The virtual ports that are wanted, and whether each has been opened.
    ports: BTreeMap<u8, bool>,
    endpoints: BTreeMap<u64, Endpoint>,
    connections: BTreeMap<Handle, Connection>,
    spent_tickets: Schedule<Handle>,
    lingers_until: Duration,
    serial: u32,
    heard: Vec<Notice>,
    message: Vec<u8>,
    _life: Arc<()>,
}

impl<S: Steam> Pump<S> {
    pub(crate) fn new(
        steam: S,
        requests: Receiver<Request>,
        notices: Sender<Notice>,
        buffers: BufferPool,
        life: Arc<()>,
    ) -> Self {
        Self {
            steam,
            requests,
            notices,
            buffers,
            account: None,
            ports: BTreeMap::new(),
            endpoints: BTreeMap::new(),
            connections: BTreeMap::new(),
            spent_tickets: Schedule::default(),
            lingers_until: Duration::ZERO,
            serial: 0,
            heard: Vec::new(),
            message: Vec::new(),
            _life: life,
        }
    }

    /// Does all that is due, and waits for nothing.
    pub fn turn(&mut self, now: Duration) {
        self.steam.run(now, &mut self.heard);
        self.take_requests(now);
        self.take_orders(now);
        // Messages come before notices, so that the last words of a connection come before its end.
        self.receive(now);
        std::mem::take(&mut self.heard).into_iter().for_each(|notice| self.hear(now, notice));
        self.open_ports();
        self.advance(now);
        self.steam.flush();
    }

    /// Whether packets may come or go.
    pub(crate) fn is_busy(&self, now: Duration) -> bool {
        !self.connections.is_empty() || now < self.lingers_until
    }

    /// Closes every connection, and takes no more.
    pub(crate) fn wind_down(&mut self) {
        self.endpoints.values_mut().for_each(|endpoint| endpoint.orders = None);
        self.connections.values_mut().for_each(|connection| connection.close(&mut self.steam));
    }

    fn next_serial(&mut self) -> u32 {
        self.serial = self.serial.wrapping_add(1);
        self.serial
    }

    fn call(&mut self, call: Call) {
        self.heard.extend(self.steam.call(call).err().map(Notice::Failed));
    }

    fn take_requests(&mut self, now: Duration) {
        while let Ok(request) = self.requests.try_recv() {
            match request {
                Request::Call(call) => self.call(call),
                Request::Open(opening) => self.open(now, opening),
            }
        }
    }

    fn take_orders(&mut self, now: Duration) {
        let Self { steam, endpoints, connections, heard, .. } = self;
        for (&key, endpoint) in endpoints {
            while let Some(orders) = &endpoint.orders {
                match orders.try_recv() {
                    Ok(Order::Send(to, sent, parcel)) => {
                        if let Some(connection) = find(connections, to) {
                            connection.queue(sent.min(now), endpoint, parcel);
                        }
                    }
                    Ok(Order::Close(id, ending)) => match find(connections, id) {
                        Some(connection) if ending == Ending::Closed => connection.close(steam),
                        Some(connection) => connection.fail(steam, ending),
                        None => {}
                    },
                    Ok(Order::SetLink(link)) => endpoint.link = link,
                    Ok(Order::List(entry)) => {
                        endpoint.is_listed = true;
                        heard.extend(steam.call(Call::List(Some(*entry))).err().map(Notice::Failed));
                    }
                    Err(TryRecvError::Empty) => break,
                    Err(TryRecvError::Disconnected) => {
                        endpoint.orders = None;
                        connections.values_mut().filter(|it| it.endpoint == key).for_each(|it| it.close(steam));
                        if endpoint.is_listed {
                            let _ = steam.call(Call::List(None));
                        }
                    }
                }
            }
        }
    }

    fn receive(&mut self, now: Duration) {
        for _ in 0..MESSAGES_PER_TURN {
            let Some(from) = self.steam.receive(&mut self.message) else { return };
            if let Some(connection) = self.connections.get_mut(&from)
                && let Some(endpoint) = self.endpoints.get_mut(&connection.endpoint)
            {
                connection.receive(now, &mut self.steam, endpoint, &self.buffers, &self.message);
            }
        }
    }

    fn hear(&mut self, now: Duration, notice: Notice) {
        match notice {
            Notice::Incoming { connection, from, port } => self.admit(now, connection, from, port),
            Notice::Closed { connection, code } => {
                self.connections.get_mut(&connection).into_iter().for_each(|it| it.hear_closed(&mut self.steam, code));
            }
            Notice::Ticket { ticket, bytes } => {
                let holder = self.connections.values_mut().find(|it| it.ticket == Some(ticket));
                holder.into_iter().for_each(|it| it.show_ticket(&mut self.steam, bytes.as_deref()));
            }
            Notice::Verdict { user, verdict } => {
                if let Some(connection) =
                    self.connections.values_mut().find(|it| it.has_session && it.share.peer == user)
                    && let Some(endpoint) = self.endpoints.get_mut(&connection.endpoint)
                {
                    connection.hear_verdict(&mut self.steam, endpoint, verdict);
                }
            }
            other => {
                if let Notice::SignedIn(person) = &other {
                    self.account = Some(person.id);
                }
                // If the station is not being read, what it misses is dropped.
                let _ = self.notices.try_send(other);
            }
        }
    }

    fn advance(&mut self, now: Duration) {
        let Self { steam, endpoints, connections, buffers, message, spent_tickets, lingers_until, .. } = self;
        connections.retain(|_, connection| {
            let endpoint = endpoints.get_mut(&connection.endpoint);
            let goes_on = endpoint.is_some_and(|endpoint| connection.advance(now, steam, endpoint, buffers, message));
            if !goes_on {
                *lingers_until = now + LINGER;
                connection.ticket.into_iter().for_each(|ticket| spent_tickets.insert(now + TICKET_AFTERLIFE, ticket));
            }
            goes_on
        });
        endpoints.retain(|&key, endpoint| {
            endpoint.reports.flush();
            endpoint.orders.is_some() || connections.values().any(|connection| connection.endpoint == key)
        });
        self.cancel_tickets(now);
    }

    fn cancel_tickets(&mut self, now: Duration) {
        while let Some((_, ticket)) = self.spent_tickets.pop_due(now) {
            let _ = self.steam.call(Call::CancelTicket(ticket));
        }
    }
}

impl<S: Steam> Drop for Pump<S> {
    fn drop(&mut self) {
        self.cancel_tickets(Duration::MAX);
    }
}

fn find(connections: &mut BTreeMap<Handle, Connection>, id: ConnectionId) -> Option<&mut Connection> {
    connections.get_mut(&Handle(id.0 as u32)).filter(|connection| connection.id == id)
}
