extends GutTest
## The addon's server browser, against real sessions on this machine's loopback.

const BROWSER = preload("res://addons/tickwire/ui/server_browser.tscn")
const GAME = preload("res://godot-project/arena/arena_game.tres")


func _session(port = 0):
	var session = NetSession.new()
	session.game = GAME
	session.bind_address = "127.0.0.1"
	session.port = port
	return add_child_autofree(session)


func _server(server_name = "Server"):
	var server = _session()
	server.server_name = server_name
	server.max_players = 1
	server.serve()
	await _reaches(server, NetSession.STATE_SERVING)
	return server


func _port_of(server):
	return server.listening_address.get_slice(":", 1).to_int()


func _browser(session):
	var browser = BROWSER.instantiate()
	browser.session = session
	browser.favourites_file = "user://no_favourites.json"
	return add_child_autofree(browser)


func _reaches(session, state):
	return await wait_until(func(): return session.state == state, 10.0)


func test_it_lists_a_server_and_joins_it_under_the_typed_name():
	var server = await _server("[b]Kiln[/b]")
	var client = _session(_port_of(server))
	var browser = _browser(client)
	var list = browser.get_node("%Servers")
	assert_true(await wait_until(func(): return list.get_selected() != null, 5.0))
	assert_eq(range(3).map(list.get_selected().get_text), ["[b]Kiln[/b]", "foundry", "0 / 1"])
	assert_false(list.can_auto_translate())
	browser.get_node("%PlayerName").text_changed.emit("Anvil")
	browser.get_node("%Join").pressed.emit()
	assert_true(await _reaches(client, NetSession.STATE_PLAYING))
	assert_eq(client.get_player(client.local_player_id).name, "Anvil")


func test_a_refused_direct_connection_shows_its_reason():
	var server = await _server()
	var first = _session()
	first.join(server.listening_address)
	await _reaches(first, NetSession.STATE_PLAYING)
	var second = _session(_port_of(server))
	var browser = _browser(second)
	browser.get_node("%Address").text = server.listening_address
	browser.get_node("%Connect").pressed.emit()
	assert_true(browser.get_node("%Cancel").visible and browser.get_node("%Host").disabled)
	assert_true(await _reaches(second, NetSession.STATE_OFFLINE))
	assert_string_contains(browser.get_node("%Status").text, "full")
	assert_false(browser.get_node("%Host").disabled)


func test_it_hosts_the_chosen_level_under_the_typed_name():
	var server = await _server()
	var host = _session(_port_of(server))
	server.leave()
	var browser = _browser(host)
	browser.get_node("%ServerName").text = "Kiln"
	browser.get_node("%Level").select(1)
	browser.get_node("%Host").pressed.emit()
	assert_true(await _reaches(host, NetSession.STATE_PLAYING))
	assert_eq([host.server_name, host.level.scene_file_path.get_file()], ["Kiln", "rooftop.tscn"])


func test_a_gamepad_can_reach_and_press_its_buttons():
	var server = await _server()
	var client = _session(_port_of(server))
	var browser = _browser(client)
	await wait_until(func(): return not browser.get_node("%Join").disabled, 5.0)
	await wait_process_frames(2)
	for button in [JOY_BUTTON_DPAD_RIGHT, JOY_BUTTON_DPAD_RIGHT, JOY_BUTTON_A]:
		for is_pressed in [true, false]:
			var event = InputEventJoypadButton.new()
			event.button_index = button
			event.pressed = is_pressed
			Input.parse_input_event(event)
			await wait_process_frames(2)
	assert_true(await _reaches(client, NetSession.STATE_PLAYING))
