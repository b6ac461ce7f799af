//! Reads what a `Joint3D` allows.

use godot::classes::{Joint3D, ProjectSettings};
use godot::prelude::*;
use tickwire_physics::{Freedom, JointKind, Motor, Spring};

/// A joint's properties, by the names that its inspector has.
struct Properties<'a>(&'a Gd<Joint3D>);

impl Properties<'_> {
    fn number(&self, name: &str) -> Result<f32, String> {
        let number = self.0.get(name).try_to::<f32>().ok().filter(|number| number.is_finite());
        number.ok_or_else(|| format!("its `{name}` is not a finite number; set it again"))
    }

    fn is_on(&self, name: &str) -> bool {
        self.0.get(name).booleanize()
    }

    /// The limits in a group of the inspector, whose names end in `unit`.
    fn limits(&self, group: &str, unit: &str) -> Result<Freedom, String> {
        let lower = self.number(&format!("{group}/lower{unit}"))?;
        Ok(Freedom::between(lower, self.number(&format!("{group}/upper{unit}"))?))
    }

    fn hinge(&self) -> Result<Freedom, String> {
        // The engine gives its motor that impulse on each of its own ticks.
        let rate = ProjectSettings::singleton().get_setting("physics/common/physics_ticks_per_second");
        let max_force = self.number("motor/max_impulse")? * rate.try_to::<u16>().map_or(60.0, f32::from);
        let motor = Motor { velocity: self.number("motor/target_velocity")?, max_force };
        Ok(Freedom {
            limits: self.limits("angular_limit", "")?.limits.filter(|_| self.is_on("angular_limit/enable")),
            motor: self.is_on("motor/enable").then_some(motor),
            spring: None,
        })
    }

    /// One of the six of a `Generic6DOFJoint3D`.
    fn freedom(&self, way: &str, axis: char, unit: &str) -> Result<Freedom, String> {
        let group = |part: &str| format!("{way}_{part}_{axis}");
        let number = |part: &str, name: &str| self.number(&format!("{}/{name}", group(part)));
        let is_on = |part: &str| self.is_on(&format!("{}/enabled", group(part)));
        let motor = Motor { velocity: number("motor", "target_velocity")?, max_force: number("motor", "force_limit")? };
        let spring = Spring {
            stiffness: number("spring", "stiffness")?,
            damping: number("spring", "damping")?,
            equilibrium: number("spring", "equilibrium_point")?,
        };
        Ok(Freedom {
            limits: self.limits(&group("limit"), unit)?.limits.filter(|_| is_on("limit")),
            motor: is_on("motor").then_some(motor),
            spring: is_on("spring").then_some(spring),
        })
    }

    fn freedoms(&self, way: &str, unit: &str) -> Result<[Freedom; 3], String> {
        Ok([self.freedom(way, 'x', unit)?, self.freedom(way, 'y', unit)?, self.freedom(way, 'z', unit)?])
    }
}

pub(super) fn kind_of(joint: &Gd<Joint3D>) -> Result<JointKind, String> {
    let properties = Properties(joint);
    Ok(match joint.get_class().to_string().as_str() {
        "PinJoint3D" => JointKind::Pin,
        "HingeJoint3D" => JointKind::Hinge(properties.hinge()?),
        "SliderJoint3D" => JointKind::Slider {
            linear: properties.limits("linear_limit", "_distance")?,
            angular: properties.limits("angular_limit", "_angle")?,
        },
        "ConeTwistJoint3D" => {
            JointKind::ConeTwist { swing: properties.number("swing_span")?, twist: properties.number("twist_span")? }
        }
        "Generic6DOFJoint3D" => JointKind::Generic {
            linear: properties.freedoms("linear", "_distance")?,
            angular: properties.freedoms("angular", "_angle")?,
        },
        other => {
            return Err(format!(
                "the server knows no {other}; use a PinJoint3D, HingeJoint3D, SliderJoint3D, ConeTwistJoint3D or \
                 Generic6DOFJoint3D"
            ));
        }
    })
}
