extends GutTest
## Hosts and joins in real time, on real threads and sockets.

const Duel = preload("fixtures/duel/duel.gd")


func _until_playing(session):
	await wait_until(func(): return session.local_view != null, 10)
	assert_not_null(session.local_view, session.disconnect_reason)


func _reason_for(session, address):
	session.join(address)
	await wait_until(func(): return session.state == NetSession.STATE_OFFLINE, 15)
	return session.disconnect_reason


func _walk(session, metres):
	var start = session.local_view.position
	session.driver.direction = Vector2.LEFT
	await wait_until(func(): return session.local_view.position.distance_to(start) > metres, 10)
	session.driver.direction = Vector2.ZERO
	assert_gt(session.local_view.position.distance_to(start), metres)


func test_the_host_is_player_one_of_a_server_on_another_thread():
	var host = Duel.session(self, null, {"player_name": "Host\n"})
	var states = Duel.record(host.state_changed)
	assert_eq(host.host(), OK)
	await _until_playing(host)
	await _walk(host, 2.0)
	assert_eq(states, [[NetSession.STATE_CONNECTING], [NetSession.STATE_LOADING], [NetSession.STATE_PLAYING]])
	assert_eq([host.local_player_id, host.local_view.player.name, host.local_view.predictive], [1, "Host", true])
	assert_eq(host.get_server_stats().game.on_main_thread, 0.0)
	assert_eq(host.clock.tick_rate, 60)
	assert_true(is_finite(host.clock.drift_ms) and is_finite(host.clock.round_trip_ms))


func test_a_private_match_opens_no_socket():
	var taken = UDPServer.new()
	taken.listen(0, "127.0.0.1")
	var host = Duel.session(self, null, {"port": taken.get_local_port()})
	assert_eq(host.host(), FAILED)
	assert_string_contains(host.disconnect_reason, str(taken.get_local_port()))
	assert_eq(host.host_private(), OK)
	await _until_playing(host)
	assert_eq([host.listening_address, host.disconnect_reason], ["", ""])


func test_a_guest_joins_by_name_over_udp_and_both_see_each_other():
	var host = Duel.session(self)
	host.host()
	await _until_playing(host)
	var guest = Duel.session(self, null, {"player_name": "Guest"})
	guest.join("localhost:" + host.listening_address.get_slice(":", 1))
	await _until_playing(guest)
	await _walk(guest, 2.0)
	await wait_until(func(): return host.get_view(2).position.distance_to(guest.local_view.position) < 0.01, 10)
	assert_lt(host.get_view(2).position.distance_to(guest.local_view.position), 0.01)
	assert_false(guest.get_view(1).predictive)
	assert_eq(
		[host.transport.get_peer_ids(), guest.transport.get_peer_ids()], [PackedInt32Array([2]), PackedInt32Array([1])]
	)
	assert_between(host.transport.get_traffic(2).bytes_sent, 1, host.transport.get_traffic().bytes_sent - 1)

	var gone = Duel.record(host.player_left)
	guest.leave()
	await wait_until(func(): return host.get_view(2) == null, 10)
	assert_eq([gone[0][0].name, gone[0][1]], ["Guest", "Left the match."])


func test_a_dedicated_server_is_joined_at_its_own_tick_rate_and_says_when_it_goes():
	var server = Duel.session(self, Duel.with(Duel.game(), {"tick_rate": 128}))
	server.serve()
	var guest = Duel.session(self)
	guest.join(server.listening_address)
	await _until_playing(guest)
	assert_eq([server.state, server.local_view, guest.clock.tick_rate], [NetSession.STATE_SERVING, null, 128])
	server.leave()
	await wait_until(func(): return guest.state == NetSession.STATE_OFFLINE, 10)
	assert_eq(guest.disconnect_reason, "The server shut down.")
	assert_eq(server.get_server_stats().players_peak, 1)


func test_each_refusal_names_its_cause():
	var host = Duel.session(self, null, {"max_players": 2})
	host.host()
	var address = host.listening_address
	var other_fields = Duel.game()
	other_fields.entity_types[0].fields[0].max_value = 101
	assert_string_contains(await _reason_for(Duel.session(self, other_fields), address), 'the field "health"')
	var other_level = Duel.game()
	other_level.levels["yard"] = Duel.level(50.0)
	assert_string_contains(await _reason_for(Duel.session(self, other_level), address), 'level "yard" differs')
	var no_level = Duel.game()
	no_level.levels.erase("yard")
	assert_string_contains(await _reason_for(Duel.session(self, no_level), address), 'no level "yard"')
	assert_string_contains(await _reason_for(Duel.session(self), "nowhere.invalid:1"), "nowhere.invalid")

	var second = Duel.session(self)
	second.join(address)
	await _until_playing(second)
	assert_string_contains(await _reason_for(Duel.session(self), address), "The server is full")


func test_a_mismatch_has_its_code():
	var host = Duel.session(self)
	host.host()
	var games = [Duel.game(), Duel.game(), Duel.game(), Duel.game()]
	games[0].entity_types[0].fields[0].max_value = 101
	games[1].levels["yard"] = Duel.level(50.0)
	games[2].levels.erase("yard")
	var guests = games.map(func(game): return Duel.session(self, game))
	for guest in guests:
		guest.join(host.listening_address, "ab".repeat(32) if guest == guests[3] else "")
	await wait_until(func(): return guests.all(func(guest): return guest.state == NetSession.STATE_OFFLINE), 15)
	var level = NetSession.REFUSAL_OTHER_LEVEL
	var codes = guests.map(func(guest): return guest.refusal)
	assert_eq(codes, [NetSession.REFUSAL_OTHER_GAME, level, level, NetSession.REFUSAL_WRONG_KEY])


func test_the_server_ticks_on_through_a_stall_of_the_main_thread():
	var host = Duel.session(self)
	host.host_private()
	await _until_playing(host)
	var before = host.get_client_stats().snapshots
	OS.delay_msec(500)
	# No frame has run since, so whatever the server has done, it did during the stall.
	var ticks = host.get_server_stats().ticks - before
	print("%d ticks ran during a stall of 500 ms" % ticks)
	assert_gte(ticks, 15)
	assert_eq(host.get_client_stats().snapshots, before)


func test_an_error_in_the_rules_is_reported_and_the_match_goes_on():
	var host = Duel.session(self)
	var notes = Duel.record(host.message_received)
	host.host_private()
	await _until_playing(host)
	print("expect-error: explode")
	host.send_message("do", {"what": "fail"})
	host.send_message("do", {"what": "answer"})
	await wait_until(func(): return not notes.is_empty(), 10)
	assert_eq(notes, [[&"note", {"text": "still here"}, 0]])


func test_nothing_of_one_match_remains_in_the_next():
	var host = Duel.session(self, null, {"rules_settings": {"bots": 3}})
	host.host()
	await _until_playing(host)
	await _walk(host, 6.0)
	var old_tick = host.clock.tick
	host.leave()
	host.rules_settings = {}
	host.host()
	await _until_playing(host)
	assert_lt(host.clock.tick, old_tick)
	assert_eq([host.get_views().size(), host.get_players().size(), host.get_child_count()], [1, 1, 2])
	assert_lt(host.local_view.position.length(), 0.1)
	await _walk(host, 1.0)


func test_the_level_changes_without_a_disconnect():
	var host = Duel.session(self)
	host.host()
	var guest = Duel.session(self)
	guest.join(host.listening_address)
	await _until_playing(guest)
	var levels = Duel.record(guest.level_loaded)
	guest.send_message("do", {"what": "move on"})
	await wait_until(func(): return levels and guest.get_views().size() == 2 and host.get_views().size() == 2, 10)
	assert_eq([levels.size(), guest.level.name, guest.local_player_id], [1, &"Level", 2])
	await _walk(guest, 1.0)
	await _walk(host, 1.0)


func test_a_draining_server_refuses_joins_and_ends_with_its_last_guest():
	var server = Duel.session(self)
	server.serve()
	var guest = Duel.session(self)
	guest.join(server.listening_address)
	await _until_playing(guest)
	var endings = Duel.record(server.ended)
	server.drain(60.0)
	await _walk(guest, 1.0)
	assert_eq(await _reason_for(Duel.session(self), server.listening_address), "The server is shutting down.")
	assert_eq(endings, [])
	guest.leave()
	await wait_until(func(): return not endings.is_empty(), 10)
	assert_eq(endings, [[""]])


func test_a_paused_tree_and_a_time_scale_of_zero_do_not_stop_the_clock():
	var host = Duel.session(self)
	host.host_private()
	await _until_playing(host)
	get_tree().paused = true
	Engine.time_scale = 0.0
	var goal = host.get_client_stats().commands + 20
	var deadline = Time.get_ticks_msec() + 10000
	while host.get_client_stats().commands < goal and Time.get_ticks_msec() < deadline:
		await get_tree().process_frame
	get_tree().paused = false
	Engine.time_scale = 1.0
	assert_gte(host.get_client_stats().commands, goal)


func test_hosting_leaves_the_trees_physics_interpolation_alone():
	get_tree().physics_interpolation = true
	Duel.session(self).host_private()
	assert_true(get_tree().physics_interpolation)
	get_tree().physics_interpolation = false


## Objects, nodes, and on Linux threads and open files.
func _in_use():
	var counts = [Performance.OBJECT_COUNT, Performance.OBJECT_ORPHAN_NODE_COUNT].map(Performance.get_monitor)
	if OS.get_name() == "Linux":
		counts.append(DirAccess.get_directories_at("/proc/self/task").size())
		counts.append(DirAccess.get_files_at("/proc/self/fd").size())
	return counts


func test_two_hundred_rounds_of_host_and_leave_leak_nothing():
	var host = Duel.session(self)
	var after_warm_up
	for round_number in 205:
		host.host()
		while host.local_view == null and host.state != NetSession.STATE_OFFLINE:
			await get_tree().process_frame
		host.leave()
		await get_tree().process_frame
		await get_tree().process_frame
		if round_number == 4:
			after_warm_up = [_in_use(), OS.get_static_memory_usage()]
	assert_eq(host.disconnect_reason, "")
	assert_eq(_in_use(), after_warm_up[0])
	assert_lt(OS.get_static_memory_usage() - after_warm_up[1], 100_000)
