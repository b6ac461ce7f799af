//! The master server list, from both sides.

use tickwire_steam::api::{Entry, Notice};
use tickwire_steam::{ListedServer, MAX_SERVERS, News, SteamId};
use tickwire_transport::{PlayerInfo, ServerInfo, Service};

use crate::stage::*;

fn info(game: &str) -> ServerInfo {
    let players = [false, true, false].map(|is_bot| PlayerInfo { is_bot, ..PlayerInfo::default() }).into();
    let (name, level, version) = ("Back\nyard".into(), "é".repeat(40), "7".into());
    ServerInfo {
        name,
        level,
        game: game.into(),
        version,
        players,
        max_players: 6,
        has_password: true,
        ..Default::default()
    }
}

fn serve(stage: &mut Stage, game: &str, is_listed: bool) -> (SteamId, usize) {
    let server = stage.sign_in(&server_login());
    let listener = stage.station(server).listen(Service::Game, 4, is_listed).unwrap();
    let end = stage.add(Box::new(listener));
    stage.ends[end].transport.advertise(&info(game));
    stage.run(20);
    (server, end)
}

fn browse(stage: &mut Stage, user: SteamId) -> Vec<ListedServer> {
    stage.station(user).browse("Duel").unwrap();
    stage.run(20);
    let servers = stage.station(user).servers().to_vec();
    assert_eq!(stage.news(user), Vec::from_iter(servers.iter().cloned().map(News::Server)));
    servers
}

#[test]
fn a_search_finds_the_listed_servers_of_its_own_game() {
    let mut stage = Stage::default();
    let [user] = stage.users();
    let (id, _) = serve(&mut stage, "Duel", true);
    serve(&mut stage, "Duel", false);
    serve(&mut stage, "Heist", true);
    let [found] = browse(&mut stage, user).try_into().unwrap();
    assert_eq!((found.id, &*found.name, found.level, &*found.version), (id, "Backyard", "é".repeat(15), "7"));
    assert_eq!((found.players, found.bots, found.max_players, found.has_password), (2, 1, 6, true));
}

#[test]
fn the_entry_follows_the_match_and_ends_with_it() {
    let mut stage = Stage::default();
    let [user] = stage.users();
    let (_, end) = serve(&mut stage, "Duel", true);
    stage.ends[end].transport.advertise(&ServerInfo { players: Vec::new(), ..info("Duel") });
    stage.run(1);
    assert_eq!(browse(&mut stage, user)[0].players, 0);
    stage.drop_end(end);
    stage.run(1);
    assert_eq!(browse(&mut stage, user), []);
}

#[test]
fn stale_repeated_foreign_and_surplus_answers_are_left_out() {
    let mut stage = Stage::default();
    let [user] = stage.users();
    stage.station(user).browse("Duel").unwrap();
    stage.station(user).browse("Duel").unwrap();
    let ours = format!("humans:x,tickwire:{:016x}", xxhash_rust::xxh3::xxh3_64(b"Duel"));
    let answers = [(1, 9001, &*ours), (2, 9002, "tickwire:0"), (2, 0, &ours), (2, 1, &ours)];
    for (attempt, id, tags) in answers.into_iter().chain((1..600).map(|id| (2, id, &*ours))) {
        let (name, map) = ("\u{1b}[2J".into(), String::new());
        let entry = Entry { name, map, tags: tags.into(), bots: 0, max_players: 0, has_password: false };
        stage.steam.tell(user, Notice::Server { attempt, id: SteamId(id), entry, ping_ms: 0 });
    }
    stage.run(20);
    let servers = stage.station(user).servers();
    assert!(servers.iter().map(|server| server.id.0).eq(1..=MAX_SERVERS as u64));
    assert_eq!((servers[0].name.as_str(), servers[0].players), ("[2J", 0));
}
