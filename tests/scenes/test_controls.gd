extends GutTest
## Keyboard, mouse and gamepad reach the server through the InputMap.

const Duel = preload("fixtures/duel/duel.gd")


class OwnDriver:
	extends PredictionDriver
	var events = 0

	func _input(_event):
		events += 1


var _game
var _session


func _start(properties = {}):
	_game = Duel.virtual_match(self, null, properties)
	_session = _game.add_player()
	_session.driver.use_devices = true


func _send(event, properties):
	Input.parse_input_event(Duel.with(event, properties))
	Input.flush_buffered_events()


func _hold(type, properties, level, down, up, seconds):
	_send(type.new(), properties.merged({level: down}))
	_game.run(seconds)
	_send(type.new(), properties.merged({level: up}))
	_game.run(0.3)


func _shots():
	return _game.rules.heard.filter(func(each): return each[0] == "shot").size()


func test_keys_move_and_pick_a_weapon():
	_start()
	_hold(InputEventKey, {"physical_keycode": KEY_W}, "pressed", true, false, 1.0)
	assert_between(_game.rules.get_entity(2).position.z, -6.5, -5.5)
	_hold(InputEventKey, {"physical_keycode": KEY_2}, "pressed", true, false, 0.1)
	assert_eq(_game.rules.get_entity(2).weapon_slot, 1)


func test_sticks_move_and_aim_and_a_trigger_fires():
	_start()
	_hold(InputEventJoypadMotion, {"axis": JOY_AXIS_LEFT_X}, "axis_value", -1.0, 0.0, 1.0)
	assert_between(_game.rules.get_entity(2).position.x, -6.5, -5.5)
	_hold(InputEventJoypadMotion, {"axis": JOY_AXIS_RIGHT_X}, "axis_value", 1.0, 0.0, 0.5)
	assert_almost_eq(_game.rules.get_entity(2).yaw, -_session.driver.stick_sensitivity / 2, 0.06)
	_hold(InputEventJoypadMotion, {"axis": JOY_AXIS_TRIGGER_RIGHT}, "axis_value", 1.0, 0.0, 0.1)
	assert_eq(_shots(), 1)


func test_devices_are_ignored_while_they_are_off():
	_start()
	_session.driver.use_devices = false
	_hold(InputEventKey, {"physical_keycode": KEY_W}, "pressed", true, false, 1.0)
	assert_eq(_game.rules.get_entity(2).position.z, 0.0)


func test_a_hundred_clicks_between_frames_are_a_hundred_shots_at_any_frame_rate():
	for rate in [240, 10]:
		_start({"frames_per_second": rate, "lag_ms": 50})
		for _click in 100:
			for pressed in [true, false]:
				_send(InputEventMouseButton.new(), {"button_index": MOUSE_BUTTON_LEFT, "pressed": pressed})
			_game.run(1.0 / rate)
		_game.run(1.0)
		assert_eq([_shots(), _session.local_view.ammo], [100, 100], "at %d frames a second" % rate)
		_game.free()


func test_a_driver_whose_script_reads_input_still_hears_each_event():
	_start()
	var driver = _session.driver
	driver.set_script(OwnDriver)
	driver.set_process_input(true)
	for pressed in [true, false]:
		_send(InputEventMouseButton.new(), {"button_index": MOUSE_BUTTON_LEFT, "pressed": pressed})
	_game.run(0.5)
	assert_eq([driver.events, _shots()], [2, 1])


func test_the_character_moves_and_the_camera_turns_on_the_next_frame():
	_start({"frames_per_second": 240, "lag_ms": 200})
	var camera = add_child_autofree(Camera3D.new())
	_session.driver.camera = camera
	_game.run_until(func(): return _session.clock.tick_fraction < 0.3, 1.0)
	var before = [_session.local_view.position, _session.clock.tick]
	_session.driver.direction = Vector2.LEFT
	_session.driver.yaw = 0.5
	_game.run_until(func(): return true, 1.0)
	assert_eq(_session.clock.tick, before[1])
	assert_lt(_session.local_view.position.x, before[0].x)
	assert_almost_eq(camera.global_rotation.y, 0.5, 1e-5)
	assert_false(camera.is_physics_interpolated())
	assert_almost_eq(camera.global_position.distance_to(_session.local_view.eye_position), 0.0, 1e-5)


func test_the_autopilot_hunts_through_the_same_controls():
	_start({"lag_ms": 100, "rules_settings": {"bots": 3}})
	_session.driver.autopilot = PredictionDriver.AUTOPILOT_FIGHT
	assert_true(_game.run_until(func(): return _session.get_client_stats().shots_confirmed >= 1, 30.0))


func _click(pressed):
	_send(InputEventMouseButton.new(), {"button_index": MOUSE_BUTTON_LEFT, "pressed": pressed})


## The button is down by now. It must not have fired, and the next click must.
func _assert_held_button_is_no_press():
	_game.run(0.3)
	_click(false)
	_game.run(0.3)
	assert_eq(_shots(), 0)
	_click(true)
	_click(false)
	_game.run(0.3)
	assert_eq(_shots(), 1)


func test_the_usual_controls_answer_any_gamepad():
	# The project defines the usual actions, so the driver is pointed at one that it lacks.
	var usual = Duel.session(self)
	usual.driver.action_map = {&"fire": &"undefined_fire"}
	usual.host_private()
	for device in [0, 1, 7]:
		var pull = Duel.with(InputEventJoypadMotion.new(), {"axis": JOY_AXIS_TRIGGER_RIGHT, "axis_value": 1.0})
		pull.device = device
		assert_true(pull.is_action_pressed(&"undefined_fire"), "gamepad %d" % device)
	usual.leave()
	InputMap.erase_action(&"undefined_fire")


func test_the_click_that_closes_a_menu_is_no_shot():
	_start()
	_session.driver.use_devices = false
	_game.run(0.1)
	_click(true)
	_session.driver.use_devices = true
	_assert_held_button_is_no_press()


func test_a_click_just_after_a_menu_has_closed_is_a_shot():
	_start()
	_session.driver.use_devices = false
	_game.run(0.1)
	_session.driver.use_devices = true
	_click(true)
	_click(false)
	_game.run(0.3)
	assert_eq(_shots(), 1)


func test_the_click_that_brings_the_focus_back_is_no_shot():
	_start()
	_session.driver.notification(NOTIFICATION_APPLICATION_FOCUS_OUT)
	_game.run(0.1)
	_session.driver.notification(NOTIFICATION_APPLICATION_FOCUS_IN)
	_click(true)
	_assert_held_button_is_no_press()


func test_the_click_that_ends_a_pause_is_no_shot():
	_start()
	_session.driver.process_mode = PROCESS_MODE_PAUSABLE
	get_tree().paused = true
	_click(true)
	get_tree().paused = false
	_assert_held_button_is_no_press()


func test_the_click_that_joins_a_match_is_no_shot():
	_click(true)
	_start()
	_assert_held_button_is_no_press()
