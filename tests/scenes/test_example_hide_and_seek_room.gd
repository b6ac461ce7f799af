extends GutTest
## The hide-and-seek example's main scene, played through the hub's own program on loopback.

const MAIN = preload("res://godot-project/examples/hide_and_seek/main.tscn")
const Colours = preload("res://godot-project/examples/hide_and_seek/client/colours.gd")
const HubProcess = preload("fixtures/hub_process.gd")
const PATIENCE_SECONDS = 30.0

var hiding_seconds
var _process


func before_each():
	hiding_seconds = 600.0
	_process = HubProcess.new()
	_process.start()


func after_each():
	_process.stop()
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE


func _until(condition):
	await wait_until(condition, PATIENCE_SECONDS)
	assert_true(condition.call())


func _until_says(main, label_name, text):
	var label = main.find_child(label_name)
	await wait_until(func(): return label.is_visible_in_tree() and text in label.text, PATIENCE_SECONDS)
	assert_string_contains(label.text if label.is_visible_in_tree() else "", text)


func _press(main, button_name):
	assert_true(main.find_child(button_name).is_visible_in_tree(), button_name)
	main.find_child(button_name).pressed.emit()


func _enter(player_name, code = ""):
	var main = MAIN.instantiate()
	main.get_node("Session").bind_address = "127.0.0.1"
	main.get_node("Session").rules_settings = {"gathering": 0.5, "hiding": hiding_seconds, "seeking": 600.0}
	add_child_autofree(main)
	main.find_child("PlayerName").text = player_name
	main.find_child("HubUrl").text = _process.url
	main.find_child("Code").text = code
	main.find_child("Colours").get_child(2).button_pressed = true
	_press(main, "Join" if code else "Create")
	return main


func _press_key(keycode):
	for is_pressed in [true, false]:
		var event = InputEventKey.new()
		event.keycode = keycode
		event.physical_keycode = keycode
		event.pressed = is_pressed
		Input.parse_input_event(event)
		await wait_process_frames(2)


func test_friends_meet_by_code_and_a_third_comes_late():
	var ada = _enter("Ada")
	await _until_says(ada, "Members", "Ada (host)")
	var code = ada.find_child("RoomCode").text
	var ben = _enter("Ben", code)
	await _until_says(ada, "Members", "Ben")
	_press(ada, "Start")
	await _until_says(ben, "Task", "Hide!")
	await _until_says(ada, "Task", "No peeking")
	assert_eq([ada.find_child("Blindfold").visible, ben.find_child("Blindfold").visible], [true, false])
	assert_eq(ada.session.listening_address, "", "no port is open")

	var body = ben.session.get_view(ada.session.local_player_id).get_node("%Body")
	await _until(func(): return body.material_override.albedo_color.is_equal_approx(Colours.COLOURS[2]))
	ada.find_child("Colours").get_child(0).button_pressed = true
	await _until(func(): return body.material_override.albedo_color.is_equal_approx(Colours.COLOURS[0]))

	var cy = _enter("Cy", code)
	await _until_says(cy, "Watching", "watching Ada")
	await _until_says(ben, "Scores", "Cy, watching")
	ben.find_child("Entry").text_submitted.emit("[b]over\nhere " + "é".repeat(100))
	await _until_says(cy, "Log", "Ben: [b]overhere é")
	await _until_says(ben, "Log", "You: [b]overhere é")

	ada.queue_free()
	await _until_says(ben, "Members", "Ben (host)")
	await _until_says(cy, "Status", "host")
	await _until(ben.find_child("Start").is_visible_in_tree)
	_press(ben, "Start")
	await _until_says(cy, "Task", "Hide!")
	assert_eq([cy.find_child("Watching").text, cy.find_child("Log").text], ["", ""])


func test_a_watchers_camera_stays_behind_the_seeker():
	hiding_seconds = 0.1
	var ada = _enter("Ada")
	await _until_says(ada, "Members", "Ada")
	_enter("Ben", ada.find_child("RoomCode").text)
	_press(ada, "Start")
	await _until_says(ada, "Task", "Find them")
	var cy = _enter("Cy", ada.find_child("RoomCode").text)
	await _until_says(cy, "Task", "The search is on")
	await _until(func(): return cy.session.watched_player_id != 0)
	var seeker = cy.session.get_view(cy.session.watched_player_id)
	await _until(func(): return absf(cy.get_node("Camera").position.z - seeker.position.z - 4.0) < 0.2)


func test_the_keys_change_colour_chat_and_leave():
	var ada = _enter("Ada")
	await _until_says(ada, "Members", "Ada")
	_press(ada, "Start")
	await _until_says(ada, "Task", "Waiting for a second player")
	await _press_key(KEY_Q)
	await _until(func(): return ada.session.local_view.colour.is_equal_approx(Colours.COLOURS[3]))
	for closing_key in [KEY_ENTER, KEY_ESCAPE]:
		await _press_key(KEY_T)
		assert_eq([ada.find_child("Entry").is_editing(), ada.session.driver.use_devices], [true, false])
		await _press_key(closing_key)
		assert_eq([ada.find_child("Entry").visible, ada.session.driver.use_devices], [false, true])
		assert_eq(ada.session.state, NetSession.STATE_PLAYING)
	await _press_key(KEY_ESCAPE)
	assert_true(ada.find_child("Start").is_visible_in_tree())


func test_each_refusal_is_told():
	await _until_says(_enter(" "), "Status", "Type your name first.")
	await _until_says(_enter("Ada", "AAAAAA"), "Status", "No room has that code.")
	_process.stop()
	await _until_says(_enter("Ada"), "Status", "The hub does not answer.")
