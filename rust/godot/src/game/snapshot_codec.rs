//! Lets scripts run the snapshot codec on one entity's state.

use godot::builtin::AnyDictionary;
use godot::meta::GodotImmutable;
use godot::prelude::*;
use tickwire_wire::{
    Aim, Base, BitReader, BitWriter, Frequency, Layout, PROTOCOL_VERSION, Record, RecordBuf, TickRate, read_public,
    write_public,
};

use super::{NetGame, key_name, one_of};
use crate::convert;

const BUILT_IN: [&str; 4] = ["position", "velocity", "yaw", "pitch"];

/// The codec of a game's snapshots, to measure what its fields cost or to store an entity's state compactly.
///
/// A match uses the codec by itself, and needs no such resource. A state is a dictionary with any of
/// [code]position[/code], [code]velocity[/code], [code]yaw[/code], [code]pitch[/code] and the type's snapshot fields,
/// detail fields included. Values are clamped and rounded as ghosts get them. A key that a state leaves out has the
/// baseline's value, and one that the baseline leaves out has its default.
///
/// ```gdscript
/// var bytes := codec.encode("soldier", {"health": 75}, {"health": 100})
/// print(codec.decode("soldier", bytes, {"health": 100}).health)  # 75
/// ```
#[derive(GodotClass)]
#[class(tool, init, base = Resource)]
pub struct SnapshotCodec {
    /// The game whose entity types are coded.
    #[export]
    game: Option<Gd<NetGame>>,
}

#[godot_api]
impl SnapshotCodec {
    /// Encodes [param state] as a change from [param baseline]. If either has an unknown key or a value of the wrong
    /// type, it prints an error and returns an empty array.
    #[func]
    fn encode(
        &self,
        type_name: StringName,
        state: AnyDictionary,
        #[opt(default = Baseline::empty())] baseline: Baseline,
    ) -> PackedByteArray {
        let bytes = self.delta(&type_name, &baseline).and_then(|delta| delta.write(&state));
        reported("encode", bytes).as_slice().into()
    }

    /// Decodes what [method encode] made from the same [param baseline], and returns the whole state. If the bytes
    /// are malformed, it prints an error and returns an empty dictionary.
    #[func]
    fn decode(
        &self,
        type_name: StringName,
        bytes: PackedByteArray,
        #[opt(default = Baseline::empty())] baseline: Baseline,
    ) -> VarDictionary {
        let decode = |delta: Delta| Ok(state_of(&delta.layout, &delta.read(bytes.as_slice(), |_, _| {})?));
        reported("decode", self.delta(&type_name, &baseline).and_then(decode))
    }

    /// Returns how many bits each key takes in what [method encode] would make, with [code]yaw[/code] and
    /// [code]pitch[/code] together as [code]aim[/code]. The key [code]other bits[/code] has the rest, so that the
    /// values add up to the size before it is rounded up to bytes.
    #[func]
    fn get_field_bits(
        &self,
        type_name: StringName,
        state: AnyDictionary,
        #[opt(default = Baseline::empty())] baseline: Baseline,
    ) -> VarDictionary {
        reported("get_field_bits", self.delta(&type_name, &baseline).and_then(|delta| delta.costs(&state)))
    }

    /// Returns a number that changes whenever the game's entity fields or messages do, or Tickwire's protocol. Keep it
    /// beside stored bytes, to tell whether they can still be decoded. If the game is invalid, it prints an error and
    /// returns 0.
    #[func]
    fn get_schema_hash(&self) -> i64 {
        let hash = |schema| {
            let digest = GString::from(&format!("{PROTOCOL_VERSION} {schema:?}")).sha256_buffer();
            digest.as_slice().iter().take(8).fold(0, |hash, &byte| hash << 8 | i64::from(byte))
        };
        reported("get_schema_hash", self.described().and_then(|game| game.bind().schema()).map(hash))
    }
}

impl SnapshotCodec {
    fn described(&self) -> Result<&Gd<NetGame>, String> {
        self.game.as_ref().ok_or_else(|| "`game` is empty; set it to a NetGame".into())
    }

    fn delta(&self, type_name: &StringName, Baseline(baseline): &Baseline) -> Result<Delta, String> {
        let game = self.described()?.bind();
        let layout = game.layout(&type_name.to_string())?;
        let baseline = changed(&layout, Record(layout.defaults().0.to_vec()), baseline, "baseline")?;
        Ok(Delta { layout, rate: game.rate()?, baseline })
    }
}

/// A dictionary as an optional argument, which the bindings allow only for a type that vouches for its default.
#[derive(Clone, Debug, GodotConvert)]
#[godot(transparent)]
struct Baseline(AnyDictionary);

impl Baseline {
    fn empty() -> Self {
        Self(VarDictionary::new().into_read_only().upcast_any_dictionary())
    }
}

#[allow(unsafe_code)]
// SAFETY: the only default is `Baseline::empty`, which is read-only and holds nothing that could change.
unsafe impl GodotImmutable for Baseline {}

/// Codes the records of one type against one baseline.
struct Delta {
    layout: Layout,
    rate: TickRate,
    baseline: RecordBuf,
}

impl Delta {
    /// The baseline is taken to be a tick old, as on a perfect link, so that steady motion is as cheap as in a match.
    fn base(&self) -> Base<'_> {
        Base::public(self.baseline.as_ref(), 1)
    }

    fn writer(&self, state: &AnyDictionary) -> Result<BitWriter, String> {
        let record = changed(&self.layout, self.baseline.clone(), state, "state")?;
        let mut out = BitWriter::default();
        write_public(&self.layout, self.rate, self.base(), record.as_ref(), &mut out);
        Ok(out)
    }

    fn write(&self, state: &AnyDictionary) -> Result<Vec<u8>, String> {
        Ok(self.writer(state)?.finish().to_vec())
    }

    fn read(&self, bytes: &[u8], spent: impl FnMut(usize, usize)) -> Result<RecordBuf, String> {
        let (mut record, input) = (self.baseline.clone(), &mut BitReader::new(bytes));
        read_public(&self.layout, self.rate, self.base(), &mut record.0, input, spent)
            .and_then(|()| input.finish())
            .map_err(|error| format!("the bytes are not a state of \"{}\": {error}", self.layout.name()))?;
        Ok(record)
    }

    fn costs(&self, state: &AnyDictionary) -> Result<VarDictionary, String> {
        let mut out = self.writer(state)?;
        let (groups, mut other) = (self.layout.groups(), out.len_bits());
        let mut spent = vec![0; groups.len()];
        self.read(out.finish(), |group, bits| spent[group] = bits)?;

        let mut costs = VarDictionary::new();
        let fields = snapshot_fields(&self.layout).map(|(_, name)| name);
        for name in ["position", "velocity", "aim"].into_iter().chain(fields) {
            let bits: usize =
                groups.iter().zip(&spent).filter(|(group, _)| group.name == name).map(|(_, bits)| bits).sum();
            costs.set(name, bits as i64);
            other = other.saturating_sub(bits);
        }
        costs.set("other bits", other as i64);
        Ok(costs)
    }
}

fn snapshot_fields(layout: &Layout) -> impl Iterator<Item = (usize, &str)> {
    let fields = layout.fields().iter().enumerate();
    fields.filter(|(_, field)| field.frequency == Frequency::Snapshot).map(|(index, field)| (index, &*field.name))
}

/// A record with a dictionary's values written into it.
fn changed(layout: &Layout, mut record: RecordBuf, values: &AnyDictionary, what: &str) -> Result<RecordBuf, String> {
    for (key, given) in values.iter_shared() {
        let name = key_name(&key).unwrap_or_default();
        set(layout, &mut record, &name, &given).map_err(|fault| format!("\"{key}\" in the {what}: {fault}"))?;
    }
    Ok(record)
}

fn set(layout: &Layout, record: &mut RecordBuf, name: &str, given: &Variant) -> Result<(), String> {
    let wrong_type = |wanted: &str| format!("it takes {wanted}, and got {}", crate::refusal::shown(given));
    let vector = || given.try_to().map_err(|_| wrong_type("a Vector3")).and_then(convert::finite);
    let angle = || {
        let number = given.try_to::<f32>().ok().or(given.try_to::<i64>().ok().map(|whole| whole as f32));
        number.filter(|angle| angle.is_finite()).ok_or_else(|| wrong_type("a finite number"))
    };
    match name {
        "position" => record.set_motion(vector()?, record.velocity()),
        "velocity" => record.set_motion(record.position(), vector()?),
        "yaw" => record.set_aim(Aim::new(angle()?, record.aim().pitch())),
        "pitch" => record.set_aim(Aim::new(record.aim().yaw(), angle()?)),
        _ => {
            let Some((index, _)) = snapshot_fields(layout).find(|&(_, known)| known == name) else {
                let known = BUILT_IN.into_iter().chain(snapshot_fields(layout).map(|(_, name)| name));
                return Err(format!("\"{}\" has no such snapshot field; {}", layout.name(), one_of(known)));
            };
            let value = convert::value(&layout.fields()[index].value_type, given)?;
            layout.set(index, record, &value).map_err(|error| error.to_string())?;
        }
    }
    Ok(())
}

fn state_of(layout: &Layout, record: &RecordBuf) -> VarDictionary {
    let mut state = VarDictionary::new();
    state.set("position", convert::vector3(record.position()));
    state.set("velocity", convert::vector3(record.velocity()));
    state.set("yaw", record.aim().yaw());
    state.set("pitch", record.aim().pitch());
    for (index, name) in snapshot_fields(layout) {
        state.set(name, &convert::variant(&layout.get(index, record.as_ref())));
    }
    state
}

fn reported<T: Default>(method: &str, result: Result<T, String>) -> T {
    result.inspect_err(|fault| godot_error!("SnapshotCodec.{method}: {fault}")).unwrap_or_default()
}
