//! The resources that describe a game.
