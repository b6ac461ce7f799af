extends "fixtures/describing/describing_test.gd"
## NetBrowser finds servers, here on loopback only.

var browser: NetBrowser
var found: Array


func before_each():
	found = []
	browser = add_child_autofree(Parts.with(NetBrowser.new(), {bind_address = "127.0.0.1", port_count = 1}))
	browser.server_found.connect(func(server: Dictionary): found.append(server))


func after_each():
	get_tree().paused = false


func _serve(game: NetGame) -> NetSession:
	var session: NetSession = Parts.with(session_of(game), {server_name = "Back yard", max_players = 6})
	assert_eq(session.serve(), OK)
	browser.port = session.listening_address.get_slice(":", 1).to_int()
	return session


func _found_by(ask: Callable) -> bool:
	assert_eq(ask.call(), OK)
	return await wait_until(func(): return not found.is_empty(), 5.0)


## Queries a socket of the test's own, and answers from it as a server would.
func _answer_as(server_name: String, game_name: String, version: String, instance: int) -> void:
	var socket := PacketPeerUDP.new()
	socket.bind(0, "127.0.0.1")
	browser.query("localhost:%d" % socket.get_local_port())
	assert_true(await wait_until(func(): return socket.get_available_packet_count() > 0, 5.0))
	socket.get_packet()
	socket.set_dest_address(socket.get_packet_ip(), socket.get_packet_port())
	var reply := PackedByteArray([255, 255, 255, 255, ord("I"), 17])
	reply += _text(server_name) + _text("yard") + _text("tickwire") + _text(game_name)
	reply += PackedByteArray([0, 0, 5, 8, 2, ord("l"), ord("l"), 0, 0]) + _text(version)
	socket.put_packet(reply + PackedByteArray([0x20]) + _text("seats:8,instance:%016x" % instance))


func _text(text: String) -> PackedByteArray:
	return text.to_utf8_buffer() + PackedByteArray([0])


func test_a_refresh_finds_a_server_that_can_be_joined():
	var game := Parts.game()
	var server := _serve(game)
	browser.game = game
	assert_true(await _found_by(browser.refresh))
	assert_eq(browser.get_servers(), found)
	var listed: Dictionary = found[0]
	assert_eq([listed.address, listed.name, listed.level], [server.listening_address, "Back yard", "yard"])
	assert_eq([listed.players, listed.max_players, listed.dedicated, listed.compatible], [0, 6, true, true])
	assert_false(listed.has_password)
	assert_between(listed.ping_ms, 0.0, 1000.0)

	var client := session_of(game)
	client.join(listed.address)
	assert_true(await wait_until(func(): return client.state == NetSession.STATE_PLAYING, 10.0))


func test_a_query_takes_the_browsers_port_and_a_refresh_empties_the_list():
	_serve(Parts.game())
	assert_true(await _found_by(browser.query.bind("localhost")))
	assert_eq(browser.get_servers().size(), 1)
	browser.refresh()
	assert_eq(browser.get_servers().size(), 0)


func test_a_server_on_two_addresses_is_listed_once():
	await _answer_as("Twice", "Described", "1", 7)
	await _answer_as("Twice", "Described", "1", 7)
	await _answer_as("Last", "Described", "1", 8)
	assert_true(await wait_until(func(): return found.any(func(server): return server.name == "Last"), 5.0))
	assert_eq(browser.get_servers().size(), 2)
	assert_eq(found.size(), 2)


func test_another_games_server_is_left_out_and_another_version_is_marked():
	browser.game = Parts.game({game_name = ""})
	await _answer_as("Foreign", "Another game", "1", 1)
	await _answer_as(" Old\n\u202eone ", ProjectSettings.get_setting("application/config/name"), "0", 2)
	assert_true(await wait_until(func(): return not found.is_empty(), 5.0))
	assert_eq([found[0].name, found[0].compatible, found[0].players, found[0].bots], ["Oldone", false, 3, 2])


func test_it_listens_while_the_tree_is_paused_and_a_handler_may_call_it():
	var counts := []
	browser.server_found.connect(func(_server): counts.append(browser.get_servers().size()))
	await _answer_as("Paused", "Described", "1", 1)
	get_tree().paused = true
	var deadline := Time.get_ticks_msec() + 5000
	while counts.is_empty() and Time.get_ticks_msec() < deadline:
		await get_tree().process_frame
	assert_eq(counts, [1])


func test_bad_addresses_and_settings_are_named():
	for address: String in ["", "not an address", "127.0.0.1:0", "localhost:70000"]:
		print('expect-error: "%s" is not an address' % address)
		assert_eq(browser.query(address), ERR_INVALID_PARAMETER)
	browser.port_count = 0
	print("expect-error: `port_count` is 0")
	assert_eq(browser.refresh(), ERR_INVALID_PARAMETER)
	Parts.with(browser, {port_count = 1, bind_address = "nowhere"})
	print('expect-error: `bind_address` is "nowhere"')
	assert_eq(browser.refresh(), ERR_INVALID_PARAMETER)
