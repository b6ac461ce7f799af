//! The threads that write snapshots for a large match, or read them for a large swarm.

use std::sync::{Arc, Weak};
use std::thread::{self, JoinHandle};

use rayon::{ThreadPool, ThreadPoolBuilder};

/// Past this many, waking a thread costs about as much as its share of the work.
const MAX_WORKERS: usize = 8;

/// A pool whose threads are joined when it is dropped, so that none outlives the library.
pub(crate) struct Workers {
    pool: Option<Arc<ThreadPool>>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    /// Starts a thread for each core. If the system refuses, there is no pool, and the server writes by itself.
    pub fn start() -> Self {
        let (cores, mut threads) = (thread::available_parallelism().map_or(1, usize::from), Vec::new());
        let builder = ThreadPoolBuilder::new().num_threads(cores.min(MAX_WORKERS)).spawn_handler(|worker| {
            threads.push(thread::Builder::new().name("tickwire-worker".into()).spawn(|| worker.run())?);
            Ok(())
        });
        let pool = (cores > 1).then(|| builder.build().ok()).flatten().map(Arc::new);
        Self { pool, threads }
    }

    pub fn lend(&self) -> Weak<ThreadPool> {
        self.pool.as_ref().map(Arc::downgrade).unwrap_or_default()
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.pool = None;
        self.threads.drain(..).for_each(|thread| drop(thread.join()));
    }
}
