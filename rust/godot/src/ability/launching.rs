//! An ability's calls on projectiles.

use godot::prelude::*;
use tickwire_session::settings::MAX_LAUNCHES;

use super::character::{NetCharacter, on_turn};
use crate::launch::{self, Request};
use crate::query::QueryOptions;

#[godot_api(secondary)]
impl NetCharacter {
    /// Launches the projectile of one of the character's weapons, or one of [member NetGame.projectiles]. It is
    /// predicted, and spends no ammo. `options` may have a `speed`, and a dictionary `fields`. One command may launch 32.
    #[func(gd_self)]
    fn launch_projectile(
        _this: Gd<Self>,
        name: StringName,
        from: Vector3,
        direction: Vector3,
        #[opt(default = QueryOptions::none())] options: QueryOptions,
    ) {
        on_turn("NetCharacter.launch_projectile", |turn| {
            let request = Request { name, from, direction, options: options.entries() };
            let launching = request.read(turn.game(), Some(turn.identity()), &[])?;
            let too_many = || format!("one command may launch at most {MAX_LAUNCHES} projectiles");
            turn.launch(launching).then_some(()).ok_or_else(too_many)
        });
    }

    /// Sets off the character's projectiles of one name, or all of them, wherever they are. The push on the character
    /// from one that has stuck is predicted.
    #[func(gd_self)]
    fn detonate_projectiles(_this: Gd<Self>, #[opt(default = "")] name: StringName) {
        on_turn("NetCharacter.detonate_projectiles", |turn| {
            let emitter = (!name.is_empty()).then(|| launch::emitter(turn.game(), Some(turn.identity()), &name));
            emitter.transpose().map(|emitter| turn.detonate(emitter))
        });
    }
}
