extends GutTest
## What Godot promises of its multiplayer holds over HostTransport: on bad links, over a resume and a change of level.

const Duel = preload("fixtures/duel/duel.gd")
const Lobby = preload("fixtures/duel/lobby.gd")
const LampLevel = preload("fixtures/duel/lamp_level.gd")

var _branches = []


func after_each():
	for path in _branches:
		get_tree().set_multiplayer(null, path)
	_branches.clear()


func _lamp_game():
	var game = Duel.game()
	for key in game.levels:
		var level = game.levels[key].instantiate()
		level.set_script(LampLevel)
		var config = SceneReplicationConfig.new()
		config.add_property(^"Lamps:position")
		Duel.add(level, Node3D.new(), {"name": "Lamps"})
		Duel.add(level, MultiplayerSpawner.new(), {"name": "Spawner", "spawn_path": ^"../Lamps"})
		Duel.add(level, MultiplayerSynchronizer.new(), {"replication_config": config})
		game.levels[key] = Duel.pack(level)
	return game


## A match of two players, and the lobbies of the server and of each of them.
func _lobbies(properties = {}):
	var game = Duel.virtual_match(self, null, properties.merged({"use_multiplayer": true, "lag_ms": 60}))
	var roots = [game.server_node, game.add_player("Anna"), game.add_player("Ben")]
	return [game] + roots.map(func(root): return Duel.add(root, Lobby.new(), {"name": "Lobby"}))


func _transport(lobby):
	return lobby.multiplayer.multiplayer_peer


func test_a_test_match_carries_calls_between_the_server_and_players():
	var all = _lobbies()
	all[2].greet.rpc("hello")
	all[0].run(0.3)
	all[1].nudge.rpc_id(2, 7)
	all[0].run(0.3)
	assert_eq([all[1].heard, all[2].heard, all[3].heard], [[[2, "hello"]], [[1, 7]], [[2, "hello"]]])


func test_a_test_may_give_a_players_transport_to_an_api_itself():
	var game = Duel.virtual_match(self)
	var lobbies = []
	for player in [game.add_player(), game.add_player()]:
		_branches.append(player.get_path())
		get_tree().set_multiplayer(SceneMultiplayer.new(), player.get_path())
		player.multiplayer.multiplayer_peer = player.transport
		lobbies.append(Duel.add(player, Lobby.new(), {"name": "Lobby"}))
	assert_null(game.server_node)
	game.run(0.3)
	lobbies[0].greet.rpc_id(3, "psst")
	game.run(0.3)
	assert_eq(lobbies[1].heard, [[2, "psst"]])


func test_calls_outlast_an_outage_and_no_peer_is_seen_to_go():
	var all = _lobbies()
	var gone = [all[1], all[2], all[3]].map(func(lobby): return Duel.record(lobby.multiplayer.peer_disconnected))
	for second in 30:
		_transport(all[2]).loss_percent = 100 if second in range(3, 20) else 0
		all[2].greet.rpc_id(1, second)
		all[3].greet.rpc_id(2, second)
		all[0].run(1)
	assert_eq(all[2].get_parent().get_client_stats().reconnects, 1)
	assert_eq(all[1].heard, range(30).map(func(second): return [2, second]))
	assert_eq(all[2].heard, range(30).map(func(second): return [3, second]))
	assert_eq(gone, [[], [], []])


func test_ordered_calls_never_go_back_also_when_the_server_passes_them_on():
	var all = _lobbies({"reordering_percent": 20})
	for number in 150:
		all[2].count.rpc(number)
		all[0].run(1.0 / 60)
	for heard in [all[1].heard, all[3].heard]:
		var sorted = heard.duplicate()
		sorted.sort()
		assert_eq(heard, sorted)
		assert_between(heard.size(), 60, 145)


func test_a_transfer_on_one_channel_does_not_hold_up_another_on_a_narrow_link():
	var all = _lobbies()
	var bytes = PackedByteArray()
	bytes.resize(60_000)
	_transport(all[2]).bandwidth_kbps = 1000
	for each in 10:
		all[1].carry.rpc_id(2, bytes)
	all[1].greet.rpc_id(2, "first")
	all[0].run(2)
	assert_between(all[2].heard.size(), 2, 6)
	all[0].run(8)
	assert_eq(all[2].heard, [[1, "first"]] + range(10).map(func(_each): return 60_000))


func test_a_full_synchronizer_packet_stays_unreliable():
	var all = _lobbies()
	var bytes = PackedByteArray()
	bytes.resize(1350)
	var heard = Duel.record(all[2].multiplayer.peer_packet)
	for loss in [100, 0]:
		_transport(all[2]).loss_percent = loss
		all[1].multiplayer.send_bytes(bytes, 2, MultiplayerPeer.TRANSFER_MODE_UNRELIABLE)
		all[0].run(1)
	assert_eq(heard, [[1, bytes]])


func test_refuse_new_connections_refuses_newcomers_and_lets_a_player_resume():
	var all = _lobbies()
	_transport(all[1]).refuse_new_connections = true
	assert_eq(all[0].add_player().disconnect_reason, "The server is not taking new players.")
	for loss in [100, 0]:
		_transport(all[2]).loss_percent = loss
		all[0].run(12)
	assert_eq(all[2].get_parent().state, NetSession.STATE_PLAYING)
	_transport(all[1]).refuse_new_connections = false
	assert_eq(all[0].add_player().state, NetSession.STATE_PLAYING)


func test_the_last_call_before_a_kick_runs():
	var all = _lobbies()
	all[1].greet.rpc_id(2, "bye")
	_transport(all[1]).disconnect_peer(2)
	all[0].run(1)
	assert_eq([all[2].heard, all[2].get_parent().state], [[[1, "bye"]], NetSession.STATE_OFFLINE])


func test_spawners_and_calls_under_a_level_survive_its_change_whoever_loads_first():
	# The match bakes a copy of the level under the tree's own API, which the demo's tests leave without a peer.
	get_tree().root.multiplayer.multiplayer_peer = OfflineMultiplayerPeer.new()
	var game = Duel.virtual_match(self, _lamp_game(), {"use_multiplayer": true})
	var players = [game.add_player(), game.add_player(), game.add_player()]
	Duel.with(players[1].transport, {"lag_ms": 400, "loss_percent": 20})
	players[2].transport.loss_percent = 100
	game.run(12)
	game.server_node.get_node("Level").greet.rpc("last words")
	var old_levels = players.map(func(player): return player.level)
	players[0].send_message("do", {"what": "move on"})
	for frame in 120:
		game.server_node.get_node("Level").flicker.rpc_id(3)
		game.run(1.0 / 60)
	game.server_node.get_node("Level/Lamps").position.y = 3
	players[2].transport.loss_percent = 0
	game.run(8)
	for index in 3:
		var level = players[index].level
		assert_eq(old_levels[index].heard, [[1, "last words"]])
		assert_eq(level.heard, [[1, "ready"]])
		assert_eq([level.get_node("Lamps").get_child_count(), level.get_node("Lamps").position.y], [1, 3.0])
	assert_eq(game.server_node.get_node("Level").heard, [[2, "here"], [3, "here"], [4, "here"]])
	await wait_process_frames(1)


func _machine(game):
	var branch = add_child_autofree(Node.new())
	_branches.append(branch.get_path())
	var api = SceneMultiplayer.new()
	get_tree().set_multiplayer(api, branch.get_path())
	var settings = {"name": "Session", "game": game, "bind_address": "127.0.0.1", "port": 0}
	var session = Duel.add(branch, NetSession.new(), settings)
	session.state_changed.connect(func(state): api.multiplayer_peer = session.transport if state else null)
	return session


func test_they_survive_it_on_a_real_host():
	var game = _lamp_game()
	var host = _machine(game)
	var guest = _machine(game)
	host.host()
	guest.join(host.listening_address)
	var has_lamp = func(): return guest.level and guest.level.get_node("Lamps").get_child_count() == 1
	assert_true(await wait_until(has_lamp, 10))
	guest.send_message("do", {"what": "move on"})
	assert_true(await wait_until(func(): return host.level.heard and has_lamp.call(), 10))
	host.level.get_node("Lamps").position.y = 3
	assert_true(await wait_until(func(): return guest.level.get_node("Lamps").position.y == 3, 10))
	assert_eq([host.level.heard, guest.level.heard], [[[2, "here"]], [[1, "ready"]]])
	guest.leave()
	host.leave()
	await wait_process_frames(1)
