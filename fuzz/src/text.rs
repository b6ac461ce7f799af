//! Text from files, command lines and strangers: the config, addresses, keys, and what Steam passes on.

use std::time::Duration;

use tickwire_fleet::{Key, Kind, read_settings};
use tickwire_hub_client::HubAddress;
use tickwire_hub_protocol::RoomCode;
use tickwire_steam::api::{Entry, Lobby, Login, Notice};
use tickwire_steam::fake::FakeSteam;
use tickwire_steam::{LobbyId, Station, SteamId};
use tickwire_transport::{PublicKey, parts};
use tickwire_websocket::Url;
use tickwire_wire::{Token, printable};
use xxhash_rust::xxh3::xxh3_64;

use super::Target;

pub const TARGET: Target = Target { name: "text", seeds, run };
const CONFIG: u8 = 0;
const FLAGS: u8 = 1;
const ADDRESS: u8 = 2;
const STEAM: u8 = 3;

fn seeds() -> Vec<Vec<u8>> {
    let tags = format!("tickwire:{:016x},version:1,humans:3", xxh3_64(b"game"));
    let plan = r#"{"round":1,"by":1,"address":"steam:7","key":"","tickets":[[76561197960265729,"00"]]}"#;
    let (key, token) = ("ab".repeat(32), "cd".repeat(16));
    let addresses =
        ["[::1]:80", "yard.invalid:9", "wss://yard.invalid:1/a?b=c", "steam:7", "+connect_lobby 9", &key, &token];
    let texts = [
        (
            CONFIG,
            "\u{feff}# a\r\nport = 9\nname = 'x'\nlisted=on\nbind=::1\nrecord=a/b\n[rules]\nspeed=1.5\nmode=duel\n[tags]\na=b",
        ),
        (FLAGS, "--port 9 --listed --tags.a=b --RULES.mode duel --record off"),
        (STEAM, &tags),
        (STEAM, plan),
    ];
    let all = texts.into_iter().chain(addresses.map(|text| (ADDRESS, text)));
    all.map(|(choice, text)| [&[choice], text.as_bytes()].concat()).collect()
}

/// Counts the values that were read.
fn run(input: &[u8]) -> u64 {
    let Some((choice, bytes)) = input.split_first() else { return 0 };
    let text = String::from_utf8_lossy(bytes);
    match choice % 4 {
        CONFIG => configure(bytes, ""),
        FLAGS => configure(b"", &text),
        ADDRESS => address(&text),
        _ => steam(&text),
    }
}

fn configure(file: &[u8], flags: &str) -> u64 {
    let keys = [
        ("port", Kind::Whole(0, 65535)),
        ("name", Kind::Text(16)),
        ("listed", Kind::Switch),
        ("bind", Kind::Address),
        ("record", Kind::Path),
        ("rules.speed", Kind::Number(0.0, 9.0)),
        ("rules.mode", Kind::Choice(vec!["duel".into()])),
        ("tags.*", Kind::Text(16)),
    ];
    let folder = std::env::temp_dir();
    let name = format!("tickwire-fuzz-{}-{:?}.cfg", std::process::id(), std::thread::current().id());
    std::fs::write(folder.join(&name), file).expect("the temporary folder takes a file");
    // The last --config is the only one that is read, so no input can name another file.
    let arguments = Vec::from_iter(flags.split_whitespace().chain(["--config", &name]).map(String::from));
    let settings = read_settings(&keys.map(|(name, kind)| Key { name: name.into(), kind }), &arguments, &folder);
    std::fs::remove_file(folder.join(&name)).expect("the file is there");
    settings.map_or_else(
        |error| {
            assert!(!error.to_string().contains('\n'), "an error is one line");
            0
        },
        |settings| settings.len() as u64,
    )
}

/// Nothing here looks a name up, or dials.
fn address(text: &str) -> u64 {
    let url = text.parse::<Url>().inspect(|url| {
        assert_eq!(url.to_string().parse::<Url>().ok().as_ref(), Some(url), "a URL reads back");
        url.join(text).with_query(text, text);
    });
    let shown = printable(text, 20);
    assert!(shown.len() <= 20 && !shown.contains(char::is_control));
    RoomCode::from_typed(text);
    let read = [
        url.is_ok(),
        parts::Target::parse(text, 1).is_ok(),
        HubAddress::new(text, "game").is_ok(),
        text.parse::<PublicKey>().is_ok(),
        text.parse::<Token>().is_ok(),
        SteamId::from_address(text).is_ok(),
        LobbyId::from_arguments(text.split(' ')).is_some(),
    ];
    read.into_iter().map(u64::from).sum()
}

/// The text is a listed server's fields, and a party's data.
fn steam(text: &str) -> u64 {
    let steam = FakeSteam::default();
    let account = steam.sign_in(&Login { app_id: 480, server: None });
    let (me, (mut station, mut pump), mut now) = (account.id(), Station::by_hand(account), Duration::ZERO);
    let mut settle = |station: &mut Station| {
        for _ in 0..3 {
            now += Duration::from_millis(10);
            pump.turn(now);
            while station.poll(now).is_some() {}
        }
    };
    settle(&mut station);
    station.party_mut().create(Duration::ZERO, 2).expect("the queue is empty");
    station.browse("game").expect("the queue is empty");
    settle(&mut station);
    let lobby = station.party().lobby().expect("the party was made").clone();
    steam.tell(me, Notice::Lobby(Lobby { owner: SteamId(1), data: text.into(), ..lobby }));
    let entry =
        Entry { name: text.into(), map: text.into(), tags: text.into(), bots: 0, max_players: 2, has_password: false };
    steam.tell(me, Notice::Server { attempt: 1, id: SteamId(1), entry, ping_ms: 0 });
    settle(&mut station);
    station.servers().len() as u64 + u64::from(station.party().destination().is_some())
}
