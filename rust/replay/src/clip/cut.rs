//! Cuts one clip. It holds the killer's detail and nobody else's, no private message, and no command.

use std::io;
use std::sync::Arc;

use tickwire_session::{Death, Game, Happening, Page, Standing};
use tickwire_wire::{Audience, Entity, EntityId, Identity, Occurrence, OccurrenceKind, Tick, TickRate, Value};

use super::sightings::Sightings;
use super::{SECONDS_BEFORE, Take};
use crate::format::Header;
use crate::writer::Writer;

fn drop_detail(game: &Game, killer: EntityId, entity: Identity, values: &mut Vec<(usize, Value)>) {
    let fields = game.layout_of(entity).fields();
    values.retain(|(field, _)| entity.owner == Some(killer) || fields[*field].audience == Audience::Public);
}

fn censor(
    game: &Game,
    killer: EntityId,
    page: &Page,
    standing: Option<Standing>,
    shows: impl Fn(Identity) -> bool,
) -> Page {
    let mut shown = Page { standing, is_cut: page.is_cut, happenings: page.happenings.clone(), ..Page::default() };
    shown.frame.reset(page.frame.tick());
    for Entity { identity, record } in page.frame.iter().filter(|entity| shows(entity.identity)) {
        let words = shown.frame.push(identity, record);
        if identity.owner != Some(killer) {
            game.layout_of(identity).clear_detail(words);
        }
    }
    for (&entity, values) in shown.standing.iter_mut().flat_map(|standing| &mut standing.entities) {
        drop_detail(game, killer, entity, values);
    }
    shown.happenings.retain_mut(|happening| match happening {
        Happening::Spawned(spawned) => {
            drop_detail(game, killer, spawned.entity, &mut spawned.values);
            true
        }
        Happening::Changed(changed) => {
            drop_detail(game, killer, changed.entity, &mut changed.values);
            !changed.values.is_empty()
        }
        Happening::Message { to, .. } => to.is_none(),
        Happening::Marked(..) => false,
        Happening::Joined(_) | Happening::Left(..) | Happening::Despawned(_) | Happening::RoundEnd(_) => true,
    });
    // As in a live match, a projectile can be seen from anywhere.
    let is_shown = |each: &&Occurrence| {
        matches!(each.kind, OccurrenceKind::Launch { .. } | OccurrenceKind::Impact(_))
            || shown.frame.index_of_id(each.source.entity).is_some()
    };
    shown.occurrences = page.occurrences.iter().filter(is_shown).copied().collect();
    shown
}

/// The clip of a death on a tick, from the takes of one level up to the clip's end.
pub(super) fn cut(game: &Arc<Game>, rate: TickRate, kept: &[&Take], death: Death, died: Tick) -> io::Result<Vec<u8>> {
    let wanted =
        kept.partition_point(|take| died - take.page.frame.tick() > (SECONDS_BEFORE * rate.per_second()) as i32);
    let is_whole = |take: &&Take| take.page.standing.is_some();
    let whole = kept.iter().take(wanted + 1).rposition(is_whole).ok_or(io::ErrorKind::NotFound)?;
    let mut standing = kept[whole].page.standing.clone().expect("it is whole");
    kept.iter().take(wanted + 1).skip(whole + 1).for_each(|take| standing.advance(&take.page));
    let takes = &kept[wanted..];
    let first = takes.first().ok_or(io::ErrorKind::NotFound)?.page.frame.tick();
    let mut header = Header::new(game, &standing.level.name, rate, first);
    header.watched = Some(death.killer);

    let (sightings, mut opening) = (Sightings::new(game, rate, takes, death), Some(standing));
    let pages = takes.iter().enumerate().map(|(index, take)| {
        let standing = opening.take().or_else(|| take.page.standing.clone());
        let mut page =
            censor(game, death.killer, &take.page, standing, |entity| sightings.shows(game, take, index, entity));
        page.happenings
            .extend((page.frame.tick() == died).then(|| Happening::Marked("kill".into(), Some(death.victim))));
        page
    });
    let mut writer = Writer::new(Vec::new(), game.clone(), &header)?;
    writer.write(&pages.collect::<Vec<_>>())?;
    writer.finish()
}
