//! Bakes rigs from scenes, and poses skeletons from them.
