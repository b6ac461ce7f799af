extends GutTest
## A game may free any node that a match holds, and the match goes on.

const Duel = preload("fixtures/duel/duel.gd")


class Reaper:
	extends Node
	var victim
	var ticks = 0

	func _tick(_delta):
		ticks += 1
		if is_instance_valid(victim):
			victim.free()


func test_a_driver_and_a_level():
	var game = Duel.virtual_match(self)
	var session = game.add_player()
	session.driver.free()
	session.level.free()
	game.rules.change_level("field")
	game.run(1.0)
	assert_not_null(session.local_view)
	session.level.free()
	session.leave()
	assert_eq(session.state, NetSession.STATE_OFFLINE)


func test_a_view_as_it_despawns():
	var game = Duel.virtual_match(self)
	var session = game.add_player()
	session.view_despawned.connect(func(view): view.free(), CONNECT_ONE_SHOT)
	game.rules.get_entity(session.local_player_id).despawn()
	game.run(0.5)
	assert_null(session.local_view)


func test_a_session_of_a_test_match():
	var game = Duel.virtual_match(self)
	var stays = game.add_player()
	game.add_player().free()
	game.run(0.5)
	assert_eq(stays.get_players().size(), 1)


func test_a_server_node_that_has_yet_to_tick():
	var game = Duel.virtual_match(self)
	var nodes = [Reaper.new(), Reaper.new(), Reaper.new()]
	nodes[0].victim = nodes[1]
	for node in nodes:
		game.rules.add_node(node)
	game.run(0.1)
	assert_eq(nodes[2].ticks, nodes[0].ticks)


func test_a_server_node_that_frees_itself():
	var game = Duel.virtual_match(self)
	var node = Node.new()
	game.rules.add_node(node)
	game.rules.defer(node.free)
	game.run(0.1)
	assert_false(is_instance_valid(node))


func test_the_rules():
	var game = Duel.virtual_match(self)
	var session = game.add_player()
	game.rules.free()
	Duel.tap(session, "fire")
	session.send_message("do", {"what": "answer"})
	game.add_player()
	game.run(0.5)
	assert_null(game.rules)
	assert_eq(session.get_players().size(), 2)


func test_an_entity_despawns_with_its_node():
	var game = Duel.virtual_match(self)
	var session = game.add_player()
	var crate = game.rules.spawn("crate", Transform3D(Basis(), Vector3(0, 0, -4)))
	game.run(0.5)
	assert_eq(session.get_views().size(), 2)
	crate.free()
	assert_true(game.rules.history.intersect_ray(Vector3(0, 1, -1), Vector3(0, 1, -8)).is_empty())
	game.rules.get_entity(session.local_player_id).free()
	game.run(0.5)
	assert_eq([session.get_views().size(), game.get_server_stats().entities], [0, 0])
	var player = game.rules.get_player(session.local_player_id)
	assert_not_null(game.rules.spawn_character(player, "soldier", Transform3D()))


func test_a_despawned_node_does_not_take_its_successor_with_it():
	var game = Duel.virtual_match(self)
	var session = game.add_player()
	var first = game.rules.get_entity(session.local_player_id)
	var player = first.player
	first.despawn()
	game.rules.spawn_character(player, "soldier", Transform3D())
	first.free()
	game.run(0.5)
	assert_not_null(session.local_view)


func test_an_entity_whose_id_is_used_again():
	var game = Duel.virtual_match(self)
	var id = game.add_player().local_player_id
	game.rules.get_entity(id).free()
	game.rules.change_level("field")
	game.run(1.0)
	assert_not_null(game.rules.get_entity(id))
