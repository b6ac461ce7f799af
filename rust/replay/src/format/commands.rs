//! The commands of a block: for each player a table with a row for each command, then its timed presses.

use std::collections::BTreeMap;
use std::f32::consts::TAU;

use glam::Vec2;
use tickwire_session::settings::{MAX_BOTS, MAX_PLAYERS};
use tickwire_session::{Game, Page};
use tickwire_wire::{
    Aim, Button, ButtonEvent, Buttons, Command, CommandNumber, EntityId, MAX_BUTTON_EVENTS, Stick, Tick, ViewTime,
};

use super::series::{read_columns, write_columns};
use super::values::{quantise, restore};
use super::{Cursor, MAX_BLOCK_TICKS, Pen, Translation};
use crate::error::{ReplayError, Result, ensure};

/// How many numbers of a row come before the game's command fields.
pub(super) const FIXED: usize = 14;
/// A player runs at most two commands in a tick.
const MAX_ROWS: usize = 2 * MAX_BLOCK_TICKS as usize;
const AIM_STEP: f32 = TAU / 65536.0;
const STICK_STEPS: f32 = 127.0;

/// An aim and a view time, on a tick.
fn sight(aim: Aim, view: ViewTime, tick: Tick) -> [i64; 5] {
    let [yaw, pitch] = [aim.yaw(), aim.pitch()].map(|angle| (angle / AIM_STEP).round() as i64);
    [yaw, pitch, (tick - view.older).into(), view.gap.into(), view.fraction.into()]
}

fn from_sight([yaw, pitch, age, gap, fraction]: [i64; 5], tick: Tick) -> (Aim, ViewTime) {
    let view = ViewTime { older: tick - age as i32, gap: gap as u8, fraction: fraction as u8 };
    (Aim::new(yaw as f32 * AIM_STEP, pitch as f32 * AIM_STEP), view)
}

pub(super) fn write_commands(game: &Game, pages: &[&Page], out: &mut Pen) {
    let mut players = BTreeMap::<EntityId, (usize, Vec<i64>, Pen)>::new();
    let fields = &game.spec().command_fields;
    for (offset, page) in pages.iter().enumerate() {
        let tick = page.frame.tick();
        for (player, command) in &page.commands {
            let (rows, table, presses) = players.entry(*player).or_default();
            let [x, y] = (command.stick.vector() * STICK_STEPS).round().to_array().map(|axis| axis as i64);
            table.extend([offset as i64, command.number.0.into(), (tick - command.tick).into(), x, y]);
            table.extend(
                [command.held.0, command.pressed.0, command.selection.into(), command.events.len() as u32]
                    .map(i64::from),
            );
            table.extend(sight(command.aim, command.view, tick));
            let values = game.read_command_data(&command.data).unwrap_or_default();
            for (index, field) in fields.iter().enumerate() {
                quantise(&field.value_type, values.get(index).unwrap_or(&field.default), |number| table.push(number));
            }
            for event in &command.events {
                presses.count(event.button.index());
                presses.uint(event.pressed);
                presses.uint(event.fraction);
                sight(event.aim, event.view, tick).into_iter().for_each(|number| presses.int(number));
            }
            *rows += 1;
        }
    }
    out.list(players, |out, (player, (rows, table, presses))| {
        out.id(player);
        out.count(rows);
        write_columns(&table, table.len() / rows, out);
        out.0.extend(presses.0);
    });
}

pub(super) fn read_commands(translation: &Translation, input: &mut Cursor, pages: &mut [Page]) -> Result<()> {
    let (game, mut table) = (&translation.game, Vec::new());
    let buttons = |recorded: i64| {
        let mut today = Buttons::default();
        let down =
            translation.actions.iter().take(Button::COUNT).enumerate().filter(|(bit, _)| recorded >> bit & 1 == 1);
        down.filter_map(|(_, button)| *button).for_each(|button| today.set(button, true));
        today
    };
    for _ in 0..input.count(2 * (MAX_PLAYERS + MAX_BOTS), "count of players")? {
        let (player, rows) = (input.id()?, input.count(MAX_ROWS, "count of commands")?);
        ensure(rows > 0, "count of commands")?;
        read_columns(rows, translation.command_width, input, &mut table)?;
        for row in table.chunks_exact(translation.command_width).cycle().take(rows) {
            let [offset, number, age, x, y, held, pressed, slot, presses, seen @ ..] =
                *row.first_chunk::<FIXED>().expect("a row starts with these");
            let page = pages.get_mut(offset as usize).ok_or(ReplayError::Damaged("command"))?;
            let tick = page.frame.tick();
            let (aim, view) = from_sight(seen, tick);
            let mut values: Vec<_> = game.spec().command_fields.iter().map(|field| field.default.clone()).collect();
            let fitted = translation
                .command_fields
                .iter()
                .filter_map(|field| field.fit(restore(&field.value_type, &row[field.column?..])));
            fitted.for_each(|(field, value)| values[field] = value);
            let mut command = Command {
                number: CommandNumber(number as u32),
                tick: tick - age as i32,
                aim,
                crosshair: None,
                stick: Stick::new(Vec2::new(x as f32, y as f32) / STICK_STEPS),
                held: buttons(held),
                pressed: buttons(pressed),
                selection: slot as u8,
                view,
                events: Default::default(),
                data: game.write_command_data(&values),
            };
            ensure((0..=MAX_BUTTON_EVENTS as i64).contains(&presses), "command")?;
            for _ in 0..presses {
                let (button, pressed, fraction) =
                    (*input.choice(&translation.actions, "action")?, input.flag()?, input.uint()?);
                let (aim, view) =
                    from_sight([input.int()?, input.int()?, input.int()?, input.int()?, input.int()?], tick);
                command.events.extend(button.map(|button| ButtonEvent { button, pressed, fraction, aim, view }));
            }
            page.commands.push((player, command));
        }
    }
    Ok(())
}
