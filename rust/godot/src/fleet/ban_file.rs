//! Gives a server the bans of earlier matches, and has its own stored.

use godot::prelude::*;
use tickwire_fleet::BanKeeper;
use tickwire_runtime::ServerSetup;

use crate::convert::system_path;
use crate::session::{Failure, NetSession, SessionPart};

/// Has a server that others can join use [`NetSession::ban_file`].
pub struct BanPart;

impl SessionPart for BanPart {
    fn serve(&self, session: &Gd<NetSession>, setup: &mut ServerSetup) -> Result<(), Failure> {
        let path = session.bind().ban_file.clone();
        if !setup.is_private && !path.is_empty() {
            let report = |problem: String| godot_error!("{problem}");
            let (keeper, bans) = BanKeeper::open(system_path(&path), report).map_err(Failure::Player)?;
            setup.options.bans = bans;
            setup.companions.push(Box::new(keeper));
        }
        Ok(())
    }
}
