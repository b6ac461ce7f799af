@icon("../icons/NetReplayViewer.svg")
class_name NetReplayViewer
extends PanelContainer
## The controls of a recording that is playing. Instance [code]replay_viewer.tscn[/code] and set [member replay].
##
## It shows while a recording is open: a timeline with the markers, pause, step, speed, and a choice of any player's
## eyes or a free camera. The camera is the session's [member PredictionDriver.camera]. The colour of a marker is
## [code]marker_color[/code], of the theme type [code]NetReplayViewer[/code].

const _SPEEDS: Array[float] = [0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 8.0]
const _JUMP_SECONDS: float = 5.0

## What plays the recording.
@export var replay: NetReplay

## Whose eyes the viewer chose, 0 for the free camera, or -1 before any choice. A seek may leave that player out.
var _chosen_id: int = -1
var _listed: Array[NetPlayer] = []

@onready var _timeline: HSlider = %Timeline
@onready var _eyes: OptionButton = %Eyes


func _ready() -> void:
	for speed: float in _SPEEDS:
		%Speed.add_item("%s x" % String.num(speed).trim_suffix(".0"))


func _process(_delta: float) -> void:
	var is_open: bool = replay != null and replay.is_open
	if is_open and (not visible or _timeline.max_value != replay.length):
		_timeline.show_recording(replay.length, replay.get_markers())
	visible = is_open
	%FreeCamera.camera = null
	if not is_open:
		_chosen_id = -1
		return
	_follow_roster()
	if replay.watched_player_id == 0:
		%FreeCamera.camera = _session().driver.camera
	_timeline.set_value_no_signal(replay.position)
	%Time.text = "%s / %s" % [_clock(replay.position), _clock(replay.length)]
	%Pause.text = "Play" if replay.paused else "Pause"
	%Speed.selected = _SPEEDS.find(replay.speed)
	%Problem.text = replay.problem
	%Problem.visible = not replay.problem.is_empty()


func _unhandled_key_input(event: InputEvent) -> void:
	if not visible or not event.is_pressed():
		return
	match event.physical_keycode:
		KEY_SPACE when not event.is_echo():
			_toggle_pause()
		KEY_LEFT:
			_seek(replay.position - _JUMP_SECONDS)
		KEY_RIGHT:
			_seek(replay.position + _JUMP_SECONDS)
		KEY_COMMA:
			_step(-1)
		KEY_PERIOD:
			_step(1)
		_:
			return
	get_viewport().set_input_as_handled()


static func _clock(seconds: float) -> String:
	return "%d:%04.1f" % [seconds / 60.0, floorf(fmod(seconds, 60.0) * 10.0) / 10.0]


func _session() -> NetSession:
	return replay.get_parent()


func _follow_roster() -> void:
	var players: Array[NetPlayer] = _session().get_players()
	if players != _listed or _eyes.item_count == 0:
		_listed = players
		_eyes.clear()
		_eyes.add_item(tr("Free camera"), 0)
		for player: NetPlayer in players:
			_eyes.add_item(player.name, player.id)
	if _chosen_id < 0 and not players.is_empty():
		_chosen_id = players[0].id
	var wanted: int = _chosen_id if _session().get_player(_chosen_id) != null else 0
	if replay.watched_player_id != wanted:
		replay.watched_player_id = wanted
	_eyes.selected = _eyes.get_item_index(wanted)


func _choose_eyes(index: int) -> void:
	_chosen_id = _eyes.get_item_id(index)
	if _chosen_id == 0 and replay.watched_player_id != 0:
		# At once, or the driver would put the camera back at the eye in this frame.
		replay.watched_player_id = 0
		%FreeCamera.step_back(_session().driver.camera)


func _choose_speed(index: int) -> void:
	replay.speed = _SPEEDS[index]


func _toggle_pause() -> void:
	replay.paused = not replay.paused


func _seek(seconds: float) -> void:
	replay.seek(clampf(seconds, 0.0, replay.length))


func _step(ticks: int) -> void:
	replay.step(ticks)


func _close() -> void:
	_session().leave()
