class_name HeistControls
extends Node
## Handles the input that the driver does not: the blink's reach, beacons, scouting and leaving.

const MIN_REACH: float = 2.0
const MAX_REACH: float = 8.0

@export var session: NetSession

var reach: float = 5.0


func _ready() -> void:
	session.state_changed.connect(_on_state_changed)


func _unhandled_input(event: InputEvent) -> void:
	if session.state != NetSession.STATE_PLAYING or not event.is_pressed() or event.is_echo():
		return
	if event.is_action(&"ui_cancel"):
		session.leave()
	elif event is InputEventKey and event.physical_keycode == KEY_E:
		session.send_message("beacon", {})
	elif event is InputEventKey and event.physical_keycode == KEY_Q:
		session.send_message("scout", {})
	elif event is InputEventMouseButton and event.button_index == MOUSE_BUTTON_WHEEL_UP:
		_set_reach(reach + 1.0)
	elif event is InputEventMouseButton and event.button_index == MOUSE_BUTTON_WHEEL_DOWN:
		_set_reach(reach - 1.0)


## A command field lasts for one match, so the reach that the HUD shows is set again for each.
func _on_state_changed(state: int) -> void:
	if state == NetSession.STATE_PLAYING:
		_set_reach(reach)


func _set_reach(metres: float) -> void:
	reach = clampf(metres, MIN_REACH, MAX_REACH)
	session.driver.set_command_field("reach", reach)
