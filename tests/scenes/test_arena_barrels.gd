extends GutTest
## The demo's barrels, which shots and blasts knock about and nothing destroys.

const Arena = preload("arena/arena_match.gd")


func test_they_stand_asleep_on_each_level():
	for level_name in ["foundry", "rooftop"]:
		var arena = add_child_autofree(Arena.new())
		arena.level_name = level_name
		arena.start()
		var barrels = arena.rules.get_level_nodes("barrels")
		var places = barrels.map(func(barrel): return barrel.position)
		assert_gt(barrels.size(), 4)
		for barrel in barrels:
			barrel.sleeping = false
		arena.run(4.0)
		for index in barrels.size():
			assert_true(barrels[index].sleeping)
			assert_almost_eq(barrels[index].position, places[index], Vector3.ONE * 0.05)


func test_bullets_and_a_rocket_move_them_and_earn_no_hit_marker():
	var arena = add_child_autofree(Arena.new())
	var shooter = arena.add_player()
	var screen = arena.open_screen(shooter)
	arena.put(shooter, Vector3(-15, 0.05, 3))
	var top = shooter.level.get_node("Barrels/Barrel3")
	shooter.driver.look_toward(top.position + Vector3.UP * 0.2)
	await wait_process_frames(2)
	arena.hold(shooter, "fire", 0.5)
	assert_ne(screen.find_child("Crosshair", true, false).mark, &"hit")
	arena.run(2.0)
	assert_lt(top.position.y, 1.2)
	var bottom = shooter.level.get_node("Barrels/Barrel1")
	var before = bottom.position
	arena.draw_launcher(shooter)
	shooter.driver.look_toward(before + Vector3(0.3, -0.3, 0))
	arena.tap(shooter, "fire", 2.0)
	assert_gt(bottom.position.distance_to(before), 1.0)


func test_capture_the_flag_keeps_them():
	var arena = add_child_autofree(Arena.new())
	arena.flag_match([1, 2])
	assert_eq(arena.rules.get_level_nodes("barrels").size(), 8)
