//! The fuzz targets on their seeds, mutations and past findings, and a short soak.

mod mutations;
#[path = "../../benches/soak/simulated/mod.rs"]
mod simulated;
mod soak;
#[path = "../../fuzz/src/lib.rs"]
mod targets;
