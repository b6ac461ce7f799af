extends "fixtures/describing/describing_test.gd"
## The rules switch pieces of a level off and on. Any other change to its collision is skipped or reported.

const WALL_TOP := 2.0


func _wall(root: Node3D, wall_name: String = "Wall", properties: Dictionary = {}) -> Node3D:
	root.position = Vector3(0, 1, -4)
	return Parts.node(root, wall_name, [Parts.collider(Parts.box(Vector3(20, 2, 1)))], properties)


func _game_on(children: Array, ready: Array = []) -> NetGame:
	var level: Node = Parts.node(NetLevel.new(), "Level", [Parts.ground()] + children)
	if ready:
		Parts.scripted(level, ["extends NetLevel", "func _ready():"] + ready.map(func(line): return "\t" + line))
	return Parts.game({levels = {"yard": Parts.packed(level)}})


func _top(test_match: NetTestMatch, x: float = 0.0) -> float:
	return snappedf(test_match.rules.history.intersect_ray(Vector3(x, 9, -4), Vector3(x, -9, -4)).position.y, 0.01)


func _walker(test_match: NetTestMatch) -> NetSession:
	var player := test_match.add_player()
	test_match.rules.spawn_character(test_match.rules.get_player(player.local_player_id), "soldier", Transform3D())
	test_match.run(0.5)
	return player


func test_a_piece_or_a_platform_that_is_switched_off_is_gone_for_everyone_until_it_is_on_again():
	for root: Node3D in [NetPiece.new(), NetPlatform.new()]:
		var test_match := match_of(_game_on([_wall(root)]))
		var player := _walker(test_match)
		var wall: Node3D = player.level.get_node("Wall")
		var heard := []
		wall.enabled_changed.connect(heard.append)
		player.driver.direction = Vector2(0, 1)
		test_match.run(1.5)
		assert_gt(player.local_view.position.z, -3.5)

		test_match.rules.set_piece_enabled("Wall", false)
		test_match.run(1.5)
		assert_lt(player.local_view.position.z, -6.0)
		assert_eq([_top(test_match), wall.visible, wall.is_enabled(), heard], [0.0, false, false, [false]])
		assert_false(test_match.rules.is_piece_enabled("Wall"))
		var late := test_match.add_player()
		test_match.run(0.3)
		assert_false(late.level.get_node("Wall").visible)

		test_match.rules.set_piece_enabled("Wall", true)
		test_match.run(0.5)
		assert_eq([_top(test_match), wall.visible, heard], [WALL_TOP, true, [false, true]])


func test_a_piece_may_stay_in_sight_and_lose_its_nodes_while_it_is_off():
	var test_match := match_of(_game_on([_wall(NetPiece.new(), "Wall", {hide_when_disabled = false})]))
	var wall: NetPiece = test_match.add_player().level.get_node("Wall")
	wall.enabled_changed.connect(func(_enabled): wall.get_child(0).free())
	test_match.rules.set_piece_enabled("Wall", false)
	test_match.run(0.5)
	assert_eq([wall.visible, wall.get_child_count()], [true, 0])
	print("expect-error: no piece")
	test_match.rules.set_piece_enabled("Wal", false)
	print("expect-error: use `set_piece_enabled()`")
	test_match.rules.set_platform_open("Wall", true)


func test_a_piece_that_the_game_has_freed_is_still_switched():
	var test_match := match_of(_game_on([_wall(NetPiece.new())]))
	var player := test_match.add_player()
	test_match.rules.set_piece_enabled("Wall", false)
	test_match.run(0.5)
	player.level.get_node("Wall").free()
	print('expect-error: node "Wall/CollisionShape3D": it was removed')
	test_match.rules.set_piece_enabled("Wall", true)
	test_match.run(0.5)
	assert_eq(_top(test_match), WALL_TOP)


func test_a_piece_stops_no_shot_until_its_shooter_has_seen_it_return():
	var game := _game_on([_wall(NetPiece.new())])
	game.entity_types[0].weapons.assign([Parts.with(NetWeapon.new(), {weapon_name = "rifle"})])
	game.rules_script = Parts.compiled(
		["extends NetRules", "var ends := []", "func _shot(hit):", "\tends.append(hit.position.z)"]
	)
	var test_match := match_of(game)
	test_match.lag_ms = 200
	var player := _walker(test_match)
	player.driver.look_toward(Vector3(0, 1, -4))
	test_match.rules.set_piece_enabled("Wall", false)
	test_match.run(1.0)
	test_match.rules.set_piece_enabled("Wall", true)
	for shot in 2:
		player.driver.set_button("fire", true)
		test_match.run(0.04)
		player.driver.set_button("fire", false)
		test_match.run(1.0)
	assert_eq(test_match.rules.ends.map(func(z): return z > -4.0), [false, true])


func test_a_level_may_have_1024_pieces():
	var pieces := func(count: int) -> Array:
		var place := func(index): return {position = Vector3(index % 32 * 3, index / 32 * 3, -50)}
		var make := func(index):
			return Parts.node(NetPiece.new(), "P%d" % index, [Parts.collider(Parts.box())], place.call(index))
		return range(count).map(make)
	var test_match := match_of(_game_on(pieces.call(1024)))
	for index in range(1, 1024, 2):
		test_match.rules.set_piece_enabled("P%d" % index, false)
	var player := _walker(test_match)
	test_match.run(1.0)
	var shown := player.level.find_children("P*", "NetPiece").map(func(piece): return piece.visible)
	assert_eq(shown, range(1024).map(func(index): return index % 2 == 0))
	assert_not_null(player.local_view)
	assert_refused(_game_on(pieces.call(1025)), "at most 1024 platforms and pieces")


func test_a_replay_shows_a_piece_as_it_was_at_each_moment():
	var game := _game_on([_wall(NetPiece.new())])
	var rules := ["extends NetRules", "func _ready():", "\tawait wait(0.5)", '\tset_piece_enabled("Wall", false)']
	game.rules_script = Parts.compiled(rules)
	var folder := DirAccess.create_temp("pieces")
	var file := folder.get_current_dir().path_join("match.replay")
	var host := session_of(game)
	host.add_child(Parts.with(NetRecorder.new(), {file = file}))
	host.host_private()
	await wait_until(func(): return host.get_server_stats().get("ticks", 0) > 70, 20.0)
	host.leave()
	var viewer := session_of(game)
	var replay: NetReplay = Parts.with(NetReplay.new(), {paused = true})
	viewer.add_child(replay)
	assert_eq(replay.open(file), OK)
	for seconds: float in [1.0, 0.1, 0.9]:
		replay.seek(seconds)
		await wait_process_frames(5)
		assert_eq(viewer.level.get_node("Wall").visible, seconds < 0.5, str(seconds))


func test_whatever_is_queued_for_freeing_is_skipped():
	var part: Node = Parts.node(CSGBox3D.new(), "Part", [], {size = Vector3(2, 6, 2)})
	var csg: Node = Parts.node(CSGCombiner3D.new(), "Csg", [part], {position = Vector3(0, 0, -4), use_collision = true})
	var children := [
		_wall(StaticBody3D.new(), "Body"),
		_wall(StaticBody3D.new(), "Shape"),
		Parts.node(Node3D.new(), "Parent", [_wall(StaticBody3D.new())]),
		_wall(NetPlatform.new(), "Lift"),
		csg,
	]
	var ready := ["for each in [$Body, $Shape.get_child(0), $Parent, $Lift, $Csg/Part]:", "\teach.queue_free()"]
	var test_match := match_of(_game_on(children, ready))
	test_match.add_player()
	await wait_process_frames(2)
	test_match.run(0.2)
	assert_eq(_top(test_match), 0.0)


func test_a_collider_that_changes_after_the_bake_is_reported_once():
	var walls := ["Moved", "Freed", "Off", "Still"].map(func(each): return _wall(StaticBody3D.new(), each))
	var lift := _wall(NetPlatform.new(), "Lift", {travel = Vector3(0, -1, 9), turn = 1.0, seconds = 0.5})
	var test_match := match_of(_game_on(walls + [lift]))
	var level := test_match.add_player().level
	test_match.run(1.0)
	print('expect-error: node "Moved/CollisionShape3D": it has moved after the bake')
	print('expect-error: node "Freed/CollisionShape3D": it was removed after the bake')
	print('expect-error: node "Off/CollisionShape3D": it was disabled after the bake')
	print('expect-error: node "Lift/CollisionShape3D": it has moved after the bake')
	level.get_node("Moved").position.x += 1
	level.get_node("Freed").free()
	level.get_node("Off").get_child(0).disabled = true
	level.get_node("Lift").get_child(0).position.y -= 1
	test_match.run(1.0)
	assert_eq(_top(test_match), WALL_TOP)


func test_a_level_with_no_collision_is_reported_unless_it_asks_for_none():
	print('expect-error: level "yard": the level has no collision')
	assert_accepted(Parts.game({levels = {"yard": Parts.level([Parts.with(CSGBox3D.new(), {})])}}))
	assert_accepted(Parts.game({levels = {"yard": Parts.level([], {collision_mask = 0})}}))
