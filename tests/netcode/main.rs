//! Whole matches in virtual time. A test whose name starts with `field_fault` keeps out a fault that users of other
//! netcode have reported. Run with `--nocapture` for the measured figures.

mod abilities;
mod admission;
mod allocation;
mod bad_input;
mod bad_links;
mod ban_files;
mod barrage;
mod bursts;
mod characters;
mod clocks;
mod commands;
mod crowded_snapshots;
mod descriptions;
mod details;
mod exact_state;
mod first_match;
mod hitboxes;
mod interpolation;
mod joining;
mod level_changes;
mod messages;
mod moving_world;
mod ordeal;
mod passwords;
mod prediction;
mod projectiles;
mod reconnecting;
mod relevance;
mod reliability;
mod secrecy;
mod shots;
mod sight;
mod snapshots;
mod steering;
mod weapons;
