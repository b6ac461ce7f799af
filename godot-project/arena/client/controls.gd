extends Node
## Handles the keys that are not part of a command, and decides whether the devices drive the soldier or the menus.

## The weapon of each slot.
const SLOTS: Array[StringName] = [&"rifle", &"rocket", &"shotgun", &"sniper"]

@onready var _screen: ArenaScreen = owner
@onready var _session: NetSession = _screen.session


func _ready() -> void:
	%PauseMenu.visibility_changed.connect(_route_devices)
	%ChatEntry.visibility_changed.connect(_route_devices)
	%Lobby.visibility_changed.connect(_route_devices)
	_route_devices()


func _exit_tree() -> void:
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE


func _unhandled_input(event: InputEvent) -> void:
	if event.is_action_pressed(&"pause") or (%PauseMenu.visible and event.is_action_pressed(&"ui_cancel")):
		%PauseMenu.visible = not %PauseMenu.visible
	elif not _is_in_menu() and _session.state == NetSession.STATE_PLAYING:
		_handle_overlay_key(event)
		if _session.local_view != null and not %Lobby.visible:
			_handle_soldier_key(event)


func _handle_overlay_key(event: InputEvent) -> void:
	if event.is_action_pressed(&"chat") and _screen.replay == null:
		%Chat.open()
		get_viewport().set_input_as_handled()
	elif event.is_action_pressed(&"toggle_help"):
		%KeyHelp.visible = not %KeyHelp.visible
	elif event.is_action_pressed(&"toggle_net_graph"):
		%NetGraph.visible = not %NetGraph.visible
	elif event.is_action_pressed(&"toggle_hitboxes"):
		%HitboxView.visible = not %HitboxView.visible
		_screen.tell(
			(
				"Hitboxes on: shoot somebody. Blue is what you saw, red what the server checked."
				if %HitboxView.visible
				else "Hitboxes off."
			)
		)
	elif event.is_action(&"scoreboard"):
		%Scoreboard.is_pinned = event.is_pressed()


func _handle_soldier_key(event: InputEvent) -> void:
	if event.is_action_pressed(&"switch_weapon"):
		_draw_next_weapon()
	elif event.is_action_pressed(&"place_barrier"):
		_screen.send(&"place_barrier", {})
	elif event.is_action_pressed(&"hand_over"):
		_screen.send(&"hand_over", {"to_ai": _session.local_view.predictive})


func _draw_next_weapon() -> void:
	for step: int in range(1, SLOTS.size()):
		var slot: int = (_session.local_view.weapon_slot + step) % SLOTS.size()
		if _session.local_view.arsenal.has(SLOTS[slot]):
			_session.driver.weapon_slot = slot
			return


func _route_devices() -> void:
	_session.driver.use_devices = not _is_in_menu() and not %Lobby.visible and _screen.replay == null
	%Scoreboard.is_pinned = false
	var is_playing: bool = _screen.replay == null and _session.driver.autopilot == PredictionDriver.AUTOPILOT_OFF
	var wants_mouse: bool = is_playing and not %PauseMenu.visible and not %Lobby.visible
	Input.mouse_mode = Input.MOUSE_MODE_CAPTURED if wants_mouse else Input.MOUSE_MODE_VISIBLE


func _is_in_menu() -> bool:
	return %PauseMenu.visible or %ChatEntry.visible
