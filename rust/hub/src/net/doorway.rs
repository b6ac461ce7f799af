//! Counts open connections, in all and by address.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tickwire_hub_protocol::Fault;

use crate::state::Source;

/// The key `None` holds the count of all.
type Counts = HashMap<Option<Source>, usize>;

#[derive(Clone, Default)]
pub struct Doorway(Arc<Mutex<Counts>>);

/// One place in one count, which is given back when this is dropped.
pub struct Permit(Doorway, Option<Source>);

impl Doorway {
    pub fn enter(&self, limit: usize) -> Result<Permit, Fault> {
        self.take(None, limit).ok_or(Fault::HubFull)
    }

    pub fn enter_from(&self, address: IpAddr, limit: usize) -> Result<Permit, Fault> {
        self.take(Some(address.into()), limit).ok_or(Fault::TooManyConnections)
    }

    pub fn open(&self) -> usize {
        self.counts().get(&None).copied().unwrap_or(0)
    }

    fn take(&self, key: Option<Source>, limit: usize) -> Option<Permit> {
        let mut counts = self.counts();
        let count = counts.get(&key).copied().unwrap_or(0);
        (count < limit).then(|| {
            counts.insert(key, count + 1);
            Permit(self.clone(), key)
        })
    }

    fn counts(&self) -> MutexGuard<'_, Counts> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut counts = self.0.counts();
        if let Some(count) = counts.remove(&self.1).filter(|count| *count > 1) {
            counts.insert(self.1, count - 1);
        }
    }
}
