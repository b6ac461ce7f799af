//! What a move does without, although its player still sees it. The server and the player's prediction must agree.

use tickwire_wire::Identity;

use crate::moment::Stage;

/// An entity that the rules teleport stays a target for those who saw it within this many metres of where it is.
pub(crate) const SAME_PLACE: f32 = 2.0;

/// Whether a move must do without an entity once the rules have removed it. Nobody gains by bumping into a character
/// that has gone, or by touching a pickup that another took, so there the player's prediction may stay exact.
pub(crate) fn is_for_the_rules(stage: Stage, entity: Identity) -> bool {
    match stage.game.type_of(entity) {
        Some(kind) => kind.movement.is_none(),
        None => !stage.level.is_pick_up(entity.id),
    }
}
