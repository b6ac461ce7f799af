extends HBoxContainer
## The browser's status line: what it waits for, with a way to give up, or why that failed.

## [method is_idle] may have changed.
signal changed

const _ERROR_COLOR: Color = Color(1.0, 0.5, 0.45)

var _session: NetSession
var _give_up: Callable


func _ready() -> void:
	%Cancel.pressed.connect(_cancel)


func attach(session: NetSession, hub: NetHub, steam: NetSteam) -> void:
	_session = session
	if session != null:
		session.state_changed.connect(_on_state_changed)
		session.ended.connect(finish)
	if hub != null:
		hub.failed.connect(_on_hub_failed)
		hub.room_joined.connect(_on_room_joined)
		hub.room_left.connect(finish)
	if steam != null:
		steam.failed.connect(complain)


## Whether the player may start something.
func is_idle() -> bool:
	return is_instance_valid(_session) and _session.state == NetSession.STATE_OFFLINE and not _give_up.is_valid()


func wait_for(text: String, give_up: Callable) -> void:
	_give_up = give_up
	_say(text, false)


## Ends the wait. The problem is empty if there was none.
func finish(problem: String = "") -> void:
	_give_up = Callable()
	_say(problem, true)


## Says what is wrong, and goes on waiting.
func complain(problem: String) -> void:
	_say(problem, true)


func _cancel() -> void:
	var give_up: Callable = _give_up
	finish()
	if give_up.is_valid():
		give_up.call()


func _on_state_changed(state: int) -> void:
	if state == NetSession.STATE_CONNECTING:
		wait_for(tr("Connecting..."), _session.leave)
	else:
		finish()


func _on_room_joined(_code: String) -> void:
	finish()


func _on_hub_failed(method: StringName, reason: String) -> void:
	# A list that could not be fetched says so in its own place.
	if method != &"refresh":
		finish(reason)


func _say(text: String, is_error: bool) -> void:
	var label: Label = %Status
	label.text = text
	label.remove_theme_color_override(&"font_color")
	if is_error:
		var is_themed: bool = has_theme_color(&"error_color", &"NetServerBrowser")
		var color: Color = get_theme_color(&"error_color", &"NetServerBrowser") if is_themed else _ERROR_COLOR
		label.add_theme_color_override(&"font_color", color)
	%Cancel.visible = _give_up.is_valid()
	changed.emit()
