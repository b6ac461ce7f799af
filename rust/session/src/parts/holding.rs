//! What lasts from one command to the next for abilities: the buttons that were down, and a stance that one has set.

use tickwire_wire::{Audience, Button, Buttons, Coding, Command};

use super::Part;
use crate::buttons::BuiltInButtons;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Holding {
    buttons: Buttons,
    /// Overrules the crouch button. A crouch lasts until an ability ends it, and standing until the button is let go.
    pub crouched: Option<bool>,
}

impl Holding {
    /// Takes the next command, and returns the buttons that came up during it, however briefly.
    pub fn advance(&mut self, command: &Command) -> Buttons {
        let (before, Command { held, pressed, .. }) = (std::mem::replace(&mut self.buttons, command.held), command);
        self.crouched = self.crouched.filter(|&crouched| crouched || held.has(Button::CROUCH));
        Buttons((before.0 | pressed.0) & !held.0 | before.0 & pressed.0)
    }

    pub fn wants_crouch(self, command: &Command) -> bool {
        self.crouched.unwrap_or(command.held.has(Button::CROUCH))
    }
}

impl Part for Holding {
    const NAME: &str = "held buttons";
    const AUDIENCE: Audience = Audience::Detail;
    const GROUPS: &[Coding] = &[Coding::changes(2, 32, 0)];

    fn load(words: &[u32]) -> Self {
        Self { buttons: Buttons(words[0]), crouched: (words[1] != 0).then_some(words[1] == 2) }
    }

    fn store(self, words: &mut [u32]) {
        words.copy_from_slice(&[self.buttons.0, self.crouched.map_or(0, |crouched| 1 + u32::from(crouched))]);
    }
}
