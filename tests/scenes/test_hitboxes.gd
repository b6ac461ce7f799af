extends GutTest
## The hitboxes that the server checks are those of the engine's own skeleton, as it is drawn.

const ArenaMatch = preload("arena/arena_match.gd")
const Duel = preload("fixtures/duel/duel.gd")
const Leaning = preload("fixtures/rigs/leaning.gd")
const SpinningRules = preload("fixtures/duel/spinning_rules.gd")
const RIG = preload("res://godot-project/arena/soldier/soldier_rig.tres")
## The same model, as a release with only named animations saved it.
const NAMED_RIG = preload("fixtures/rigs/named_rig.tres")
const BOT = 2_000_000_000


## The ends or corners of a shape, in the level's frame.
func _points(placed, size):
	if size.x == 0.0:
		return [placed * size, placed * -size]
	return range(8).map(func(corner): return placed * AABB(-size, size * 2).get_endpoint(corner))


func _drawn_points(view):
	var skeleton = view.find_children("*", "Skeleton3D", true, false)[0]
	return view.find_children("*", "CollisionShape3D", true, false).map(
		func(node):
			var attachment = node.get_parent()
			var bone = skeleton.get_bone_global_pose(skeleton.find_bone(attachment.bone_name))
			var placed = skeleton.global_transform * bone * node.transform
			if node.shape is BoxShape3D:
				return _points(placed, node.shape.size / 2)
			var half = node.shape.height / 2 - node.shape.radius if node.shape is CapsuleShape3D else 0.0
			return _points(placed, Vector3.UP * half)
	)


func _checked_points(hitbox):
	var size = hitbox.size / 2 if hitbox.has("size") else Vector3.UP * (hitbox.height / 2 - hitbox.radius)
	return _points(hitbox.transform, size)


## Fires at a spinning character, and returns the count of shots compared and the largest distance found.
func _measure(interval, rig):
	var game = Duel.with(Duel.game(SpinningRules), {"snapshot_interval": interval})
	var root = NetView3D.new()
	root.add_child(rig.scene.instantiate())
	Duel.with(game.entity_types[0], {"rig": rig, "view_scene": Duel.pack(root)})
	var running = Duel.virtual_match(self, game, {"lag_ms": 100, "jitter_ms": 10, "frames_per_second": 144})
	var shooter = running.add_player()
	shooter.check_hitboxes = true
	running.rules.add_bot("Top", NetRules.BOT_IDLE)
	running.run(1.0)
	var checks = Duel.record(shooter.hitboxes_checked)
	var drawn = []
	for _shot in 100:
		running.run_until(func(): return true, 1.0)
		running.rules.get_entity(BOT).health = 100
		drawn.append(_drawn_points(shooter.get_view(BOT)))
		shooter.driver.look_toward(shooter.get_view(BOT).position + Vector3.UP * 0.8)
		Duel.tap(shooter, "fire")
		running.run(0.061)
	running.run(1.0)
	var worst = 0.0
	for shot in checks.size():
		assert_eq(checks[shot][2].size(), 21)
		for index in 21:
			var checked = _checked_points(checks[shot][2][index])
			for point in checked.size():
				worst = maxf(worst, checked[point].distance_to(drawn[shot][index][point]))
	running.free()
	return [checks.size(), worst]


func test_they_agree_within_a_tenth_of_a_millimetre_at_60_30_and_20_snapshots_a_second():
	for interval in [1, 2, 3]:
		var measured = _measure(interval, NAMED_RIG if interval == 2 else RIG)
		print("%d snapshots a second: %d shots, %.4f mm at worst" % [60 / interval, measured[0], measured[1] * 1000])
		assert_eq(measured[0], 100)
		assert_lt(measured[1], 0.0001)


func test_the_soldier_holds_each_weapon_its_own_way_on_every_screen():
	var arena = add_child_autofree(ArenaMatch.new())
	arena.start()
	var players = arena.duel()
	var heights = func():
		var views = players.map(func(player): return player.get_view(players[1].local_player_id))
		return views.map(
			func(view):
				var skeleton = view.find_children("*", "Skeleton3D", true, false)[0]
				return skeleton.get_bone_global_pose(skeleton.find_bone("rifle")).origin.y
		)
	var with_rifle = heights.call()
	arena.draw_launcher(players[1])
	for screen in 2:
		assert_almost_eq(heights.call()[screen] - with_rifle[screen], 0.17, 0.02)


func test_the_soldiers_head_goes_where_its_eye_leans():
	var game = Duel.game()
	Duel.with(game.entity_types[0], {"rig": RIG, "abilities": [Leaning.new()]}).movement.max_eye_offset = 0.35
	var running = Duel.virtual_match(self, game, {"lag_ms": 150})
	var player = running.add_player()
	var head = func():
		running.run(1.0)
		return running.rules.history.get_hitboxes(running.rules.get_entity(player.local_player_id))[0].transform.origin
	var upright = head.call()
	player.driver.set_button("dash", true)
	assert_almost_eq(head.call().x - upright.x, 0.35, 0.04)
