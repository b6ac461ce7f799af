//! Turns what the hub says into signals and into the session's next step. Nothing is borrowed while a handler runs.

use godot::prelude::*;
use tickwire_hub_client::protocol::{Fault, MemberId};
use tickwire_hub_client::{Errand, Notice, Standing};
use tickwire_transport::monotonic_now;

use super::matches::Engagement;
use super::{NetHub, describe};
use crate::session::Failure;

/// The rest wait for the next frame.
const MAX_NOTICES_PER_FRAME: usize = 256;

fn method_of(errand: Errand) -> &'static str {
    match errand {
        Errand::Browse => "refresh",
        Errand::QuickPlay => "quick_play",
        Errand::Reserve => "reserve_seats",
        Errand::Create => "create_room",
        Errand::Join => "join_room",
        Errand::Match => "start_match",
    }
}

impl NetHub {
    pub(super) fn frame(this: &Gd<Self>) {
        this.clone().bind_mut().follow_session();
        Self::follow_listing(this);
        for _ in 0..MAX_NOTICES_PER_FRAME {
            if !this.is_instance_valid() {
                return;
            }
            let host_before = this.bind().room().map(|room| room.host);
            let notice = this.clone().bind_mut().client.as_mut().and_then(|client| client.poll(monotonic_now()));
            let Some(notice) = notice else { return };
            Self::act_on(this, notice, host_before);
        }
    }

    fn follow_listing(this: &Gd<Self>) {
        let mut node = this.clone();
        let mut hub = node.bind_mut();
        let Some(standing) = hub.listing.as_ref().and_then(|watch| watch.poll()) else { return };
        hub.listing.take_if(|_| standing == Standing::Stopped);
        let is_listed = standing == Standing::Listed;
        let has_changed = std::mem::replace(&mut hub.listed, is_listed) != is_listed;
        drop(hub);
        let reason = if let Standing::Unlisted(reason) = standing { reason } else { String::new() };
        if has_changed || !reason.is_empty() {
            Self::emit(this, "listing_changed", &[is_listed.to_variant(), reason.to_variant()]);
        }
    }

    fn act_on(this: &Gd<Self>, notice: Notice, host_before: Option<MemberId>) {
        let version = this.bind().version();
        match notice {
            Notice::Servers { servers, is_last } => {
                let found: Vec<_> = servers.iter().map(|server| describe::server(server, &version)).collect();
                this.clone().bind_mut().servers.extend(servers);
                found.iter().for_each(|server| Self::emit(this, "server_found", &[server.to_variant()]));
                if is_last {
                    Self::emit(this, "refresh_finished", &[]);
                }
            }
            Notice::Seat(server, ticket) => {
                let joined = Self::join_seat(this, server.address(), describe::key(&server.listing.key), ticket);
                Self::conclude(this, "quick_play", joined);
            }
            Notice::Reserved(server, tickets) => {
                let tickets: PackedStringArray = tickets.iter().map(|each| GString::from(&each.to_string())).collect();
                let server = describe::server(&server, &version);
                Self::emit(this, "seats_reserved", &[server.to_variant(), tickets.to_variant()]);
            }
            Notice::Entered(room) => {
                Self::emit(this, "room_joined", &[describe::text(room.code.as_str()).to_variant()]);
                Self::follow_room(this, None);
            }
            Notice::Changed(_) => Self::follow_room(this, host_before),
            Notice::Expelled(reason) => Self::part_from_room(this, &reason),
            Notice::Incoming { url, service, origin } => {
                // A guest who is not accepted is told so by the hub.
                if let Some(adopter) = &this.bind().adopter {
                    adopter.adopt(&url, service, origin);
                }
            }
            Notice::Failed(errand, reason) => {
                if matches!(errand, Errand::QuickPlay | Errand::Reserve) {
                    this.clone().bind_mut().unreachable.clear();
                }
                Self::conclude(this, method_of(errand), Err(Failure::Player(reason)));
            }
        }
    }

    /// Each step looks at the room afresh, since the last step's handlers may have left it.
    fn follow_room(this: &Gd<Self>, host_before: Option<MemberId>) {
        let look = || {
            let hub = this.is_instance_valid().then(|| this.bind())?;
            hub.room().map(|room| (room.host, room.running.as_ref().map(|running| running.number)))
        };
        let Some((host, number)) = look() else { return };
        let announced = this.bind().announced_match;
        let is_over = announced.is_some() && announced != number;
        let (is_hosting, is_guest) = match this.bind().engagement {
            Some(Engagement::Host(_)) => (true, false),
            ref other => (false, matches!(other, Some(Engagement::Guest(_)))),
        };
        if is_hosting && !this.bind().get_is_room_host() {
            Self::disengage(this, "The hub was out of reach for too long, so another player now hosts the room.");
        } else if is_guest && is_over {
            let why = if host_before == Some(host) { Fault::MatchEnded } else { Fault::HostLeft };
            Self::disengage(this, &why.to_string());
        }
        if is_over && look().is_some() {
            this.clone().bind_mut().announced_match = None;
            Self::emit(this, "match_ended", &[]);
        }
        if look().is_some() {
            Self::emit(this, "room_changed", &[]);
        }
        if number.is_some() && number != announced && look().is_some() {
            this.clone().bind_mut().announced_match = number;
            Self::emit(this, "match_started", &[]);
            if look().is_some() && this.bind().auto_join {
                Self::conclude(this, "join_match", Self::join_host(this));
            }
        }
    }

    pub(super) fn part_from_room(this: &Gd<Self>, reason: &str) {
        let had_match = this.clone().bind_mut().announced_match.take().is_some();
        Self::disengage(this, reason);
        if had_match {
            Self::emit(this, "match_ended", &[]);
        }
        Self::emit(this, "room_left", &[reason.to_variant()]);
    }
}
