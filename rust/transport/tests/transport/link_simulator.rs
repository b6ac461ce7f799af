//! The link simulator does what its numbers say, on loopback and beneath ENet.

use std::collections::HashSet;
use std::time::Duration;

use tickwire_transport::*;

use crate::pair::*;

const COUNT: u32 = 2000;

/// Sends numbered packets this far apart, and gives each arrival's number and delay, for each transport and direction.
fn arrivals(link: Link, gap: Duration) -> Vec<Vec<(u32, Duration)>> {
    let mut results = Vec::new();
    for mut pair in [Pair::loopback(), Pair::enet()] {
        pair.client.transport.set_link(link);
        let start = pair.now;
        for number in 0..COUNT {
            for end in [&mut pair.client, &mut pair.server] {
                end.send(pair.now, Channel::State, &numbered(number, 4));
                end.transport.flush(pair.now);
            }
            pair.run(gap);
        }
        pair.run(ms(1000));
        for end in [pair.server, pair.client] {
            results.push(end.packets.iter().map(|p| (p.number(), p.at - (start + gap * p.number()))).collect());
        }
    }
    results
}

#[test]
fn a_perfect_link_adds_no_delay_and_lag_adds_exactly_half_each_way() {
    for (link, delay) in [(Link::PERFECT, ms(0)), (Link::rtt_ms(150), ms(75))] {
        for heard in arrivals(link, ms(3)) {
            assert_eq!(heard, Vec::from_iter((0..COUNT).map(|number| (number, delay))));
        }
    }
}

#[test]
fn jitter_spreads_evenly_around_half_the_lag() {
    for heard in arrivals(Link::rtt_ms(100).jitter_ms(20), ms(25)) {
        assert!(heard.iter().all(|(_, delay)| (ms(40)..=ms(60)).contains(delay)));
        for from in [40, 45, 50, 55] {
            let count = heard.iter().filter(|(_, delay)| (ms(from)..ms(from + 5)).contains(delay)).count();
            assert!((420..580).contains(&count), "{count} from {from} ms");
        }
    }
}

#[test]
fn jitter_wider_than_the_gap_keeps_order() {
    for heard in arrivals(Link::PERFECT.jitter_ms(40), ms(2)) {
        assert!(heard.iter().map(|(number, _)| *number).eq(0..COUNT));
    }
}

#[test]
fn the_stated_share_is_lost_each_way() {
    for heard in arrivals(Link::rtt_ms(50).loss(0.2), ms(4)) {
        assert!((1530..1670).contains(&heard.len()), "{}", heard.len());
    }
}

#[test]
fn the_stated_share_is_overtaken() {
    for heard in arrivals(Link::rtt_ms(50).reordering(0.1), ms(16)) {
        let late = heard.windows(2).filter(|two| two[1].0 < two[0].0).count();
        assert!((150..250).contains(&late), "{late}");
        assert_eq!(heard.len(), COUNT as usize);
    }
}

#[test]
fn duplicates_reach_a_loopback_end_and_enet_removes_them() {
    let results = arrivals(Link::PERFECT.duplication(0.1), ms(2));
    for (index, heard) in results.iter().enumerate() {
        assert_eq!(HashSet::<_>::from_iter(heard.iter().map(|(number, _)| number)).len(), COUNT as usize);
        let expected = if index < 2 { 2150..2250 } else { 2000..2001 };
        assert!(expected.contains(&heard.len()), "{}", heard.len());
    }
}

#[test]
fn loopback_delivers_at_once_to_a_thread_that_read_the_clock_first() {
    let mut pair = Pair::loopback();
    pair.client.send(pair.now + ms(2), Channel::State, b"now");
    pair.server.pump(pair.now);
    assert_eq!(pair.server.packets[0].at, pair.now);
}

#[test]
fn settings_out_of_range_are_named_and_do_no_harm() {
    assert!(Link::rtt_ms(4000).jitter_ms(1000).loss(1.0).validate().is_ok());
    let bad = [
        (Link { lag: Duration::MAX, ..Link::PERFECT }, "lag"),
        (Link { jitter: Duration::MAX, ..Link::PERFECT }, "jitter"),
        (Link::PERFECT.loss(f32::NAN), "loss"),
        (Link::PERFECT.duplication(1.5), "duplication"),
        (Link::PERFECT.reordering(-0.1), "reordering"),
    ];
    for (link, name) in bad {
        assert!(link.validate().unwrap_err().to_string().contains(name));
        for mut pair in [Pair::loopback(), Pair::enet()] {
            pair.client.transport.set_link(link);
            pair.client.send(pair.now, Channel::Control, b"still here");
            pair.until(|pair| !pair.server.packets.is_empty());
        }
    }
}
