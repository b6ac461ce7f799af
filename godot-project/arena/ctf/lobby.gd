class_name CtfLobby
extends RefCounted
## Counts down to the round once people are ready. Meanwhile bots stand by, and nobody is hurt.

const COUNTDOWN_SECONDS: float = 5.0
## How long those who are ready wait for those who are not.
const PATIENCE_SECONDS: float = 45.0
const WALKING_SPEED: float = 1.0
## In how many updates a soldier must be seen walking. It is more than the last round's keys can still cause.
const WALKS_WHEN_READY: int = 8

var _rules: ArenaRules
## What the clock was last started with, or 0 while it stands.
var _countdown: float = 0.0
var _walks: Dictionary[int, int] = {}


func _init(rules: ArenaRules) -> void:
	_rules = rules


func open() -> void:
	_rules.match_fields.is_lobby = true
	_rules.stop_round_clock()
	_countdown = 0.0
	_walks.clear()
	for player: ArenaTypes.PlayerFields in _rules.get_players():
		player.is_ready = false


func close() -> void:
	_rules.match_fields.is_lobby = false
	_set_bot_mode(_rules.bot_mode())


func update() -> void:
	_set_bot_mode(NetRules.BOT_IDLE)
	var people: Array[NetPlayer] = _rules.get_players().filter(func(each: NetPlayer) -> bool: return not each.is_bot)
	var ready_count: int = 0
	for person: ArenaTypes.PlayerFields in people:
		if _is_walking_about(person):
			person.is_ready = true
		ready_count += int(person.is_ready)
	if ready_count == people.size() and not _rules.get_players().is_empty():
		_count_down(COUNTDOWN_SECONDS)
	else:
		_count_down(PATIENCE_SECONDS if ready_count > 0 else 0.0)


## The lobby's screen has the keys, so only an autopilot or the AI does that, and neither can press a button.
func _is_walking_about(person: NetPlayer) -> bool:
	var soldier: NetEntity = _rules.soldiers.of(person)
	if soldier == null or Vector2(soldier.velocity.x, soldier.velocity.z).length() < WALKING_SPEED:
		return false
	_walks[person.id] = _walks.get(person.id, 0) + 1
	return _walks[person.id] >= WALKS_WHEN_READY


func _set_bot_mode(mode: int) -> void:
	for player: NetPlayer in _rules.get_players():
		if player.is_bot:
			_rules.hand_to_ai(player, mode)
			_rules.clear_bot_goal(player)


func _count_down(seconds: float) -> void:
	if seconds == _countdown:
		return
	_countdown = seconds
	if seconds > 0.0:
		_rules.start_round_clock(seconds)
	else:
		_rules.stop_round_clock()
