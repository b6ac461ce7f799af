//! What a kind of projectile is, and how a launch names it.

use tickwire_sim::Ballistics;
use tickwire_wire::{
    BitReader, BitWriter, Cargo, Fidelity, Field, Identity, MAX_FIELDS, SchemaError, Value, check_names,
};

use super::{EntityType, Game, GameSpec};

/// The emitter of the first of a game's own projectiles. Those below it are the weapons of the shooter's type.
const FIRST_OF_GAME: u8 = 128;
/// The most projectiles that a game lists.
const MAX_OF_GAME: usize = 128;

/// One kind of projectile.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ProjectileType {
    /// What scripts call it, if the game lists it. A weapon's goes by the weapon's name.
    pub name: String,
    /// How it flies and ends.
    pub ballistics: Ballistics,
    /// Whether it flies on its shooter's commands, among what that player saw.
    pub is_lag_compensated: bool,
    /// The values that each launch gives it.
    pub fields: Vec<Field>,
    /// The name of the entity type that it leaves where it goes off.
    pub becomes: Option<String>,
}

impl From<Ballistics> for ProjectileType {
    fn from(ballistics: Ballistics) -> Self {
        Self { ballistics, ..Self::default() }
    }
}

impl ProjectileType {
    /// Packs a conformed value for each field.
    pub fn pack(&self, values: &[Value]) -> Cargo {
        let mut out = BitWriter::default();
        for (field, value) in self.fields.iter().zip(values) {
            field.value_type.write(value, Fidelity::Ranged, &mut out);
        }
        out.finish().iter().copied().collect()
    }

    /// Each field and its value. One that the cargo lacks is at its default.
    pub fn unpack<'a>(&'a self, cargo: &'a Cargo) -> impl Iterator<Item = (&'a Field, Value)> {
        let mut input = BitReader::new(cargo.bytes());
        self.fields.iter().map(move |field| {
            let value = field.value_type.read(Fidelity::Ranged, &mut input).ok().filter(|_| !cargo.bytes().is_empty());
            (field, value.unwrap_or_else(|| field.default.clone()))
        })
    }

    fn check(&mut self, place: &str, types: &[String]) -> Result<(), SchemaError> {
        self.ballistics.validate().map_err(|error| SchemaError::new(place, error))?;
        if let Some(name) = self.becomes.as_ref().filter(|name| !types.contains(name)) {
            let problem = format!("it becomes \"{name}\", which is no entity type; use one of: {}", types.join(", "));
            return Err(SchemaError::new(place, problem));
        }
        check_names(&format!("{place}, field"), self.fields.iter().map(|field| field.name.as_str()), MAX_FIELDS)?;
        let mut bits = 0usize;
        for field in &mut self.fields {
            let place = format!("{place}, field \"{}\"", field.name);
            field.value_type.validate(&place, 0)?;
            bits = bits.saturating_add(field.value_type.max_bits(Fidelity::Ranged));
            if field.value_type.has_references() {
                return Err(SchemaError::new(place, "a projectile cannot carry an entity: give it the id, as an int"));
            } else if bits > Cargo::MAX_BYTES * 8 {
                let most = Cargo::MAX_BYTES;
                let problem = format!("a projectile's fields may take {most} bytes in all: narrow a range or a length");
                return Err(SchemaError::new(place, problem));
            }
            field.default =
                field.value_type.conform(&field.default).map_err(|error| SchemaError::new(&place, error))?;
        }
        Ok(())
    }
}

/// Checks the game's projectiles and those of its weapons, and conforms their fields' defaults.
pub(super) fn check_all(spec: &mut GameSpec) -> Result<(), SchemaError> {
    check_names("projectile", spec.projectiles.iter().map(|each| each.name.as_str()), MAX_OF_GAME)?;
    let types: Vec<_> = spec.types.iter().map(|kind| kind.name.clone()).collect();
    for projectile in &mut spec.projectiles {
        projectile.check(&format!("projectile \"{}\"", projectile.name), &types)?;
    }
    for kind in &mut spec.types {
        for weapon in &mut kind.weapons {
            let place = format!("entity type \"{}\", weapon \"{}\"", kind.name, weapon.name);
            weapon.projectile.iter_mut().try_for_each(|projectile| projectile.check(&place, &types))?;
        }
    }
    Ok(())
}

/// What an entity type has to do with projectiles, which decides the parts that it needs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ProjectileUse {
    pub launches: bool,
    pub launches_sticky: bool,
    pub is_left_by_one: bool,
}

impl ProjectileUse {
    pub(super) fn of(kind: &EntityType, spec: &GameSpec) -> Self {
        let listed = spec.projectiles.iter().filter(|_| !(kind.abilities.is_empty() && kind.weapons.is_empty()));
        let mut own = kind.weapons.iter().flat_map(|weapon| &weapon.projectile).chain(listed);
        let of_weapons = spec.types.iter().flat_map(|kind| &kind.weapons).flat_map(|weapon| &weapon.projectile);
        Self {
            launches: own.clone().next().is_some(),
            launches_sticky: own.any(|each| each.ballistics.is_sticky()),
            is_left_by_one: of_weapons.chain(&spec.projectiles).any(|each| each.becomes.as_ref() == Some(&kind.name)),
        }
    }
}

impl Game {
    /// The index among the game's own projectiles that an emitter stands for, unless it is a weapon.
    pub fn listed_projectile(emitter: u8) -> Option<usize> {
        emitter.checked_sub(FIRST_OF_GAME).map(usize::from)
    }

    /// What comes out of one of a shooter's emitters, unless that is hitscan.
    pub fn projectile(&self, shooter: Identity, emitter: u8) -> Option<&ProjectileType> {
        match Self::listed_projectile(emitter) {
            Some(index) => self.spec.projectiles.get(index),
            None => self.weapon(shooter, emitter)?.projectile.as_ref(),
        }
    }

    /// The name of the weapon or of the game's projectile that an emitter stands for.
    pub fn emitter_name(&self, shooter: Identity, emitter: u8) -> Option<&str> {
        match Self::listed_projectile(emitter) {
            Some(index) => Some(&self.spec.projectiles.get(index)?.name),
            None => Some(&self.weapon(shooter, emitter)?.name),
        }
    }

    /// The emitter and the name of each projectile that a shooter can launch: its weapons', and then the game's.
    pub fn launchable(&self, shooter: Option<Identity>) -> impl Iterator<Item = (u8, &str)> + Clone {
        let weapons = shooter.and_then(|shooter| self.type_of(shooter)).map_or(&[][..], |kind| &kind.weapons);
        let weapons = (0..FIRST_OF_GAME).zip(weapons).filter(|(_, weapon)| weapon.projectile.is_some());
        let listed = (FIRST_OF_GAME..=u8::MAX).zip(&self.spec.projectiles);
        let weapons = weapons.map(|(emitter, weapon)| (emitter, weapon.name.as_str()));
        weapons.chain(listed.map(|(emitter, projectile)| (emitter, projectile.name.as_str())))
    }
}
