//! The node that plays one of a rig's own gestures on the upper body, over whatever its graph does.

use std::ops::Range;

use super::build::Builder;
use super::{Clock, Cue, Flow, Kind, Layer, Node, Outside, Run, Showing, Span, Survey, Timing, Weights, WordKind};
use crate::clip::Clip;
use crate::error::{check_count, check_unique};
use crate::{MAX_GESTURES, RigError};

/// The longest fade at each end of a gesture. A short gesture fades over a sixth of itself, and so stays sharp.
const FADE_SECONDS: f64 = 0.12;

#[derive(Debug)]
pub(super) struct UpperBody {
    under: Node,
    clips: Range<usize>,
    filter: usize,
    /// The word of the gesture that plays, counted from one. The next is its clock.
    word: usize,
}

/// Puts the node over another, if the rig has gestures.
pub(super) fn over(under: Node, builder: &mut Builder) -> Result<Node, RigError> {
    let (description, skeleton) = (builder.description, builder.skeleton);
    let names = &description.gestures;
    check_count("gestures", names.len(), 0, MAX_GESTURES)?;
    check_unique("gesture", names.iter())?;
    let top = description.upper_body.as_ref().map(|bone| skeleton.find(bone, "the upper body")).transpose()?;
    if names.is_empty() {
        return Ok(under);
    }
    let top = top.ok_or(RigError::NoUpperBody)?;
    let is_upper = |bone| bone == top || skeleton.ancestors(bone).any(|ancestor| ancestor == top);
    let filter = builder.add_filter((0..skeleton.len()).map(is_upper).collect());
    let clips = builder.clips.len()..builder.clips.len() + names.len();
    for name in names {
        let clip = Clip::new(builder.find_clip(name)?, skeleton, &builder.base, false, Some(top))?;
        builder.clips.push(clip);
    }
    let limit = builder.clips[clips.clone()].iter().map(|clip| clip.seconds).fold(0.0, f64::max);
    // Recordings know these two words by name.
    let word = builder.word("gesture".into(), WordKind::Bits(MAX_GESTURES.ilog2() + 1), false);
    builder.word("gesture_ticks".into(), WordKind::Clock(Clock { is_fine: false, speed: 1.0, limit }), false);
    names.iter().zip(1..).for_each(|(name, number)| builder.cue(name, &[Cue::UpperBody { word, number }]));
    let kind = Kind::UpperBody(Box::new(UpperBody { under, clips, filter, word }));
    Ok(Node { kind, clock: None, is_passive: false })
}

impl UpperBody {
    fn clip(&self, number: usize) -> Option<usize> {
        self.clips.clone().nth(number.checked_sub(1)?)
    }

    pub fn advance(&self, run: &mut Run, flow: Flow) -> Timing {
        if let Some(clip) = self.clip(run.state.get(self.word)) {
            run.wind(Some(self.word + 1), Flow { seek: None, ..flow });
            if run.state.seconds(Some(self.word + 1)) >= run.graph.clips[clip].seconds {
                run.state.set(self.word, 0);
            }
        }
        self.under.advance(run, flow)
    }

    pub fn show(&self, showing: &mut Showing, weights: &Weights) {
        let Some(index) = self.clip(showing.state.get(self.word)) else { return self.under.show(showing, weights) };
        let (clip, seconds) = (&showing.graph.clips[index], showing.state.seconds(Some(self.word + 1)));
        let fade = (seconds.min(clip.seconds - seconds) / FADE_SECONDS.min(clip.seconds / 6.0)).clamp(0.0, 1.0);
        let weight = fade * fade * (3.0 - 2.0 * fade);
        showing.filtered(&self.under, weights, 1.0 - weight, Some(self.filter), Outside::Whole);
        let weights = showing.weigh(weights, weight, Some(self.filter), Outside::Nothing);
        showing.layers.push(Layer { clip: index, frame: clip.frame(seconds), weights });
    }

    pub fn span(&self, survey: &Survey) -> Span {
        let gestures = if survey.passes(Some(self.filter)) { &survey.of_clip[self.clips.clone()] } else { &[] };
        gestures.iter().copied().fold(self.under.span(survey), Span::either)
    }
}
