//! How a shape meets the triangles of a level or a solid, which it reads in place.
//!
//! They have two sides, and nothing is known of how they join: meshes have cracks and any winding, and floors are made of
//! boxes whose sides are buried. So no edge is marked as internal. Instead, the faces that the shape rests on are found
//! first, and whatever does not stand out of those cannot stop it.

use glam::Vec3;
use rapier3d::parry::shape::Triangle;
use tickwire_sim::{Bounds, Solid, Surface};

use crate::part::{Approach, Meeting, Outline, Placed, cut, theirs};
use crate::patch::{Footprint, LEVEL, Point};
use crate::state::Pose;

/// Normals within about 2.5 degrees of each other are one.
const ALIGNED: f32 = 0.999;
/// The most faces that hide others. The rest are met as any convex shape is.
const MAX_FACES: usize = 32;
/// The most normals between a shape and a solid. The deepest are kept.
const MAX_FOOTPRINTS: usize = 12;
/// A face reaches this far past its edges, which closes cracks.
const OVERHANG: f32 = 0.001;
/// Lifts a shape's middle off the grids of positions and vertices, so that it is on one side of any level surface.
pub(crate) const NUDGE: Vec3 = Vec3::splat(1.0 / 4096.0);

/// A triangle that the shape may reach, from the origin of the shape's body.
#[derive(Clone, Copy)]
struct Facet {
    corners: [Vec3; 3],
    /// Toward the shape's middle.
    normal: Vec3,
    /// Where its plane is along the normal.
    height: f32,
    /// The same for each edge, toward the inside.
    edges: [(Vec3, f32); 3],
    /// How far the shape is above its plane.
    gap: f32,
    /// The least that the shape would have to slide to be clear of it.
    overlap: f32,
    surface: Surface,
}

impl Facet {
    fn new(corners: &[Vec3; 3], surface: Surface, origin: Vec3, shape: &Placed, approach: Approach) -> Option<Self> {
        // A triangle may be kilometres wide.
        let [a, b, c] = corners.map(|corner| corner.as_dvec3() - origin.as_dvec3());
        let wound = (b - a).cross(c - a).try_normalize()?;
        let normal = if wound.dot((shape.pose.position + NUDGE).as_dvec3() - a) < 0.0 { -wound } else { wound };
        let (normal, height) = (normal.as_vec3(), normal.dot(a) as f32);
        let gap = -shape.furthest(-normal) - height;
        if gap > approach.reach_along(normal) {
            return None;
        }
        let mut edges = [(Vec3::ZERO, 0.0); 3];
        let mut overlap = f32::INFINITY;
        for (edge, (from, to)) in edges.iter_mut().zip([(a, b), (b, c), (c, a)]) {
            let inward = wound.cross(to - from).normalize();
            *edge = (inward.as_vec3(), inward.dot(from) as f32);
            let inside = shape.furthest(edge.0) - edge.1;
            if -inside > approach.reach_along(-edge.0) {
                return None;
            }
            overlap = overlap.min(inside);
        }
        Some(Self { corners: [a, b, c].map(|corner| corner.as_vec3()), normal, height, edges, gap, overlap, surface })
    }

    fn height_of(&self, point: Vec3) -> f32 {
        self.normal.dot(point) - self.height
    }

    /// How far another stands out of its plane.
    fn rise_of(&self, other: &Self) -> f32 {
        other.corners.iter().map(|&corner| self.height_of(corner)).fold(f32::MIN, f32::max)
    }

    fn is_aligned(&self, normal: Vec3) -> bool {
        self.normal.dot(normal) > ALIGNED
    }

    fn hides(&self, other: &Self) -> bool {
        !self.is_aligned(other.normal) && self.rise_of(other) <= LEVEL
    }

    /// What of an outline is over it, after moving by `shift`.
    fn clip(&self, mut outline: Outline, shift: Vec3) -> Outline {
        for (inward, start) in self.edges {
            cut(&mut outline, |point| inward.dot(point + shift) - start + OVERHANG);
        }
        outline
    }

    /// How far the shape will have moved when its lowest point is on this face, if that is how they meet.
    fn landing(&self, shape: &Placed, Approach { travel, margin }: Approach) -> Option<Vec3> {
        if -self.gap > self.overlap.max(0.0) + LEVEL {
            return None;
        }
        let outline = shape.outline(-self.normal);
        let closing = -self.normal.dot(travel);
        let now = (self.gap <= margin).then_some(Vec3::ZERO);
        let later = (closing > 0.0 && self.gap > -LEVEL).then(|| travel * ((self.gap + LEVEL) / closing).min(1.0));
        let is_on_face = |shift: &Vec3| {
            self.clip(outline.clone(), *shift).iter().any(|&point| self.height_of(point) <= self.gap + LEVEL)
        };
        now.into_iter().chain(later).find(is_on_face)
    }
}

/// A facet that the shape lands on.
#[derive(Clone, Copy)]
struct Face {
    facet: Facet,
    shift: Vec3,
    is_buried: bool,
    is_hidden: bool,
}

/// Memory to reuse.
#[derive(Default)]
pub(crate) struct Triangles {
    facets: Vec<Facet>,
    faces: Vec<Face>,
    normals: Vec<(Vec3, Surface)>,
    /// Each with the number of its normal.
    points: Vec<(usize, Point)>,
}

/// A shape on its way past a solid.
#[derive(Clone, Copy)]
pub(crate) struct Passing<'a> {
    /// Where its body is.
    pub origin: Vec3,
    /// From there.
    pub shape: &'a Placed<'a>,
    pub mask: u32,
    pub approach: Approach,
}

impl Triangles {
    /// Adds the footprints of a shape on a solid.
    pub fn meet(&mut self, passing: Passing, solid: Solid, meeting: &mut Meeting, found: &mut Vec<Footprint>) {
        let Passing { origin, shape, mask, approach } = passing;
        let local = shape.bounds().swept(Vec3::ZERO, approach.travel).grown(approach.margin);
        self.facets.clear();
        solid.near(Bounds { min: local.min + origin, max: local.max + origin }, mask, |corners, surface| {
            self.facets.extend(Facet::new(corners, surface, origin, shape, approach));
        });
        self.normals.clear();
        self.points.clear();
        self.find_faces(shape, approach);
        for number in 0..self.facets.len() {
            self.add(self.facets[number], shape, approach, meeting);
        }
        let start = found.len();
        for (number, &(normal, surface)) in self.normals.iter().enumerate() {
            let points = self.points.iter().filter(|(its, _)| *its == number).map(|&(_, point)| point);
            found.extend(Footprint::of(normal, surface, points));
        }
        if found.len() > start + MAX_FOOTPRINTS {
            found[start..].sort_by(|a, b| a.gap().total_cmp(&b.gap()));
            found.truncate(start + MAX_FOOTPRINTS);
        }
    }

    fn find_faces(&mut self, shape: &Placed, approach: Approach) {
        let landed = self.facets.iter().filter_map(|&facet| {
            Some(Face { facet, shift: facet.landing(shape, approach)?, is_buried: false, is_hidden: false })
        });
        let faces = &mut self.faces;
        faces.clear();
        faces.extend(landed.take(MAX_FACES));
        // The side of the next floor tile is buried under this one's top.
        for number in 0..faces.len() {
            let own = &faces[number].facet;
            faces[number].is_buried = faces.iter().any(|other| other.facet.hides(own) && !own.hides(&other.facet));
        }
        // The two faces of a ledge hide each other, and the shape is on the one that it is less deep in.
        for number in 0..faces.len() {
            let own = &faces[number].facet;
            let wins = |other: &Face| !other.is_buried && other.facet.gap > own.gap && other.facet.hides(own);
            faces[number].is_hidden = faces.iter().any(wins);
        }
        faces.retain(|face| !face.is_buried && !face.is_hidden);
        for number in 0..self.faces.len() {
            self.number_of(self.faces[number].facet.normal, self.faces[number].facet.surface);
        }
    }

    fn add(&mut self, facet: Facet, shape: &Placed, approach: Approach, meeting: &mut Meeting) {
        let is_level =
            |face: &&Face| face.facet.is_aligned(facet.normal) && (face.facet.gap - facet.gap).abs() <= LEVEL;
        let itself = self.faces.iter().find(|face| face.facet.corners == facet.corners);
        if let Some(&Face { shift, .. }) = itself.or_else(|| self.faces.iter().find(is_level)) {
            let number = self.number_of(facet.normal, facet.surface);
            let over = facet.clip(shape.outline(-facet.normal), shift);
            let points = over.iter().map(|&at| Point { at, gap: facet.height_of(at) });
            let near = points.filter(|point| point.gap <= approach.reach_along(facet.normal));
            return self.points.extend(near.map(|point| (number, point)));
        }
        if self.faces.iter().any(|face| face.facet.rise_of(&facet) < -LEVEL) {
            return;
        }
        let [a, b, c] = facet.corners.map(theirs);
        let Some(normal) = meeting.find(shape, &Triangle::new(a, b, c), Pose::IDENTITY, approach) else { return };
        let is_ghost = |face: &Face| {
            !face.facet.is_aligned(normal)
                && meeting.witnesses.iter().all(|it| face.facet.height_of(it.on_other) <= LEVEL)
        };
        if !self.faces.iter().any(is_ghost) {
            let number = self.number_of(normal, facet.surface);
            self.points.extend(meeting.witnesses.iter().map(|it| (number, Point { at: it.on_self, gap: it.gap })));
        }
    }

    fn number_of(&mut self, normal: Vec3, surface: Surface) -> usize {
        self.normals.iter().position(|(known, _)| known.dot(normal) > ALIGNED).unwrap_or_else(|| {
            self.normals.push((normal, surface));
            self.normals.len() - 1
        })
    }
}
