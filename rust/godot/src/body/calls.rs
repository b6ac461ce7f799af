//! The calls and properties of `RigidBody3D`, for an entity on the server and for the `me` of an ability alike.

use godot::prelude::*;
use tickwire_session::RigidBody;

use crate::refusal::shown;

/// A class whose objects may be rigid bodies. Each call reports what goes wrong under `call`.
pub trait Pushed: GodotClass {
    fn change_body(this: &Gd<Self>, call: &str, change: impl FnOnce(&mut RigidBody) -> Result<(), String>);
}

pub fn not_a_body(type_name: &str) -> String {
    format!("this \"{type_name}\" is no rigid body; give its type a `body_scene`, or move a character with `push()`")
}

/// What only a body has. These are looked up as fields are, since a game's own fields and variables may have the names.
#[derive(Clone, Copy)]
pub enum Property {
    Mass,
    Freeze,
    Sleeping,
    EngineForce,
    Steering,
    Brake,
}

impl Property {
    pub fn named(name: &StringName) -> Option<Self> {
        Some(match name.to_string().as_str() {
            "mass" => Self::Mass,
            "freeze" => Self::Freeze,
            "sleeping" => Self::Sleeping,
            "engine_force" => Self::EngineForce,
            "steering" => Self::Steering,
            "brake" => Self::Brake,
            _ => return None,
        })
    }

    pub fn get(self, body: &RigidBody) -> Variant {
        match self {
            Self::Mass => body.model().description().mass.to_variant(),
            Self::Freeze => body.is_frozen().to_variant(),
            Self::Sleeping => body.is_asleep().to_variant(),
            Self::EngineForce => body.engine_force().to_variant(),
            Self::Steering => body.steering().to_variant(),
            Self::Brake => body.brake().to_variant(),
        }
    }

    pub fn set(self, body: &mut RigidBody, value: &Variant) -> Result<(), String> {
        let switch = || value.try_to::<bool>().map_err(|_| format!("it must be a bool, but is {}", shown(value)));
        let number = || {
            let number = value.try_to::<f64>().ok().or_else(|| value.try_to::<i64>().ok().map(|whole| whole as f64));
            let number = number.map(|number| number as f32).filter(|number| number.is_finite());
            number.ok_or_else(|| format!("it must be a finite number, but is {}", shown(value)))
        };
        match self {
            Self::Mass => return Err("it is baked, and cannot change in a match; set it in the body's scene".into()),
            Self::Freeze => body.set_frozen(switch()?),
            Self::Sleeping => body.set_sleeping(switch()?),
            Self::EngineForce => body.set_engine_force(number()?),
            Self::Steering => body.set_steering(number()?),
            Self::Brake => body.set_brake(number()?),
        }
        Ok(())
    }
}

/// Declares the calls for a class that is [`Pushed`].
macro_rules! body_calls {
    ($class:ident) => {
        const _: () = {
            use $crate::body::Pushed;
            use $crate::convert::finite;

            macro_rules! named {
                ($call:literal) => {
                    concat!(stringify!($class), ".", $call)
                };
            }

            #[godot_api(secondary)]
            impl $class {
                /// As [method RigidBody3D.apply_impulse], for a rigid body. [param position] is the offset from its
                /// origin, along the level's axes.
                #[func(gd_self)]
                fn apply_impulse(this: Gd<Self>, impulse: Vector3, #[opt(default = Vector3::ZERO)] position: Vector3) {
                    Pushed::change_body(&this, named!("apply_impulse"), |body| {
                        body.apply_impulse(finite(impulse)?, Some(finite(position)?));
                        Ok(())
                    });
                }

                /// As [method RigidBody3D.apply_central_impulse], for a rigid body.
                #[func(gd_self)]
                fn apply_central_impulse(this: Gd<Self>, impulse: Vector3) {
                    Pushed::change_body(&this, named!("apply_central_impulse"), |body| {
                        finite(impulse).map(|impulse| body.apply_impulse(impulse, None))
                    });
                }

                /// As [method RigidBody3D.apply_torque_impulse], for a rigid body.
                #[func(gd_self)]
                fn apply_torque_impulse(this: Gd<Self>, impulse: Vector3) {
                    Pushed::change_body(&this, named!("apply_torque_impulse"), |body| {
                        finite(impulse).map(|impulse| body.apply_torque_impulse(impulse))
                    });
                }

                /// As [method RigidBody3D.apply_force], for a rigid body. It acts for one tick. [param position] is the
                /// offset from its origin, along the level's axes.
                #[func(gd_self)]
                fn apply_force(this: Gd<Self>, force: Vector3, #[opt(default = Vector3::ZERO)] position: Vector3) {
                    Pushed::change_body(&this, named!("apply_force"), |body| {
                        body.apply_force(finite(force)?, Some(finite(position)?));
                        Ok(())
                    });
                }

                /// As [method RigidBody3D.apply_central_force], for a rigid body. It acts for one tick.
                #[func(gd_self)]
                fn apply_central_force(this: Gd<Self>, force: Vector3) {
                    Pushed::change_body(&this, named!("apply_central_force"), |body| {
                        finite(force).map(|force| body.apply_force(force, None))
                    });
                }

                /// As [method RigidBody3D.apply_torque], for a rigid body. It acts for one tick.
                #[func(gd_self)]
                fn apply_torque(this: Gd<Self>, torque: Vector3) {
                    Pushed::change_body(&this, named!("apply_torque"), |body| {
                        finite(torque).map(|torque| body.apply_torque(torque))
                    });
                }

                /// Sets [member linear_velocity].
                #[func(gd_self)]
                fn set_linear_velocity(this: Gd<Self>, velocity: Vector3) {
                    Pushed::change_body(&this, named!("linear_velocity"), |body| {
                        finite(velocity).map(|velocity| body.set_linear_velocity(velocity))
                    });
                }

                /// Sets [member angular_velocity].
                #[func(gd_self)]
                fn set_angular_velocity(this: Gd<Self>, velocity: Vector3) {
                    Pushed::change_body(&this, named!("angular_velocity"), |body| {
                        finite(velocity).map(|velocity| body.set_angular_velocity(velocity))
                    });
                }
            }
        };
    };
}
pub(crate) use body_calls;
