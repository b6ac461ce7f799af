class_name HeistPatrols
extends RefCounted
## Walks each guard round its own group of markers, and sends them all to an alarm.

## A guard's name, and the group of its markers.
const BEATS: Dictionary[String, String] = {"West guard": "west", "East guard": "east", "Vault guard": "vault"}
const STROLL: float = 0.35
const ALARM_SECONDS: float = 5.0
## More than the distance at which the AI drops a goal, so that a guard always has one.
const ARRIVAL_DISTANCE: float = 1.0

var _rules: NetRules
var _stops: Dictionary[int, Array] = {}
var _alarm_left: float = 0.0


func _init(rules: NetRules) -> void:
	_rules = rules


func hire() -> void:
	for guard_name: String in BEATS:
		_rules.add_bot(guard_name, NetRules.BOT_FIGHT)


func post(guard: NetPlayer) -> void:
	var stops: Array[Transform3D] = _rules.get_markers(BEATS[guard.name])
	_stops[guard.id] = stops
	_rules.spawn_character(guard, "guard", stops[0]).team = HeistRules.GUARDS


func raise_alarm(place: Vector3) -> void:
	_alarm_left = ALARM_SECONDS
	for id: int in _stops:
		_rules.set_bot_goal(_rules.get_player(id), place)


## The share of their full speed at which guards move.
func get_pace() -> float:
	return 1.0 if _alarm_left > 0.0 else STROLL


func advance(delta: float) -> void:
	_alarm_left -= delta
	if _alarm_left > 0.0:
		return
	for id: int in _stops:
		var guard: NetEntity = _rules.get_entity(id)
		var stops: Array = _stops[id]
		if guard.position.distance_to(stops[0].origin) < ARRIVAL_DISTANCE:
			stops.push_back(stops.pop_front())
		_rules.set_bot_goal(guard.player, stops[0].origin)
