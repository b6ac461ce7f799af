extends Node
## Shows the lobby or the match, as the session's state asks.

const FLAGS: Dictionary[String, NodePath] = {"--hub": ^"Session/Hub:url", "--bind": ^"Session:bind_address"}

@onready var session: NetSession = $Session


## Before the lobby is ready, since it shows the hub's URL.
func _enter_tree() -> void:
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	for flag: String in FLAGS:
		var index: int = arguments.find(flag)
		if index >= 0 and index + 1 < arguments.size():
			get_node(FLAGS[flag]).set(FLAGS[flag].get_subname(0), arguments[index + 1])
		elif index >= 0:
			push_error("%s needs a value." % flag)
			get_tree().quit(2)


func _ready() -> void:
	session.state_changed.connect(_on_state_changed)


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_cancel"):
		session.leave()


func _on_state_changed(state: int) -> void:
	$Lobby.visible = state in [NetSession.STATE_OFFLINE, NetSession.STATE_CONNECTING]
	$Hud.visible = not $Lobby.visible
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE if $Lobby.visible else Input.MOUSE_MODE_CAPTURED
