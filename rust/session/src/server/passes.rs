//! Makes players' tokens from the server's secret, so that the core needs no source of randomness.

use blake2::{Blake2s256, Digest};
use tickwire_wire::{EntityId, Pass, SidePorts, ToClient, Token};

use super::Server;

/// A hash of the parts. BLAKE2 with a secret first part is a sound keyed function.
fn digest(parts: &[&[u8]]) -> Token {
    let mut hash = Blake2s256::new();
    parts.iter().for_each(|part| hash.update(part));
    Token(*hash.finalize().first_chunk().expect("a hash has 32 bytes"))
}

#[derive(Default)]
pub(super) struct Passes {
    made: u64,
    ports: SidePorts,
    /// Whether the tokens that are good have changed since they were last taken.
    pub have_changed: bool,
}

impl Server {
    /// Sets the side channels that players are told of as they join.
    pub fn set_side_ports(&mut self, ports: SidePorts) {
        self.passes.ports = ports;
    }

    /// The side channels that players are told of.
    pub fn side_ports(&self) -> SidePorts {
        self.passes.ports
    }

    /// Each token that opens the side channels, if they have changed since the last call.
    pub fn take_changed_tokens(&mut self) -> Option<Vec<(EntityId, Token)>> {
        let tokens = self.roster.peers.iter().filter_map(|peer| Some((peer.id, peer.token?)));
        std::mem::take(&mut self.passes.have_changed).then(|| tokens.collect())
    }

    pub(super) fn new_token(&mut self) -> Token {
        self.passes.made += 1;
        digest(&[&self.options().secret.0, &self.passes.made.to_le_bytes()])
    }

    /// Gives a member's new connection its pass.
    pub(super) fn send_pass(&mut self, index: usize) {
        let (token, id) = (self.new_token(), self.roster.peers[index].id);
        let Some(resume) = self.player(id).and_then(|player| player.resume) else { return };
        (self.roster.peers[index].token, self.passes.have_changed) = (Some(token), true);
        let grace_seconds = self.grace_of(id).as_secs_f32().ceil() as u16;
        let pass = Pass { token, ports: self.passes.ports, resume, grace_seconds };
        self.send_to(self.roster.peers[index].connection, &ToClient::Pass(pass));
    }
}
