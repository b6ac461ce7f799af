//! Finds the enemies nearest to each bot, so that a bot's cost does not grow with the match.

use glam::Vec3;
use tickwire_sim::{Bounds, Index, Region, Target};

/// How many enemies a brain is told of.
const NEAREST: usize = 24;
/// How far the first search looks, in metres, and by what factor each further one looks further.
const FIRST_REACH: f32 = 16.0;
const GROWTH: f32 = 1.6;

/// The living characters of one tick.
#[derive(Default)]
pub(super) struct Targets {
    all: Vec<(Target, u8)>,
    index: Index,
    found: Vec<Target>,
}

impl Targets {
    /// Takes each character with its team.
    pub fn refill(&mut self, characters: impl Iterator<Item = (Target, u8)>) {
        self.all.clear();
        self.all.extend(characters);
        self.found.reserve(self.all.len());
        self.index.refill((0..).zip(self.all.iter().map(|(target, _)| Bounds::around(target.position, 0.0))));
    }

    /// The enemies nearest to a character, in the order of their ids.
    pub fn enemies_of(&mut self, id: u32, team: u8, position: Vec3) -> &[Target] {
        let Self { all, index, found } = self;
        let mut reach = if all.len() > NEAREST + 1 { FIRST_REACH } else { f32::INFINITY };
        index.expect_query();
        loop {
            let mut seen = 0;
            found.clear();
            index.near(Region::Within(Bounds::around(position, reach)), |place| {
                let (target, side) = all[place as usize];
                seen += 1;
                found.extend((target.id != id && (team == 0 || side != team)).then_some(target));
            });
            if found.len() >= NEAREST || seen == all.len() || reach.is_infinite() {
                break;
            }
            reach *= GROWTH;
        }
        if found.len() > NEAREST {
            let distance = |target: &Target| target.position.distance_squared(position);
            found.select_nth_unstable_by(NEAREST, |a, b| distance(a).total_cmp(&distance(b)).then(a.id.cmp(&b.id)));
            found.truncate(NEAREST);
        }
        found.sort_unstable_by_key(|target| target.id);
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bot_is_told_of_its_nearest_enemies_however_far_off_they_are() {
        let mut targets = Targets::default();
        let at = |id: u32| Target { id, position: Vec3::X * id as f32 * 10.0, velocity: Vec3::ZERO };
        targets.refill((0..200).map(|id| (at(id), u8::from(id < 150))));
        let mut ids = |team| targets.enemies_of(0, team, Vec3::ZERO).iter().map(|it| it.id).collect::<Vec<_>>();
        assert_eq!([ids(0), ids(1)], [1..25, 150..174].map(Vec::from_iter));
    }
}
