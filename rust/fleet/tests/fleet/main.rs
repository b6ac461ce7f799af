//! Tests of a dedicated server's parts through their public API. All traffic stays on loopback.

mod agones;
mod config;
