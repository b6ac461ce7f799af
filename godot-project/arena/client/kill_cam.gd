class_name ArenaKillCam
extends NetKillCam
## Shows the player its death through the killer's eyes, and keeps it from respawning until it has watched or skipped.

const EYES_PATH: String = "res://godot-project/arena/client/eyes.tscn"

var _eyes: ArenaEyes

@onready var _live: NetSession = get_parent()


func _ready() -> void:
	started.connect(_on_started)
	finished.connect(_hold_respawn.bind(false))
	if not ArenaMain.is_headless():
		_eyes = load(EYES_PATH).instantiate()
		_eyes.session = session
		viewport.add_child(_eyes)


func _process(_delta: float) -> void:
	var is_alive: bool = _live.local_view != null and _live.local_view.alive
	if playing and (is_alive or Input.is_action_just_pressed(&"jump")):
		skip()


func use_settings(settings: ArenaSettings) -> void:
	_eyes.settings = settings


## Frees the camera, effects and sounds, before quitting.
func close() -> void:
	if _eyes != null:
		_eyes.queue_free()
		_eyes = null


func _on_started(killer: int) -> void:
	var player: NetPlayer = _live.get_player(killer)
	%Killer.text = "" if player == null else player.name
	# An autopilot has no use for the wait.
	_hold_respawn(_live.driver.autopilot == PredictionDriver.AUTOPILOT_OFF)


func _hold_respawn(holds: bool) -> void:
	if _live.state == NetSession.STATE_PLAYING:
		_live.send_message(&"hold_respawn", {"holds": holds})
