//! Tests of the transports through their public API. All real traffic stays on loopback.

mod encryption;
mod link_simulator;
mod pair;
mod queues;
mod real_sockets;
mod server_queries;
mod virtual_enet;
