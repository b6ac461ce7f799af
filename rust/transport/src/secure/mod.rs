//! Encryption: a standard handshake, and sealed datagrams beneath ENet.

pub mod noise;
