//! Voice from mouth to ear, in seeded virtual time.

mod capture;
mod files;
mod kit;
mod playback;
mod relay;
