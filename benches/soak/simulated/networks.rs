//! A network in memory for each service, as a dedicated server has a UDP socket for each.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use tickwire_transport::{Dial, Entrances, Service, Transport, TransportError, VirtualNetwork};

const MAX_CONNECTIONS: usize = 16;

pub struct Networks {
    by_service: [VirtualNetwork; 3],
    now_nanos: AtomicU64,
}

impl Networks {
    /// The way in, and what the server listens on.
    pub fn open() -> (Arc<Self>, Entrances) {
        let (by_service, mut entrances) = ([1, 2, 3].map(VirtualNetwork::new), Entrances::default());
        for (service, network) in Service::ALL.into_iter().zip(&by_service) {
            entrances.of(service).add(Box::new(network.listen(Duration::ZERO, MAX_CONNECTIONS)));
        }
        (Arc::new(Self { by_service, now_nanos: AtomicU64::new(0) }), entrances)
    }

    pub fn set_time(&self, now: Duration) {
        self.now_nanos.store(now.as_nanos() as u64, Ordering::Relaxed);
    }
}

impl Dial for Networks {
    fn dial(&self, service: Service, _port: u16) -> Result<Box<dyn Transport>, TransportError> {
        let now = Duration::from_nanos(self.now_nanos.load(Ordering::Relaxed));
        Ok(Box::new(self.by_service[service as usize].connect(now)))
    }
}
