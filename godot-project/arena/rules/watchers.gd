class_name ArenaWatchers
extends RefCounted
## Has late joiners watch another player until the next round, if the host asked for that.
##
## A player is late if another person is already playing. Bots do not count, or the first to arrive would have to wait.

var _rules: ArenaRules
## The id of the player whom each late joiner watches, or 0 while the joiner is still loading.
var _watched: Dictionary[int, int] = {}


func _init(rules: ArenaRules) -> void:
	_rules = rules


func note_arrival(player: NetPlayer) -> void:
	if _rules.settings.get("late_join") == "watch" and not player.is_bot and _first_person_playing() != null:
		_watched[player.id] = 0


## Finds a late joiner somebody to watch. Returns false if the player should spawn instead.
func seat(player: NetPlayer) -> bool:
	if not _watched.has(player.id):
		return false
	var watched: NetPlayer = _first_person_playing()
	_rules.spectate(player, watched)
	if watched == null:
		_watched.erase(player.id)
		return false
	_watched[player.id] = watched.id
	return true


func note_departure(player: NetPlayer) -> void:
	_watched.erase(player.id)
	for id: int in _watched.keys():
		if _watched[id] == player.id and not seat(_rules.get_player(id)):
			_rules.soldiers.spawn(_rules.get_player(id))


## Ends all watching, and returns those who were watching.
func release() -> Array[NetPlayer]:
	var released: Array[NetPlayer] = []
	for id: int in _watched:
		if _watched[id] != 0:
			released.append(_rules.get_player(id))
			_rules.spectate(released.back(), null)
	_watched.clear()
	return released


func _first_person_playing() -> NetPlayer:
	for soldier: NetEntity in _rules.soldiers.all():
		if not soldier.player.is_bot:
			return soldier.player
	return null
