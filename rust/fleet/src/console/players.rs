//! The console's commands that concern players.

use std::time::Duration;

use tickwire_session::Server;
use tickwire_wire::{EntityId, PlayerInfo, Reason};

use crate::Log;

pub fn status(server: &mut Server, _text: &str, log: &Log) -> Result<(), String> {
    let (level, humans, seats) = (&server.level().name, server.humans(), server.options().max_players);
    let bots = server.players().len() - humans;
    log.write(format!("status level={level:?} players={humans} seats={seats} bots={bots} tick={}", server.tick().0));
    let links: Vec<_> = server.connections().collect();
    for player in server.players() {
        let PlayerInfo { id, name } = &player.info;
        let link = links.iter().find(|link| link.player == *id);
        let state = match link {
            _ if id.is_bot() => "bot=true".into(),
            Some(link) => format!("from={:?} ping_ms={}", player.origin, link.round_trip.as_millis()),
            None => format!("from={:?} playing=false", player.origin),
        };
        let seconds = server.now().saturating_sub(player.joined_at).as_secs();
        log.write(format!("player id={} name={name:?} {state} seconds={seconds}", id.0));
    }
    Ok(())
}

pub fn kick(server: &mut Server, text: &str, log: &Log) -> Result<(), String> {
    let (player, reason) = find(&roster(server), text)?;
    let reason = unquoted(reason);
    log.write(format!("kick id={} name={:?}", player.id.0, player.name));
    server.kick(player.id, Reason::new(if reason.is_empty() { "Removed by the server." } else { reason }));
    Ok(())
}

pub fn ban(server: &mut Server, text: &str, log: &Log) -> Result<(), String> {
    let (player, rest) = find(&roster(server), text)?;
    let (time, reason) = time_and_reason(rest)?;
    let origin = server.player(player.id).map(|player| player.origin.clone()).unwrap_or_default();
    server.ban(player.id, Reason::new(reason), time).map_err(|error| error.to_string())?;
    let time = time.map(|time| format!(" seconds={}", time.as_secs())).unwrap_or_default();
    log.write(format!("ban id={} name={:?} from={origin:?}{time}", player.id.0, player.name));
    Ok(())
}

pub fn bans(server: &mut Server, _text: &str, log: &Log) -> Result<(), String> {
    log.write(format!("bans count={}", server.bans().count()));
    for (origin, ban) in server.bans() {
        let left = ban.until.map(|until| format!(" seconds={}", until.saturating_sub(server.now()).as_secs()));
        log.write(format!("banned name={:?} from={origin:?}{}", ban.name, left.unwrap_or_default()));
    }
    Ok(())
}

pub fn unban(server: &mut Server, text: &str, log: &Log) -> Result<(), String> {
    let origin = unquoted(text);
    if !server.unban(origin) {
        return Err(format!("{origin:?} is not banned; give an origin as `bans` lists it"));
    }
    log.write(format!("unban from={origin:?}"));
    Ok(())
}

fn roster(server: &Server) -> Vec<PlayerInfo> {
    server.players().iter().map(|player| player.info.clone()).collect()
}

fn unquoted(text: &str) -> &str {
    text.strip_prefix('"').and_then(|text| text.strip_suffix('"')).unwrap_or(text)
}

/// The player that a text begins with, and the rest of the text. A bare number is always an id, so that no player can
/// take another's place by its choice of name.
fn find<'a>(roster: &[PlayerInfo], text: &'a str) -> Result<(PlayerInfo, &'a str), String> {
    let quoted = text.strip_prefix('"').and_then(|rest| rest.split_once('"'));
    let (word, rest) = quoted.or_else(|| text.split_once(char::is_whitespace)).unwrap_or((text, ""));
    if word.is_empty() {
        return Err("name a player by its id or its name, which `status` shows".into());
    }
    let id = word.parse().ok().filter(|_| quoted.is_none()).map(EntityId);
    let (lower_word, lower_text) = (word.to_lowercase(), text.to_lowercase() + " ");
    let is_named = |player: &PlayerInfo| player.name.to_lowercase() == lower_word;
    // Without quotes, "Big Bob" may be a name, or Big and a reason.
    let is_longer =
        |player: &PlayerInfo| quoted.is_none() && lower_text.starts_with(&(player.name.to_lowercase() + " "));
    let fits = |player: &&PlayerInfo| id.map_or_else(|| is_named(player) || is_longer(player), |id| player.id == id);
    match Vec::from_iter(roster.iter().filter(fits))[..] {
        [] => Err(format!("there is no player {word:?}; `status` lists them")),
        [player] if id.is_some() || is_named(player) => Ok((player.clone(), rest.trim())),
        [player] => {
            let words = player.name.split(' ').count();
            Ok((player.clone(), text.splitn(words + 1, ' ').nth(words).unwrap_or("").trim()))
        }
        _ => Err(format!("{word:?} fits several players; put the name in quotes, or give an id from `status`")),
    }
}

/// What begins like a number must be a time, since a mistyped one would otherwise make a ban last for good.
fn time_and_reason(text: &str) -> Result<(Option<Duration>, &str), String> {
    if !text.trim_start_matches(['-', '+', '.', ',']).starts_with(|first: char| first.is_ascii_digit()) {
        return Ok((None, unquoted(text)));
    }
    let (word, reason) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    // To the parser `1M` is a month, and to many people a minute.
    match humantime::parse_duration(word).ok().filter(|_| !word.contains('M')).filter(|time| !time.is_zero()) {
        Some(time) => Ok((Some(time), unquoted(reason.trim()))),
        None => Err(format!(
            "{word:?} is not a time; give one such as 90s, 30m, 12h or 7d, and quote a reason that begins with a number"
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Result<(u32, &str), String> {
        let names = ["Zoë", "2", "Big Bob", "Big", "Twin", "twin", "Old Tom"];
        let roster =
            Vec::from_iter(names.iter().zip(2..).map(|(&name, id)| PlayerInfo { id: EntityId(id), name: name.into() }));
        find(&roster, text).map(|(player, rest)| (player.id.0, rest))
    }

    #[test]
    fn a_player_is_found_by_id_or_by_name() {
        assert_eq!(found("2 don't camp"), Ok((2, "don't camp")));
        assert_eq!(found("ZOË"), Ok((2, "")));
        assert_eq!(found(r#""2" a reason"#), Ok((3, "a reason")));
        assert_eq!(found(r#""Big Bob" spam"#), Ok((4, "spam")));
        assert_eq!(found("Big spam"), Ok((5, "spam")));
        assert_eq!(found("old tom spam and more"), Ok((8, "spam and more")));
    }

    #[test]
    fn nobody_is_picked_by_a_guess() {
        for (text, cause) in [("", "name a player"), ("99", "no player"), ("twin", "several"), ("Big Bob", "several")] {
            assert!(found(text).unwrap_err().contains(cause), "{text}");
        }
    }

    #[test]
    fn a_time_needs_its_unit() {
        assert_eq!(time_and_reason("1h30m wall hack"), Ok((Some(Duration::from_secs(5400)), "wall hack")));
        assert_eq!(time_and_reason(r#""2nd offence""#), Ok((None, "2nd offence")));
        assert_eq!(time_and_reason("wall hack"), Ok((None, "wall hack")));
        for text in ["30", "30 minutes", "0s", "5x", ".5h", "-5m", "1M", "99999999999999999999d"] {
            assert!(time_and_reason(text).is_err(), "{text}");
        }
    }
}
