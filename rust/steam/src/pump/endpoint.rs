//! One transport, as the pump sees it.

use crossbeam_channel::Receiver;
use fastrand::Rng;
use tickwire_transport::parts::Meter;
use tickwire_transport::{Link, Service};

use crate::mail::{Opening, Order, Outbox, Report, Role};

pub struct Endpoint {
    pub role: Role,
    pub service: Service,
    /// Gone once the transport has been dropped.
    pub orders: Option<Receiver<Order>>,
    pub reports: Outbox<Report>,
    pub total: Meter,
    pub link: Link,
    pub rng: Rng,
    pub is_listed: bool,
}

impl Endpoint {
    pub fn new(Opening { role, service, orders, reports, total }: Opening, seed: u64) -> Self {
        let (link, rng) = (Link::PERFECT, Rng::with_seed(seed));
        Self { role, service, orders: Some(orders), reports, total, link, rng, is_listed: false }
    }

    /// Each service has a virtual port of its own.
    pub fn port(&self) -> u8 {
        self.service as u8
    }

    pub fn takes_tickets(&self) -> bool {
        self.service == Service::Game
    }

    /// How many connections it takes on this port, if it listens there.
    pub fn room_on(&self, port: u8) -> Option<usize> {
        let Role::Listener { max_connections } = self.role else { return None };
        (self.port() == port && self.orders.is_some()).then_some(max_connections)
    }
}
