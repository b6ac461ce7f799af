//! One peer list over every transport, and Godot's own multiplayer packets on it.

use std::collections::{BTreeSet, VecDeque};
use std::rc::{Rc, Weak};
use std::time::Duration;

use godot::classes::multiplayer_peer::{ConnectionStatus, TransferMode};
use godot::classes::{IMultiplayerPeerExtension, MultiplayerPeerExtension};
use godot::global::Error;
use godot::prelude::*;
use tickwire_runtime::Order;
use tickwire_transport::Link;
use tickwire_wire::{EntityId, MAX_RELIABLE_BYTES, MAX_UNRELIABLE_BYTES};

use crate::names;
use crate::refusal::OrReport;
use crate::session::{Running, describe_traffic};

/// The most bytes that wait to be polled, counting a fixed cost for each packet. They are read every frame once this
/// is a multiplayer peer, so only packets that nobody listens for are ever dropped.
const MAX_WAITING_BYTES: usize = 32 << 20;
const PACKET_COST: usize = 64;

/// A link of so many milliseconds and percent, or why there can be none.
pub fn link_of(lag_ms: f64, jitter_ms: f64, percents: [f32; 3]) -> Result<Link, String> {
    let time =
        |ms: f64| Duration::try_from_secs_f64(ms / 1000.0).map_err(|_| format!("{ms} is not a number of milliseconds"));
    let [loss, duplication, reordering] = percents.map(|percent| percent / 100.0);
    let link = Link { lag: time(lag_ms)?, jitter: time(jitter_ms)?, loss, duplication, reordering, narrows: None };
    link.validate().map(|()| link).map_err(|error| error.to_string())
}

/// A session's connections: their traffic, a simulator of bad links, and a peer for Godot's own multiplayer.
///
/// On a server, the simulated link applies to every player, the host's own included. To use `@rpc` and
/// [MultiplayerSpawner], assign it to [member MultiplayerAPI.multiplayer_peer] after starting the session. Peer 1 is
/// then the main thread of the hosting process, and each player's peer id is its player id.
#[derive(GodotClass)]
#[class(init, tool, base = MultiplayerPeerExtension)]
pub struct HostTransport {
    /// Milliseconds to add to the round trip, up to 4,000.
    #[var(set = set_lag_ms)]
    lag_ms: f64,
    /// The spread of each packet's delay, in milliseconds, up to 1,000.
    #[var(set = set_jitter_ms)]
    jitter_ms: f64,
    /// The share of packets to lose, each way.
    #[var(set = set_loss_percent)]
    loss_percent: f32,
    /// The share of packets to deliver twice.
    #[var(set = set_duplication_percent)]
    duplication_percent: f32,
    /// The share of packets to deliver out of order.
    #[var(set = set_reordering_percent)]
    reordering_percent: f32,
    pub link: Link,
    running: Weak<Running>,
    /// This process's peer id, once it has one.
    own_id: Option<EntityId>,
    peers: BTreeSet<EntityId>,
    /// The peers that Godot has been told of.
    told: BTreeSet<EntityId>,
    inbox: VecDeque<(EntityId, bool, Vec<u8>)>,
    inbox_bytes: usize,
    target: i32,
    #[init(val = TransferMode::RELIABLE)]
    mode: TransferMode,
    channel: i32,
    base: Base<MultiplayerPeerExtension>,
}

#[godot_api]
impl HostTransport {
    /// The ids of the peers that this process is connected to: on a server each guest, and on a client 1.
    #[func]
    fn get_peer_ids(&self) -> PackedInt32Array {
        self.peers.iter().map(|peer| peer.0 as i32).collect()
    }

    /// The traffic with one player or, with 0, with all: `bytes_sent`, `bytes_received`, `packets_sent`,
    /// `packets_received`, `packets_dropped`, `bytes_sent_per_s` and `bytes_received_per_s`. Bytes are the whole UDP
    /// payload. It is empty for an id that is not connected.
    #[func]
    fn get_traffic(&self, #[opt(default = 0)] peer_id: i64) -> VarDictionary {
        let peer = (peer_id != 0).then(|| names::entity_id(peer_id));
        self.running.upgrade().and_then(|running| running.traffic(peer)).map(describe_traffic).unwrap_or_default()
    }

    #[func]
    fn set_lag_ms(&mut self, lag_ms: f64) {
        self.change_link(|this| &mut this.lag_ms, lag_ms);
    }

    #[func]
    fn set_jitter_ms(&mut self, jitter_ms: f64) {
        self.change_link(|this| &mut this.jitter_ms, jitter_ms);
    }

    #[func]
    fn set_loss_percent(&mut self, percent: f32) {
        self.change_link(|this| &mut this.loss_percent, percent);
    }

    #[func]
    fn set_duplication_percent(&mut self, percent: f32) {
        self.change_link(|this| &mut this.duplication_percent, percent);
    }

    #[func]
    fn set_reordering_percent(&mut self, percent: f32) {
        self.change_link(|this| &mut this.reordering_percent, percent);
    }

    /// A value that the simulator refuses leaves the setting as it was.
    fn change_link<T>(&mut self, setting: fn(&mut Self) -> &mut T, value: T) {
        let before = std::mem::replace(setting(self), value);
        let link = link_of(
            self.lag_ms,
            self.jitter_ms,
            [self.loss_percent, self.duplication_percent, self.reordering_percent],
        );
        match link.map(Some).or_report("HostTransport") {
            Some(link) => self.link = link,
            None => *setting(self) = before,
        }
        self.running.upgrade().inspect(|running| running.set_link(self.link));
    }

    pub fn attach(&mut self, running: &Rc<Running>) {
        (self.running, self.own_id) = (Rc::downgrade(running), running.is_server().then_some(EntityId::HOST));
        running.set_link(self.link);
        // An API that still has this peer must hear that the last match's peers went. Any other knows of none.
        if !self.base().has_connections("peer_connected") {
            self.told.clear();
        }
    }

    pub fn detach(&mut self) {
        (self.running, self.own_id, self.inbox_bytes) = (Weak::new(), None, 0);
        self.peers.clear();
        self.inbox.clear();
    }

    /// A client has joined as this player.
    pub fn joined_as(&mut self, player: EntityId) {
        if self.own_id.is_none() {
            self.own_id = Some(player);
        }
        self.set_peer(EntityId::HOST, true);
    }

    pub fn set_peer(&mut self, peer: EntityId, is_connected: bool) {
        if is_connected && Some(peer) != self.own_id {
            self.peers.insert(peer);
        } else {
            self.peers.remove(&peer);
        }
    }

    pub fn deliver(&mut self, from: EntityId, reliable: bool, bytes: Vec<u8>) {
        if self.inbox_bytes < MAX_WAITING_BYTES && !bytes.is_empty() {
            self.inbox_bytes += bytes.len() + PACKET_COST;
            self.inbox.push_back((from, reliable, bytes));
        }
    }
}

#[godot_api]
impl IMultiplayerPeerExtension for HostTransport {
    /// A peer is announced before its first packet, and its going after its last.
    fn poll(&mut self) {
        let present: BTreeSet<_> =
            self.inbox.iter().map(|(from, ..)| *from).chain(self.peers.iter().copied()).collect();
        let changed: Vec<_> = self.told.symmetric_difference(&present).copied().collect();
        self.told = present;
        for peer in changed {
            let signal = if self.told.contains(&peer) { "peer_connected" } else { "peer_disconnected" };
            self.base_mut().emit_signal(signal, &[peer.0.to_variant()]);
        }
    }

    fn get_available_packet_count(&self) -> i32 {
        self.inbox.len() as i32
    }

    fn get_packet_peer(&self) -> i32 {
        self.inbox.front().map_or(0, |(from, ..)| from.0 as i32)
    }

    fn get_packet_mode(&self) -> TransferMode {
        if self.inbox.front().is_none_or(|(_, reliable, _)| *reliable) {
            TransferMode::RELIABLE
        } else {
            TransferMode::UNRELIABLE
        }
    }

    fn get_packet_channel(&self) -> i32 {
        0
    }

    fn get_packet_script(&mut self) -> PackedByteArray {
        let Some((_, _, bytes)) = self.inbox.pop_front() else { return PackedByteArray::new() };
        self.inbox_bytes -= bytes.len() + PACKET_COST;
        bytes.into()
    }

    fn put_packet_script(&mut self, packet: PackedByteArray) -> Error {
        let Some(running) = self.running.upgrade() else { return Error::ERR_UNCONFIGURED };
        if packet.len() > MAX_RELIABLE_BYTES {
            godot_error!("HostTransport: a packet of {} bytes is over the limit of {MAX_RELIABLE_BYTES}", packet.len());
            return Error::ERR_INVALID_PARAMETER;
        }
        let reliable = self.mode == TransferMode::RELIABLE || packet.len() > MAX_UNRELIABLE_BYTES;
        let is_target = |peer: &&EntityId| match self.target {
            target @ 1.. => peer.0 == target as u32,
            but => peer.0 != but.unsigned_abs(),
        };
        self.peers
            .iter()
            .filter(is_target)
            .for_each(|&peer| running.send_engine_packet(peer, reliable, packet.as_slice()));
        Error::OK
    }

    fn get_max_packet_size(&self) -> i32 {
        MAX_RELIABLE_BYTES as i32
    }

    fn set_target_peer(&mut self, peer: i32) {
        self.target = peer;
    }

    fn set_transfer_channel(&mut self, channel: i32) {
        self.channel = channel;
    }

    fn get_transfer_channel(&self) -> i32 {
        self.channel
    }

    fn set_transfer_mode(&mut self, mode: TransferMode) {
        self.mode = mode;
    }

    fn get_transfer_mode(&self) -> TransferMode {
        self.mode
    }

    fn is_server(&self) -> bool {
        self.own_id == Some(EntityId::HOST)
    }

    fn is_server_relay_supported(&self) -> bool {
        true
    }

    fn get_unique_id(&self) -> i32 {
        self.own_id.map_or(0, |id| id.0 as i32)
    }

    fn get_connection_status(&self) -> ConnectionStatus {
        match (self.own_id, self.running.strong_count()) {
            (Some(_), _) => ConnectionStatus::CONNECTED,
            (None, 0) => ConnectionStatus::DISCONNECTED,
            (None, _) => ConnectionStatus::CONNECTING,
        }
    }

    fn disconnect_peer(&mut self, peer: i32, _force: bool) {
        match self.running.upgrade() {
            Some(running) if running.is_server() => running.order(Order::Kick(names::entity_id(peer.into()))),
            _ => self.close(),
        }
    }

    /// The engine may be in the middle of a poll, so leaving waits. A match that has started since is left alone.
    fn close(&mut self) {
        if let Some(running) = self.running.upgrade() {
            let closed = self.running.clone();
            let leave = Callable::from_linked_fn("leave", &running.session, move |_| {
                if let Some(running) = closed.upgrade() {
                    running.session.clone().call("leave", &[]);
                }
            });
            leave.call_deferred(&[]);
        }
    }
}
