//! Finds squares of unbroken, gentle floor with nothing on it, in which any straight walk succeeds.

use std::ops::ControlFlow;

use glam::{Vec2, Vec3, Vec3Swizzles};
use xxhash_rust::xxh3::xxh3_64;

use super::Work;
use super::guide::HOVER;
use super::survey::Ground;
use crate::bounds::{Bounds, Ray};
use crate::collider::WORLD_EXTENT;
use crate::movement::MovementSettings;
use crate::space::ALL_LAYERS;

/// A square with more triangles than this over or under it is not looked at further.
const MAX_TRIANGLES: usize = 1024;
/// Surfaces whose heights come this near are taken as one, in metres.
const TOUCHING: f32 = 0.02;

/// A level square, along the axes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Square {
    pub centre: Vec2,
    pub half: f32,
}

impl Square {
    /// How far inside it a point is. That is negative outside.
    pub fn depth_of(self, point: Vec3) -> f32 {
        self.half - (point.xz() - self.centre).abs().max_element()
    }

    fn between(self, low: f32, high: f32) -> Bounds {
        let (min, max) = (self.centre - self.half, self.centre + self.half);
        Bounds { min: Vec3::new(min.x, low, min.y), max: Vec3::new(max.x, high, max.y) }
    }

    /// Whether a triangle is over or under it. If so, gives a hash of the edges that are, in which an edge that two
    /// triangles share cancels.
    pub fn meets(self, corners: &[Vec3; 3]) -> Option<u64> {
        let (half, flat) = (f64::from(self.half), corners.map(|it| it.xz().as_dvec2() - self.centre.as_dvec2()));
        let is_beside = |min: glam::DVec2, max: glam::DVec2| min.max_element() > half || max.min_element() < -half;
        if is_beside(flat[0].min(flat[1]).min(flat[2]), flat[0].max(flat[1]).max(flat[2])) {
            return None;
        }
        let mut edges = 0;
        for [a, b, c] in [[0, 1, 2], [1, 2, 0], [2, 0, 1]] {
            let (a, b) = if corners[a].to_array() < corners[b].to_array() { (a, b) } else { (b, a) };
            let normal = (flat[b] - flat[a]).perp();
            let (edge, corner, reach) = (normal.dot(flat[a]), normal.dot(flat[c]), half * normal.abs().element_sum());
            if edge.min(corner) > reach || edge.max(corner) < -reach {
                return None;
            }
            if edge.abs() <= reach && !is_beside(flat[a].min(flat[b]), flat[a].max(flat[b])) {
                let ends = [corners[a], corners[b]].map(|end| (end + 0.0).to_array().map(f32::to_le_bytes));
                edges ^= xxh3_64(ends.as_flattened().as_flattened());
            }
        }
        Some(edges)
    }
}

/// A square in which the walker's feet may be anywhere, and the heights between which its floor lies.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clearing {
    pub square: Square,
    low: f32,
    high: f32,
}

impl Clearing {
    pub fn holds(&self, place: Vec3, radius: f32) -> bool {
        self.square.depth_of(place) >= 0.0 && (self.low - TOUCHING..=self.high + radius).contains(&place.y)
    }

    /// Where feet rest at a spot in it, and the upward part of the floor's normal there.
    pub fn floor_at(&self, spot: Vec2, ground: Ground, settings: &MovementSettings) -> Option<(Vec3, f32)> {
        let (origin, length) = (Vec3::new(spot.x, self.high + TOUCHING, spot.y), self.high - self.low + 2.0 * TOUCHING);
        let (hit, _) = ground.level.cast(Ray { origin, direction: Vec3::NEG_Y, length, radius: 0.0 }, settings.mask)?;
        let lift = settings.radius * (1.0 / hit.normal.y.max(0.1) - 1.0) + 0.005;
        Some((origin.with_y(hit.point.y + lift), hit.normal.y))
    }
}

/// Something in a column.
#[derive(Clone, Copy)]
struct Layer {
    low: f32,
    high: f32,
    is_floor: bool,
    edges: u64,
}

/// Working memory.
#[derive(Default)]
pub(super) struct Sounder {
    layers: Vec<Layer>,
}

impl Sounder {
    /// Whether the last square had so many triangles that one twice as wide is not worth trying.
    pub fn is_nearly_full(&self) -> bool {
        self.layers.len() > MAX_TRIANGLES / 3
    }

    /// The clearing on the storey of a standing place, if all of a square around it is one.
    pub fn sound(
        &mut self,
        ground: Ground,
        settings: &MovementSettings,
        place: Vec3,
        square: Square,
        work: &mut Work,
    ) -> Option<Clearing> {
        let swept = Square { half: square.half + settings.radius + TOUCHING, ..square };
        let gathered = self.gather(ground, settings, place, swept);
        work.spend(2.0 + 0.12 * self.layers.len() as f32);
        gathered.continue_value()?;
        let (low, high) = self.floor(place, settings)?;
        let clearing = Clearing { square, low, high };
        // A sloping ceiling that comes down to the floor passes for part of it, but hides it from above.
        let (seen, _) = clearing.floor_at(place.xz(), ground, settings)?;
        let is_open = (seen.y - place.y).abs() < settings.radius / 2.0 && is_unguided(ground, swept, low, high, work);
        is_open.then_some(clearing)
    }

    fn gather(&mut self, ground: Ground, settings: &MovementSettings, place: Vec3, square: Square) -> ControlFlow<()> {
        let (layers, Square { centre, half }) = (&mut self.layers, square);
        let (min_normal_y, gradient) = (libm::cosf(settings.max_slope), libm::tanf(settings.max_slope));
        layers.clear();
        layers.reserve(MAX_TRIANGLES);
        ground.level.triangles_in_column(centre, half, settings.mask, |corners @ [a, b, c]| {
            let Some(edges) = square.meets(corners) else { return ControlFlow::Continue(()) };
            let (low, high, normal) = (a.y.min(b.y).min(c.y), a.y.max(b.y).max(c.y), (b - a).cross(c - a));
            let is_floor = normal.y.abs() >= min_normal_y * normal.length();
            if layers.len() == MAX_TRIANGLES
                || !is_floor && low < place.y + settings.height && high > place.y - TOUCHING
            {
                return ControlFlow::Break(());
            }
            layers.push(Layer { low, high, is_floor, edges });
            ControlFlow::Continue(())
        })?;
        let reliefs = ground.level.reliefs(centre, half, settings.mask, gradient);
        layers.extend(reliefs.map(|it| Layer { low: it.low, high: it.high, is_floor: it.is_gentle, edges: 0 }));
        ground.solids.boxes_in(square.between(-WORLD_EXTENT, WORLD_EXTENT), |Bounds { min, max }| {
            layers.push(Layer { low: min.y, high: max.y, is_floor: false, edges: 0 });
        });
        ControlFlow::Continue(())
    }

    /// Joins layers whose heights overlap. Those under the feet must be all floor, with no open edge, and have headroom.
    fn floor(&mut self, place: Vec3, settings: &MovementSettings) -> Option<(f32, f32)> {
        self.layers.sort_unstable_by(|a, b| a.low.total_cmp(&b.low));
        let mut layers = self.layers.iter().copied();
        let mut floor = layers.next()?;
        for layer in layers {
            if layer.low <= floor.high + TOUCHING {
                floor.high = floor.high.max(layer.high);
                floor.is_floor &= layer.is_floor;
                floor.edges ^= layer.edges;
            } else if layer.low <= place.y + TOUCHING {
                floor = layer;
            } else if layer.low < floor.high + settings.height + settings.radius / 2.0 {
                return None;
            } else {
                break;
            }
        }
        (floor.is_floor && floor.edges == 0).then_some((floor.low, floor.high))
    }
}

/// Whether no link starts on a floor, and no region ends on it.
fn is_unguided(ground: Ground, square: Square, low: f32, high: f32, work: &mut Work) -> bool {
    let (bounds, mut has_link) = (square.between(low - HOVER, high + HOVER), false);
    ground.guide.links_from(bounds, |_| has_link = true);
    !has_link
        && ground.guide.regions().is_none_or(|regions| {
            let (mut open_edges, mut count) = (0, 0);
            let flow = regions.triangles_in_column(square.centre, square.half, ALL_LAYERS, |corners| {
                if let Some(edges) = square.meets(corners).filter(|_| Bounds::of(*corners).touches(bounds)) {
                    open_edges ^= edges;
                    count += 1;
                }
                if count < MAX_TRIANGLES { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
            });
            work.spend(0.1 * count as f32);
            flow.is_continue() && count > 0 && open_edges == 0
        })
}
