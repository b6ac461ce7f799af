//! The entities of a block, each as a *track*: a table with a row for each tick of an unbroken run.

use std::collections::BTreeMap;

use tickwire_session::{Game, Page};
use tickwire_wire::{Entity, EntityId, Frequency, Identity, MAX_ENTITIES, RecordBuf};

use super::series::{read_columns, write_columns};
use super::translation::write_identity;
use super::values::{quantise, restore};
use super::{Cursor, MAX_BLOCK_TICKS, Pen, Translation};
use crate::error::{Result, ensure};

struct Track {
    identity: Identity,
    first: usize,
    rows: usize,
    table: Vec<i64>,
}

pub(super) fn write_states(game: &Game, pages: &[&Page], out: &mut Pen) {
    let mut tracks = BTreeMap::<EntityId, Vec<Track>>::new();
    let mut values = Vec::new();
    for (offset, page) in pages.iter().enumerate() {
        for Entity { identity, record } in page.frame.iter() {
            let runs = tracks.entry(identity.id).or_default();
            let open = runs.pop_if(|last| last.identity == identity && last.first + last.rows == offset);
            let mut track = open.unwrap_or(Track { identity, first: offset, rows: 0, table: Vec::new() });
            let columns = &game.columns()[usize::from(identity.kind)];
            columns.measure(record, &mut values);
            track
                .table
                .extend(values.iter().zip(columns.steps()).map(|(value, (_, step))| (value / step).round() as i64));
            let layout = game.layout_of(identity);
            for (index, field) in layout.fields().iter().enumerate() {
                if field.frequency == Frequency::Snapshot {
                    quantise(&field.value_type, &layout.get(index, record), |number| track.table.push(number));
                }
            }
            track.rows += 1;
            runs.push(track);
        }
    }
    out.list(tracks.values().flatten().collect::<Vec<_>>(), |out, track| {
        write_identity(track.identity, out);
        out.count(track.first);
        out.count(track.rows);
        write_columns(&track.table, track.table.len() / track.rows, out);
    });
}

pub(super) fn read_states(translation: &Translation, input: &mut Cursor, pages: &mut [Page]) -> Result<()> {
    const MAX_ROWS: usize = MAX_ENTITIES * MAX_BLOCK_TICKS as usize;
    let (mut table, mut record, mut all_rows) = (Vec::new(), RecordBuf::default(), 0);
    for _ in 0..input.count(MAX_ROWS, "count of tracks")? {
        let (identity, kind) = translation.read_identity(input)?;
        let first = input.count(pages.len(), "track")?;
        let rows = input.count(pages.len() - first, "track")?;
        all_rows += rows;
        ensure(rows > 0 && all_rows <= MAX_ROWS, "track")?;
        read_columns(rows, kind.width, input, &mut table)?;
        let Some(identity) = identity else { continue };
        let layout = translation.game.layout_of(identity);
        record.copy_from(layout.defaults());
        for (index, Page { frame, .. }) in pages[first..first + rows].iter_mut().enumerate() {
            let row = &table[index * kind.width..][..kind.width];
            translation.game.columns()[usize::from(identity.kind)].restore(&mut record, kind.values(row));
            for field in &kind.fields {
                let value = field.column.and_then(|column| field.fit(restore(&field.value_type, &row[column..])));
                if let Some((field, value)) =
                    value.filter(|(field, _)| layout.fields()[*field].frequency == Frequency::Snapshot)
                {
                    layout.set(field, &mut record, &value).expect("the value was fitted to the field");
                }
            }
            let is_in_order = frame.is_empty() || frame.at(frame.len() - 1).identity.id < identity.id;
            ensure(is_in_order && frame.len() < MAX_ENTITIES, "track")?;
            frame.push(identity, record.as_ref());
        }
    }
    Ok(())
}
