extends Node
## Shows the menu, the loading bar or the match, as the session's state asks.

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
	session.driver.camera = $Camera
	session.state_changed.connect(_on_state_changed)
	session.level_progressed.connect(%Loading.set_value)
	%Priority.toggled.connect(func(is_on: bool) -> void: session.raise_priority = is_on)


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"ui_cancel"):
		session.leave()


func _on_state_changed(state: int) -> void:
	var is_in_menu: bool = state in [NetSession.STATE_OFFLINE, NetSession.STATE_CONNECTING]
	%Menu.visible = is_in_menu
	%Loading.visible = state == NetSession.STATE_LOADING
	%Hud.visible = not is_in_menu
	$Poster.visible = is_in_menu
	($Poster/Camera if is_in_menu else $Camera).make_current()
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE if is_in_menu else Input.MOUSE_MODE_CAPTURED
