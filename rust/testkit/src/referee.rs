//! The rules of the test game. They also keep a log of all that they hear.

use std::cell::RefCell;

use tickwire_runtime::HostedRules;
use tickwire_session::{Abilities, Blast, Rules, Server, ServerEvent, Shot};
use tickwire_sim::Placement;
use tickwire_wire::{EntityId, Tick, Value};

use crate::skirmish::{Dash, HEALTH, SOLDIER};

const RESPAWN_SECONDS: f32 = 1.0;

type TickScript = Box<dyn FnMut(&mut Server)>;

/// Gives each player a soldier, deals damage, and revives the dead after a second.
#[derive(Default)]
pub struct Referee {
    /// Every event so far.
    pub events: Vec<ServerEvent>,
    /// What a hit, or the centre of a blast, takes. At zero, nobody dies.
    pub damage: i64,
    /// Leaves players who arrive without a character.
    pub benches_newcomers: bool,
    /// How many have died.
    pub kills: usize,
    /// The server's copy of the ability.
    pub dash: Dash,
    pub(crate) scripts: Vec<TickScript>,
    dead: Vec<(Tick, EntityId)>,
    spawned: usize,
}

impl Referee {
    /// Every hitscan shot so far.
    pub fn shots(&self) -> Vec<Shot> {
        self.events
            .iter()
            .filter_map(|event| if let ServerEvent::Shot(shot) = event { Some(*shot) } else { None })
            .collect()
    }

    /// Every projectile that has ended.
    pub fn blasts(&self) -> Vec<&Blast> {
        self.events
            .iter()
            .filter_map(|event| if let ServerEvent::Blast(blast) = event { Some(blast) } else { None })
            .collect()
    }

    fn next_spawn(&mut self, server: &Server) -> Placement {
        let markers = &server.level().markers;
        self.spawned += 1;
        markers[(self.spawned - 1) % markers.len()].placement
    }

    fn hurt(&mut self, server: &mut Server, id: EntityId, strength: f32) {
        let (game, revival) = (server.game().clone(), server.tick_after(RESPAWN_SECONDS));
        let Some(soldier) = server.entity_mut(id).filter(|each| each.identity().kind == SOLDIER && each.is_alive())
        else {
            return;
        };
        let Value::Int(health) = soldier.field(&game, HEALTH) else { unreachable!("health is a whole number") };
        let health = health - (self.damage as f32 * strength) as i64;
        soldier.set_field(&game, HEALTH, &Value::Int(health)).expect("health is a whole number");
        if health <= 0 {
            soldier.set_alive(false);
            self.kills += 1;
            self.dead.push((revival, id));
        }
    }
}

impl Rules for Referee {
    fn event(&mut self, server: &RefCell<Server>, event: ServerEvent) {
        let server = &mut *server.borrow_mut();
        match &event {
            &ServerEvent::PlayerReady(player) if !self.benches_newcomers => {
                let at = self.next_spawn(server);
                server.spawn_character(player, SOLDIER, at).expect("a player is ready once in each level");
            }
            ServerEvent::Shot(shot) => shot.contact.target.into_iter().for_each(|id| self.hurt(server, id, 1.0)),
            ServerEvent::Blast(blast) => blast.splashed.iter().for_each(|&(id, share)| self.hurt(server, id, share)),
            _ => {}
        }
        self.events.push(event);
    }

    fn tick(&mut self, server: &RefCell<Server>) {
        let server = &mut *server.borrow_mut();
        let (game, now) = (server.game().clone(), server.tick());
        for (_, id) in self.dead.extract_if(.., |(revival, _)| now - *revival >= 0).collect::<Vec<_>>() {
            let at = self.next_spawn(server);
            if let Some(soldier) = server.entity_mut(id) {
                soldier.set_alive(true);
                soldier.teleport(at);
                soldier.set_field(&game, HEALTH, &Value::Int(100)).expect("health is a whole number");
            }
        }
        self.scripts.iter_mut().for_each(|script| script(server));
    }

    fn steer_bots(&mut self, _: &RefCell<Server>) {}

    fn abilities(&mut self) -> &mut dyn Abilities {
        &mut self.dash
    }
}

impl HostedRules for Referee {}
