//! Blend spaces, of one dimension or two.

use arrayvec::ArrayVec;
use glam::DVec2;

use super::build::{Builder, Place};
use super::{Flow, Node, NodeDescription, Run, Showing, SpaceSettings, TINY, Timing, Weights, WordKind};
use crate::RigError;

/// The inputs around a position, in their own order, each with its weight.
type Around = ArrayVec<(usize, f64), 3>;

#[derive(Debug)]
pub(super) struct Space {
    settings: SpaceSettings,
    pub inputs: Vec<Node>,
    /// The word that says which input of a discrete space plays.
    nearest: Option<usize>,
    speed: f64,
}

impl Space {
    pub fn new<'a>(
        builder: &mut Builder<'a>,
        node: &NodeDescription,
        settings: &SpaceSettings,
        inputs: &'a [NodeDescription],
        place: Place<'a>,
    ) -> Result<Self, RigError> {
        let SpaceSettings { points, triangles, is_discrete, sync, .. } = settings;
        let is_sound = points.len() == inputs.len()
            && points.iter().all(|point| point.abs().cmplt(DVec2::splat(1e9)).all())
            && triangles.iter().flatten().all(|&corner| corner < points.len());
        if inputs.is_empty() || !is_sound {
            return Err(node.fault("has no points, or one that is out of range; add or move them"));
        }
        let names = || WordKind::Choice(inputs.iter().map(|input| input.name().into()).collect());
        let nearest = is_discrete.then(|| builder.word(format!("{}:nearest", node.path), names(), false));
        let (mut below, _) = place.gated(true, true);
        below.is_timed |= is_discrete;
        below.follows &= sync;
        let inputs = inputs.iter().map(|input| builder.node(input, below, !sync || *is_discrete));
        let inputs = inputs.collect::<Result<_, _>>()?;
        let position = settings.position.each_ref().map(|axis| builder.link(axis));
        Ok(Self { settings: SpaceSettings { position, ..settings.clone() }, inputs, nearest, speed: place.speed })
    }

    fn position(&self, input: &dyn Fn(usize) -> f32) -> DVec2 {
        DVec2::from(self.settings.position.each_ref().map(|axis| axis.value(input).clamp(-1e9, 1e9)))
    }

    fn around(&self, position: DVec2) -> Around {
        let SpaceSettings { points, triangles, .. } = &self.settings;
        let mut around =
            if triangles.is_empty() { on_line(points, position.x) } else { on_plane(points, triangles, position) };
        around.sort_unstable_by_key(|&(input, _)| input);
        around
    }

    pub fn advance(&self, run: &mut Run, flow: Flow) -> Timing {
        let position = self.position(run.input);
        let (around, inward) = match self.nearest {
            Some(word) => self.choose(word, position, run, flow),
            None => (self.around(position), flow),
        };
        let (mut heaviest, mut timing) = (-1.0, Timing::default());
        for (index, input) in self.inputs.iter().enumerate() {
            if let Some(&(_, weight)) = around.iter().find(|(near, _)| *near == index) {
                let own = input.advance(run, inward.into_input(weight >= TINY, true));
                if weight > heaviest {
                    (heaviest, timing) = (weight, own);
                }
            } else if self.settings.sync {
                input.advance(run, flow.into_input(false, true));
            }
        }
        timing
    }

    /// The nearest input. One that takes over goes on from where the last had got to.
    fn choose(&self, word: usize, position: DVec2, run: &mut Run, mut flow: Flow) -> (Around, Flow) {
        let distance = |index: &usize| self.settings.points[*index].distance_squared(position);
        let nearest = (0..self.inputs.len()).min_by(|a, b| distance(a).total_cmp(&distance(b))).unwrap_or(0);
        let last = run.state.get(word);
        if nearest != last && flow.seek.is_none() {
            let had = self.inputs[last].advance(run, Flow { ticks: 0.0, ..flow });
            let position = had.position + flow.ticks * run.state.tick_seconds * self.speed;
            flow.seek = Some(if self.settings.carries && had.loops { position % had.length } else { position });
        }
        run.state.set(word, nearest);
        (Around::from_iter([(nearest, 1.0)]), flow)
    }

    pub fn show(&self, showing: &mut Showing, weights: &Weights) {
        if let Some(word) = self.nearest {
            return self.inputs[showing.state.get(word)].show(showing, weights);
        }
        for (input, weight) in self.around(self.position(showing.input)) {
            showing.input(&self.inputs[input], weights, weight);
        }
    }
}

fn on_line(points: &[DVec2], position: f64) -> Around {
    let places = || points.iter().map(|point| point.x).enumerate();
    let below = places().filter(|&(_, x)| x <= position).min_by(|a, b| b.1.total_cmp(&a.1));
    let above = places().filter(|&(_, x)| x > position).min_by(|a, b| a.1.total_cmp(&b.1));
    if let (Some((below, low)), Some((above, high))) = (below, above) {
        let share = (position - low) / (high - low);
        return Around::from_iter([(below, 1.0 - share), (above, share)]);
    }
    below.or(above).map(|(end, _)| (end, 1.0)).into_iter().collect()
}

/// The corners of the triangle that holds a position, or else of the one whose side is nearest.
fn on_plane(points: &[DVec2], triangles: &[[usize; 3]], position: DVec2) -> Around {
    for triangle in triangles {
        let [a, b, c] = triangle.map(|corner| points[corner] - position);
        let areas = [b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)];
        let whole: f64 = areas.iter().sum();
        // A position on a side goes to the triangle that the engine gives it, whose third corner then plays on too.
        if whole != 0.0 && areas.iter().all(|&area| (area > 0.0) == (whole > 0.0)) {
            return triangle.iter().copied().zip(areas.map(|area| area / whole)).collect();
        }
    }
    let sides = triangles.iter().flat_map(|&[a, b, c]| [[a, b, c], [b, c, a], [c, a, b]]).map(|corners| {
        let (start, side) = (points[corners[0]], points[corners[1]] - points[corners[0]]);
        let along = (position - start).dot(side) / side.length_squared();
        let share = if along > 0.0 { along.min(1.0) } else { 0.0 };
        (start.lerp(points[corners[1]], share).distance_squared(position), corners, share)
    });
    let nearest = sides.min_by(|a, b| a.0.total_cmp(&b.0));
    nearest.into_iter().flat_map(|(_, corners, share)| corners.into_iter().zip([1.0 - share, share, 0.0])).collect()
}
