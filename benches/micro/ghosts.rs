//! How far from the truth one roaming client draws a crowd, in virtual time.

use std::sync::Arc;

use tickwire_session::Level;
use tickwire_sim::BotMode;
use tickwire_testkit::{Link, Match, seconds};

pub fn print_table(level: &Arc<Level>) {
    println!("| Characters | Loss | Worst within 15 m | Worst beyond | 99% of those beyond | Worst through a scope |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: |");
    for (characters, loss_percent) in [(24, 0u8), (128, 0), (256, 0), (256, 3)] {
        let mut game = Match::on(level.clone()).link(Link::rtt_ms(100).loss(f32::from(loss_percent) / 100.0));
        game.add_bots(characters - 1, BotMode::Roam);
        let player = game.join();
        game.client(player).set_autopilot(Some(BotMode::Roam), 1);
        let errors = game.settle().ghost_errors(player, seconds(30));
        let near = format!("{:.1} mm, {:.3}°", errors.near_metres * 1000.0, errors.near_degrees);
        let far = format!("{:.1} px, {:.0} mm", errors.far_pixels_at(1.0), errors.far_metres * 1000.0);
        let (usual, scoped) = (errors.far_pixels_at(0.99), errors.scoped_pixels);
        println!("| {characters} | {loss_percent}% | {near} | {far} | {usual:.1} px | {scoped:.1} px |");
    }
}
