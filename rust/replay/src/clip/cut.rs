//! Cuts one clip out of the last seconds of the match.

use std::io;
use std::sync::Arc;

use tickwire_session::{Death, Game, JournalEntry};
use tickwire_wire::{Tick, TickRate};

use super::censor::Censor;
use super::sightings::Sightings;
use super::{SECONDS_BEFORE, Take};
use crate::format::Header;
use crate::writer::Writer;

/// The clip of a death on a tick, from the takes of one level up to the clip's end.
pub(super) fn cut(game: &Arc<Game>, rate: TickRate, kept: &[Take], death: Death, died: Tick) -> io::Result<Vec<u8>> {
    let wanted =
        kept.partition_point(|take| died - take.page.frame.tick() > (SECONDS_BEFORE * rate.per_second()) as i32);
    let is_whole = |take: &Take| take.page.standing.is_some();
    let whole = kept.iter().take(wanted + 1).rposition(is_whole).ok_or(io::ErrorKind::NotFound)?;
    let mut standing = kept[whole].page.standing.clone().expect("it is whole");
    kept.iter().take(wanted + 1).skip(whole + 1).for_each(|take| standing.advance(&take.page));
    let takes = &kept[wanted..];
    let first = takes.first().ok_or(io::ErrorKind::NotFound)?.page.frame.tick();
    let mut header = Header::new(game, &standing.level.name, rate, first);
    header.watched = Some(death.killer);

    let sightings = Sightings::new(game, rate, takes, death);
    let mut censor = Censor::new(game, death, standing);
    let pages = takes.iter().enumerate().map(|(index, take)| {
        let mut page = censor.page(&take.page, &take.more.secrecy, |entity| sightings.shows(game, take, index, entity));
        page.entries
            .extend((page.frame.tick() == died).then(|| JournalEntry::Marked("kill".into(), Some(death.victim))));
        page
    });
    let mut writer = Writer::new(Vec::new(), game.clone(), &header)?;
    writer.write(&pages.collect::<Vec<_>>())?;
    writer.finish()
}
