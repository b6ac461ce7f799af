extends GutTest
## Rooms and their relayed matches, against the hub's own program on loopback.

const Duel = preload("fixtures/duel/duel.gd")
const HubProcess = preload("fixtures/hub_process.gd")
const PATIENCE_SECONDS = 30.0

var _process


func before_each():
	_process = HubProcess.new()
	_process.start()


func after_each():
	_process.stop()


func _hub(player_name, properties = {}):
	var session = Duel.session(self, null, {"player_name": player_name, "max_players": 3})
	return Duel.add(session, Duel.with(NetHub.new(), {"url": _process.url}), properties)


func _until(condition):
	await wait_until(condition, PATIENCE_SECONDS)
	assert_true(condition.call())


func _room(names):
	var hubs = []
	for player_name in names:
		var hub = _hub(player_name)
		if hubs.is_empty():
			hub.create_room()
		else:
			hub.join_room(" %s\n" % hubs[0].room_code.to_lower())
		await _until(func(): return hub.room_code != "")
		hubs.append(hub)
	return hubs


func _until_playing(hubs):
	var sees_all = func(hub): return hub.get_parent().get_views().filter(func(v): return v.player).size() == hubs.size()
	await _until(func(): return hubs.all(sees_all))


func _failure(hub, act):
	var failures = Duel.record(hub.failed)
	act.call()
	await _until(func(): return failures.size() == 1)
	return failures[0][1]


func _opened(path):
	var peer = WebSocketPeer.new()
	peer.connect_to_url("ws://127.0.0.1:%d%s" % [_process.port, path])
	await _until(_is_open.bind(peer))
	return peer


func _is_open(peer):
	peer.poll()
	return peer.get_ready_state() == WebSocketPeer.STATE_OPEN


func _packet(peer):
	await _until(func(): return _is_open(peer) and peer.get_available_packet_count() > 0)
	return peer.get_packet()


func _event(peer):
	return JSON.parse_string((await _packet(peer)).get_string_from_utf8())


func test_players_meet_by_code_and_play_with_no_port_open():
	var hubs = await _room(["Ada", "Ben"])
	var guest = hubs[1].get_parent()
	var started = Duel.record(hubs[1].match_started)
	assert_eq(hubs[0].start_match(), OK)
	await _until_playing(hubs)
	assert_eq([hubs[0].get_parent().listening_address, guest.server_key], ["", hubs[0].get_parent().server_key])
	var seen = hubs[0].get_parent().get_view(guest.local_player_id)
	var start = seen.position
	guest.driver.direction = Vector2.LEFT
	await _until(func(): return seen.position.distance_to(start) > 2.0)

	var late = _hub("Cy")
	late.join_room(hubs[0].room_code)
	await _until_playing(hubs + [late])
	var rows = hubs[1].get_members().map(func(member): return [member.name, member.is_host, member.is_local])
	assert_eq(rows, [["Ada", true, false], ["Ben", false, true], ["Cy", false, false]])

	hubs[0].end_match()
	await _until(func(): return not hubs[1].match_running and guest.state == NetSession.STATE_OFFLINE)
	assert_eq([guest.disconnect_reason, started.size()], ["The host ended the match.", 1])
	hubs[0].start_match()
	await _until_playing(hubs + [late])


func test_when_the_host_leaves_the_next_may_host():
	var hubs = await _room(["Ada", "Ben", "Cy"])
	hubs[0].start_match()
	await _until_playing(hubs)
	var ended = Duel.record(hubs[2].match_ended)
	var left = Duel.record(hubs[0].room_left)
	hubs[0].leave_room()
	assert_eq([left, hubs[0].room_code, hubs[0].get_parent().state], [[[""]], "", NetSession.STATE_OFFLINE])
	await _until(func(): return hubs[1].is_room_host and ended.size() == 1)
	assert_eq(await _failure(hubs[2], hubs[2].start_match), "Only the room's host can do that.")
	hubs[1].start_match()
	await _until(func(): return hubs[2].get_parent().server_key == hubs[1].get_parent().server_key)
	await _until_playing(hubs.slice(1))


func test_a_member_may_stay_out_of_a_match_and_join_it_later():
	var hubs = await _room(["Ada", "Ben"])
	hubs[1].auto_join = false
	assert_eq(await _failure(hubs[1], hubs[1].join_match), "The room has no match running.")
	hubs[0].start_match()
	await _until(func(): return hubs[1].match_running)
	assert_eq(hubs[1].get_parent().state, NetSession.STATE_OFFLINE)
	hubs[1].join_match()
	await _until_playing(hubs)
	hubs[0].get_parent().leave()
	await _until(func(): return not hubs[1].match_running)


func test_each_refusal_has_its_own_sentence_and_code():
	var code = (await _room(["Ada", "Ben", "Cy"]))[0].room_code
	var hub = _hub("Di")
	assert_eq(await _failure(hub, hub.join_room.bind("AAAAAA")), "No room has that code.")
	assert_eq(await _failure(hub, hub.join_room.bind(code)), "The room is full.")
	assert_eq(hub.refusal, &"room_full")
	assert_eq([hub.start_match(), hub.refusal], [FAILED, &"not_in_room"])
	hub.game_version = "next"
	assert_eq(await _failure(hub, hub.join_room.bind(code)), "The room is for another version of the game.")
	_process.stop()
	hub = _hub("Ed")
	assert_string_contains(await _failure(hub, hub.join_room.bind(code)), "The hub does not answer.")
	assert_eq(hub.refusal, &"")


func test_a_hub_that_restarts_has_lost_the_room():
	var hubs = await _room(["Ada", "Ben"])
	hubs[0].start_match()
	await _until_playing(hubs)
	var left = Duel.record(hubs[1].room_left)
	_process.stop()
	_process.start()
	await _until(func(): return hubs.all(func(hub): return hub.room_code == "" and hub.get_parent().state == 0))
	assert_string_contains(left[0][0], "The room has closed")


func test_a_handler_of_each_signal_may_leave_the_room_or_free_the_node():
	var host = (await _room(["Ada"]))[0]
	host.get_parent().max_players = 8
	host.start_match()
	for signal_name in ["room_joined", "room_changed", "match_started"]:
		var hub = _hub("Ben")
		var left = Duel.record(hub.room_left)
		hub.connect(signal_name, func(..._arguments): hub.leave_room())
		hub.join_room(host.room_code)
		await _until(func(): return left.size() == 1)
		await _until(func(): return host.get_members().size() == 1)
		assert_eq(hub.get_parent().state, NetSession.STATE_OFFLINE)
	var doomed = _hub("Cy")
	var is_gone = weakref(doomed)
	doomed.match_started.connect(doomed.queue_free)
	doomed.join_room(host.room_code)
	await _until(func(): return is_gone.get_ref() == null and host.get_members().size() == 1)


func test_godots_own_websocket_peer_joins_a_room_as_documented():
	var host = (await _room(["Ada"]))[0]
	var peer = await _opened("/v1/connect?game=Duel")
	peer.send_text(JSON.stringify({id = 5, type = "join_room", code = host.room_code, name = "Ben"}))
	var joined = await _event(peer)
	assert_eq([joined.type, int(joined.id), joined.room.code], ["joined", 5, host.room_code])
	await _until(func(): return host.get_members().map(func(member): return member.name) == ["Ada", "Ben"])
	host.start_match()
	assert_eq((await _event(peer)).room["match"].key, host.get_parent().server_key)


func test_two_of_godots_own_peers_talk_through_the_relay():
	var host = await _opened("/v1/connect?game=Plain")
	host.send_text(JSON.stringify({type = "create_room", capacity = 2}))
	var code = (await _event(host)).room.code
	host.send_text(JSON.stringify({type = "start_match"}))
	await _event(host)
	var guest = await _opened("/v1/connect?game=Plain")
	guest.send_text(JSON.stringify({type = "join_room", code = code}))
	var guest_end = await _opened("/v1/relay?ticket=%s" % (await _event(guest)).ticket)
	await _event(host)
	var host_end = await _opened("/v1/accept?ticket=%s" % (await _event(host)).ticket)
	guest_end.send(PackedByteArray([1, 2, 3]))
	host_end.send_text("hello")
	assert_eq(await _packet(host_end), PackedByteArray([1, 2, 3]))
	assert_eq((await _packet(guest_end)).get_string_from_utf8(), "hello")
