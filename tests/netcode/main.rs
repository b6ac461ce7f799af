//! Whole matches in virtual time. A test whose name starts with `field_fault` keeps out a fault that users of other
//! netcode have reported. Run with `--nocapture` for the measured figures.

mod first_match;
