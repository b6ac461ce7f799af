//! One conformance suite for every transport, and what is particular to WebSockets. All traffic stays on loopback.

mod conformance;
mod dialling;
mod limits;
mod listening;
mod mixed_match;
#[allow(dead_code, reason = "the transport crate's own tests use the rest")]
#[path = "../../rust/transport/tests/transport/pair.rs"]
mod pair;
mod proxy;
mod slow_reader;
mod ways;
