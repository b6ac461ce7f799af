//! Sends each client the tick's shots, launches, impacts and effects, but for those that it may not know of.

use glam::Vec3;
use tickwire_wire::{
    BitWriter, Channel, ConnectionId, Contact, EntityId, Hold, Launch, Life, MAX_OCCURRENCES_PER_PACKET, Occurrence,
    OccurrenceKind, Source, Tick, write_occurrences,
};

use super::ServerEntity;
use super::delivery::Post;
use super::peer::{Peer, Seat};
use super::relevance::{Onlooker, Ruling, can_be_culled};
use super::replication::{News, Truth};
use crate::outbox::Outbox;
use crate::settings::MAX_SNAPSHOT_INTERVAL;

/// Some projectiles, in an order that can be searched.
#[derive(Default)]
struct Sources(Vec<Source>);

impl Sources {
    fn order(source: &Source) -> (EntityId, u32, u8) {
        (source.entity, source.command.0, source.index)
    }

    fn contains(&self, source: Source) -> bool {
        self.0.binary_search_by_key(&Self::order(&source), Self::order).is_ok()
    }

    fn replace(&mut self, others: &mut Self) {
        self.0.clear();
        self.0.append(&mut others.0);
        self.0.sort_unstable_by_key(Self::order);
    }
}

/// What one client has not been told of projectiles.
#[derive(Default)]
pub(crate) struct Unseen {
    /// Those that it knows nothing of.
    launches: Sources,
    /// Those of which it does not know what carries them.
    carriers: Sources,
}

impl Unseen {
    fn is_empty(&self) -> bool {
        self.launches.0.is_empty() && self.carriers.0.is_empty()
    }
}

/// What one client gets of a tick. Its memory is used again for the next.
#[derive(Default)]
pub(super) struct Hearing {
    heard: Vec<Occurrence>,
    unseen: Unseen,
}

fn send_all(
    occurrences: &[Occurrence],
    tick: Tick,
    steered: Option<EntityId>,
    to: impl Iterator<Item = ConnectionId> + Clone,
    writer: &mut BitWriter,
    outbox: &mut Outbox,
) {
    let mut rest = occurrences;
    while !rest.is_empty() {
        // A shot is counted once, so its pellets must come together.
        let can_end = |&end: &usize| rest.get(end).is_none_or(|next| !next.kind.is_sequel());
        let most = rest.len().min(MAX_OCCURRENCES_PER_PACKET);
        let packet;
        (packet, rest) = rest.split_at((1..=most).rev().find(can_end).unwrap_or(most));
        write_occurrences(tick, steered, packet, writer.clear());
        outbox.broadcast(to.clone(), Channel::Shots, Life::Fleeting, writer.finish());
    }
}

fn distance_to_line(ear: Vec3, from: Vec3, to: Vec3) -> f32 {
    let path = to - from;
    let along = (ear - from).dot(path) / path.length_squared().max(f32::MIN_POSITIVE);
    ear.distance(from + path * along.clamp(0.0, 1.0))
}

impl Seat {
    /// Whether its client takes an occurrence of this tick for its own, and so counts it.
    fn is_own(&self, player: EntityId, source: Source) -> bool {
        source.entity == player || Some(source.entity) == self.steered
    }
}

/// Judges a tick's occurrences for one client.
struct Listener<'a> {
    truth: Truth<'a>,
    news: &'a News,
    seat: &'a Seat,
    onlooker: Onlooker<'a>,
}

impl Listener<'_> {
    /// The entities that had an id on this tick. A character may have been despawned, and the next one spawned.
    fn bearers(&self, id: EntityId) -> impl Iterator<Item = &ServerEntity> {
        let despawned = &self.news.despawned;
        let from = despawned.partition_point(|entity| entity.identity().id < id);
        let gone = despawned[from..].iter().take_while(move |entity| entity.identity().id == id);
        self.truth.entities.get(id).into_iter().chain(gone)
    }

    fn is_denied(&self, id: EntityId) -> bool {
        self.bearers(id).any(|entity| self.onlooker.is_denied(entity))
    }

    /// Whether distance or a wall keeps an entity from the client. One that no snapshot has judged yet may be kept.
    fn is_culled(&self, entity: &ServerEntity) -> bool {
        let Truth { stage, options, history, tick, .. } = self.truth;
        let kind = stage.game.type_of(entity.identity());
        if self.onlooker.carrier_needed(entity).is_some_and(|carrier| self.is_culled(&self.truth.entities.0[carrier])) {
            return true;
        }
        if self.onlooker.ruling(entity) == Ruling::Always || !kind.is_some_and(|it| can_be_culled(it, options)) {
            return false;
        }
        let history = &history.frames;
        let recent = (1..=MAX_SNAPSHOT_INTERVAL).filter_map(|age| self.seat.sender.log.world(history, tick - age));
        let mut worlds = self.seat.sender.last_world(history).into_iter().chain(recent);
        let was_sent = worlds.find_map(|world| {
            let index = world.frame.index_of_id(entity.identity().id)?;
            (world.frame.at(index).identity == entity.identity()).then(|| world.contents.presence.contains(index))
        });
        was_sent != Some(true)
    }

    /// Whether it gets something that an entity did along a line.
    fn hears(&self, id: EntityId, from: Vec3, to: Vec3) -> bool {
        let ear = self.onlooker.eyes.map(|eyes| eyes.record.position());
        let is_near = ear.is_some_and(|ear| distance_to_line(ear, from, to) <= self.truth.options.hearing_distance);
        !self.is_denied(id) && (is_near || !self.bearers(id).any(|entity| self.is_culled(entity)))
    }

    /// A contact that does not say that it met a hidden entity.
    fn censor(&self, contact: Contact) -> Contact {
        match contact.target {
            Some(target) if self.is_denied(target) => Contact { point: contact.point, ..Contact::default() },
            _ => contact,
        }
    }

    fn has_hidden_carrier(&self, launch: &Launch) -> bool {
        matches!(launch.hold, Hold::On(carrier) if self.is_denied(carrier))
    }

    /// Whether it has been told of a projectile, in an earlier tick or so far in this one.
    fn knows(&self, hearing: &Hearing, source: Source) -> bool {
        match self.seat.is_new || self.seat.unseen.launches.contains(source) {
            true => hearing.heard.iter().any(|each| each.source == source),
            false => !hearing.unseen.launches.0.contains(&source),
        }
    }

    /// Tells of the projectiles that it has not heard all of, and now may.
    fn catch_up(&self, hearing: &mut Hearing) {
        let Seat { is_new, unseen, .. } = self.seat;
        if !is_new && unseen.is_empty() {
            return;
        }
        for projectile in self.truth.projectiles.iter().filter(|projectile| !projectile.is_new) {
            let Occurrence { source, kind: OccurrenceKind::Launch(launch) } = projectile.launch() else { continue };
            let is_unknown = *is_new || unseen.launches.contains(source);
            if !is_unknown && !unseen.carriers.contains(source) {
                continue;
            }
            let shooter = self.truth.entities.get(source.entity).filter(|it| it.identity() == projectile.shooter);
            if is_unknown && shooter.map_or(projectile.is_secret, |shooter| self.onlooker.is_denied(shooter)) {
                hearing.unseen.launches.0.push(source);
            } else if self.has_hidden_carrier(&launch) {
                hearing.unseen.carriers.0.push(source);
                hearing
                    .heard
                    .extend(is_unknown.then_some(Occurrence { source, kind: OccurrenceKind::Launch(launch.veiled()) }));
            } else {
                hearing.heard.push(Occurrence { source, kind: OccurrenceKind::Launch(launch) });
            }
        }
    }

    fn listen(&self, hearing: &mut Hearing) {
        for &Occurrence { source, mut kind } in &self.news.occurrences {
            let is_heard = match &mut kind {
                // The shooter's own screen drew whatever its shot hit, unless the rewind was cut short.
                OccurrenceKind::Shot { capped: false, .. } if self.seat.is_own(self.onlooker.viewer.player, source) => {
                    true
                }
                OccurrenceKind::Launch(launch) if launch.age > 0 => {
                    let is_known = self.knows(hearing, source);
                    if is_known && self.has_hidden_carrier(launch) {
                        hearing.unseen.carriers.0.push(source);
                        *launch = launch.veiled();
                    }
                    is_known
                }
                // The rules may have hidden what it steered since, and it must get all that it counts.
                OccurrenceKind::Effect { .. } | OccurrenceKind::Launch { .. }
                    if Some(source.entity) == self.seat.steered =>
                {
                    true
                }
                OccurrenceKind::Shot { origin, contact, .. } => {
                    *contact = self.censor(*contact);
                    self.hears(source.entity, *origin, contact.point)
                }
                OccurrenceKind::Effect { position, .. } => self.hears(source.entity, *position, *position),
                // A projectile can be seen from anywhere, so only the rules hide it.
                OccurrenceKind::Launch { .. } if self.is_denied(source.entity) => {
                    hearing.unseen.launches.0.push(source);
                    false
                }
                OccurrenceKind::Launch { .. } => true,
                OccurrenceKind::Impact { contact, .. } => {
                    *contact = self.censor(*contact);
                    self.knows(hearing, source)
                }
            };
            hearing.heard.extend(is_heard.then_some(Occurrence { source, kind }));
        }
    }
}

impl Hearing {
    /// Counts the occurrences that each player's own entities have had, for its snapshot.
    pub fn count_own(occurrences: &[Occurrence], peers: &mut [Peer]) {
        for peer in peers {
            let id = peer.id;
            let Some(seat) = peer.seat_mut() else { continue };
            let is_own =
                |each: &&Occurrence| seat.is_own(id, each.source) && each.is_counted() && !each.kind.is_sequel();
            let count = occurrences.iter().filter(is_own).count();
            seat.own_occurrences = seat.own_occurrences.wrapping_add(count as u8);
        }
    }

    /// Sends the tick's occurrences, written once for all if every client gets the same.
    pub fn send(&mut self, truth: Truth, hides_any: bool, news: &mut News, post: &mut Post) {
        let Post { roster, writer, outbox, .. } = post;
        let is_special = |seat: &Seat| seat.is_new || seat.steered.is_some() || !seat.unseen.is_empty();
        let differs = hides_any && !news.occurrences.is_empty()
            || news.despawned.iter().any(|entity| entity.exposure.is_limited())
            || roster.peers.iter().filter_map(Peer::seat).any(is_special);
        if !differs {
            let playing = roster.peers.iter().filter(|peer| peer.seat().is_some()).map(|peer| peer.connection);
            return send_all(&news.occurrences, truth.tick, None, playing, writer, outbox);
        }
        news.despawned.sort_by_key(ServerEntity::identity);
        for peer in &mut roster.peers {
            let connection = peer.connection;
            let onlooker = Onlooker::of(truth.entities, peer);
            let Some(seat) = peer.seat_mut() else { continue };
            self.heard.clear();
            let listener = Listener { truth, news, seat, onlooker };
            listener.catch_up(self);
            listener.listen(self);
            send_all(&self.heard, truth.tick, seat.steered, [connection].into_iter(), writer, outbox);
            seat.is_new = false;
            seat.unseen.launches.replace(&mut self.unseen.launches);
            seat.unseen.carriers.replace(&mut self.unseen.carriers);
        }
    }
}
