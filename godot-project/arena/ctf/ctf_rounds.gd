class_name CtfRounds
extends ArenaRounds
## Capture the flag: a lobby before each round, which ends when a team has enough captures or the time is up.

const CAPTURES_TO_WIN: int = 3
const THINK_SECONDS: float = 0.25

var teams: CtfTeams
## Each team's flag. There are none in the lobby.
var flags: Dictionary[int, CtfFlag] = {}

var _fields: ArenaTypes.MatchFields
var _bases: CtfBases
var _lobby: CtfLobby
var _bots: CtfBots
var _armoury: CtfArmoury


func _init(rules: ArenaRules) -> void:
	super(rules)
	_fields = rules.match_fields
	_fields.has_teams = true
	teams = CtfTeams.new(rules)
	_bases = CtfBases.new(rules)
	_lobby = CtfLobby.new(rules)
	_bots = CtfBots.new(rules, flags)
	_armoury = CtfArmoury.new(rules)
	_think()


func admit(player: NetPlayer) -> void:
	teams.place(player)
	if not _fields.is_lobby:
		super(player)


## Opens the lobby.
func begin() -> void:
	_fields.is_intermission = false
	_fields.red_score = 0
	_fields.blue_score = 0
	for entity: NetEntity in _rules.get_entities():
		if entity.type_name != ArenaSoldiers.TYPE and not entity.is_in_group(ArenaCombat.BARRELS):
			entity.despawn()
	flags.clear()
	_bases.build()
	teams.even_out()
	_lobby.open()


## The lobby counts down on the round clock too.
func finish() -> void:
	if _fields.is_lobby:
		_start_round()
	else:
		super()


func _start_round() -> void:
	_lobby.close()
	teams.even_out()
	for player: ArenaTypes.PlayerFields in _rules.get_players():
		player.captures = 0
	for soldier: NetEntity in _rules.soldiers.all():
		_rules.barriers.remove_for(soldier.player)
		_rules.soldiers.respawn(soldier)
	for team: int in _bases.places:
		flags[team] = _rules.spawn(&"flag", Transform3D(Basis(), _bases.places[team]))
		flags[team].side = team
		flags[team].home = _bases.places[team]
		flags[team].handled.connect(_on_flag_handled.bind(team))
	super.begin()


func _on_flag_handled(event: String, player: NetPlayer, side: int) -> void:
	_rules.send_message(&"flag_news", {"side": side, "event": event, "player": player.id if player else 0})
	if event != "captured":
		return
	player.captures += 1
	_rules.add_replay_marker("%s captured the flag" % player.name, player)
	if player.team == CtfTeams.RED:
		_fields.red_score += 1
	else:
		_fields.blue_score += 1
	if maxi(_fields.red_score, _fields.blue_score) >= _rules.settings.get("captures", CAPTURES_TO_WIN):
		_rules.stop_round_clock()
		finish()


func _think() -> void:
	while true:
		await _rules.wait(THINK_SECONDS)
		if _fields.is_lobby:
			_lobby.update()
		elif not flags.is_empty():
			_bots.give_orders()


## The team that is ahead, or 0 for a draw.
func _leader_id() -> int:
	if _fields.red_score == _fields.blue_score:
		return 0
	return CtfTeams.RED if _fields.red_score > _fields.blue_score else CtfTeams.BLUE


func _leader_name() -> String:
	return CtfTeams.NAMES.get(_leader_id(), "")
