//! The low-frequency fields of one entity, one player or the match, and what clients have yet to hear of them.

use tickwire_wire::{Audience, Edit, Field, Frequency, Reference, Value, ValueError};

/// Each method takes the fields that it was made from.
#[derive(Debug)]
pub(crate) struct LowFields {
    /// A value for every field, of which only the low-frequency ones are used.
    values: Vec<Value>,
    /// Each field that has been changed since clients were last told, and what it was then.
    before: Vec<(usize, Value)>,
    /// Whether clients have been told of its holder.
    pub is_announced: bool,
}

fn is_given(field: &Field, detail: bool) -> bool {
    field.frequency == Frequency::Low && (detail || field.audience == Audience::Public)
}

/// Without detail, a value is rounded.
fn as_given(field: &Field, value: &Value, detail: bool) -> Value {
    if detail { value.clone() } else { field.value_type.round(value) }
}

impl LowFields {
    pub fn new(fields: &[Field]) -> Self {
        let values = fields.iter().map(|field| field.default.clone()).collect();
        Self { values, before: Vec::new(), is_announced: false }
    }

    pub fn get(&self, field: usize) -> &Value {
        &self.values[field]
    }

    /// Sets a field, clamped to its range, and tells whether that has changed it.
    pub fn set(&mut self, fields: &[Field], field: usize, value: &Value) -> Result<bool, ValueError> {
        Ok(self.replace(field, fields[field].value_type.conform(value)?))
    }

    fn replace(&mut self, field: usize, value: Value) -> bool {
        let old = std::mem::replace(&mut self.values[field], value);
        let has_changed = old != self.values[field];
        if has_changed && self.before.iter().all(|(other, _)| *other != field) {
            self.before.push((field, old));
        }
        has_changed
    }

    pub fn mentions(&self, test: &mut dyn FnMut(Reference) -> bool) -> bool {
        self.values.iter().any(|value| value.mentions(test))
    }

    /// Clears each reference that passes a test, and returns the fields that had one, as a bit each.
    pub fn forget(&mut self, fields: &[Field], test: &mut dyn FnMut(Reference) -> bool) -> u64 {
        let mut changed = 0;
        for (index, field) in fields.iter().enumerate() {
            if field.value_type.has_references() && self.values[index].mentions(test) {
                let mut value = self.values[index].clone();
                value.forget(test);
                changed |= u64::from(self.replace(index, value)) << index;
            }
        }
        changed
    }

    /// Every value that a receiver may have.
    pub fn whole(&self, fields: &[Field], detail: bool) -> Vec<(usize, Value)> {
        let given = fields.iter().enumerate().filter(|(_, field)| is_given(field, detail));
        given.map(|(index, field)| (index, as_given(field, &self.values[index], detail))).collect()
    }

    pub fn has_news(&self) -> bool {
        !(self.is_announced && self.before.is_empty())
    }

    /// The exact values of the fields that have been changed.
    pub fn changed(&self) -> Vec<(usize, Value)> {
        self.before.iter().map(|&(field, _)| (field, self.values[field].clone())).collect()
    }

    /// What brings a receiver up to date. A change that its rounding hides is left out.
    pub fn edits(&self, fields: &[Field], detail: bool) -> Vec<(usize, Edit)> {
        let edit = |(index, old): &(usize, Value)| {
            let field = Some(&fields[*index]).filter(|field| is_given(field, detail))?;
            let [old, new] = [old, &self.values[*index]].map(|value| as_given(field, value, detail));
            (old != new).then(|| (*index, Edit::between(&field.value_type, &old, &new)))
        };
        self.before.iter().filter_map(edit).collect()
    }

    /// Notes that clients have been told of the values as they now are.
    pub fn mark_announced(&mut self) {
        self.is_announced = true;
        self.before.clear();
    }
}
