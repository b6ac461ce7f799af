class_name CtfTeams
extends RefCounted
## Puts players on the two teams. People may choose, and bots make up the numbers.

const RED: int = 1
const BLUE: int = 2
const NAMES: Dictionary[int, String] = {RED: "Red", BLUE: "Blue"}

var _rules: ArenaRules


func _init(rules: ArenaRules) -> void:
	_rules = rules


static func other(team: int) -> int:
	return RED + BLUE - team


func place(player: NetPlayer) -> void:
	player.team = BLUE if _members(RED).size() > _members(BLUE).size() else RED


func choose(player: NetPlayer, team: int) -> void:
	if player.team != team:
		_move(player, team)
		even_out()


func even_out() -> void:
	for team: int in NAMES:
		for member: NetPlayer in _members(team):
			if member.is_bot and _members(team).size() > _members(other(team)).size() + 1:
				_move(member, other(team))


func _move(player: NetPlayer, team: int) -> void:
	player.team = team
	if _rules.soldiers.of(player) != null:
		_rules.soldiers.respawn(_rules.soldiers.of(player))


func _members(team: int) -> Array[NetPlayer]:
	return _rules.get_players().filter(func(player: NetPlayer) -> bool: return player.team == team)
