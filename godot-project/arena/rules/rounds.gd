class_name ArenaRounds
extends RefCounted
## Runs a deathmatch's round clock, names the winner, and moves on to the next level after a pause.

const ROUND_SECONDS: float = 300.0
const INTERMISSION_SECONDS: float = 6.0

var _rules: ArenaRules


func _init(rules: ArenaRules) -> void:
	_rules = rules


func admit(player: NetPlayer) -> void:
	_rules.watchers.note_arrival(player)


func begin() -> void:
	_rules.match_fields.is_intermission = false
	for player: ArenaTypes.PlayerFields in _rules.get_players():
		player.kills = 0
		player.deaths = 0
		_rules.set_listed_score(player, 0)
	_rules.start_round_clock(_rules.settings.get("round_seconds", ROUND_SECONDS))


## Nobody takes damage from here until the next round begins.
func finish() -> void:
	_rules.match_fields.is_intermission = true
	_rules.match_fields.winner = _leader_id()
	if _rules.settings.has("console"):
		_rules.call_main(_rules.settings.console, "announce_round", [_rules.level_name, _leader_name()])
	await _rules.wait(INTERMISSION_SECONDS)
	var admitted: Array[NetPlayer] = _rules.watchers.release()
	var levels: Array = _rules.settings.get("levels", [])
	if levels.size() > 1:
		_rules.change_level(levels[(levels.find(_rules.level_name) + 1) % levels.size()])
	else:
		_restart_in_place(admitted)


func _restart_in_place(admitted: Array[NetPlayer]) -> void:
	for soldier: NetEntity in _rules.soldiers.all():
		_rules.barriers.remove_for(soldier.player)
		_rules.soldiers.respawn(soldier)
	for player: NetPlayer in admitted:
		_rules.soldiers.spawn(player)
	begin()


## Whoever has the most kills, or 0 for a draw.
func _leader_id() -> int:
	var leader_id: int = 0
	var most: int = 0
	for player: ArenaTypes.PlayerFields in _rules.get_players():
		if player.kills >= most:
			leader_id = player.id if player.kills > most else 0
			most = player.kills
	return leader_id


func _leader_name() -> String:
	return "" if _leader_id() == 0 else _rules.get_player(_leader_id()).name
