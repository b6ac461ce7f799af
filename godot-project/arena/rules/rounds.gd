class_name ArenaRounds
extends RefCounted
## Runs the round clock, names the winner, and moves on to the next level after a pause.

const ROUND_SECONDS: float = 300.0
const INTERMISSION_SECONDS: float = 6.0

## Whether the round is over and the next has yet to begin. Nobody takes damage meanwhile.
var is_intermission: bool = false

var _rules: ArenaRules


func _init(rules: ArenaRules) -> void:
	_rules = rules


func begin() -> void:
	is_intermission = false
	for player: NetPlayer in _rules.get_players():
		_rules.set_listed_score(player, 0)
	_rules.start_round_clock(_rules.settings.get("round_seconds", ROUND_SECONDS))


func finish() -> void:
	is_intermission = true
	var winner: NetPlayer = _rules.get_player(_leader_id())
	_rules.send_message(&"round_over", {"winner": _leader_id()})
	if _rules.settings.has("console"):
		_rules.call_main(_rules.settings.console, "announce_round", [_rules.level_name, winner.name if winner else ""])
	await _rules.wait(INTERMISSION_SECONDS)
	var admitted: Array[NetPlayer] = _rules.watchers.release()
	var levels: Array = _rules.settings.get("levels", [])
	if levels.size() > 1:
		_rules.change_level(levels[(levels.find(_rules.level_name) + 1) % levels.size()])
	else:
		_restart_in_place(admitted)


func _restart_in_place(admitted: Array[NetPlayer]) -> void:
	for soldier: NetEntity in _rules.soldiers.all():
		soldier.kills = 0
		soldier.deaths = 0
		_rules.barriers.remove_for(soldier.player)
		_rules.soldiers.respawn(soldier)
	for player: NetPlayer in admitted:
		_rules.soldiers.spawn(player)
	begin()


## Whoever has the most kills, or 0 for a draw.
func _leader_id() -> int:
	var leader_id: int = 0
	var most: int = 0
	for soldier: NetEntity in _rules.soldiers.all():
		if soldier.kills >= most:
			leader_id = soldier.entity_id if soldier.kills > most else 0
			most = soldier.kills
	return leader_id
