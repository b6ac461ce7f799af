//! The node that finds servers.

use std::net::{IpAddr, SocketAddr};

use godot::classes::node::ProcessMode;
use godot::classes::notify::NodeNotification;
use godot::global::Error;
use godot::prelude::*;
use tickwire_transport::parts::Target;
use tickwire_transport::{Discovery, FoundServer, read_local_ip};
use tickwire_wire::{MAX_SERVER_NAME_CHARS, PROTOCOL_VERSION, printable, visible_name};

use crate::game::NetGame;

/// Anyone on the network can answer, so the list has an end.
const MAX_SERVERS: usize = 512;
const MAX_TEXT_BYTES: usize = 127;
const MAX_PORT_COUNT: u16 = 256;

/// Finds servers on this machine and the local network.
///
/// Add it to the tree, call [method refresh], and show each [signal server_found]. Nothing blocks, and it works while
/// the tree is paused. A server is a dictionary with these keys:
/// [code]address[/code] (for [method NetSession.join]), [code]name[/code], [code]level[/code], [code]players[/code]
/// (humans), [code]bots[/code], [code]max_players[/code], [code]dedicated[/code], [code]has_password[/code],
/// [code]ping_ms[/code], and [code]compatible[/code] (whether it speaks this version's protocol).
#[derive(GodotClass)]
#[class(init, base = Node)]
pub struct NetBrowser {
    /// If set, only servers with its [member NetGame.game_name] are listed.
    #[export]
    game: Option<Gd<NetGame>>,
    /// The first port that [method refresh] asks on, and the one that [method query] assumes.
    #[export(range = (1.0, 65535.0, 1.0))]
    #[init(val = 27015)]
    port: i32,
    /// How many ports [method refresh] asks on, from [member port] up, to find several servers on one machine.
    #[export(range = (1.0, 256.0, 1.0))]
    #[init(val = 8)]
    port_count: i32,
    /// The IP address to ask from, or empty for all. With [code]127.0.0.1[/code], nothing leaves this machine.
    #[export]
    bind_address: GString,

    /// Opened on first use, and kept with the address that it is bound to.
    discovery: Option<(Option<IpAddr>, Discovery)>,
    servers: Vec<FoundServer>,
    base: Base<Node>,
}

/// What a script is told, and what is printed.
struct Refusal(Error, String);

#[godot_api]
impl NetBrowser {
    /// Emitted once for each server that answers, until the next [method refresh]. The class's description lists the
    /// keys of [param server].
    #[signal]
    fn server_found(server: VarDictionary);

    /// Empties the list, and asks this machine and the local network. Answers come for up to three seconds. Returns
    /// [constant ERR_INVALID_PARAMETER] for a bad setting, or [constant ERR_CANT_CREATE] if no socket can be opened.
    #[func]
    fn refresh(&mut self) -> Error {
        reported("refresh", self.scan())
    }

    /// Asks one server, which joins the list if it answers. [param address] is an IP address or
    /// [code]localhost[/code], with or without a port: [code]192.168.1.20:27015[/code], or [code][::1]:27015[/code].
    /// Returns an error as [method refresh] does.
    #[func]
    fn query(&mut self, address: GString) -> Error {
        reported("query", self.ask(address.to_string().trim()))
    }

    /// Returns the [code]address[/code] that a server would be listed with, if [method query] were given this text:
    /// [code]127.0.0.1:27015[/code] for [code]udp://localhost/[/code]. It is empty for what cannot be queried.
    #[func]
    fn normalize_address(&self, address: String) -> GString {
        self.locate(&address).map(|found| GString::from(&found.to_string())).unwrap_or_default()
    }

    /// Returns the servers that have answered since the last [method refresh], in that order: at most 512.
    #[func]
    fn get_servers(&self) -> Array<VarDictionary> {
        self.servers.iter().map(describe).collect()
    }
}

#[godot_api]
impl INode for NetBrowser {
    // Notifications reach this class even when a script extends it and has a `_process` of its own.
    fn on_notification(&mut self, what: NodeNotification) {
        match what {
            NodeNotification::READY => {
                self.base_mut().set_process_mode(ProcessMode::ALWAYS);
                self.base_mut().set_process_internal(true);
            }
            NodeNotification::INTERNAL_PROCESS => self.take_answers(),
            _ => {}
        }
    }
}

impl NetBrowser {
    fn scan(&mut self) -> Result<(), Refusal> {
        let (first, count) = (self.first_port()?, setting("port_count", self.port_count, MAX_PORT_COUNT)?);
        self.discovery()?.scan(first..=first.saturating_add(count - 1));
        self.servers.clear();
        Ok(())
    }

    fn ask(&mut self, address: &str) -> Result<(), Refusal> {
        let target = self.locate(address)?;
        if self.source()?.is_some_and(|ip| ip.is_loopback()) && !target.ip().to_canonical().is_loopback() {
            return Err(invalid(format!("{target} cannot be reached from loopback; clear `bind_address`")));
        }
        self.discovery().map(|discovery| discovery.query(target))
    }

    fn locate(&self, address: &str) -> Result<SocketAddr, Refusal> {
        match Target::parse(address, self.first_port()?) {
            Ok(Target::Addresses(found)) => Ok(found[0]),
            _ => Err(invalid(format!(
                "\"{address}\" is not an address; give an IP address or localhost, with or without a port"
            ))),
        }
    }

    fn first_port(&self) -> Result<u16, Refusal> {
        setting("port", self.port, u16::MAX)
    }

    fn source(&self) -> Result<Option<IpAddr>, Refusal> {
        let text = self.bind_address.to_string();
        let unusable = || invalid(format!("`bind_address` is \"{text}\"; give an IP address, or leave it empty"));
        (!text.is_empty()).then(|| read_local_ip(&text).map(|ip| ip.to_canonical()).ok_or_else(unusable)).transpose()
    }

    fn discovery(&mut self) -> Result<&mut Discovery, Refusal> {
        let source = self.source()?;
        let open = match self.discovery.take().filter(|(bound_to, _)| *bound_to == source) {
            Some((_, open)) => open,
            None => Discovery::new(source).map_err(|error| Refusal(Error::ERR_CANT_CREATE, error.to_string()))?,
        };
        Ok(&mut self.discovery.insert((source, open)).1)
    }

    fn take_answers(&mut self) {
        while let Some(server) = self.discovery.as_mut().and_then(|(_, discovery)| discovery.poll()) {
            if self.game.as_ref().is_some_and(|game| game.bind().name() != server.game) {
                continue;
            }
            // A server that has restarted has a new instance at its old address.
            let is_same = |known: &FoundServer| known.instance == server.instance || known.address == server.address;
            if let Some(index) = self.servers.iter().position(is_same) {
                self.servers[index] = FoundServer { address: self.servers[index].address, ..server };
            } else if self.servers.len() < MAX_SERVERS {
                let found = describe(&server);
                self.servers.push(server);
                self.signals().server_found().emit(&found);
            }
        }
    }
}

fn describe(server: &FoundServer) -> VarDictionary {
    let mut keys = VarDictionary::new();
    keys.set("address", server.address.to_string().as_str());
    let name = visible_name(&server.name, MAX_SERVER_NAME_CHARS);
    keys.set("name", name.unwrap_or_else(|| server.address.to_string()).as_str());
    keys.set("level", printable(&server.level, MAX_TEXT_BYTES).as_str());
    keys.set("players", server.players);
    keys.set("bots", server.bots);
    keys.set("max_players", server.max_players);
    keys.set("dedicated", server.dedicated);
    keys.set("has_password", server.has_password);
    keys.set("ping_ms", server.ping.as_secs_f64() * 1000.0);
    keys.set("compatible", server.version == PROTOCOL_VERSION.to_string());
    keys
}

fn setting(property: &str, value: i32, max: u16) -> Result<u16, Refusal> {
    let allowed = u16::try_from(value).ok().filter(|value| (1..=max).contains(value));
    allowed.ok_or_else(|| invalid(format!("`{property}` is {value}, but must be between 1 and {max}")))
}

fn invalid(fault: String) -> Refusal {
    Refusal(Error::ERR_INVALID_PARAMETER, fault)
}

fn reported(method: &str, result: Result<(), Refusal>) -> Error {
    let Err(Refusal(error, fault)) = result else { return Error::OK };
    godot_error!("NetBrowser.{method}: {fault}");
    error
}
