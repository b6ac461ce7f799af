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


class Sleeper:
	extends Node
	var local

	func sleep_on(alarm):
		var kept = RefCounted.new()
		local = weakref(kept)
		await alarm
		return kept


class Ticker:
	extends Node
	var on_tick

	func _tick(_delta):
		on_tick.call()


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


func test_a_hosts_level_before_the_match_moves_on():
	var host = Duel.session(self)
	host.host_private()
	await wait_until(func(): return host.local_view != null, 15)
	var states = Duel.record(host.state_changed)
	host.level.free()
	host.call_rules("change_level", ["field"])
	await wait_until(func(): return states.size() == 2, 15)
	assert_eq(states, [[NetSession.STATE_LOADING], [NetSession.STATE_PLAYING]])
	assert_eq(host.level_name, "field")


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


func _sleeper(game, alarm):
	var sleeper = Sleeper.new()
	var crate = game.rules.spawn("crate", Transform3D())
	game.rules.add_node(sleeper, crate)
	sleeper.sleep_on(alarm)
	return {"crate": crate, "local": sleeper.local}


func test_the_locals_of_functions_that_wait_go_with_their_entities():
	var game = Duel.virtual_match(self)
	var shared = game.rules.wait(60.0)
	var sleepers = [_sleeper(game, shared)]
	for batch in 3:
		for index in 50:
			sleepers.append(_sleeper(game, game.rules.wait(60.0)))
		sleepers.append(_sleeper(game, shared))
		sleepers[batch].crate.despawn()
		game.run(0.1)
	var is_kept = func(sleeper): return sleeper.local.get_ref() != null
	assert_eq(sleepers.filter(is_kept).size(), sleepers.size() - 3)
	for entity in game.rules.get_entities():
		entity.despawn()
	game.run(0.1)
	assert_eq(sleepers.filter(is_kept).size(), 0)


func test_nothing_under_a_despawned_entity_ticks_again():
	var game = Duel.virtual_match(self)
	var crate = game.rules.spawn("crate", Transform3D())
	var ticks = []
	var nodes = [Ticker.new(), Ticker.new(), Ticker.new()]
	nodes[0].on_tick = crate.despawn
	nodes[1].on_tick = func(): ticks.append("under it")
	nodes[2].on_tick = func(): ticks.append("beside it")
	game.rules.add_node(nodes[0], crate)
	game.rules.add_node(nodes[1], nodes[0])
	game.rules.add_node(nodes[2])
	game.run(0.1)
	assert_true("beside it" in ticks and not "under it" in ticks)
