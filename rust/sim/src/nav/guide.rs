//! What a level's author has said about its paths.

use std::ops::ControlFlow;

use glam::{Affine3A, Vec3, Vec3Swizzles};

use super::clearing::Square;
use crate::bounds::{Bounds, Region};
use crate::collider::{Collider, ColliderBuilder, ColliderError};
use crate::index::Index;
use crate::space::ALL_LAYERS;

/// The most one-way links in a level.
pub const MAX_NAV_LINKS: usize = 8192;
/// How far above or below the floor a region or the end of a link may lie, in metres.
pub(super) const HOVER: f32 = 1.0;

/// Regions that paths keep to, and links that they may take. The default has neither.
#[derive(Debug, Default)]
pub struct NavGuide {
    regions: Collider,
    links: Vec<[Vec3; 2]>,
    starts: Index,
}

impl NavGuide {
    /// Takes three corners for each triangle of the regions, and the start and the end of each link.
    pub fn new(regions: &[Vec3], links: Vec<[Vec3; 2]>) -> Result<Self, ColliderError> {
        let (mut builder, mut starts) = (ColliderBuilder::default(), Index::default());
        builder.add_triangles(Affine3A::IDENTITY, regions);
        starts.refill((0..).zip(links.iter().map(|[start, _]| Bounds::around(*start, 0.0))));
        starts.prepare();
        Ok(Self { regions: builder.build()?, links, starts })
    }

    /// The regions, if there are any.
    pub(super) fn regions(&self) -> Option<&Collider> {
        Some(&self.regions).filter(|regions| !regions.is_empty())
    }

    /// Whether a path may pass within `margin` of a standing place.
    pub(super) fn allows(&self, place: Vec3, margin: f32) -> bool {
        let square = Square { centre: place.xz(), half: margin };
        self.regions().is_none_or(|regions| {
            let search = regions.triangles_in_column(square.centre, margin, ALL_LAYERS, |corners| {
                let Bounds { min, max } = Bounds::of(*corners).grown(HOVER);
                let is_here = (min.y..=max.y).contains(&place.y) && square.meets(corners).is_some();
                if is_here { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            search.is_break()
        })
    }

    /// Visits the links that start in a box.
    pub(super) fn links_from(&self, bounds: Bounds, mut visit: impl FnMut([Vec3; 2])) {
        self.starts.near(Region::Within(bounds), |link| visit(self.links[link as usize]));
    }
}
