//! Whole matches in virtual time.
