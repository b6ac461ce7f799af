extends GutTest
## NetSwarm against a dedicated server in this process, over real sockets on loopback.

const GAME = preload("res://godot-project/arena/arena_game.tres")
const PATIENCE_SECONDS = 30.0

var _server
var _swarm
var _endings = []
var _joins = []


func before_each():
	_server = _session()
	_server.port = 0
	_server.max_players = 6
	_server.serve()
	_swarm = add_child_autofree(NetSwarm.new())
	_swarm.session = _session()
	_endings.clear()
	_joins.clear()
	_swarm.ended.connect(_endings.append)
	_swarm.joined.connect(_joins.append.bind(true))


func _session():
	var session = add_child_autofree(NetSession.new())
	session.game = GAME
	session.bind_address = "127.0.0.1"
	return session


func _have_all(is_so):
	return not _joins.is_empty() and _swarm.get_client_stats().all(is_so)


func test_every_client_plays_on_its_own_connection_and_leaves():
	assert_eq(_swarm.join(_server.listening_address, 6), OK)
	var has_played = func(client): return client.snapshots > 60 and client.metres_moved > 5.0
	await wait_until(_have_all.bind(has_played), PATIENCE_SECONDS)
	assert_true(_have_all(has_played))
	await wait_until(func(): return _server.get_server_stats().metres_moved > 15.0, PATIENCE_SECONDS)
	var server = _server.get_server_stats()
	assert_eq([_joins.size(), server.links.size(), _swarm.get_child_count()], [1, 6, 0])
	assert_gt(server.metres_moved, 15.0)
	_swarm.leave()
	await wait_until(func(): return _server.get_server_stats().players == 0, PATIENCE_SECONDS)
	assert_eq([_endings, _server.get_server_stats().players, _swarm.get_client_stats().size()], [[""], 0, 6])


func test_the_clients_take_the_simulated_link_of_the_session():
	_swarm.session.transport.lag_ms = 400.0
	_swarm.join(_server.listening_address, 2)
	var has_settled = func(client): return client.snapshots > 120
	await wait_until(_have_all.bind(has_settled), PATIENCE_SECONDS)
	assert_true(_have_all(func(client): return client.rtt_ms > 380.0))


func test_one_refused_client_ends_the_swarm_with_the_reason():
	_swarm.join(_server.listening_address, 7)
	await wait_until(func(): return not _endings.is_empty(), PATIENCE_SECONDS)
	assert_string_contains(str(_endings), "full")
	assert_eq([_endings.size(), _joins], [1, []])


func test_a_lost_server_ends_the_swarm_with_a_reason():
	_swarm.join(_server.listening_address, 2)
	await wait_until(func(): return not _joins.is_empty(), PATIENCE_SECONDS)
	_server.leave()
	await wait_until(func(): return not _endings.is_empty(), PATIENCE_SECONDS)
	assert_eq(_endings.size(), 1)
	assert_ne(_endings, [""])


func test_a_bad_address_or_count_is_refused():
	assert_eq(_swarm.join("127.0.0.1:none", 2), FAILED)
	print("expect-error: from 1 to")
	assert_eq(_swarm.join(_server.listening_address, 0), FAILED)
	assert_string_contains(_endings[0], "not a server address")
	assert_eq(_endings.size(), 2)
