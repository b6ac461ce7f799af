//! Finds the handlers of an area's signals that were written for an `Area3D`, before anything touches the area.

use std::cell::RefCell;
use std::collections::BTreeSet;

use godot::classes::{ClassDb, Script};
use godot::prelude::*;

/// Each signal, and the class of its argument.
const SIGNALS: [(&str, &str); 4] = [
    ("body_entered", "NetEntity"),
    ("body_exited", "NetEntity"),
    ("area_entered", "NetArea"),
    ("area_exited", "NetArea"),
];

#[derive(Default)]
pub(super) struct Handlers {
    /// Each script's function that has been looked at, and the class that it is given.
    checked: RefCell<BTreeSet<(i64, String, &'static str)>>,
}

impl Handlers {
    /// Reports each function that cannot take what the area gives it, once in a match.
    pub fn check(&self, area: &Gd<Node>, type_name: &str) {
        for (signal, given) in SIGNALS {
            for connection in area.get_signal_connection_list(signal).iter_shared() {
                let Some((script, function)) = function_of(&connection.at("callable")) else { continue };
                if !self.checked.borrow_mut().insert((script.instance_id().to_i64(), function.clone(), given)) {
                    continue;
                }
                let classes = ClassDb::singleton();
                let is_wrong = |class: &String| {
                    classes.class_exists(class.as_str()) && !classes.is_parent_class(given, class.as_str())
                };
                if let Some(class) = first_class(script, &function).filter(is_wrong) {
                    godot_error!(
                        "The NetArea \"{}\" of \"{type_name}\": `{function}` takes a {class}, but `{signal}` gives a \
                         {given}. Change its argument's type to {given}",
                        area.get_name()
                    );
                }
            }
        }
    }
}

/// The script and the name of a function that gets its signal's argument.
fn function_of(handler: &Variant) -> Option<(Gd<Script>, String)> {
    let callable = handler.try_to::<Callable>().ok().filter(|callable| callable.is_valid())?;
    if handler.call("get_unbound_arguments_count", &[]).booleanize() {
        return None;
    }
    Some((callable.object()?.get_script()?, callable.method_name()?.to_string()))
}

/// The class that a function declares for its first argument.
fn first_class(script: Gd<Script>, function: &str) -> Option<String> {
    let listed = script.get_script_method_list().iter_shared().find(|each| each.at("name").to_string() == function)?;
    let first = listed.at("args").call("pop_front", &[]).try_to::<VarDictionary>().ok()?;
    Some(first.at("class_name").to_string())
}
