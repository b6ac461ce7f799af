//! The node that plays one input once, over another.

use super::build::{Builder, Place};
use super::{
    Cue, Flow, Node, NodeDescription, OneShotSettings, Outside, Run, Showing, Span, State, Survey, TINY, Timing,
    Weights, WordKind,
};
use crate::RigError;

/// It is fading in, or fully on.
const ON: usize = 1;
const FADING_OUT: usize = 2;
/// Its fade began on this tick, and has yet to move.
const FRESH: usize = 4;
/// This tick is its last.
const ENDING: usize = 8;
/// Its trigger was true on the last tick.
const HELD: usize = 16;
pub(super) const FIRE: usize = 32;
pub(super) const STOP: usize = 64;
const FLAG_BITS: u32 = 7;
/// How finely it keeps the part of a fade-out that there was no time left for.
const SKIP_BITS: u32 = 13;
const SKIP_STEPS: f64 = ((1 << SKIP_BITS) - 1) as f64;

/// Leaves a request for the next tick, in place of any other.
pub(super) fn ask(flags: &mut u32, request: usize) {
    *flags = *flags & !(FIRE | STOP) as u32 | request as u32;
}

#[derive(Debug)]
pub(super) struct OneShot {
    settings: OneShotSettings,
    main: Node,
    shot: Node,
    filter: Option<usize>,
    speed: f64,
    /// The word of its flags, and above them of the skipped part of its fade-out.
    word: usize,
    fade: Option<usize>,
}

impl OneShot {
    pub fn new<'a>(
        builder: &mut Builder<'a>,
        node: &NodeDescription,
        settings: &OneShotSettings,
        [main, shot]: &'a [NodeDescription; 2],
        place: Place<'a>,
    ) -> Result<Self, RigError> {
        let filter = builder.filter(node, settings.filter.as_deref())?;
        let bits = FLAG_BITS + if settings.fade_out.seconds > 0.0 { SKIP_BITS } else { 0 };
        let word = builder.word(format!("{}:shot", node.path), WordKind::Bits(bits), false);
        let fade = builder.fade_clock(node, place, [&settings.fade_in, &settings.fade_out])?;
        builder.gesture(&node.path, &[Cue::Shot { word }]);
        let (mut below, _) = place.gated(true, true);
        (below.is_timed, below.staggers, below.follows) = (true, false, fade.is_some());
        below.is_filtered |= filter.is_some();
        let shot = builder.node(shot, below, true)?;
        let (mut below, keeps_time) =
            place.gated(!settings.adds && (filter.is_none() || place.is_filtered), settings.sync);
        below.is_filtered |= filter.is_some() && !settings.adds;
        let main = builder.node(main, below, keeps_time)?;
        let trigger = settings.trigger.as_ref().map(|trigger| builder.link(trigger));
        let settings = OneShotSettings { trigger, ..settings.clone() };
        Ok(Self { settings, main, shot, filter, speed: place.speed.abs(), word, fade })
    }

    /// The seconds that its fade has run, with those of a fade-out that were skipped.
    fn faded(&self, state: &State, flags: usize) -> f64 {
        state.seconds(self.fade) * self.speed
            + (flags >> FLAG_BITS) as f64 / SKIP_STEPS * self.settings.fade_out.seconds
    }

    fn weight(&self, state: &State, flags: usize) -> f64 {
        let OneShotSettings { fade_in, fade_out, .. } = &self.settings;
        match flags & (ON | FADING_OUT) {
            ON if fade_in.share(self.faded(state, flags)) >= 1.0 => 1.0,
            ON => fade_in.shaped(fade_in.share(self.faded(state, flags))),
            FADING_OUT if flags & FRESH != 0 => 1.0,
            FADING_OUT => 1.0 - fade_out.shaped(fade_out.share(self.faded(state, flags))),
            _ => 0.0,
        }
    }

    /// Moves its fade on, and acts on what has been asked. Returns its flags, and whether the shot starts.
    fn take_requests(&self, run: &mut Run, flow: Flow) -> (usize, bool) {
        let stored = run.state.get(self.word);
        let is_held = self.settings.trigger.as_ref().is_some_and(|trigger| trigger.value(run.input) != 0.0);
        let request = match (stored & HELD != 0, is_held) {
            (false, true) => FIRE,
            (true, false) => STOP,
            _ => stored & (FIRE | STOP),
        };
        let mut flags = if stored & ENDING != 0 { 0 } else { stored & !(FRESH | HELD | FIRE | STOP) };
        if flags != 0 && stored & FRESH == 0 {
            run.wind(self.fade, flow.of_fade());
        }
        let starts = request == FIRE || flow.restarts() && flags & ON != 0 && !self.settings.aborts_on_reset;
        let before = flags & ON;
        if starts {
            flags = if self.fade.is_some() { ON | FRESH } else { ON };
        } else if flow.restarts() {
            flags = 0;
        } else if request == STOP && flags & ON != 0 {
            flags = FADING_OUT;
        }
        if flags & ON != before {
            run.wind(self.fade, flow.restarted(true));
        }
        (flags | if is_held { HELD } else { 0 }, starts)
    }

    pub fn advance(&self, run: &mut Run, flow: Flow) -> Timing {
        let OneShotSettings { fade_in, fade_out, adds, sync, breaks_loop, .. } = &self.settings;
        let (mut flags, starts) = self.take_requests(run, flow);
        let main = if *adds { 1.0 } else { 1.0 - self.weight(&run.state, flags) };
        let mut timing = self.main.advance(run, flow.into_zones(run.zones(main, self.filter, Outside::Whole), *sync));
        if flags & (ON | FADING_OUT) != 0 {
            let inward = flow.into_zones(run.zones(1.0, self.filter, Outside::Nothing), true);
            let shot = self.shot.advance(run, Flow { seek: starts.then_some(0.0), ..inward });
            let own_step = (flow.ticks * run.state.tick_seconds * self.speed).abs();
            let scale = if own_step > 0.0 && shot.step != 0.0 { own_step / shot.step.abs() } else { 1.0 };
            let (left, faded) = (shot.left(*breaks_loop) * scale, self.faded(&run.state, flags));
            let has_faded = flags & FADING_OUT != 0 && faded >= fade_out.seconds - TINY;
            if flags & ON != 0 {
                timing = shot;
                if !starts && faded >= fade_in.seconds - TINY && left <= fade_out.seconds + TINY {
                    let skipped = libm::round((1.0 - fade_out.share(left)) * SKIP_STEPS) as usize;
                    flags = flags & HELD | FADING_OUT | FRESH | skipped << FLAG_BITS;
                    run.wind(self.fade, flow.restarted(true));
                }
            }
            if flow.seek.is_none() && (left < TINY || has_faded) {
                flags |= ENDING;
            }
        }
        // A clock that nobody reads is left running, since to stop it would cost bits.
        let is_idle = flags & (ON | FADING_OUT) == 0;
        if let Some(clock) = self.shot.clock.filter(|&clock| !run.graph.words[clock].kind.is_fine()) {
            run.state.values[clock] += f64::from(is_idle);
            run.running |= u128::from(is_idle || flags & ENDING != 0) << clock;
        }
        run.state.set(self.word, flags);
        timing
    }

    pub fn show(&self, showing: &mut Showing, weights: &Weights) {
        let weight = self.weight(showing.state, showing.state.get(self.word));
        let main = if self.settings.adds { 1.0 } else { 1.0 - weight };
        showing.filtered(&self.main, weights, main, self.filter, Outside::Whole);
        showing.filtered(&self.shot, weights, weight, self.filter, Outside::Nothing);
    }

    pub fn span(&self, survey: &Survey) -> Span {
        let main = self.main.span(survey);
        match self.settings.adds {
            _ if !survey.passes(self.filter) => main,
            true => main.plus(self.shot.span(survey)),
            false => main.either(self.shot.span(survey)),
        }
    }
}
