extends GutTest
## The demo's weapons, damage, deaths and dash.

const ArenaMatch = preload("arena/arena_match.gd")

var arena


func before_each():
	arena = add_child_autofree(ArenaMatch.new())
	arena.start()


func test_a_rifle_kill_scores_and_the_victim_respawns():
	var players = arena.duel()
	var kills = arena.inbox(players[1], "kill")
	arena.hold(players[0], "fire", 1.0)
	arena.run(0.4)
	assert_false(players[1].local_view.alive)
	assert_eq([players[0].local_view.player.kills, players[1].local_view.player.deaths], [1, 1])
	assert_eq(arena.get_server_stats().game.kills, 1)
	var ids = players.map(func(player): return player.local_player_id)
	assert_eq(kills, [{"killer": ids[0], "victim": ids[1], "cause": "rifle", "headshot": false}])
	arena.run(ArenaCombat.RESPAWN_SECONDS)
	assert_true(players[1].local_view.alive)
	assert_eq(players[1].local_view.health, 100)
	assert_gt(players[1].local_view.position.distance_to(ArenaMatch.FAR), 1.0)


func test_a_headshot_does_more_damage():
	var players = arena.duel()
	arena.tap(players[0], "fire")
	assert_eq(players[1].local_view.health, 100 - ArenaCombat.BULLET_DAMAGE[&"rifle"])
	players[0].driver.look_toward(ArenaMatch.FAR + Vector3.UP * 1.62)
	arena.tap(players[0], "fire")
	assert_eq(
		players[1].local_view.health, 100 - ArenaCombat.BULLET_DAMAGE[&"rifle"] - ArenaCombat.HEADSHOT_DAMAGE[&"rifle"]
	)


func test_ammo_is_predicted_and_a_reload_refills_it():
	var player = arena.add_player()
	arena.run(0.5)
	arena.hold(player, "fire", 0.04)
	assert_eq([player.local_view.bullets, arena.soldier(player).bullets], [29, 30])
	arena.tap(player, "reload")
	assert_true(player.local_view.reloading)
	arena.run(1.5)
	assert_eq([player.local_view.bullets, arena.soldier(player).bullets], [30, 30])


func test_a_rocket_at_the_feet_hurts_and_pushes():
	var players = arena.duel()
	arena.draw_launcher(players[0])
	players[0].driver.look_toward(ArenaMatch.FAR + Vector3(1, 0, -1))
	arena.tap(players[0], "fire", 1.0)
	assert_between(players[1].local_view.health, 10, 90)
	assert_gt(players[1].local_view.position.distance_to(ArenaMatch.FAR), 0.5)
	assert_eq(players[0].local_view.rockets, 3)


func test_a_rocket_jump_goes_high_for_little_health_and_only_that_is_corrected():
	var player = arena.add_player()
	arena.put(player, ArenaMatch.NEAR)
	arena.draw_launcher(player)
	player.driver.pitch = -1.5
	player.driver.set_button("jump", true)
	arena.tap(player, "fire", 0.6)
	assert_gt(player.local_view.position.y, 3.0)
	assert_between(player.local_view.health, 65, 95)
	var stats = player.get_client_stats()
	assert_eq([stats.corrections, stats.max_prediction_error_m], [1, 0.0])


func test_a_grenade_leaves_either_slot_and_bounces_until_its_fuse_ends():
	var player = arena.add_player()
	arena.put(player, ArenaMatch.NEAR)
	var blasts = []
	player.projectile_hit.connect(func(shot): blasts.append(shot.weapon))
	player.driver.pitch = -0.4
	arena.tap(player, "alt_fire", 1.2)
	assert_eq(blasts, [])
	arena.draw_launcher(player)
	arena.tap(player, "alt_fire", 2.5)
	assert_eq(blasts, [&"grenade", &"grenade"])
	assert_eq(player.local_view.grenades, 0)


func test_a_dash_moves_shows_an_effect_and_waits_for_its_cooldown():
	var player = arena.add_player()
	arena.put(player, ArenaMatch.FAR)
	var effects = []
	player.local_view.effect.connect(func(effect, _at): effects.append(effect))
	arena.tap(player, "dash", 0.6)
	arena.tap(player, "dash", 0.6)
	assert_lt(player.local_view.position.z, ArenaMatch.FAR.z - 2.5)
	assert_eq(effects, [&"dash"])
	arena.run(1.0)
	arena.tap(player, "dash")
	assert_eq(effects, [&"dash", &"dash"])
	assert_eq(player.get_client_stats().corrections, 0)


func test_a_lean_moves_the_eye_until_its_key_is_let_go_and_ends_with_a_death():
	var player = arena.add_player()
	arena.put(player, ArenaMatch.FAR)
	for side in [["lean_left", -0.35], ["lean_right", 0.35]]:
		arena.hold(player, side[0], 0.4)
		assert_almost_eq(arena.soldier(player).eye_position.x - ArenaMatch.FAR.x, side[1], 0.01)
		arena.run(0.3)
		assert_almost_eq(player.local_view.eye_position.x, ArenaMatch.FAR.x, 0.01)
	assert_eq(player.get_client_stats().corrections, 0)
	player.driver.set_button("lean_left", true)
	arena.put(player, Vector3(0, -30, 0))
	arena.hold(player, "lean_left", 0.6)
	assert_false(player.local_view.alive)
	arena.run(ArenaCombat.RESPAWN_SECONDS + 0.5)
	assert_almost_eq(player.local_view.to_local(player.local_view.eye_position).x, 0.0, 0.01)


func test_a_barrier_stops_bullets_until_it_is_destroyed():
	var players = arena.duel()
	players[1].send_message("place_barrier", {})
	arena.run(0.5)
	players[0].driver.look_toward(ArenaMatch.FAR + Vector3.UP)
	arena.hold(players[0], "fire", 1.0)
	assert_between(arena.barriers(players[0])[0].health, 1, 150)
	assert_eq(players[1].local_view.health, 100)
	arena.hold(players[0], "fire", 0.8)
	arena.run(0.3)
	assert_eq(arena.barriers(players[0]), [])
	assert_lt(players[1].local_view.health, 100)


func test_a_player_has_one_barrier_and_takes_it_along_when_leaving():
	var players = arena.duel()
	for yaw in [0.0, PI]:
		arena.put(players[1], ArenaMatch.FAR, yaw)
		players[1].send_message("place_barrier", {})
		arena.run(0.6)
	assert_eq(arena.barriers(players[0]).size(), 1)
	assert_gt(arena.barriers(players[0])[0].position.z, ArenaMatch.FAR.z)
	players[1].leave()
	arena.run(1.0)
	assert_eq(arena.barriers(players[0]), [])


func test_no_barrier_is_built_on_a_player_or_through_a_wall():
	var players = arena.duel()
	var refusals = players.map(arena.inbox.bind("no_room"))
	arena.put(players[0], ArenaMatch.FAR + Vector3(1, 0, -2.5))
	players[1].send_message("place_barrier", {})
	arena.run(0.3)
	arena.put(players[0], Vector3(-16, 0.05, -13.3))
	players[0].send_message("place_barrier", {})
	arena.run(0.5)
	assert_eq(arena.barriers(players[0]), [])
	assert_eq(refusals, [[{}], [{}]])
