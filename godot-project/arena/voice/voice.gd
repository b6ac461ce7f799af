class_name ArenaVoice
extends VoiceRelay
## The demo's voice chat: flat, to everyone, on a push-to-talk key. The microphone opens when that is first pressed.

## Something that the player should read for a moment.
signal noticed(text: String)

## Whether every other player is muted.
var is_deaf: bool = false
## Whether the player lets the microphone be opened.
var may_listen: bool = true:
	set(value):
		may_listen = value
		if not value and not _speaks_from_file:
			close_microphone()

var _speaks_from_file: bool = false

@onready var session: NetSession = get_parent()


func _ready() -> void:
	session.player_joined.connect(func(player: NetPlayer) -> void: set_muted(player.id, is_deaf))
	session.player_left.connect(func(player: NetPlayer, _reason: String) -> void: set_muted(player.id, false))
	session.ended.connect(close_microphone.unbind(1))
	failed.connect(noticed.emit)
	failed.connect(func(text: String) -> void: printerr("arena: ", text))


# A menu or the chat box may swallow the key's release.
func _process(_delta: float) -> void:
	talking = _speaks_from_file or (talking and Input.is_action_pressed(&"talk"))


func _unhandled_input(event: InputEvent) -> void:
	if session.state == NetSession.STATE_OFFLINE:
		return
	if event.is_action_pressed(&"talk") and not _speaks_from_file:
		_start_talking()
	elif event.is_action_pressed(&"mute_voices"):
		_toggle_deafness()


## Puts WAV files in place of the microphone and the speakers. Either may be empty. Returns what is wrong, or nothing.
func use_files(input_path: String, output_path: String) -> String:
	if not input_path.is_empty() and input_path == output_path:
		return "--voice-in and --voice-out must be different files"
	if not input_path.is_empty() and use_input_file(input_path) != OK:
		return "--voice-in: " + problem
	if not output_path.is_empty() and use_output_file(output_path) != OK:
		return "--voice-out: " + problem
	_speaks_from_file = not input_path.is_empty()
	return ""


func _start_talking() -> void:
	if not may_listen:
		noticed.emit("Your microphone is off in the settings.")
	elif not connected:
		noticed.emit("Voice chat is not connected.")
	elif open_microphone() != OK:
		noticed.emit(problem + " You can still listen.")
	else:
		talking = true


func _toggle_deafness() -> void:
	is_deaf = not is_deaf
	for player: NetPlayer in session.get_players():
		set_muted(player.id, is_deaf)
	noticed.emit("Voices are muted." if is_deaf else "Voices are on.")
