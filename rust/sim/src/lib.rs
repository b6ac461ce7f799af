//! The simulation: collision, character movement, hitboxes, navigation and bots.
