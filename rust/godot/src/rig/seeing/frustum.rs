//! What one camera takes in of a ball, or of the shadow that it casts.

use glam::{Affine3A, Mat4, Vec3, Vec4};

/// As far as the sun's shadows are followed, in metres.
const ENDLESS: f32 = 1e5;
/// What is within this angle of a line of sight may be shot at, in radians.
const AIMED_ANGLE: f32 = 0.05;

#[derive(Clone, Copy, Debug)]
pub struct Ball {
    pub centre: Vec3,
    pub radius: f32,
}

impl Ball {
    pub fn is_aimed_at(self, from: Vec3, direction: Vec3) -> bool {
        let offset = self.centre - from;
        let along = offset.dot(direction).max(0.0);
        offset.distance(direction * along) <= self.radius + AIMED_ANGLE * along
    }
}

/// A ball that travels, and grows by `spread` for each metre.
#[derive(Clone, Copy, Debug)]
pub struct Cone {
    start: Ball,
    direction: Vec3,
    length: f32,
    spread: f32,
}

impl From<Ball> for Cone {
    fn from(start: Ball) -> Self {
        Self { start, direction: Vec3::ZERO, length: 0.0, spread: 0.0 }
    }
}

/// A light that casts shadows.
#[derive(Clone, Copy, Debug)]
pub enum Light {
    /// It shines this way.
    Sun(Vec3),
    /// It fills this ball.
    Lamp(Ball),
}

impl Light {
    /// What holds a ball's shadow, wherever that falls.
    pub fn shadow_of(self, ball: Ball) -> Option<Cone> {
        let lit = match self {
            Self::Sun(direction) => return Some(Cone { start: ball, direction, length: ENDLESS, spread: 0.0 }),
            Self::Lamp(lit) => lit,
        };
        let (direction, distance) = (ball.centre - lit.centre).normalize_and_length();
        if distance <= ball.radius {
            return Some(lit.into());
        }
        let spread = ball.radius / (distance * distance - ball.radius * ball.radius).sqrt();
        let start = Ball { radius: spread * distance, ..ball };
        let length = (lit.radius - distance).max(0.0);
        (distance < lit.radius + ball.radius).then_some(Cone { start, direction, length, spread })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Frustum {
    pub position: Vec3,
    pub forward: Vec3,
    /// Each faces inward, and is measured from `position`.
    planes: [Vec4; 6],
    /// Gives the height of the picture in metres, at a point that is measured likewise.
    height: Vec4,
}

impl Frustum {
    /// The projection is the engine's, with depths from -1 to 1. It may be orthogonal or off centre.
    pub fn new(camera: Affine3A, projection: Mat4) -> Self {
        let turned = |plane: Vec4| camera.transform_vector3(plane.truncate()).extend(plane.w);
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| projection.row(row));
        Self {
            position: camera.translation.into(),
            forward: camera.transform_vector3(Vec3::NEG_Z),
            planes: [w + x, w - x, w + y, w - y, w + z, w - z].map(|plane| turned(plane / plane.truncate().length())),
            height: turned(w * 2.0 / y.y.abs()),
        }
    }

    /// The most of the picture's height that a metre of the cone's first ball takes up, unless none of it is in view.
    pub fn magnification(&self, Cone { start, direction, length, spread }: Cone) -> Option<f32> {
        let (centre, direction) = ((start.centre - self.position).extend(1.0), direction.extend(0.0));
        let (mut enters, mut leaves) = (0.0f32, length);
        for plane in self.planes {
            let (inside, gain) = (plane.dot(centre) + start.radius, plane.dot(direction) + spread);
            if gain > 0.0 {
                enters = enters.max(-inside / gain);
            } else if inside < 0.0 {
                return None;
            } else if gain < 0.0 {
                leaves = leaves.min(-inside / gain);
            }
        }
        let at = |way: f32| (1.0 + spread * way / start.radius) / self.height.dot(centre + direction * way).max(0.0);
        (enters <= leaves).then(|| at(enters).max(at(leaves)))
    }
}
