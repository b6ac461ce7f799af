class_name HideAndSeekRules
extends NetRules
## Runs the rounds on the server. One player seeks, and each hider who is touched joins the search.

## The options of the match's [code]phase[/code] field.
enum Phase { GATHERING, HIDING, SEEKING, HIDERS_WON, SEEKERS_WON }

const SECONDS: Dictionary = {"gathering": 8.0, "hiding": 20.0, "seeking": 90.0, "result": 6.0}
const HIDERS: int = 1
const SEEKERS: int = 2
## From a seeker's middle. No wall is thin enough to reach through.
const REACH: float = 1.0
const POINTS_FOR_FINDING: int = 1
const POINTS_FOR_STAYING_HIDDEN: int = 2

var _last_seeker_id: int = 0


func _player_ready(player: NetPlayer) -> void:
	if _is_round_on():
		_review()
		return
	_admit(player)
	if match_fields.phase == Phase.GATHERING and get_entities().size() == 2:
		_enter(Phase.GATHERING, "gathering")


func _player_left(_player: NetPlayer, _reason: String) -> void:
	# Its character goes only after this returns.
	defer(_review)


func _tick(_delta: float) -> void:
	if match_fields.phase != Phase.SEEKING:
		return
	for seeker: NetEntity in _get_team(SEEKERS):
		# Against the hiders as this seeker's screen drew them.
		for other: NetEntity in history.overlap_sphere(seeker.position + Vector3.UP * 0.9, REACH, seeker.player):
			if other.team == HIDERS:
				_find(seeker, other)


func _round_clock_ended() -> void:
	if match_fields.phase == Phase.HIDING:
		_lift_blindfold()
		_enter(Phase.SEEKING, "seeking")
	elif match_fields.phase == Phase.SEEKING:
		for hider: NetEntity in _get_team(HIDERS):
			hider.player.score += POINTS_FOR_STAYING_HIDDEN
		_end_round(Phase.HIDERS_WON)
	else:
		_start_round()


func _start_round() -> void:
	var characters: Array[NetEntity] = get_entities()
	if characters.size() < 2:
		match_fields.phase = Phase.GATHERING
		for character: NetEntity in characters:
			character.player.team = HIDERS
		return
	var later: Array[NetEntity] = characters.filter(
		func(each: NetEntity) -> bool: return each.entity_id > _last_seeker_id
	)
	var seeker: NetEntity = characters[0] if later.is_empty() else later[0]
	_last_seeker_id = seeker.entity_id
	for index: int in characters.size():
		var character: NetEntity = characters[index]
		character.player.team = SEEKERS if character == seeker else HIDERS
		character.teleport(get_markers("post")[0] if character == seeker else _get_spawn(index))
		# The seeker cannot move, and its machine is not told where the others go.
		character.alive = character != seeker
		character.team_only = character != seeker
	_enter(Phase.HIDING, "hiding")


func _lift_blindfold() -> void:
	for character: NetEntity in get_entities():
		character.alive = true
		character.team_only = false


func _find(seeker: NetEntity, hider: NetEntity) -> void:
	hider.player.team = SEEKERS
	seeker.player.score += POINTS_FOR_FINDING
	send_message("found", {"seeker": seeker.player.name, "hider": hider.player.name})
	_review()


## Ends a round that one side has nobody left in.
func _review() -> void:
	if not _is_round_on():
		return
	if _get_team(SEEKERS).is_empty():
		_end_round(Phase.HIDERS_WON)
	elif _get_team(HIDERS).is_empty():
		_end_round(Phase.SEEKERS_WON)
	else:
		_seat_watchers()


func _end_round(result: Phase) -> void:
	_lift_blindfold()
	for player: NetPlayer in _get_watchers():
		spectate(player, null)
		_admit(player)
	_enter(result, "result")


## They watch a seeker, so they get no more than it does, and cannot give a hider away.
func _seat_watchers() -> void:
	for player: NetPlayer in _get_watchers():
		spectate(player, _get_team(SEEKERS)[0].player)


func _admit(player: NetPlayer) -> void:
	if get_entity(player.id) == null:
		player.team = HIDERS
		spawn_character(player, "child", _get_spawn(player.id))


func _enter(phase: Phase, length: String) -> void:
	match_fields.phase = phase
	start_round_clock(settings.get(length, SECONDS[length]))


func _is_round_on() -> bool:
	return match_fields.phase in [Phase.HIDING, Phase.SEEKING]


func _get_spawn(index: int) -> Transform3D:
	var spawns: Array[Transform3D] = get_markers("spawns")
	return spawns[index % spawns.size()]


func _get_team(side: int) -> Array[NetEntity]:
	return get_entities().filter(func(entity: NetEntity) -> bool: return entity.team == side)


func _get_watchers() -> Array[NetPlayer]:
	return get_players().filter(func(player: NetPlayer) -> bool: return get_entity(player.id) == null)
