//! The fake's tickets, and its verdicts on them.

use super::{LATENCY, World};
use crate::SteamId;
use crate::api::{Handle, Notice, Verdict};

pub struct Ticket {
    user: SteamId,
    checker: SteamId,
    app_id: u32,
    is_used: bool,
    pub is_cancelled: bool,
}

impl World {
    pub(super) fn issue_ticket(&mut self, user: SteamId, checker: SteamId) -> Handle {
        let (ticket, app_id) = (self.next_handle(), self.accounts[&user].app_id);
        self.tickets.insert(ticket, Ticket { user, checker, app_id, is_used: false, is_cancelled: false });
        let bytes = (!self.faults(user).gets_no_tickets).then(|| ticket.0.to_le_bytes().to_vec());
        self.tell(user, Notice::Ticket { ticket, bytes });
        ticket
    }

    pub(super) fn begin_session(&mut self, checker: SteamId, user: SteamId, bytes: &[u8]) -> Result<(), String> {
        if self.sessions.contains_key(&(checker, user)) {
            return Err("The user already has a session.".into());
        }
        let handle = bytes.try_into().ok().map(u32::from_le_bytes).map(Handle);
        let (faults, app_id) = (self.faults(user), self.accounts[&checker].app_id);
        let verdict = match handle.and_then(|handle| self.tickets.get_mut(&handle)) {
            Some(ticket) if (ticket.user, ticket.checker) == (user, checker) => match ticket {
                Ticket { is_cancelled: true, .. } => Verdict::Cancelled,
                Ticket { is_used: true, .. } => Verdict::Invalid,
                _ if ticket.app_id != app_id => Verdict::OtherGame,
                _ => {
                    ticket.is_used = true;
                    faults.verdict.unwrap_or(Verdict::Good)
                }
            },
            _ => Verdict::Invalid,
        };
        self.sessions.insert((checker, user), handle.filter(|_| verdict == Verdict::Good));
        if !faults.is_never_judged {
            self.tell_after(10 * LATENCY, checker, Notice::Verdict { user, verdict });
        }
        Ok(())
    }

    /// The news goes by another way than packets do, and here it is faster.
    pub(super) fn cancel_ticket(&mut self, handle: Handle) {
        let Some(ticket) = self.tickets.get_mut(&handle).filter(|ticket| !ticket.is_cancelled) else { return };
        ticket.is_cancelled = true;
        let Ticket { user, checker, .. } = *ticket;
        if self.sessions.get(&(checker, user)) == Some(&Some(handle)) {
            self.tell_after(LATENCY / 5, checker, Notice::Verdict { user, verdict: Verdict::Cancelled });
        }
    }

    pub(super) fn cancel_tickets_of(&mut self, user: SteamId) {
        let own = self.tickets.iter().filter(|(_, ticket)| ticket.user == user).map(|(&handle, _)| handle);
        Vec::from_iter(own).into_iter().for_each(|handle| self.cancel_ticket(handle));
    }
}
