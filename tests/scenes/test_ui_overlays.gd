extends GutTest
## The addon's net graph, warnings and hitbox view, on the demo's game.

const ArenaMatch = preload("arena/arena_match.gd")

var arena


func before_each():
	arena = add_child_autofree(ArenaMatch.new())
	arena.start()


func _overlay(file, session):
	var overlay = load("res://addons/tickwire/ui/%s.tscn" % file).instantiate()
	overlay.session = session
	return add_child_autofree(overlay)


func _shown(warnings):
	await wait_seconds(0.3)
	return warnings.get_children().filter(func(label): return label.visible).map(func(label): return String(label.name))


func test_a_good_link_gives_no_warning():
	var player = arena.add_player()
	arena.run(2.0)
	var warnings = _overlay("net_warnings", player)
	await _shown(warnings)
	arena.run(3.0)
	assert_eq(await _shown(warnings), [])


func test_a_lossy_link_warns_of_loss_starvation_and_rate_until_the_match_ends():
	var player = arena.add_player()
	var warnings = _overlay("net_warnings", player)
	await _shown(warnings)
	player.transport.loss_percent = 30
	arena.run(12.0)
	assert_eq(await _shown(warnings), ["Loss", "Starved", "SnapshotRate"])
	player.leave()
	assert_eq(await _shown(warnings), [])


func test_a_capped_shot_warns_for_a_while():
	arena.lag_ms = 450
	var player = arena.add_player()
	arena.run(3.0)
	var warnings = _overlay("net_warnings", player)
	await _shown(warnings)
	arena.tap(player, "fire", 1.5)
	assert_has(await _shown(warnings), "Rewind")
	assert_true(await wait_until(func(): return not warnings.get_node("Rewind").visible, 5.0))


func test_the_graph_shows_the_round_trip_and_rests_while_hidden():
	var player = arena.add_player()
	arena.run(3.0)
	var graph = _overlay("net_graph", player)
	await wait_seconds(0.3)
	assert_between(graph.get_node("%RoundTrip/Value").text.to_int(), 55, 110)
	assert_gt(graph.get_node("%Received/Value").text.to_float(), 0.0)
	graph.hide()
	assert_false(graph.is_processing())


func test_the_hitbox_view_draws_both_sets_and_stops_asking_when_hidden():
	var players = arena.duel()
	var view = _overlay("hitbox_view", players[0])
	arena.run(0.3)
	arena.tap(players[0], "fire")
	var meshes = view.find_children("*", "MeshInstance3D", true, false)
	assert_eq(meshes.size(), 22, "a solid for each drawn hitbox, and one mesh of the server's outlines")
	var outlines = meshes.pop_back().get_aabb()
	assert_true(meshes.all(func(solid): return outlines.has_point(solid.position)))
	view.hide()
	assert_false(players[0].check_hitboxes)


func test_the_graph_keeps_real_time_through_a_slow_frame():
	var graph = _overlay("net_graph", arena.add_player())
	OS.delay_msec(600)
	await wait_process_frames(2)
	assert_gte(graph.get_node("%RoundTrip")._values.size(), 6)
