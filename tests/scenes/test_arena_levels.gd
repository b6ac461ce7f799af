extends GutTest
## What the demo's levels do to a character.

const ArenaMatch = preload("arena/arena_match.gd")

var arena


func before_each():
	arena = add_child_autofree(ArenaMatch.new())


func _player_at(at, yaw = 0.0):
	arena.start()
	var player = arena.add_player()
	arena.put(player, at, yaw)
	return player


func _walk(player, seconds):
	player.driver.direction = Vector2(0, 1)
	arena.run(seconds)
	player.driver.direction = Vector2.ZERO
	arena.run(0.3)


func _check_spawns(level):
	arena.level_name = level
	arena.rules_settings = {"bots": 24, "bot_mode": "roam"}
	arena.start()
	var markers = arena.rules.get_markers("spawn")
	assert_eq(markers.size(), 24)
	arena.run(0.1)
	var bots = arena.rules.get_entities()
	for marker in markers:
		var standing = bots.filter(func(bot): return bot.position.distance_to(marker.origin) < 0.7)
		assert_eq(standing.size(), 1, "one character at %s" % marker.origin)
		var above = arena.rules.history.intersect_ray(marker.origin, marker.origin + Vector3.UP * 2.4)
		var below = arena.rules.history.intersect_ray(marker.origin, marker.origin + Vector3.DOWN * 0.2)
		assert_true(above.is_empty() or above.entity != null, "headroom at %s" % marker.origin)
		assert_false(below.is_empty(), "floor at %s" % marker.origin)


func test_the_foundry_has_24_spawns_on_open_floor():
	_check_spawns("foundry")


func test_the_rooftop_has_24_spawns_on_open_floor():
	_check_spawns("rooftop")


func test_the_ramp_and_the_stairs_lead_to_the_deck():
	var player = _player_at(Vector3(0, 0.05, 15))
	_walk(player, 1.8)
	assert_almost_eq(player.local_view.position.y, 3.0, 0.05)
	arena.put(player, Vector3(0, 0.05, -13), PI)
	_walk(player, 1.5)
	assert_almost_eq(player.local_view.position.y, 3.0, 0.05)


func test_the_jump_pad_lands_on_the_deck():
	var player = _player_at(Vector3(-13, 0.05, 0))
	arena.run(1.5)
	assert_almost_eq(player.local_view.position.y, 3.0, 0.05)


func test_the_teleporter_leads_to_the_vault_roof():
	var player = _player_at(Vector3(-20.5, 0.05, 20.5))
	assert_almost_eq(player.local_view.position, Vector3(-21, 5, -21), Vector3.ONE * 0.2)


func test_the_lift_carries_a_rider_up():
	var player = _player_at(Vector3(-12.5, 5.2, -20))
	assert_true(arena.run_until(func(): return player.local_view.position.y < 0.5, 10.0))
	assert_true(arena.run_until(func(): return player.local_view.position.y > 4.9, 10.0))


func test_the_turntable_carries_a_rider_round():
	arena.start()
	var player = arena.add_player()
	arena.put(player, player.level.get_node("Turntable").transform * Vector3(3, 0.3, 0))
	var start = player.local_view.position
	arena.run(3.0)
	assert_gt(player.local_view.position.distance_to(start), 2.0)
	assert_almost_eq(player.local_view.position.y, 3.0, 0.05)


func test_the_door_opens_for_a_visitor_and_shuts_once_they_have_gone():
	var player = _player_at(Vector3(-19, 0.05, -12.5))
	var door = player.level.get_node("Vault/Door")
	arena.run(5.0)
	assert_lt(door.position.x, -21.0)
	_walk(player, 1.0)
	assert_lt(player.local_view.position.z, -16.0)
	arena.put(player, ArenaMatch.FAR)
	arena.run(3.0)
	assert_almost_eq(door.position.x, -19.0, 0.01)


func test_pickups_give_health_and_ammo_and_go_away():
	var player = _player_at(ArenaMatch.NEAR)
	arena.soldier(player).health = 20
	var pickup = player.level.get_node("Pickups/Health1")
	arena.put(player, pickup.position + Vector3.UP * 0.05)
	assert_eq(player.local_view.health, 70)
	assert_false(pickup.visible)
	arena.put(player, player.level.get_node("Pickups/Ammo1").position + Vector3.UP * 0.05)
	assert_eq([player.local_view.rockets, player.local_view.grenades], [8, 4])


func test_a_fall_from_the_rooftop_kills_without_scoring():
	arena.level_name = "rooftop"
	var player = _player_at(Vector3(20, 0, 0))
	arena.run(1.5)
	assert_eq([player.local_view.alive, player.local_view.player.deaths, player.local_view.player.kills], [false, 1, 0])
	arena.run(3.0)
	assert_true(player.local_view.alive)
	assert_gt(player.local_view.position.y, -0.1)
