//! Picks the enemy that a bot can see, with few rays however many enemies there are.

use glam::Vec3;

use super::{Senses, Target, expired};

/// The cosine of half the field of view, which is 140 degrees.
const HALF_VIEW_COS: f32 = 0.342;
/// Metres within which an enemy is noticed in any direction.
const HEARING: f32 = 4.0;
/// Seconds between scans for a new enemy.
const SCAN_INTERVAL: f32 = 0.1;
/// Each scan tries the nearest enemy in view, and this many others in turn.
const OTHERS_PER_SCAN: usize = 3;

#[derive(Default)]
pub(super) struct Eyesight {
    watched: Option<u32>,
    until_scan: f32,
    turn: usize,
}

impl Eyesight {
    /// The enemy in sight. The bot stays on one enemy for as long as it can see it.
    pub fn look(&mut self, senses: &Senses, facing: Vec3) -> Option<Target> {
        let eye = senses.eye();
        let is_visible = |target: &&Target| target.position.is_finite() && senses.cover.is_clear(eye, target.position);
        let watched = self.watched.and_then(|id| senses.targets.iter().find(|target| target.id == id));
        let mut seen = watched.filter(is_visible);
        if expired(&mut self.until_scan, senses.dt) && seen.is_none() {
            self.until_scan = SCAN_INTERVAL;
            let distance = |target: &Target| target.position.distance(eye);
            let in_view = senses.targets.iter().filter(|target| {
                distance(target) < HEARING || (target.position - eye).dot(facing) > distance(target) * HALF_VIEW_COS
            });
            let nearest = in_view.clone().min_by(|a, b| distance(a).total_cmp(&distance(b)));
            let count = in_view.clone().count();
            self.turn = (self.turn + OTHERS_PER_SCAN) % count.max(1);
            let others = in_view.cycle().skip(self.turn).take(OTHERS_PER_SCAN.min(count.saturating_sub(1)));
            seen = nearest.into_iter().chain(others).find(is_visible);
        }
        self.watched = seen.map(|target| target.id);
        seen.copied()
    }
}
