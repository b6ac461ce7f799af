//! Steam, as a game reaches it.

mod account;
mod describe;
mod frame;
mod node;

use std::net::{IpAddr, Ipv4Addr};
use std::rc::Rc;
use std::sync::Arc;

use godot::prelude::*;
pub use node::NetSteam;
use tickwire_runtime::ServerSetup;
use tickwire_steam::SteamId;
use tickwire_steam::api::{Login, ServerLogin};
use tickwire_transport::Dial;
use tickwire_wire::printable;

use crate::session::{Failure, NetSession, SessionPart};
use account::Account;

/// Valve's limit on a game's description.
const GAME_NAME_BYTES: usize = 63;

/// Dials `steam:ID`, and has a server take players over Steam too. If Steam is off, a server goes on without.
pub struct SteamPart;

impl SessionPart for SteamPart {
    fn serve(&self, session: &Gd<NetSession>, setup: &mut ServerSetup) -> Result<(), Failure> {
        let (node, running) = (session.bind().find_part::<NetSteam>(), session.bind().running());
        let Some((mut node, running)) = node.zip(running) else { return Ok(()) };
        let mut steam = node.bind_mut();
        // A dedicated server has no user to sign in on its first frame.
        steam.has_started |= setup.listing.dedicated;
        if setup.is_private || !steam.accept_players {
            return Ok(());
        }
        if setup.listing.dedicated {
            steam.account = None;
            let game = printable(&running.game.core.spec().name, GAME_NAME_BYTES);
            let server = server_login(&steam, setup, game);
            let station = account::sign_in(steam.app_id, |app_id| Ok(Login { app_id, server: Some(server?) }));
            steam.account = Some(Account { station, serves: Some(Rc::downgrade(&running)) });
            steam.has_new_status = true;
        }
        let (max_connections, is_listed) = (setup.max_connections(), steam.list_server && setup.listing.dedicated);
        if let Ok(station) = steam.station() {
            station.serve(&mut setup.entrances, max_connections, is_listed)?;
        }
        Ok(())
    }

    fn dial(&self, session: &Gd<NetSession>, address: &str) -> Result<Option<Arc<dyn Dial>>, Failure> {
        if !address.starts_with("steam:") {
            return Ok(None);
        }
        let server = SteamId::from_address(address).map_err(Failure::Player)?;
        let mut node =
            session.bind().find_part::<NetSteam>().ok_or(Failure::Player("This game does not use Steam.".into()))?;
        let mut steam = node.bind_mut();
        let station = steam.station().map_err(|problem| Failure::Player(format!("Steam is off: {problem}")))?;
        Ok(Some(Arc::new(station.dial(server))))
    }
}

fn server_login(steam: &NetSteam, setup: &ServerSetup, game: String) -> Result<ServerLogin, String> {
    // Steam reads the last port as a request to share the game's socket.
    let query_port = u16::try_from(steam.query_port).ok().filter(|port| (1..u16::MAX).contains(port));
    Ok(ServerLogin {
        game,
        bind: if let Some(IpAddr::V4(address)) = setup.bind { address } else { Ipv4Addr::UNSPECIFIED },
        game_port: setup.address.map_or(0, |address| address.port()),
        query_port: query_port.ok_or(format!("`query_port` must be from 1 to 65534, not {}.", steam.query_port))?,
        token: printable(&steam.server_token.to_string(), usize::MAX),
    })
}
