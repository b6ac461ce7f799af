//! A client's frame visits only the views that may have changed, and misses no change.

use glam::Vec3;
use tickwire_session::ClientEvent;
use tickwire_testkit::skirmish::{self, BARRICADE};
use tickwire_testkit::{Link, Match, Player, levels, seconds};
use tickwire_wire::EntityId;

fn changed(game: &mut Match, player: Player) -> Vec<EntityId> {
    let client = game.client(player);
    client.views_changed_since(client.frames_drawn() - 1).map(|view| view.identity.id).collect()
}

#[test]
fn idle_entities_are_left_alone_until_they_change() {
    let mut game = Match::on(levels::flat()).playing(skirmish::spec()).link(Link::rtt_ms(100));
    let player = game.join();
    let place = |index: u16| Vec3::new(f32::from(index % 20) * 3.0 + 10.0, 0.0, f32::from(index / 20) * 3.0);
    let idle: Vec<_> = (0..300).map(|index| game.spawn(BARRICADE, place(index))).collect();
    game.run(seconds(3));
    let own = game.id(player);
    game.watch(player, seconds(1), |game| assert_eq!(changed(game, player), [own]));
    assert_eq!(game.client(player).views_changed_since(0).count(), 301);

    let (moved, gone, mut visits) = (idle[100], idle[200], 0);
    game.teleport(moved, Vec3::NEG_X * 20.0);
    game.server().despawn(gone);
    game.watch(player, seconds(1), |game| visits += usize::from(changed(game, player).contains(&moved)));
    assert!((1..10).contains(&visits), "{visits}");
    assert_eq!(game.drawn(player, moved), Vec3::NEG_X * 20.0);
    assert_eq!(game.count(player, |event| matches!(event, ClientEvent::Hidden(entity) if entity.id == gone)), 1);
    assert_eq!(changed(&mut game, player), [own]);
}
