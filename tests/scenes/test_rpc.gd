extends GutTest
## Godot's own multiplayer keeps working over HostTransport.

const Duel = preload("fixtures/duel/duel.gd")
const Lobby = preload("fixtures/duel/lobby.gd")
const SPAWNED = "res://tests/scenes/fixtures/duel/banner.tscn"

var _roots = []


func after_each():
	for path in _roots:
		get_node(path).get_node("Lobby").free()
		get_tree().set_multiplayer(null, path)
	_roots.clear()


## One process's worth of nodes: a lobby with a spawner, and a multiplayer API of its own over the session.
func _lobby_for(session):
	var root = add_child_autofree(Node.new())
	_roots.append(root.get_path())
	get_tree().set_multiplayer(SceneMultiplayer.new(), root.get_path())
	root.multiplayer.multiplayer_peer = session.transport
	var lobby = Duel.add(root, Lobby.new(), {"name": "Lobby"})
	Duel.add(root, MultiplayerSpawner.new(), {"name": "Spawner", "spawn_path": ^"../Lobby"}).add_spawnable_scene(
		SPAWNED
	)
	return lobby


func _guest_of(server):
	var guest = Duel.session(self)
	guest.join(server.listening_address)
	var lobby = _lobby_for(guest)
	var connected = Duel.record(lobby.multiplayer.connected_to_server)
	await wait_until(func(): return not connected.is_empty(), 10)
	return [guest, lobby]


func _check(start):
	var server = Duel.session(self)
	server.call(start)
	var hall = _lobby_for(server)
	var first = await _guest_of(server)
	hall.add_child(load(SPAWNED).instantiate(), true)
	var second = await _guest_of(server)
	await wait_until(
		func(): return [hall, first[1], second[1]].all(func(each): return each.multiplayer.get_peers().size() == 2), 10
	)
	assert_eq([hall, first[1], second[1]].map(func(each): return each.multiplayer.get_unique_id()), [1, 2, 3])
	assert_true(hall.is_multiplayer_authority() and not first[1].is_multiplayer_authority())

	first[1].greet.rpc("hello")
	await wait_until(func(): return hall.heard and second[1].heard, 10)
	hall.nudge.rpc_id(2, 7)
	await wait_until(func(): return not first[1].heard.is_empty(), 10)
	assert_eq([hall.heard, first[1].heard, second[1].heard], [[[2, "hello"]], [[1, 7]], [[2, "hello"]]])
	assert_true(first[1].has_node("Banner") and second[1].has_node("Banner"))

	hall.multiplayer.multiplayer_peer.disconnect_peer(2)
	await wait_until(func(): return second[1].multiplayer.get_peers().size() == 1, 10)
	assert_eq(
		[first[0].disconnect_reason, hall.multiplayer.get_peers()], ["Removed by the server.", PackedInt32Array([3])]
	)
	var lost = Duel.record(second[1].multiplayer.server_disconnected)
	server.leave()
	await wait_until(func(): return not lost.is_empty(), 10)
	assert_eq(lost.size(), 1)


func test_calls_and_spawns_on_a_hosted_server():
	await _check("host")


func test_calls_and_spawns_on_a_dedicated_server():
	await _check("serve")
