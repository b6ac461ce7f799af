class_name ArenaFixtures
extends RefCounted
## Gives a level's triggers their meaning, by group: [code]health[/code], [code]ammo[/code], [code]door_sensor[/code].
##
## Jump pads, teleporters and lifts need no rules: they are set up in the level, and Tickwire predicts them.

const HEALTH: int = 50
const ROCKETS: int = 4
const GRENADES: int = 2
const DOOR_SECONDS: float = 2.0
## A door stays open while anybody is this near to where it was set off.
const DOOR_REACH: float = 4.5

var _rules: ArenaRules
var _open_doors: Dictionary[String, bool] = {}


func _init(rules: ArenaRules) -> void:
	_rules = rules


func use(trigger: String, soldier: NetEntity) -> void:
	if _rules.is_trigger_in_group(trigger, "health"):
		soldier.health += HEALTH
		soldier.emit_effect(&"pickup")
	elif _rules.is_trigger_in_group(trigger, "ammo"):
		soldier.rockets += ROCKETS
		soldier.grenades += GRENADES
		soldier.emit_effect(&"pickup")
	elif _rules.is_trigger_in_group(trigger, "door_sensor"):
		_hold_open(trigger.get_base_dir().path_join("Door"), soldier.position)


## A sensor opens the platform beside it in the scene tree that is named Door.
func _hold_open(door: String, near: Vector3) -> void:
	if _open_doors.has(door):
		return
	var level: String = _rules.level_name
	_open_doors[door] = true
	_rules.set_platform_open(door, true)
	await _rules.wait(DOOR_SECONDS)
	while _rules.level_name == level and not _rules.history.overlap_sphere(near, DOOR_REACH).is_empty():
		await _rules.wait(DOOR_SECONDS)
	_open_doors.erase(door)
	if _rules.level_name == level:
		_rules.set_platform_open(door, false)
