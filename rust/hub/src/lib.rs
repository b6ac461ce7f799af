//! The hub: a directory of servers, quick play, and rooms with a relay. It knows nothing of any game, and never
//! connects out.
//!
//! `state` is the logic, with time as an argument, and `net` joins it to sockets.

mod net;
mod options;
mod state;

pub use net::Hub;
pub use options::{Options, USAGE};
/// For the fuzzer.
#[doc(hidden)]
pub use state::{Output, Parting, PeerId, State};
