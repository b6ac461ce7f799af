//! What another thread needs to send the players away, if the server's own can no longer do it.

use tickwire_wire::{BitWriter, ConnectionId, Reason, Schema, ToClient};

use super::Server;

impl Server {
    /// Every connection, of players and of those who are still joining.
    pub fn connection_ids(&self) -> impl Iterator<Item = ConnectionId> {
        self.roster.peers.iter().map(|peer| peer.connection)
    }

    /// The control packet that ends any connection with a reason.
    pub fn goodbye(reason: &Reason) -> Vec<u8> {
        let mut writer = BitWriter::default();
        ToClient::Goodbye(reason.clone()).write(&Schema::default(), &mut writer);
        writer.finish().to_vec()
    }
}
