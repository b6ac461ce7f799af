# Written by Tickwire. Do not edit it: it is written again when the game's fields change.
class_name ArenaTypes
extends RefCounted
## The game's fields, with their types. Cast to one of these classes, or extend it.

const DIGEST: String = "3580973a8e7ab43f"
const CLASSES: Dictionary = {
	"NetEntity soldier": SoldierEntity,
	"NetView3D soldier": SoldierView3D,
	"NetCharacter soldier": SoldierCharacter,
	"NetEntity barrier": BarrierEntity,
	"NetView3D barrier": BarrierView3D,
	"NetEntity flag": FlagEntity,
	"NetView3D flag": FlagView3D,
	"NetEntity base": BaseEntity,
	"NetView3D base": BaseView3D,
	"NetEntity dropped": DroppedEntity,
	"NetView3D dropped": DroppedView3D,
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


class FlagEntity:
	extends NetEntity
	const NET_FIELDS_OF: String = "NetEntity flag"
	var side: int:
		get:
			return self[&"fields/side"]
		set(_new):
			self[&"fields/side"] = _new
	var state: int:
		get:
			return self[&"fields/state"]
		set(_new):
			self[&"fields/state"] = _new


class FlagView3D:
	extends NetView3D
	const NET_FIELDS_OF: String = "NetView3D flag"
	var side: int:
		get:
			return self[&"fields/side"]
		set(_new):
			self[&"fields/side"] = _new
	var state: int:
		get:
			return self[&"fields/state"]
		set(_new):
			self[&"fields/state"] = _new


class BaseEntity:
	extends NetEntity
	const NET_FIELDS_OF: String = "NetEntity base"
	var side: int:
		get:
			return self[&"fields/side"]
		set(_new):
			self[&"fields/side"] = _new


class BaseView3D:
	extends NetView3D
	const NET_FIELDS_OF: String = "NetView3D base"
	var side: int:
		get:
			return self[&"fields/side"]
		set(_new):
			self[&"fields/side"] = _new


class DroppedEntity:
	extends NetEntity
	const NET_FIELDS_OF: String = "NetEntity dropped"
	var weapon: String:
		get:
			return self[&"fields/weapon"]
		set(_new):
			self[&"fields/weapon"] = _new


class DroppedView3D:
	extends NetView3D
	const NET_FIELDS_OF: String = "NetView3D dropped"
	var weapon: String:
		get:
			return self[&"fields/weapon"]
		set(_new):
			self[&"fields/weapon"] = _new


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
	var captures: int:
		get:
			return self[&"fields/captures"]
		set(_new):
			self[&"fields/captures"] = _new
	var is_ready: bool:
		get:
			return self[&"fields/is_ready"]
		set(_new):
			self[&"fields/is_ready"] = _new
	var wants_sniper: bool:
		get:
			return self[&"fields/wants_sniper"]
		set(_new):
			self[&"fields/wants_sniper"] = _new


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
	var has_teams: bool:
		get:
			return self[&"fields/has_teams"]
		set(_new):
			self[&"fields/has_teams"] = _new
	var is_lobby: bool:
		get:
			return self[&"fields/is_lobby"]
		set(_new):
			self[&"fields/is_lobby"] = _new
	var red_score: int:
		get:
			return self[&"fields/red_score"]
		set(_new):
			self[&"fields/red_score"] = _new
	var blue_score: int:
		get:
			return self[&"fields/blue_score"]
		set(_new):
			self[&"fields/blue_score"] = _new
