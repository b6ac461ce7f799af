//! The nodes that make a level.
