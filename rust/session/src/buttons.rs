//! The buttons that Tickwire acts on. A game's own come after them.

use tickwire_wire::Button;

/// Names the built-in buttons. The first three are those that the wire times within a tick.
pub trait BuiltInButtons {
    /// Fires the weapon in hand.
    const FIRE: Button = Button::new(0).unwrap();
    /// Fires the second weapon.
    const ALT_FIRE: Button = Button::new(1).unwrap();
    /// Jumps.
    const JUMP: Button = Button::new(2).unwrap();
    /// Crouches while held.
    const CROUCH: Button = Button::new(3).unwrap();
    /// Reloads.
    const RELOAD: Button = Button::new(4).unwrap();
    /// The names of the buttons above.
    const BUILT_IN: [&str; 5] = ["fire", "alt_fire", "jump", "crouch", "reload"];
}

impl BuiltInButtons for Button {}
