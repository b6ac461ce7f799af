//! Ids, bots, the host's own player, and the hand-over of a character to the AI.

use glam::{Vec2, Vec3};
use tickwire_session::{BuiltInButtons, ClientEvent, Role, RulesError};
use tickwire_sim::{BotMode, Placement};
use tickwire_testkit::skirmish::{DRONE, PISTOL, SOLDIER};
use tickwire_testkit::{Guest, Link, Match, Way, levels, ms, seconds};
use tickwire_wire::{Button, Channel, CommandPacket, EntityId, Reason, ViewTime};

#[test]
fn the_host_is_1_humans_count_up_from_it_and_bots_from_two_billion() {
    let mut game = Match::on(levels::flat());
    let (host, guest) = (game.join_as(Guest { way: Way::Host, ..Guest::default() }), game.join());
    let bots = game.add_bots(2, BotMode::Idle);
    let drone = game.spawn(DRONE, Vec3::ZERO);
    assert_eq!([game.id(host), game.id(guest), bots[0], bots[1]].map(|id| id.0), [1, 2, 2_000_000_000, 2_000_000_001]);
    assert!(!drone.is_player());
    let seen: Vec<_> = game.settle().client(guest).views().iter().map(|view| view.identity.id).collect();
    assert_eq!(seen, [EntityId(1), EntityId(2), bots[0], bots[1], drone]);
}

#[test]
fn a_bot_makes_one_ordinary_command_a_tick_in_the_servers_present() {
    let mut game = Match::on(levels::flat());
    let bot = game.add_bots(1, BotMode::Roam)[0];
    let (start, first) = (game.position_of(bot), game.server().tick() + 1);
    game.referee().dash.commands = Some(Vec::new());
    (0..60).for_each(|_| game.tick());
    let commands = game.referee().dash.commands.take().unwrap();
    let times: Vec<_> = commands.iter().map(|(_, command)| (command.tick, command.view)).collect();
    assert_eq!(times, (0..60).map(|tick| (first + tick, ViewTime::at(first + tick - 1))).collect::<Vec<_>>());
    assert!(game.position_of(bot).distance(start) > 2.0);
}

#[test]
fn the_hosts_commands_are_the_same_bytes_into_the_same_buffer() {
    let mut game = Match::on(levels::flat());
    let host = game.join_as(Guest { way: Way::Host, ..Guest::default() });
    game[host].up.record();
    game.referee().dash.commands = Some(Vec::new());
    game.walk(host, Vec2::Y, seconds(1));
    let mut packets = game[host].up.take();
    packets.retain(|packet| packet.channel == Channel::State);
    let sent: Vec<_> = packets.iter().flat_map(|packet| CommandPacket::read(&packet.bytes).unwrap().commands).collect();
    let ran = game.referee().dash.commands.take().unwrap();
    assert!(ran.len() >= 59 && ran.iter().all(|(_, command)| sent.contains(command)));
    assert_eq!(game.stats(host).corrections, 0);
}

#[test]
fn a_character_handed_to_the_ai_is_a_ghost_until_it_is_handed_back() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(120));
    let player = game.join();
    let (id, start) = (game.id(player), game.position(player));
    game.server().set_ai(id, Some(BotMode::Idle)).unwrap();
    game.settle().tap(player, Button::FIRE);
    game.walk(player, Vec2::Y, seconds(1));
    assert_eq!(game.client(player).view(id).unwrap().role, Role::Ghost);
    assert_eq!((game.position(player), game.referee().shots().len()), (start, 0));

    game.server().set_ai(id, Some(BotMode::Roam)).unwrap();
    game.run(seconds(2));
    assert!(game.drawn(player, id).distance(start) > 2.0);

    game.server().set_ai(id, None).unwrap();
    game.settle();
    assert_eq!(game.client(player).view(id).unwrap().role, Role::Predictive);
    let (handed_back, corrections) = (game.position(player), game.stats(player).corrections);
    game.walk(player, Vec2::NEG_Y, ms(500));
    assert!(game.settle().position(player).distance(handed_back) > 1.0);
    assert_eq!(game.stats(player).corrections, corrections);
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::RoleChanged(_))), 2);
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::Shown(_) | ClientEvent::Hidden(_))), 1);
}

#[test]
fn a_players_next_character_is_a_new_view_and_answers_input() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(120));
    let (player, watcher) = (game.join(), game.join());
    let id = game.id(player);
    let old = game.server().despawn(id).unwrap();
    let new = game.server().spawn_character(id, SOLDIER, Placement::new(Vec3::Y * 0.01, 0.0)).unwrap();
    game.settle().walk(player, Vec2::Y, seconds(1));
    for viewer in [player, watcher] {
        assert!((game.settle().drawn(viewer, id).z + 6.0).abs() < 0.2);
        let is_about_it =
            |event: &&ClientEvent| matches!(event, ClientEvent::Shown(it) | ClientEvent::Hidden(it) if it.id == id);
        let story: Vec<_> = game[viewer].events.iter().filter(is_about_it).cloned().collect();
        assert_eq!(story, [ClientEvent::Shown(old), ClientEvent::Hidden(old), ClientEvent::Shown(new)]);
    }
}

#[test]
fn the_dead_neither_move_nor_fire_and_every_screen_hears_of_death_and_revival() {
    let mut game = Match::on(levels::flat()).link(Link::rtt_ms(60));
    game.referee().damage = 100;
    let (killer, victim) = (game.join(), game.join());
    game.wield(killer, PISTOL);
    game.fire_at_drawn(killer, victim);
    game.run(ms(200));
    let grave = game.position(victim);
    game.tap(victim, Button::FIRE);
    game.walk(victim, Vec2::Y, ms(400));
    assert_eq!((game.position(victim), game.referee().shots().len()), (grave, 1));
    game.run(seconds(1));
    for viewer in [killer, victim] {
        let lives = game[viewer].events.iter().filter_map(|event| match event {
            ClientEvent::AliveChanged(_, alive) => Some(*alive),
            _ => None,
        });
        assert_eq!(lives.collect::<Vec<_>>(), [false, true]);
    }
}

#[test]
fn a_kicked_bot_leaves_the_roster_and_the_screen() {
    let mut game = Match::on(levels::flat());
    let player = game.join();
    let bot = game.add_bots(1, BotMode::Roam)[0];
    assert_eq!(game.settle().client(player).players().len(), 2);
    assert_eq!(game.server().set_ai(bot, None), Err(RulesError::IsBot(bot)));
    game.server().kick(bot, Reason::new("Making room."));
    let client = game.settle().client(player);
    assert_eq!((client.players().len(), client.views().len()), (1, 1));
}
