//! A newcomer's way in: the password, then its introduction, then the rules' verdict.

use tickwire_wire::{
    EntityId, Introduction, MAX_PLAYER_NAME_CHARS, PasswordShare, PlayerInfo, Reason, Refusal, ToClient, Token,
    visible_name,
};

use super::conduct::Fault;
use super::peer::Progress;
use super::{Applicant, Server, ServerEvent};
use crate::password::{End, Exchange};

impl Server {
    /// Answers the `Hello` of someone who is not resuming, or says why it may go no further.
    pub(super) fn greet_newcomer(&mut self, index: usize, share: Option<PasswordShare>) -> Result<(), Reason> {
        let peer = &self.roster.peers[index];
        let is_host = peer.id == EntityId::HOST;
        if !is_host {
            self.check_origin(&peer.origin)?;
        }
        let is_locked = !is_host && !self.options().password.is_empty();
        self.roster.peers[index].progress = match (is_locked, share) {
            (false, None) => Progress::Greeted(self.now),
            (true, Some(share)) => self.challenge(index, share)?,
            (true, None) => return Err(Reason::refused(Refusal::PasswordMissing, "This server needs a password.")),
            (false, Some(_)) => {
                let sentence = "This server has no password, so it may not be the one that the password is for.";
                return Err(Reason::refused(Refusal::ServerUnproven, sentence));
            }
        };
        Ok(())
    }

    fn challenge(&mut self, index: usize, theirs: PasswordShare) -> Result<Progress, Reason> {
        self.door.check_guesser(self.now, &self.roster.peers[index].origin)?;
        let secret = self.new_token();
        let peer = &self.roster.peers[index];
        let (exchange, ours) = Exchange::start(End::Server, &self.options().password, &peer.handshake, secret);
        let proofs = exchange.finish(theirs).ok_or_else(|| Fault::Malformed.reason())?;
        self.send_to(peer.connection, &ToClient::Challenge(ours));
        Ok(Progress::Challenged(self.now, proofs))
    }

    /// The client proves first, so that it learns nothing of a guess until the guess has been counted.
    pub(super) fn take_proof(&mut self, index: usize, proof: Token) -> Result<(), Fault> {
        let peer = &mut self.roster.peers[index];
        let Progress::Challenged(_, proofs) = peer.progress else { return Err(Fault::Malformed) };
        match self.door.judge_guess(self.now, &peer.origin, proof == proofs.client) {
            Ok(()) => {
                peer.progress = Progress::Greeted(self.now);
                let connection = peer.connection;
                self.send_to(connection, &ToClient::Proof(proofs.server));
            }
            Err(reason) => self.expel(index, reason),
        }
        Ok(())
    }

    pub(super) fn take_introduction(&mut self, index: usize, introduction: Introduction) -> Result<(), Fault> {
        if !matches!(self.roster.peers[index].progress, Progress::Greeted(_)) {
            return Err(Fault::Malformed);
        }
        if let Err(reason) = self.seat_newcomer(index, introduction) {
            self.expel(index, reason);
        }
        Ok(())
    }

    fn seat_newcomer(&mut self, index: usize, introduction: Introduction) -> Result<(), Reason> {
        let Introduction { name, credentials, seat } = introduction;
        let id = self.roster.peers[index].id;
        let origin = self.roster.peers[index].origin.clone();
        if id != EntityId::HOST {
            // It may have been banned, or the door closed, since its `Hello`.
            self.check_origin(&origin)?;
            self.claim_seat(seat)?;
        }
        let name = if name.is_empty() { format!("Player {}", id.0) } else { name };
        self.roster.peers[index].name.clone_from(&name);
        if self.options().authenticates && id != EntityId::HOST {
            self.roster.peers[index].progress = Progress::Applied(self.now);
            let server_key = self.roster.peers[index].handshake.server.clone();
            let applicant = Applicant { info: PlayerInfo { id, name }, credentials, origin, server_key };
            self.raise(ServerEvent::JoinRequested(applicant));
        } else {
            self.offer_level(index);
        }
        Ok(())
    }

    /// Whether someone still waits for the answer to its [`ServerEvent::JoinRequested`].
    pub fn is_applicant(&self, id: EntityId) -> bool {
        self.roster
            .peer_index(id)
            .is_some_and(|index| matches!(self.roster.peers[index].progress, Progress::Applied(_)))
    }

    /// Lets an applicant join, under this name unless it is blank. One that has gone meanwhile is passed over.
    pub fn admit(&mut self, id: EntityId, name: &str) {
        if let Some(index) = self.roster.peer_index(id).filter(|_| self.is_applicant(id)) {
            if let Some(name) = visible_name(name, MAX_PLAYER_NAME_CHARS) {
                self.roster.peers[index].name = name;
            }
            self.offer_level(index);
        }
    }
}
