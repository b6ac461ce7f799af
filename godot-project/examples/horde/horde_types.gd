# Written by Tickwire. Do not edit it: it is written again when the game's fields change.
class_name HordeTypes
extends RefCounted
## The game's fields, with their types. Cast to one of these classes, or extend it.

const DIGEST: String = "7eba92bced874832"
const CLASSES: Dictionary = {
	"NetEntity knight": KnightEntity,
	"NetView3D knight": KnightView3D,
	"NetCharacter knight": KnightCharacter,
	"NetEntity imp": ImpEntity,
	"NetView3D imp": ImpView3D,
	"NetCharacter imp": ImpCharacter,
	"NetEntity brute": BruteEntity,
	"NetView3D brute": BruteView3D,
	"NetCharacter brute": BruteCharacter,
	"NetEntity coin": CoinEntity,
	"NetView3D coin": CoinView3D,
	"NetEntity pot": PotEntity,
	"NetView3D pot": PotView3D,
	"NetEntity crown": CrownEntity,
	"NetView3D crown": CrownView3D,
	"NetEntity beacon": BeaconEntity,
	"NetView3D beacon": BeaconView3D,
	"NetCharacter beacon": BeaconCharacter,
	"NetPlayer": PlayerFields,
	"NetMatchFields": MatchFields,
}


class KnightEntity:
	extends NetEntity
	const NET_FIELDS_OF: String = "NetEntity knight"
	var health: int:
		get:
			return self[&"fields/health"]
		set(_new):
			self[&"fields/health"] = _new
	var rescue: float:
		get:
			return self[&"fields/rescue"]
		set(_new):
			self[&"fields/rescue"] = _new
	var rolling: float:
		get:
			return self[&"fields/rolling"]
		set(_new):
			self[&"fields/rolling"] = _new
	var roll_cooldown: float:
		get:
			return self[&"fields/roll_cooldown"]
		set(_new):
			self[&"fields/roll_cooldown"] = _new
	var swinging: float:
		get:
			return self[&"fields/swinging"]
		set(_new):
			self[&"fields/swinging"] = _new
	var swing_cooldown: float:
		get:
			return self[&"fields/swing_cooldown"]
		set(_new):
			self[&"fields/swing_cooldown"] = _new
	var is_backhand: bool:
		get:
			return self[&"fields/is_backhand"]
		set(_new):
			self[&"fields/is_backhand"] = _new


class KnightView3D:
	extends NetView3D
	const NET_FIELDS_OF: String = "NetView3D knight"
	var health: int:
		get:
			return self[&"fields/health"]
		set(_new):
			self[&"fields/health"] = _new
	var rescue: float:
		get:
			return self[&"fields/rescue"]
		set(_new):
			self[&"fields/rescue"] = _new
	var rolling: float:
		get:
			return self[&"fields/rolling"]
		set(_new):
			self[&"fields/rolling"] = _new
	var roll_cooldown: float:
		get:
			return self[&"fields/roll_cooldown"]
		set(_new):
			self[&"fields/roll_cooldown"] = _new
	var swinging: float:
		get:
			return self[&"fields/swinging"]
		set(_new):
			self[&"fields/swinging"] = _new
	var swing_cooldown: float:
		get:
			return self[&"fields/swing_cooldown"]
		set(_new):
			self[&"fields/swing_cooldown"] = _new
	var is_backhand: bool:
		get:
			return self[&"fields/is_backhand"]
		set(_new):
			self[&"fields/is_backhand"] = _new


class KnightCharacter:
	extends NetCharacter
	const NET_FIELDS_OF: String = "NetCharacter knight"
	var health: int:
		get:
			return self[&"fields/health"]
		set(_new):
			self[&"fields/health"] = _new
	var rescue: float:
		get:
			return self[&"fields/rescue"]
		set(_new):
			self[&"fields/rescue"] = _new
	var rolling: float:
		get:
			return self[&"fields/rolling"]
		set(_new):
			self[&"fields/rolling"] = _new
	var roll_cooldown: float:
		get:
			return self[&"fields/roll_cooldown"]
		set(_new):
			self[&"fields/roll_cooldown"] = _new
	var swinging: float:
		get:
			return self[&"fields/swinging"]
		set(_new):
			self[&"fields/swinging"] = _new
	var swing_cooldown: float:
		get:
			return self[&"fields/swing_cooldown"]
		set(_new):
			self[&"fields/swing_cooldown"] = _new
	var is_backhand: bool:
		get:
			return self[&"fields/is_backhand"]
		set(_new):
			self[&"fields/is_backhand"] = _new


class ImpEntity:
	extends NetEntity
	const NET_FIELDS_OF: String = "NetEntity imp"
	var health: int:
		get:
			return self[&"fields/health"]
		set(_new):
			self[&"fields/health"] = _new


class ImpView3D:
	extends NetView3D
	const NET_FIELDS_OF: String = "NetView3D imp"
	var health: int:
		get:
			return self[&"fields/health"]
		set(_new):
			self[&"fields/health"] = _new


class ImpCharacter:
	extends NetCharacter
	const NET_FIELDS_OF: String = "NetCharacter imp"
	var health: int:
		get:
			return self[&"fields/health"]
		set(_new):
			self[&"fields/health"] = _new


class BruteEntity:
	extends NetEntity
	const NET_FIELDS_OF: String = "NetEntity brute"
	var health: int:
		get:
			return self[&"fields/health"]
		set(_new):
			self[&"fields/health"] = _new


class BruteView3D:
	extends NetView3D
	const NET_FIELDS_OF: String = "NetView3D brute"
	var health: int:
		get:
			return self[&"fields/health"]
		set(_new):
			self[&"fields/health"] = _new


class BruteCharacter:
	extends NetCharacter
	const NET_FIELDS_OF: String = "NetCharacter brute"
	var health: int:
		get:
			return self[&"fields/health"]
		set(_new):
			self[&"fields/health"] = _new


class CoinEntity:
	extends NetEntity
	const NET_FIELDS_OF: String = "NetEntity coin"


class CoinView3D:
	extends NetView3D
	const NET_FIELDS_OF: String = "NetView3D coin"


class PotEntity:
	extends NetEntity
	const NET_FIELDS_OF: String = "NetEntity pot"


class PotView3D:
	extends NetView3D
	const NET_FIELDS_OF: String = "NetView3D pot"


class CrownEntity:
	extends NetEntity
	const NET_FIELDS_OF: String = "NetEntity crown"


class CrownView3D:
	extends NetView3D
	const NET_FIELDS_OF: String = "NetView3D crown"


class BeaconEntity:
	extends NetEntity
	const NET_FIELDS_OF: String = "NetEntity beacon"


class BeaconView3D:
	extends NetView3D
	const NET_FIELDS_OF: String = "NetView3D beacon"


class BeaconCharacter:
	extends NetCharacter
	const NET_FIELDS_OF: String = "NetCharacter beacon"


class PlayerFields:
	extends NetPlayer
	const NET_FIELDS_OF: String = "NetPlayer"
	var coins: int:
		get:
			return self[&"fields/coins"]
		set(_new):
			self[&"fields/coins"] = _new
	var colour: Color:
		get:
			return self[&"fields/colour"]
		set(_new):
			self[&"fields/colour"] = _new


class MatchFields:
	extends NetMatchFields
	const NET_FIELDS_OF: String = "NetMatchFields"
	var phase: int:
		get:
			return self[&"fields/phase"]
		set(_new):
			self[&"fields/phase"] = _new
	var wave: int:
		get:
			return self[&"fields/wave"]
		set(_new):
			self[&"fields/wave"] = _new
	var foes_left: int:
		get:
			return self[&"fields/foes_left"]
		set(_new):
			self[&"fields/foes_left"] = _new
