//! The calls of `CharacterBody3D`, for the character of an ability and for an entity on the server alike.

use godot::prelude::*;
use tickwire_session::{Bump, Contacts, Turn};

use super::NetCollision;

/// A class whose objects can be moved by a script. Each call reports what goes wrong under `call`.
pub trait Moving: GodotClass {
    /// Runs a call that moves it.
    fn steer<T: Default>(this: &Gd<Self>, call: &str, act: impl FnOnce(&mut Turn) -> Result<T, String>) -> T;

    /// Runs a call that changes nothing.
    fn ask<T: Default>(this: &Gd<Self>, call: &str, ask: impl FnOnce(&mut Turn) -> Result<T, String>) -> T;

    fn collision(this: &Gd<Self>, bump: Bump) -> Option<Gd<NetCollision>>;

    fn contacts(this: &Gd<Self>, call: &str) -> Contacts {
        Self::ask(this, call, |turn| Ok(turn.contacts()))
    }

    fn has_floor(this: &Gd<Self>, call: &str) -> bool {
        Self::ask(this, call, |turn| Ok(turn.is_on_floor()))
    }
}

/// Declares the calls for a class that is [`Moving`].
macro_rules! movement_calls {
    ($class:ident) => {
        const _: () = {
            use tickwire_sim::Side;
            use $crate::ability::{Moving, NetCollision};
            use $crate::convert::{finite, vector3};

            macro_rules! named {
                ($call:literal) => {
                    concat!(stringify!($class), ".", $call)
                };
            }

            #[godot_api(secondary)]
            impl $class {
                /// Moves by [member velocity] for one tick, as [method CharacterBody3D.move_and_slide] does, in place
                /// of the built-in walk. It adds no gravity, climbs steps and rides platforms. Returns whether it
                /// touched anything.
                #[func(gd_self)]
                fn move_and_slide(this: Gd<Self>) -> bool {
                    Moving::steer(&this, named!("move_and_slide"), |turn| Ok(turn.move_and_slide()))
                }

                /// Moves straight, by at most 128 m, until it meets something, in place of the built-in walk. Returns
                /// what it met, or null. With `test_only`, nothing moves. The last three parameters are ignored.
                #[func(gd_self)]
                #[allow(unused_variables)]
                fn move_and_collide(
                    this: Gd<Self>,
                    motion: Vector3,
                    #[opt(default = false)] test_only: bool,
                    #[opt(default = 0.001)] safe_margin: f64,
                    #[opt(default = false)] recovery_as_collision: bool,
                    #[opt(default = 1)] max_collisions: i64,
                ) -> Option<Gd<NetCollision>> {
                    let call = named!("move_and_collide");
                    let bump = match test_only {
                        true => {
                            Moving::ask(&this, call, |turn| Ok(turn.test_move(turn.body().position, finite(motion)?)))
                        }
                        false => Moving::steer(&this, call, |turn| Ok(turn.move_and_collide(finite(motion)?))),
                    };
                    Moving::collision(&this, bump?)
                }

                /// Whether it would meet anything on a straight move from a place.
                #[func(gd_self)]
                fn test_move(this: Gd<Self>, from: Transform3D, motion: Vector3) -> bool {
                    Moving::ask(&this, named!("test_move"), |turn| {
                        Ok(turn.test_move(finite(from.origin)?, finite(motion)?).is_some())
                    })
                }

                /// Whether the last move ended on a floor.
                #[func(gd_self)]
                fn is_on_floor(this: Gd<Self>) -> bool {
                    Moving::has_floor(&this, named!("is_on_floor"))
                }

                /// Whether the last [method move_and_slide] met a wall. After the built-in walk, whether it touches one.
                #[func(gd_self)]
                fn is_on_wall(this: Gd<Self>) -> bool {
                    Moving::contacts(&this, named!("is_on_wall")).is_on(Side::Wall)
                }

                /// As [method is_on_wall], for a ceiling.
                #[func(gd_self)]
                fn is_on_ceiling(this: Gd<Self>) -> bool {
                    Moving::contacts(&this, named!("is_on_ceiling")).is_on(Side::Ceiling)
                }

                /// Whether it is on a floor, and on no wall or ceiling.
                #[func(gd_self)]
                fn is_on_floor_only(this: Gd<Self>) -> bool {
                    Moving::contacts(&this, named!("is_on_floor_only")).is_only_on(Side::Floor)
                }

                /// Whether it is on a wall, and on no floor or ceiling.
                #[func(gd_self)]
                fn is_on_wall_only(this: Gd<Self>) -> bool {
                    Moving::contacts(&this, named!("is_on_wall_only")).is_only_on(Side::Wall)
                }

                /// Whether it is on a ceiling, and on no floor or wall.
                #[func(gd_self)]
                fn is_on_ceiling_only(this: Gd<Self>) -> bool {
                    Moving::contacts(&this, named!("is_on_ceiling_only")).is_only_on(Side::Ceiling)
                }

                /// The normal of the floor that it is on, or zero.
                #[func(gd_self)]
                fn get_floor_normal(this: Gd<Self>) -> Vector3 {
                    Moving::ask(&this, named!("get_floor_normal"), |turn| Ok(vector3(turn.floor_normal())))
                }

                /// The angle between the floor's normal and a direction, in radians.
                #[func(gd_self)]
                fn get_floor_angle(this: Gd<Self>, #[opt(default = Vector3::UP)] up_direction: Vector3) -> f32 {
                    Self::get_floor_normal(this).angle_to(up_direction)
                }

                /// The normal of the wall that it is on, or zero.
                #[func(gd_self)]
                fn get_wall_normal(this: Gd<Self>) -> Vector3 {
                    vector3(Moving::contacts(&this, named!("get_wall_normal")).normal(Side::Wall))
                }

                /// How fast the last move really went, with slopes, walls and its platform.
                #[func(gd_self)]
                fn get_real_velocity(this: Gd<Self>) -> Vector3 {
                    vector3(Moving::contacts(&this, named!("get_real_velocity")).real_velocity())
                }

                /// How fast the platform that it rides carries it.
                #[func(gd_self)]
                fn get_platform_velocity(this: Gd<Self>) -> Vector3 {
                    vector3(Moving::contacts(&this, named!("get_platform_velocity")).platform_velocity())
                }

                /// The project's default gravity. The built-in walk has its own, in [member NetMovement.gravity].
                #[func(gd_self)]
                fn get_gravity(this: Gd<Self>) -> Vector3 {
                    Moving::ask(&this, named!("get_gravity"), |turn| Ok(vector3(turn.gravity())))
                }

                /// How many things the last move touched: its floor, and up to three walls and ceilings.
                #[func(gd_self)]
                fn get_slide_collision_count(this: Gd<Self>) -> i64 {
                    Moving::contacts(&this, named!("get_slide_collision_count")).count() as i64
                }

                /// One of the things that the last move touched. The floor comes first.
                #[func(gd_self)]
                fn get_slide_collision(this: Gd<Self>, slide_idx: i64) -> Option<Gd<NetCollision>> {
                    let bump = Moving::ask(&this, named!("get_slide_collision"), |turn| {
                        let bump = usize::try_from(slide_idx).ok().and_then(|index| turn.slide_collision(index));
                        let count = turn.contacts().count();
                        bump.map(Some).ok_or_else(|| format!("the index is {slide_idx}, but the count is {count}"))
                    });
                    Moving::collision(&this, bump?)
                }

                /// The last of those, or null.
                #[func(gd_self)]
                fn get_last_slide_collision(this: Gd<Self>) -> Option<Gd<NetCollision>> {
                    let bump = Moving::ask(&this, named!("get_last_slide_collision"), |turn| {
                        Ok(turn.contacts().count().checked_sub(1).and_then(|last| turn.slide_collision(last)))
                    });
                    Moving::collision(&this, bump?)
                }
            }
        };
    };
}
pub(crate) use movement_calls;
