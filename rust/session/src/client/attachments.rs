//! Draws each attached entity on its carrier, wherever this screen draws that.

use tickwire_rig::Pose;
use tickwire_sim::Placement;

use super::views::{View, Views};
use crate::moment::Stage;
use crate::parts::attachment::MAX_CARRIERS;

/// Memory that is used again in each frame.
#[derive(Debug, Default)]
pub(super) struct Carrying {
    /// The place of each attached view, after the count of its carriers.
    order: Vec<(usize, usize)>,
    pose: Pose,
}

impl Views {
    /// The view that another is drawn on.
    pub fn carrier_of(&self, stage: Stage, view: &View) -> Option<&View> {
        let attachment = view.seen().attachment(stage.game);
        self.get(attachment.carrier()?).filter(|carrier| carrier.is_relevant && attachment.is_to(carrier.identity))
    }

    /// Moves the attached views, carriers first.
    pub fn carry(&mut self, stage: Stage) {
        if !stage.game.has_attachments() {
            return;
        }
        let Carrying { mut order, mut pose } = std::mem::take(&mut self.carrying);
        let due = self.redrawing.due().iter().filter_map(|&id| self.place(id));
        for (place, view) in due.map(|place| (place, &self.shown[place])).filter(|(_, view)| view.is_relevant) {
            // A damaged recording may hold a ring.
            let carriers = std::iter::successors(self.carrier_of(stage, view), |&each| self.carrier_of(stage, each));
            order.extend(Some((carriers.take(MAX_CARRIERS).count(), place)).filter(|&(count, _)| count > 0));
        }
        order.sort_unstable();
        for (_, place) in order.drain(..) {
            let view = &self.shown[place];
            let Some(carrier) = self.carrier_of(stage, view) else { continue };
            let rig_input = || carrier.rig_input(stage);
            let on = view.seen().placement_on(stage.game, carrier.identity, carrier.placement, rig_input, &mut pose);
            let aims = stage.game.type_of(view.identity).is_some_and(|kind| kind.movement.is_some());
            self.shown[place].placement = if aims { Placement::new(on.position, view.placement.yaw()) } else { on };
        }
        self.carrying = Carrying { order, pose };
    }
}
