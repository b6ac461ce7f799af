use std::collections::BTreeMap;

use super::*;

type Model = BTreeMap<u32, (u8, u32)>;

fn identity(id: u32, generation: u8) -> Identity {
    Identity { id: EntityId(id), generation, ..Identity::default() }
}

fn plain(model: &Model, tick: Tick) -> Frame {
    let mut frame = Frame::default();
    frame.reset(tick);
    for (&id, &(generation, word)) in model {
        frame.push(identity(id, generation), Record(&[word]));
    }
    frame
}

fn listed(frame: &Frame) -> Model {
    frame.iter().map(|it| (it.identity.id.0, (it.identity.generation, it.record.0[0]))).collect()
}

#[test]
fn frames_that_follow_each_other_equal_those_filled_whole() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut model: Model = (0..400).map(|id| (id * 2, (0, 0))).collect();
    let mut frames = vec![plain(&model, Tick(0))];
    for tick in 1..900 {
        let count = if tick % 300 == 0 { 700 } else { random.usize(..6) };
        let mut ids: Vec<u32> = (0..count).map(|_| random.u32(..800)).collect();
        ids.sort_unstable();
        ids.dedup();
        let mut frame = Frame::default();
        let mut next = frame.follow(frames.last().unwrap(), Tick(tick));
        for id in ids {
            if random.u8(..4) == 0 {
                model.remove(&id);
                next.remove(EntityId(id));
            } else {
                let (generation, word) = (u8::from(random.u8(..8) == 0), random.u32(..2));
                model.insert(id, (generation, word));
                next.set(identity(id, generation), Record(&[word]));
            }
        }
        next.finish();

        assert_eq!(listed(&frame), model);
        assert_eq!(frame.len(), model.len());
        assert!(frame.active().all(|(index, it)| frame.index_of_id(it.identity.id) == Some(index)));
        let older = &frames[frames.len().saturating_sub(random.usize(1..20))];
        let (whole, whole_older) = (plain(&model, frame.tick()), plain(&listed(older), older.tick()));
        assert!(frame.differences_from(older).eq(whole.differences_from(&whole_older)));
        frames.push(frame);
    }
    let mut bases: Vec<_> = frames.iter().filter_map(Frame::base).map(Arc::as_ptr).collect();
    bases.dedup();
    assert!((3..40).contains(&bases.len()), "{} bases", bases.len());
}

#[test]
fn differences_name_what_went_came_and_changed() {
    let older = plain(&[(1, (0, 0)), (2, (0, 0)), (3, (0, 0)), (4, (0, 0))].into(), Tick(0));
    let newer = plain(&[(2, (0, 0)), (3, (1, 0)), (4, (0, 7)), (5, (0, 0))].into(), Tick(1));
    use Difference::*;
    let expected = [Gone(0), Gone(2), New(1), Changed { older: 3, newer: 2 }, New(3)];
    assert_eq!(newer.differences_from(&older).collect::<Vec<_>>(), expected);
}

#[test]
fn a_crowd_that_stays_still_comes_to_rest() {
    let mut frame = plain(&(0..1000).map(|id| (id, (0, 0))).collect(), Tick(0));
    for tick in 1..60 {
        let previous = std::mem::take(&mut frame);
        let mut next = frame.follow(&previous, Tick(tick));
        next.set(identity(500, 0), Record(&[tick]));
        next.finish();
    }
    assert_eq!(frame.active().map(|(index, _)| index).collect::<Vec<_>>(), [500]);
}
