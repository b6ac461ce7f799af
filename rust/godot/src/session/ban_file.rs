//! Gives a server the bans of earlier matches, and has its own stored.

use godot::prelude::*;
use tickwire_fleet::BanKeeper;

use super::{Failure, NetSession, ServerSetup};
use crate::convert::system_path;

pub(super) fn serve(session: &Gd<NetSession>, setup: &mut ServerSetup) -> Result<(), Failure> {
    let path = session.bind().ban_file.clone();
    if !setup.is_private && !path.is_empty() {
        let report = |problem: String| godot_error!("{problem}");
        let (keeper, bans) = BanKeeper::open(system_path(&path), report).map_err(Failure::Player)?;
        setup.options.bans = bans;
        setup.companions.push(Box::new(keeper));
    }
    Ok(())
}
