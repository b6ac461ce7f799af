//! The nodes that blend, add or subtract their inputs by one amount.

use super::build::{Builder, Place};
use super::{Flow, Mixing, Node, NodeDescription, Outside, Run, Showing, Span, Survey, TINY, Timing, Weights};
use crate::{Expression, RigError};

#[derive(Debug)]
pub(super) struct Mix {
    pub mixing: Mixing,
    pub amount: Expression,
    pub inputs: Vec<Node>,
    pub filter: Option<usize>,
    pub sync: bool,
}

impl Mixing {
    fn ports(self) -> usize {
        if matches!(self, Self::Blend3 | Self::Add3) { 3 } else { 2 }
    }

    /// An input's weight inside the filter, and outside it.
    fn weight(self, port: usize, amount: f64) -> (f64, Outside) {
        let (above, below) = (amount.clamp(0.0, 1.0), (-amount).clamp(0.0, 1.0));
        match (self, port) {
            (Self::Blend2, 0) => (1.0 - above, Outside::Whole),
            (Self::Blend3, 0) => (below, Outside::Same),
            (Self::Blend3, 1) => (1.0 - above - below, Outside::Same),
            (Self::Blend3, _) => (above, Outside::Same),
            (Self::Add2 | Self::Sub2, 0) | (Self::Add3, 1) => (1.0, Outside::Same),
            (Self::Add3, 0) => (below, Outside::Nothing),
            (Self::Sub2, _) => (-above, Outside::Nothing),
            (Self::Blend2 | Self::Add2 | Self::Add3, _) => (above, Outside::Nothing),
        }
    }

    /// The input whose time counts as the node's.
    fn leader(self, amount: f64) -> usize {
        match self {
            Self::Blend2 => usize::from(amount > 0.5),
            Self::Blend3 => usize::from(amount >= -0.5) + usize::from(amount > 0.5),
            Self::Add2 | Self::Sub2 => 0,
            Self::Add3 => 1,
        }
    }
}

impl Mix {
    pub fn fed<'a>(
        mut self,
        builder: &mut Builder<'a>,
        node: &NodeDescription,
        inputs: &'a [NodeDescription],
        place: Place<'a>,
    ) -> Result<Self, RigError> {
        if inputs.len() != self.mixing.ports() {
            return Err(node.fault(format!("needs {} inputs", self.mixing.ports())));
        }
        let amounts = self.amount.constant().map_or([-1.0, 0.0, 1.0], |amount| [amount; 3]);
        for (port, input) in inputs.iter().enumerate() {
            let is_filtered = self.filter.is_some() && self.mixing.weight(port, 0.0).1 != Outside::Same;
            let can_vanish =
                is_filtered && place.is_filtered || amounts.iter().any(|&amount| !self.has_weight(port, amount));
            let is_timed = place.is_timed && amounts.iter().any(|&amount| self.mixing.leader(amount) == port);
            let (mut below, keeps_time) = place.gated(can_vanish, self.sync);
            below.is_timed = is_timed;
            below.is_filtered |= is_filtered;
            self.inputs.push(builder.node(input, below, keeps_time)?);
        }
        Ok(self)
    }

    fn has_weight(&self, port: usize, amount: f64) -> bool {
        let (weight, outside) = self.mixing.weight(port, amount);
        weight.abs() >= TINY || outside == Outside::Whole && self.filter.is_some()
    }

    pub fn advance(&self, run: &mut Run, flow: Flow) -> Timing {
        let (amount, mut timing) = (self.amount.value(run.input), Timing::default());
        for (port, input) in self.inputs.iter().enumerate() {
            let (weight, outside) = self.mixing.weight(port, amount);
            let own = input.advance(run, flow.into_zones(run.zones(weight, self.filter, outside), self.sync));
            if port == self.mixing.leader(amount) {
                timing = own;
            }
        }
        timing
    }

    pub fn show(&self, showing: &mut Showing, weights: &Weights) {
        let amount = self.amount.value(showing.input);
        for turn in 0..self.inputs.len() {
            // Rotations do not commute, and the engine applies what it subtracts first.
            let port = if self.mixing == Mixing::Sub2 { 1 - turn } else { turn };
            let (weight, outside) = self.mixing.weight(port, amount);
            showing.filtered(&self.inputs[port], weights, weight, self.filter, outside);
        }
    }

    pub fn span(&self, survey: &Survey) -> Span {
        let span = |port: usize| self.inputs[port].span(survey);
        match self.mixing {
            Mixing::Blend3 => survey.any_of(&self.inputs),
            _ if !survey.passes(self.filter) => span(self.mixing.leader(0.0)),
            Mixing::Blend2 => survey.any_of(&self.inputs),
            Mixing::Add2 => span(0).plus(span(1)),
            Mixing::Add3 => span(1).plus(span(0).either(span(2))),
            Mixing::Sub2 => {
                let Span { low, high } = span(1);
                span(0).plus(Span { low: -high, high: -low })
            }
        }
    }
}
