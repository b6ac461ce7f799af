extends Node
## Shows the server browser or the match, as the session's state asks.

@onready var session: NetSession = $Session


## The browser searches as soon as it is ready, so the address has to be set before that.
func _enter_tree() -> void:
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	var flag: int = arguments.find("--bind")
	if flag >= 0 and flag + 1 < arguments.size():
		$Session.bind_address = arguments[flag + 1]
	elif flag >= 0:
		push_error("--bind needs an address, such as 127.0.0.1.")
		get_tree().quit(2)


func _ready() -> void:
	session.state_changed.connect(_on_state_changed)
	%Priority.toggled.connect(func(is_on: bool) -> void: session.raise_priority = is_on)


func _on_state_changed(state: int) -> void:
	%Menu.visible = state in [NetSession.STATE_OFFLINE, NetSession.STATE_CONNECTING]
	%Hud.visible = not %Menu.visible
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE if %Menu.visible else Input.MOUSE_MODE_CAPTURED
