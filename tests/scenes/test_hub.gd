extends GutTest
## NetHub's list and quick play, against the hub's own program on loopback.

const Duel = preload("fixtures/duel/duel.gd")
const HubProcess = preload("fixtures/hub_process.gd")
const PATIENCE_SECONDS = 30.0

var _process


func before_each():
	_process = HubProcess.new()
	_process.start()


func after_each():
	_process.stop()


func _hub(session_properties = {}, properties = {}):
	var session = Duel.session(self, null, session_properties)
	return Duel.add(session, Duel.with(NetHub.new(), {"url": _process.url}), properties)


func _until(condition):
	await wait_until(condition, PATIENCE_SECONDS)
	assert_true(condition.call())


func _server(session_properties = {}, properties = {}):
	var hub = _hub(session_properties, properties)
	hub.get_parent().serve()
	await _until(func(): return hub.listed)
	return hub.get_parent()


func _list(hub):
	var finished = Duel.record(hub.refresh_finished)
	hub.refresh()
	await _until(func(): return finished.size() == 1)
	return hub.get_servers()


func _failure(hub, act):
	var failures = Duel.record(hub.failed)
	act.call()
	await _until(func(): return failures.size() == 1)
	return "%s: %s" % failures[0]


func test_a_listed_server_is_joined_with_its_key_and_other_games_do_not_see_it():
	var server = await _server({"server_name": "[b]Yard", "server_tags": {"mode": "duel"}, "password": "word"})
	await _server({}, {"game_version": "next", "listed_port": 7})
	_hub({}, {"list_server": false}).get_parent().serve()
	var player = _hub({"password": "word"})
	var found = Duel.record(player.server_found)
	var servers = await _list(player)
	assert_eq([servers.size(), found.size(), servers[1].compatible, servers[1].address], [2, 2, false, "127.0.0.1:7"])
	var listed = servers[0]
	assert_eq([listed.address, listed.key], [server.listening_address, server.server_key])
	assert_eq([listed.name, listed.level, listed.tags], ["[b]Yard", "yard", {"mode": "duel"}])
	assert_eq([listed.has_password, listed.dedicated, listed.compatible, listed.free_seats], [true, true, true, 24])
	player.get_parent().join(listed.address, listed.key)
	await _until(func(): return player.get_parent().local_view != null)
	assert_eq(await _list(_hub({"game": Duel.with(Duel.game(), {"game_name": "Another"})})), [])


func test_quick_play_joins_a_server_with_the_tags_until_it_is_full():
	await _server()
	var server = await _server({"server_tags": {"region": "north"}, "max_players": 1})
	var first = _hub({}, {"quick_play_tags": {"region": "north"}})
	first.quick_play()
	await _until(func(): return first.get_parent().local_view != null)
	assert_eq(first.get_parent().server_key, server.server_key)
	var second = _hub({}, {"quick_play_tags": {"region": "north"}})
	assert_eq(await _failure(second, second.quick_play), "quick_play: No server has room right now.")


func test_reserved_seats_are_kept_from_others():
	var server = await _server({"max_players": 2})
	var party = [_hub(), _hub()]
	var reserved = Duel.record(party[0].seats_reserved)
	party[0].reserve_seats(2)
	await _until(func(): return reserved.size() == 1)
	var stranger = Duel.session(self)
	stranger.join(server.listening_address)
	await _until(func(): return "full" in stranger.disconnect_reason)
	for index in 2:
		party[index].take_seat(reserved[0][0], reserved[0][1][index])
	await _until(func(): return party.all(func(hub): return hub.get_parent().local_view != null))


func test_the_host_of_a_room_takes_it_to_a_server_with_room_for_all():
	await _server({"max_players": 1})
	var server = await _server({"max_players": 2})
	var party = [_hub(), _hub()]
	party[0].room_joined.connect(party[1].join_room)
	party[0].create_room()
	await _until(func(): return party[0].get_members().size() == 2)
	party[0].quick_play()
	await _until(func(): return server.get_server_stats().players == 2)


func test_a_swarm_spreads_over_the_servers():
	var servers = []
	for level in ["yard", "field", "yard"]:
		servers.append(await _server({"max_players": 4, "level_name": level}))
	var swarm = add_child_autofree(Duel.with(NetSwarm.new(), {"session": _hub().get_parent()}))
	var joined = Duel.record(swarm.joined)
	swarm.quick_play(12)
	await _until(func(): return joined.size() == 1)
	await _until(func(): return servers.all(func(server): return server.get_server_stats().players == 4))


func test_losing_the_hub_ends_no_match_and_the_server_is_listed_again():
	var host = _hub()
	var changes = Duel.record(host.listing_changed)
	host.get_parent().host()
	await _until(func(): return host.listed)
	var guest = _hub()
	guest.quick_play()
	await _until(func(): return guest.get_parent().local_view != null)
	_process.stop()
	await _until(func(): return not host.listed)
	assert_string_contains(await _failure(guest, guest.refresh), "refresh: The hub does not answer.")
	_process.start()
	await _until(func(): return host.listed)
	assert_eq([(await _list(guest)).size(), guest.get_parent().state], [1, NetSession.STATE_PLAYING])
	host.get_parent().leave()
	await _until(func(): return not host.listed)
	assert_eq([changes[0], changes[1][0], changes[-1]], [[true, ""], false, [false, ""]])


func test_mistakes_are_explained():
	var hub = _hub({}, {"url": ""})
	assert_eq(await _failure(hub, hub.refresh), "refresh: No hub is set.")
	hub.url = "ftp://127.0.0.1"
	assert_string_contains(await _failure(hub, hub.quick_play), "The hub's URL is wrong.")
	hub.url = _process.url + "/elsewhere"
	assert_string_contains(await _failure(hub, hub.create_room), "nothing at this address")
	assert_string_contains(await _failure(hub, hub.take_seat.bind({}, "nonsense")), "ticket")
	print("expect-error: 1 to 128 seats")
	assert_eq(hub.reserve_seats(0), FAILED)
	print("expect-error: child of a NetSession")
	assert_eq(add_child_autofree(NetHub.new()).refresh(), FAILED)
