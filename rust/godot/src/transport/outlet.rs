//! Where a [`super::HostTransport`]'s calls and orders go.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

use tickwire_runtime::Order;
use tickwire_wire::{Call, EntityId};

use crate::session::Running;

#[derive(Clone, Default)]
pub enum Outlet {
    #[default]
    Closed,
    Session(Weak<Running>),
    /// The server of a test match, which takes them when it next runs.
    Test(Rc<RefCell<VecDeque<Order>>>),
}

impl Outlet {
    pub fn running(&self) -> Option<Rc<Running>> {
        if let Self::Session(running) = self { running.upgrade() } else { None }
    }

    pub fn is_open(&self) -> bool {
        matches!(self, Self::Test(_)) || self.running().is_some()
    }

    /// A client has no server to order, and passes it over.
    pub fn order(&self, order: Order) {
        match self {
            Self::Test(orders) => orders.borrow_mut().push_back(order),
            Self::Session(running) => _ = running.upgrade().map(|running| running.order(order)),
            Self::Closed => {}
        }
    }

    pub fn send(&self, to: EntityId, call: Call) {
        match self.running().filter(|running| !running.is_server()) {
            Some(client) => _ = client.with_client(|client| client.send_call(&call)),
            None => self.order(Order::Call(to, call)),
        }
    }
}
