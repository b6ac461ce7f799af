//! Recordings and kill cams, in virtual time. The measurements are ignored tests: see `figures.rs`.

mod bad_files;
mod bodies;
mod changed_games;
mod figures;
mod folders;
mod kill_cams;
mod playback;
mod studio;
