//! Numbers the names that a level's colliders have as their metadata `surface`.

use godot::prelude::*;
use tickwire_session::MAX_SURFACES;
use tickwire_sim::Surface;

const METADATA: &str = "surface";

/// The names so far, from number 1 on.
#[derive(Default)]
pub(super) struct Surfaces(pub Vec<String>);

impl Surfaces {
    pub fn number(&mut self, name: &str) -> Result<Surface, String> {
        if name.is_empty() {
            return Ok(Surface::default());
        }
        let index = self.0.iter().position(|known| known == name).unwrap_or(self.0.len());
        if index == MAX_SURFACES {
            return Err(format!("a level may have at most {MAX_SURFACES} different surfaces; use fewer names"));
        } else if index == self.0.len() {
            self.0.push(name.into());
        }
        Ok(Surface(index as u8 + 1))
    }
}

/// The surface that a node or a resource names. A game may use the same key for data of its own, which is no name.
pub(super) fn named_by(object: &Object) -> Option<String> {
    let value = object.has_meta(METADATA).then(|| object.get_meta(METADATA))?;
    let is_name = matches!(value.get_type(), VariantType::STRING | VariantType::STRING_NAME | VariantType::INT);
    is_name.then(|| value.stringify().to_string())
}

/// The surface of a node, or else of its nearest ancestor that has one.
pub(super) fn of_node(node: &Gd<Node>) -> Option<String> {
    let line = std::iter::successors(Some(node.clone()), |each| {
        each.get_parent().filter(|_| each.clone().try_cast::<super::NetLevel>().is_err())
    });
    line.into_iter().find_map(|each| named_by(&each))
}
