//! Whatever a world does and whichever snapshots are lost, the server knows each state that its client holds.

use glam::Vec3;
use proptest::collection::vec;
use proptest::prelude::*;
use tickwire_wire::*;

const RATE: TickRate = TickRate::DEFAULT;
const FIRST_TICK: Tick = Tick(u32::MAX - 9);
const HEALTH: usize = 0;
const AMMO: usize = 1;

fn layout() -> Layout {
    let ammo = Field { audience: Audience::Detail, ..Field::new("ammo", ValueType::Int { min: 0, max: 5000 }) };
    let soldier = vec![Field::new("health", ValueType::Int { min: 0, max: 100 }), ammo];
    let built_in = BuiltIn { detail: vec![("secret", Coding::changes(4, 32, 8))], ..BuiltIn::default() };
    Layout::new("soldier", &built_in, soldier).unwrap()
}

#[derive(Clone, Copy, Debug)]
enum Change {
    Nothing,
    Anything([f32; 3], [f32; 3], u32),
    /// Two of these undo each other.
    Health,
    Ammo,
    Turn,
}

/// What one entity does on one tick, and what the server does with it.
#[derive(Clone, Copy, Debug)]
struct Step {
    exists: bool,
    generation: u8,
    is_present: bool,
    fits: bool,
    need: Need,
    change: Change,
}

const IDLE: Step =
    Step { exists: true, generation: 0, is_present: true, fits: true, need: Need::Exact, change: Change::Nothing };

fn step() -> impl Strategy<Value = Step> {
    let often = || prop::bool::weighted(0.95);
    let anything = (prop::array::uniform3(-4e3f32..4e3), prop::array::uniform3(-120f32..120.0), any::<u32>());
    let change = prop_oneof![
        5 => Just(Change::Nothing),
        1 => anything.prop_map(|(position, velocity, number)| Change::Anything(position, velocity, number)),
        1 => Just(Change::Health),
        1 => Just(Change::Ammo),
        4 => Just(Change::Turn),
    ];
    let need = prop_oneof![3 => Just(Need::Exact), 1 => Just(Need::Sketch), 1 => Just(Need::Nothing)];
    (often(), often(), often(), prop::bool::weighted(0.85), need, change).prop_map(
        |(exists, same, is_present, fits, need, change)| Step {
            exists,
            generation: same.into(),
            is_present,
            fits,
            need,
            change,
        },
    )
}

struct Sent {
    frame: Frame,
    sketches: Frame,
    steps: Vec<Step>,
    contents: Contents,
    received: Option<Snapshot>,
}

impl Sent {
    fn world(&self) -> SentWorld<'_> {
        SentWorld { frame: &self.frame, contents: &self.contents }
    }
}

/// A server and its one client.
struct Link {
    layouts: [Layout; 1],
    records: Vec<RecordBuf>,
    sent: Vec<Sent>,
    acknowledged: Option<usize>,
    writer: SnapshotWriter,
    /// The bits that a roster may take.
    room: usize,
}

impl Link {
    fn new(entities: usize) -> Self {
        let (layouts, writer) = ([layout()], SnapshotWriter::default());
        let records = vec![layouts[0].new_record(); entities];
        Self { layouts, records, sent: Vec::new(), acknowledged: None, writer, room: 8 * MAX_SNAPSHOT_BYTES }
    }

    fn at(&self, tick: Tick) -> &Sent {
        &self.sent[(tick - FIRST_TICK) as usize]
    }

    fn simulate(&mut self, steps: &[Step], watched: u32) -> Sent {
        let ([layout], tick) = (&self.layouts, FIRST_TICK + self.sent.len() as i32);
        let (mut frame, mut sketches, mut selection) = (Frame::default(), Frame::default(), Selection::default());
        frame.reset(tick);
        sketches.reset(tick);
        for (id, (step, record)) in (1..).map(EntityId).zip(steps.iter().zip(&mut self.records)) {
            let before = record.clone();
            let toggled = |field| Value::Int((layout.get(field, before.as_ref()) == Value::Int(0)).into());
            match step.change {
                Change::Nothing => {}
                Change::Anything(position, velocity, number) => {
                    record.set_motion(position.into(), velocity.into());
                    record.set_aim(Aim::new(position[0], velocity[0]));
                    record.set_teleports(number);
                    *record.0.last_chunk_mut().unwrap() = [number; 4];
                }
                Change::Health => layout.set(HEALTH, record, &toggled(HEALTH)).unwrap(),
                Change::Ammo => layout.set(AMMO, record, &toggled(AMMO)).unwrap(),
                Change::Turn => record.set_aim(Aim::new(before.aim().yaw() + 0.1, before.aim().pitch() + 0.01)),
            }
            if step.exists {
                let (identity, mut sketch) =
                    (Identity { id, generation: step.generation, kind: 0, owner: Some(id) }, RecordBuf::default());
                frame.push(identity, record.as_ref());
                sketch.sketch(layout, RATE, tick, [before.as_ref(), record.as_ref()]);
                sketches.push(identity, sketch.as_ref());
                selection.present.push(step.is_present);
            }
        }
        let mut contents = Contents::default();
        contents.presence.select(&selection);
        contents.viewer =
            Viewer { player: EntityId(1), watched: (watched > 1).then_some(EntityId(watched)), ..Viewer::default() };
        Sent { frame, sketches, steps: steps.to_vec(), contents, received: None }
    }

    /// Runs a tick, and returns its snapshot.
    fn send(&mut self, steps: &[Step], watched: u32) -> Vec<u8> {
        let mut now = self.simulate(steps, watched);
        let (mut contents, mut writer) = (std::mem::take(&mut now.contents), std::mem::take(&mut self.writer));
        let places = [self.acknowledged, self.sent.len().checked_sub(1)];
        self.sent.push(now);
        let frame = &self.sent.last().unwrap().frame;
        let compared = places.map(|place| {
            let (sent, mut changes) = (&self.sent[place?], FrameChanges::default());
            changes.fill(&self.layouts, &sent.frame, frame);
            Some((sent.world(), changes))
        });
        let [baseline, previous] =
            compared.each_ref().map(|it| it.as_ref().map(|(world, changes)| Earlier { world: *world, changes }));
        let input = SnapshotInput {
            layouts: &self.layouts,
            rate: RATE,
            frame,
            baseline,
            previous,
            frames: &|tick| Some(&self.at(tick).frame),
            sketches: &|tick| Some(&self.at(tick).sketches),
            reach: 8,
        };
        let step_of = |index: usize| steps[frame.identity_at(index).id.0 as usize - 1];
        let mut outs = [BitWriter::default(), BitWriter::default()];
        // The second time, its deltas are at hand.
        let wanted = contents.presence.clone();
        for out in &mut outs {
            contents.presence = wanted.clone();
            writer.write_roster(&input, &mut contents, |_| self.room, out);
            writer.plan(&input, &mut contents, |index, sketch_age| match step_of(index).need {
                Need::Nothing if sketch_age.is_none() => Need::Sketch,
                need => need,
            });
            let fits = |update: &Update| step_of(update.index()).fits;
            let fates: Vec<_> =
                writer.updates().iter().map(|it| if fits(it) { Fate::Carried } else { Fate::DeferredOpenly }).collect();
            let carried = fates.iter().filter(|&&fate| fate == Fate::Carried).count();
            let framing = writer.most_framing_bits(carried) + writer.most_framing_bits(fates.len() - carried);
            writer.defer(&mut contents, &fates);
            let measured: usize = (0..writer.updates().len()).map(|update| writer.measure(&input, update)).sum();
            let most = out.len_bits() + measured + framing;
            writer.write_states(&input, usize::MAX, out);
            assert!(out.len_bits() <= most);
        }
        let [alone, sharing] = outs.map(|mut out| out.finish().to_vec());
        assert_eq!(alone, sharing, "sharing deltas between clients changes no bit");
        self.writer = writer;
        self.sent.last_mut().unwrap().contents = contents;
        alone
    }

    fn decode(&self, bytes: &[u8]) -> Result<Snapshot, WireError> {
        let now = self.sent.last().unwrap();
        let mut reader = SnapshotReader {
            layouts: &self.layouts,
            rate: RATE,
            tick: now.frame.tick(),
            viewer: now.contents.viewer,
            baseline: self.acknowledged.and_then(|place| self.sent[place].received.as_ref()),
            newest: self.sent.iter().rev().find_map(|sent| sent.received.as_ref()),
            spent: &mut Vec::from_iter(self.layouts.iter().map(|layout| vec![0; layout.groups().len()])),
        };
        let mut snapshot = Snapshot::default();
        reader.read(&mut BitReader::new(bytes), &mut snapshot, &mut ReaderMemory::default()).map(|()| snapshot)
    }

    /// Tells the server of all that the client got before the last `lag` ticks, and checks what it then believes.
    fn acknowledge(&mut self, lag: usize) {
        for place in self.acknowledged.map_or(0, |place| place + 1)..self.sent.len().saturating_sub(lag) {
            let (earlier, [sent, ..]) = self.sent.split_at_mut(place) else { unreachable!() };
            if sent.received.is_some() {
                sent.contents.confirm(&sent.frame, self.acknowledged.replace(place).map(|it| earlier[it].world()));
                self.check(&self.sent[place]);
            }
        }
    }

    fn check(&self, sent: &Sent) {
        let ([layout], snapshot) = (&self.layouts, sent.received.as_ref().unwrap());
        let present: Vec<_> = (0..sent.frame.len()).filter(|&index| sent.contents.presence.contains(index)).collect();
        assert_eq!(snapshot.frame().len(), present.len());
        for (place, index) in present.into_iter().enumerate() {
            let (identity, held) = (sent.frame.identity_at(index), sent.world().held(index));
            assert_eq!(snapshot.frame().identity_at(place), identity);
            let frame = match held {
                Held::Nothing => None,
                Held::Sketch(tick) => Some(&self.at(tick).sketches),
                Held::Exact(tick) => Some(&self.at(tick).frame),
            };
            let believed = frame.map(|frame| frame.at(frame.index_of(identity, index).unwrap()).record);
            let tick = snapshot.tick();
            let public = |it: RecordRef| {
                (it.position_at(tick), it.velocity(), it.aim_at(tick), it.teleports(), layout.get(HEALTH, it))
            };
            assert_eq!(snapshot.record(place).map(public), believed.map(public));
            // A sketch that was lost is taken to coast, and nothing says so.
            if snapshot.is_fresh(place) && sent.steps[identity.id.0 as usize - 1].need != Need::Nothing {
                let (read, truth) = (snapshot.record(place).unwrap(), sent.frame.at(index).record);
                assert_eq!(public(read), public(truth));
                match sent.contents.viewer.sees_detail(identity) {
                    true => assert_eq!(read, truth),
                    false => assert!(read.is_ghost() && layout.get(AMMO, read) == Value::Int(0)),
                }
            }
        }
    }

    /// Runs a tick on a perfect link, and returns the size of its snapshot.
    fn deliver(&mut self, steps: &[Step]) -> usize {
        let bytes = self.send(steps, 0);
        self.sent.last_mut().unwrap().received = Some(self.decode(&bytes).unwrap());
        self.acknowledge(0);
        bytes.len()
    }
}

proptest! {
    #[test]
    fn a_client_decodes_what_it_was_sent(
        ticks in vec((vec(step(), 6), prop::bool::weighted(0.75), 0..5usize, 0..12u32), 1..40),
        room in prop_oneof![Just(140usize), Just(8000)],
        damage in any::<(usize, u8)>(),
    ) {
        let (mut link, mut watched) = (Link { room, ..Link::new(6) }, 0);
        for (steps, arrives, lag, watches) in ticks {
            watched = if watches < 4 { watches } else { watched };
            let mut bytes = link.send(&steps, watched);
            let snapshot = link.decode(&bytes).unwrap();

            let at = damage.0 % bytes.len();
            bytes[at] ^= damage.1;
            if let Ok(damaged) = link.decode(&bytes) {
                prop_assert!(damaged.frame().iter().is_sorted_by(|a, b| a.identity.id < b.identity.id));
            }
            link.sent.last_mut().unwrap().received = arrives.then_some(snapshot);
            link.acknowledge(lag);
        }

        // However it went, a calm spell leaves the client with everything, and the server with nothing to say.
        let sizes: Vec<_> = (0..8).map(|_| link.deliver(&[IDLE; 6])).collect();
        let last = link.sent.last().unwrap().received.as_ref().unwrap();
        prop_assert!((0..6).all(|index| last.is_fresh(index)) && sizes[7] == 1);
    }
}

#[test]
fn still_entities_cost_nothing_and_a_steady_walker_a_byte() {
    let mut link = Link::new(500);
    let mut walk = |tick: u32| {
        link.records[9].set_motion(Vec3::X * 0.125 * tick as f32, Vec3::X * 7.5);
        link.deliver(&[IDLE; 500])
    };
    assert!(walk(0) > 300);
    assert_eq!([walk(1), walk(2)], [3, 3]);
}

#[test]
fn any_half_of_the_most_entities_can_go_in_one_snapshot() {
    for run in 1..4 {
        let mut link = Link { room: usize::MAX / 4, ..Link::new(MAX_ENTITIES) };
        link.deliver(&vec![IDLE; MAX_ENTITIES]);
        let steps: Vec<_> = (0..MAX_ENTITIES).map(|index| Step { exists: index / run % 2 == 0, ..IDLE }).collect();
        assert!(link.deliver(&steps) < MAX_SNAPSHOT_BYTES * 3 / 4);
    }
}
