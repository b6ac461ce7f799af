//! Nothing allocates in steady state, on either side. The two are wired straight together, so that only they count.

// An allocator cannot be written without it.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::Duration;

use glam::Vec2;
use tickwire_session::{BuiltInButtons, Client, ClientEvent, ClientOptions, Game, Output, Server, ServerOptions};
use tickwire_sim::BotMode;
use tickwire_testkit::skirmish::{Dash, spec};
use tickwire_testkit::{Referee, levels};
use tickwire_wire::{Button, ConnectionId, Handshake};

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

/// Counts each thread's allocations, so that tests which run beside this one do not disturb it.
struct Counting;

// SAFETY: every call goes to the system's allocator unchanged, and counting neither allocates nor unwinds.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promises are those that `System` asks for.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the pointer came from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// Plays until buffers have grown to their working size, and returns how many allocations the next minute makes.
fn allocations_in_a_minute(players: u64, options: ServerOptions) -> u64 {
    let (game, level) = (Arc::new(Game::new(spec()).unwrap()), levels::arena());
    let server = RefCell::new(Server::new(game.clone(), level.clone(), options, Duration::ZERO));
    let (mut referee, mut dash) = (Referee::default(), Dash::default());
    (0..12).for_each(|_| _ = server.borrow_mut().add_bot("Bot", BotMode::Roam));
    let join = |link| {
        let mut client = Client::new(game.clone(), ClientOptions::default());
        server.borrow_mut().connect(Duration::ZERO, link, String::new(), Handshake::default());
        client.connected(Duration::ZERO, link, Handshake::default());
        client
    };
    let mut clients: Vec<_> = (0..players).map(ConnectionId).map(join).collect();
    let mut play = |ticks: u32| {
        let before = ALLOCATIONS.get();
        for tick in 0..ticks {
            let now = server.borrow().next_tick_due();
            referee.events.clear();
            Server::run_tick(&server, &mut referee, now);
            server.borrow_mut().outbox().drain(|output| {
                let Output::Packet(link, channel, bytes) = output else { panic!("the server hung up") };
                clients[link.0 as usize].receive(now, channel, bytes);
            });
            for client in &mut clients {
                client.input().set_aim(tick as f32 * 0.01, 0.0);
                client.input().set_direction(Vec2::Y);
                client.input().set_button(Button::FIRE, tick % 60 < 30);
                client.frame(now, &mut dash);
                while let Some(event) = client.poll_event() {
                    if matches!(event, ClientEvent::LoadLevel(_)) {
                        client.level_loaded(level.clone());
                    }
                }
                client.outbox().drain(|output| {
                    let Output::Packet(link, channel, bytes) = output else { panic!("the client hung up") };
                    server.borrow_mut().receive(now, link, channel, bytes);
                });
            }
        }
        ALLOCATIONS.get() - before
    };
    assert!(play(14_400) > 0, "the allocator counts");
    let allocations = play(3600);
    assert!(clients[0].stats().shots_confirmed > 10);
    allocations
}

#[test]
fn running_and_shooting_among_bots_allocates_nothing() {
    assert_eq!(allocations_in_a_minute(4, ServerOptions::default()), 0);
}

#[test]
fn nor_does_it_with_culling() {
    assert_eq!(allocations_in_a_minute(2, ServerOptions { cull_hidden: true, ..ServerOptions::default() }), 0);
}

#[test]
fn nor_does_it_under_a_budget_that_defers_entities() {
    assert_eq!(allocations_in_a_minute(2, ServerOptions { budget: Some(5000), ..ServerOptions::default() }), 0);
}
