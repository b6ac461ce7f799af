# Written by Tickwire. Do not edit it: it is written again when the game's fields change.
class_name ArenaTypes
extends RefCounted
## The game's fields, with their types. Cast to one of these classes, or extend it.

const DIGEST: String = "6c1faa038f77c4e4"
const CLASSES: Dictionary = {
	"NetEntity soldier": SoldierEntity,
	"NetView3D soldier": SoldierView3D,
	"NetCharacter soldier": SoldierCharacter,
	"NetEntity barrier": BarrierEntity,
	"NetView3D barrier": BarrierView3D,
	"NetPlayer": PlayerFields,
	"NetMatchFields": MatchFields,
}


class SoldierEntity:
	extends NetEntity
	const NET_FIELDS_OF: String = "NetEntity soldier"
	var health: int:
		get:
			return self[&"fields/health"]
		set(_new):
			self[&"fields/health"] = _new
	var bullets: int:
		get:
			return self[&"fields/bullets"]
		set(_new):
			self[&"fields/bullets"] = _new
	var rockets: int:
		get:
			return self[&"fields/rockets"]
		set(_new):
			self[&"fields/rockets"] = _new
	var grenades: int:
		get:
			return self[&"fields/grenades"]
		set(_new):
			self[&"fields/grenades"] = _new
	var dash_cooldown: float:
		get:
			return self[&"fields/dash_cooldown"]
		set(_new):
			self[&"fields/dash_cooldown"] = _new
	var color: Color:
		get:
			return self[&"fields/color"]
		set(_new):
			self[&"fields/color"] = _new


class SoldierView3D:
	extends NetView3D
	const NET_FIELDS_OF: String = "NetView3D soldier"
	var health: int:
		get:
			return self[&"fields/health"]
		set(_new):
			self[&"fields/health"] = _new
	var bullets: int:
		get:
			return self[&"fields/bullets"]
		set(_new):
			self[&"fields/bullets"] = _new
	var rockets: int:
		get:
			return self[&"fields/rockets"]
		set(_new):
			self[&"fields/rockets"] = _new
	var grenades: int:
		get:
			return self[&"fields/grenades"]
		set(_new):
			self[&"fields/grenades"] = _new
	var dash_cooldown: float:
		get:
			return self[&"fields/dash_cooldown"]
		set(_new):
			self[&"fields/dash_cooldown"] = _new
	var color: Color:
		get:
			return self[&"fields/color"]
		set(_new):
			self[&"fields/color"] = _new


class SoldierCharacter:
	extends NetCharacter
	const NET_FIELDS_OF: String = "NetCharacter soldier"
	var health: int:
		get:
			return self[&"fields/health"]
		set(_new):
			self[&"fields/health"] = _new
	var bullets: int:
		get:
			return self[&"fields/bullets"]
		set(_new):
			self[&"fields/bullets"] = _new
	var rockets: int:
		get:
			return self[&"fields/rockets"]
		set(_new):
			self[&"fields/rockets"] = _new
	var grenades: int:
		get:
			return self[&"fields/grenades"]
		set(_new):
			self[&"fields/grenades"] = _new
	var dash_cooldown: float:
		get:
			return self[&"fields/dash_cooldown"]
		set(_new):
			self[&"fields/dash_cooldown"] = _new


class BarrierEntity:
	extends NetEntity
	const NET_FIELDS_OF: String = "NetEntity barrier"
	var health: int:
		get:
			return self[&"fields/health"]
		set(_new):
			self[&"fields/health"] = _new
	var color: Color:
		get:
			return self[&"fields/color"]
		set(_new):
			self[&"fields/color"] = _new


class BarrierView3D:
	extends NetView3D
	const NET_FIELDS_OF: String = "NetView3D barrier"
	var health: int:
		get:
			return self[&"fields/health"]
		set(_new):
			self[&"fields/health"] = _new
	var color: Color:
		get:
			return self[&"fields/color"]
		set(_new):
			self[&"fields/color"] = _new


class PlayerFields:
	extends NetPlayer
	const NET_FIELDS_OF: String = "NetPlayer"
	var kills: int:
		get:
			return self[&"fields/kills"]
		set(_new):
			self[&"fields/kills"] = _new
	var deaths: int:
		get:
			return self[&"fields/deaths"]
		set(_new):
			self[&"fields/deaths"] = _new


class MatchFields:
	extends NetMatchFields
	const NET_FIELDS_OF: String = "NetMatchFields"
	var is_intermission: bool:
		get:
			return self[&"fields/is_intermission"]
		set(_new):
			self[&"fields/is_intermission"] = _new
	var winner: int:
		get:
			return self[&"fields/winner"]
		set(_new):
			self[&"fields/winner"] = _new
