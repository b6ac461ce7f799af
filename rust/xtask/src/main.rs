//! Sets up, builds, plays, tests and lints the project.

fn main() {}
