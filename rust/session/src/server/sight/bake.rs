//! The bake of what a level hides, which a server's owner may take to another thread.

use std::sync::{Arc, OnceLock};

use glam::Vec3;
use tickwire_sim::{Occluders, Occlusion};

use crate::level::Level;
use crate::server::Server;

/// The baking of one level for one server. Until it is finished, walls hide nothing there.
pub struct OcclusionJob {
    level: Arc<Level>,
    mask: u32,
    result: Arc<OnceLock<Occlusion>>,
}

impl OcclusionJob {
    fn occluders(&self) -> Occluders<'_> {
        Occluders { world: &self.level.world, mask: self.mask }
    }

    /// A level that is too large is baked around its markers.
    fn focus(&self) -> Vec3 {
        let markers = &self.level.markers;
        let sum: Vec3 = markers.iter().map(|marker| marker.placement.position).sum();
        let middle = if markers.is_empty() { self.level.world.bounds().centre() } else { sum / markers.len() as f32 };
        // Markers that a script moves a little make no other bake.
        (middle / 16.0).round() * 16.0 + 0.0
    }

    /// Identifies all that the bake depends on.
    pub fn key(&self) -> u64 {
        Occlusion::key(self.occluders(), self.focus())
    }

    /// Does the work. It gives up, with none, as soon as `goes_on` says no.
    pub fn bake(&self, goes_on: &dyn Fn() -> bool) -> Option<Occlusion> {
        Occlusion::bake(self.occluders(), self.focus(), goes_on)
    }

    /// Hands the server the bake, or a stored one with the same key.
    pub fn finish(&self, occlusion: Occlusion) -> &Occlusion {
        self.result.get_or_init(|| occlusion)
    }
}

/// The server's end of a job. The default never has a bake.
#[derive(Default)]
pub(crate) struct PendingOcclusion {
    job: Option<OcclusionJob>,
    result: Arc<OnceLock<Occlusion>>,
    /// Whether the result was there when this tick looked, so that all of a tick has the same answer.
    is_ready: bool,
}

impl PendingOcclusion {
    pub fn new(level: Arc<Level>, mask: u32) -> Self {
        let result = Arc::<OnceLock<_>>::default();
        Self { job: Some(OcclusionJob { level, mask, result: result.clone() }), result, is_ready: false }
    }

    /// Does the job if nobody has taken it, and looks for its result.
    pub fn update(&mut self) {
        if let Some(job) = self.job.take() {
            job.bake(&|| true).map(|occlusion| job.finish(occlusion));
        }
        self.is_ready = self.result.get().is_some();
    }

    pub fn get(&self) -> Option<&Occlusion> {
        self.result.get().filter(|_| self.is_ready)
    }
}

impl Server {
    /// The layers of the level that hide what is behind them, if the server culls.
    pub fn occluder_mask(&self) -> Option<u32> {
        self.options().cull_hidden.then(|| self.game().sight_mask() & self.options().occluder_mask)
    }

    /// Takes the baking of a new level, once. If it is left, the first tick with a player does it, so that a match in
    /// virtual time always goes the same way.
    pub fn take_occlusion_job(&mut self) -> Option<OcclusionJob> {
        self.census.subjects.bake.job.take()
    }
}
