//! Whatever a world does and whichever snapshots are lost, a client decodes exactly what it was sent.

use glam::Vec3;
use proptest::collection::vec;
use proptest::prelude::*;
use tickwire_wire::*;

const RATE: TickRate = TickRate::DEFAULT;
const HEALTH: usize = 0;
const AMMO: usize = 1;

fn layouts() -> Vec<Layout> {
    let ammo = Field { audience: Audience::Detail, ..Field::new("ammo", ValueType::Int { min: 0, max: 5000 }) };
    let soldier = vec![Field::new("health", ValueType::Int { min: 0, max: 100 }), ammo];
    let built_in = BuiltIn { detail: vec![("secret", Coding::changes(4, 32, 8))], ..BuiltIn::default() };
    vec![Layout::new("soldier", &built_in, soldier).unwrap()]
}

/// What one of six entities does on one tick.
#[derive(Clone, Debug)]
struct Step {
    exists: bool,
    generation: u8,
    present: bool,
    fresh: bool,
    change: Option<([f32; 3], [f32; 3], u32)>,
}

fn step() -> impl Strategy<Value = Step> {
    let often = || prop::bool::weighted(0.85);
    let change = (prop::array::uniform3(-4e3f32..4e3), prop::array::uniform3(-120f32..120.0), any::<u32>());
    (often(), often(), often(), prop::bool::weighted(0.7), prop::option::of(change)).prop_map(
        |(exists, same, present, fresh, change)| Step { exists, generation: same.into(), present, fresh, change },
    )
}

struct Sent {
    frame: Frame,
    selection: Selection,
    viewer: Viewer,
    received: Option<Snapshot>,
}

impl Sent {
    fn world(&self) -> SentWorld<'_> {
        SentWorld { frame: &self.frame, selection: &self.selection, viewer: self.viewer }
    }

    fn after(steps: &[Step], records: &mut [RecordBuf], tick: Tick, watched: u32, layout: &Layout) -> Self {
        let (mut frame, mut selection) = (Frame::default(), Selection::default());
        frame.reset(tick);
        for (id, (step, record)) in (1..).map(EntityId).zip(steps.iter().zip(records)) {
            if let Some((position, velocity, number)) = step.change {
                record.set_motion(position.into(), velocity.into());
                *record.0.last_chunk_mut().unwrap() = [number; 4];
                layout.set(HEALTH, record, &Value::Int((number % 101).into())).unwrap();
                layout.set(AMMO, record, &Value::Int((number % 5001).into())).unwrap();
            }
            if step.exists {
                frame.push(Identity { id, generation: step.generation, kind: 0, owner: Some(id) }, record.as_ref());
                selection.present.push(step.present);
                selection.fresh.push(step.present && step.fresh);
            }
        }
        let viewer =
            Viewer { player: EntityId(1), watched: (watched > 1).then_some(EntityId(watched)), ..Viewer::default() };
        Self { frame, selection, viewer, received: None }
    }
}

fn encode(layouts: &[Layout], now: &Sent, acknowledged: &[&Sent]) -> Vec<u8> {
    let held = |identity| {
        acknowledged.iter().rev().find_map(|sent| {
            let index = sent.world().index_of(identity, 0).filter(|&index| sent.selection.fresh[index])?;
            Some(sent.world().base(index, &now.frame))
        })
    };
    let (baseline, mut shared) = (acknowledged.last().map(|sent| sent.world()), SharedDeltas::default());
    baseline.inspect(|baseline| shared.fill(layouts, RATE, baseline.frame, &now.frame, &mut BitWriter::default()));
    let [alone, sharing] = [None, Some(&shared)].map(|shared| {
        let mut out = BitWriter::default();
        SnapshotWriter { layouts, rate: RATE, baseline, held, shared }.write(now.world(), &mut out);
        out.finish().to_vec()
    });
    assert_eq!(alone, sharing, "sharing deltas between clients changes no bit");
    alone
}

fn decode(layouts: &[Layout], bytes: &[u8], now: &Sent, got: &[&Sent], acked: usize) -> Result<Snapshot, WireError> {
    let mut reader = SnapshotReader {
        layouts,
        rate: RATE,
        tick: now.frame.tick(),
        viewer: now.viewer,
        baseline: got[..acked].last().and_then(|sent| sent.received.as_ref()),
        newest: got.last().and_then(|sent| sent.received.as_ref()),
        earlier: |tick| got.iter().find(|sent| sent.frame.tick() == tick)?.received.as_ref(),
        spent: |_, _, _| {},
    };
    let mut snapshot = Snapshot::default();
    reader.read(&mut BitReader::new(bytes), &mut snapshot, &mut Snapshot::default()).map(|()| snapshot)
}

proptest! {
    #[test]
    fn a_client_decodes_what_it_was_sent(
        ticks in vec((vec(step(), 6), prop::bool::weighted(0.7), 0..3usize, 1..4u32), 1..24),
        damage in any::<(usize, u8)>(),
    ) {
        let layouts = layouts();
        let layout = &layouts[0];
        let mut records = vec![Record(layout.defaults().0.to_vec()); 6];
        let mut history: Vec<Sent> = Vec::new();
        for (index, (steps, arrives, unacknowledged, watched)) in ticks.into_iter().enumerate() {
            let mut now = Sent::after(&steps, &mut records, Tick(u32::MAX - 9) + index as i32, watched, layout);
            let got: Vec<_> = history.iter().filter(|sent| sent.received.is_some()).collect();
            let acknowledged = got.len().saturating_sub(unacknowledged);
            let mut bytes = encode(&layouts, &now, &got[..acknowledged]);
            let snapshot = decode(&layouts, &bytes, &now, &got, acknowledged).unwrap();

            prop_assert_eq!(snapshot.frame().len(), now.selection.present.count_ones());
            for (at, index) in now.selection.present.iter_ones().enumerate() {
                let (sent, read) = (now.frame.at(index), snapshot.frame().at(at));
                prop_assert_eq!((read.identity, snapshot.is_fresh(at)), (sent.identity, now.selection.fresh[index]));
                if snapshot.is_fresh(at) && now.viewer.sees_detail(sent.identity) {
                    prop_assert_eq!(read.record, sent.record);
                } else if snapshot.is_fresh(at) {
                    let public = |record: RecordRef| (record.position(), record.velocity(), layout.get(HEALTH, record));
                    prop_assert_eq!(public(read.record), public(sent.record));
                    prop_assert_eq!((layout.get(AMMO, read.record), read.record.0.last_chunk()), (Value::Int(0), Some(&[0; 4])));
                }
            }

            let at = damage.0 % bytes.len();
            bytes[at] ^= damage.1;
            if let Ok(damaged) = decode(&layouts, &bytes, &now, &got, acknowledged) {
                prop_assert!(damaged.frame().iter().is_sorted_by(|a, b| a.identity.id < b.identity.id));
            }
            now.received = arrives.then_some(snapshot);
            history.push(now);
        }
    }
}

#[test]
fn still_entities_cost_nothing_and_a_steady_walker_a_byte() {
    let layouts = layouts();
    let mut records = vec![Record(layouts[0].defaults().0.to_vec()); 500];
    let steps = vec![Step { exists: true, generation: 0, present: true, fresh: true, change: None }; 500];
    let mut at = |tick: u32| {
        records[9].set_motion(Vec3::X * 0.1 * tick as f32, Vec3::X * 6.0);
        Sent::after(&steps, &mut records, Tick(tick), 0, &layouts[0])
    };
    let (before, now) = (at(0), at(10));
    assert_eq!(encode(&layouts, &now, &[&before]).len(), 4);
}
