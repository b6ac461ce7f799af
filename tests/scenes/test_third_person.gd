extends GutTest
## A body that faces away from its aim, a camera behind it, and an eye that leans.

const Kit = preload("fixtures/controller/kit.gd")
const Duel = preload("fixtures/duel/duel.gd")

var game
var player
var other


func _play(of_game):
	game = Duel.virtual_match(self, of_game, {"lag_ms": 150})
	player = game.add_player()
	other = game.add_player()
	player.driver.camera = add_child_autofree(Camera3D.new())
	game.run(0.3)


func test_a_body_faces_its_run_on_every_screen_and_a_spectator_follows_its_aim():
	_play(Kit.game([], null, {"facing": NetMovement.FACING_MOVEMENT}))
	game.rules.spectate(game.rules.get_entity(3).player, game.rules.get_entity(2).player)
	player.driver.yaw = 0.5
	player.driver.direction = Vector2.RIGHT
	game.run(1.0)
	player.driver.direction = Vector2.ZERO
	game.run(1.0)
	for yaw in [player.local_view.rotation.y, other.get_view(2).rotation.y, game.rules.get_entity(2).yaw]:
		assert_almost_eq(yaw, 0.5 - PI / 2, 0.002)
	for session in [player, other]:
		assert_almost_eq(session.driver.eye_transform.basis.get_euler().y, 0.5, 0.002)
	assert_eq(player.get_client_stats().corrections, 0)


func test_a_script_eases_the_facing():
	var turn = Kit.ability(["me.rotation.y = lerp_angle(me.rotation.y, 2.0, cmd.delta * 10)"])
	_play(Kit.game([turn], null, {"facing": NetMovement.FACING_SCRIPT}))
	assert_almost_eq(other.get_view(2).rotation.y, 2.0, 0.01)
	assert_eq([player.driver.yaw, player.get_client_stats().corrections], [0.0, 0])


func test_shots_go_to_the_crosshair_of_a_camera_that_keeps_out_of_walls():
	var level = Kit.yard()
	Kit.box(level, Vector3(0, 2, 2.5), Vector3(9, 4, 1))
	var made = Kit.game([], level, {"camera_offset": Vector3(1.5, 0.5, 3)})
	Duel.with(made.entity_types[0].weapons[0], {"automatic": true, "interval": 0.1})
	_play(made)
	player.driver.look_toward(Vector3(0, 1.2, -10))
	player.driver.set_button("fire", true)
	game.run(0.35)
	player.driver.set_button("fire", false)
	game.run(0.5)
	assert_almost_eq(player.driver.camera.position.z, 1.9, 0.01)
	assert_gt(player.driver.yaw, 0.08, "along the aim, a shot would miss")
	assert_eq(game.rules.targets, [1, 2, 3, 4].map(func(_shot): return game.rules.get_entity(3)))


func test_a_games_own_camera_steers_and_aims():
	_play(Kit.game([]))
	var camera = player.driver.camera
	Duel.with(player.driver, {"camera": null, "move_relative_to_camera": true, "aim_from_camera": true})
	camera.make_current()
	camera.look_at_from_position(Vector3(4, 4, 0), Vector3(0, 1, -10))
	player.driver.yaw = 2.0
	Duel.tap(player, "fire")
	game.run(0.3)
	assert_eq(game.rules.targets, [game.rules.get_entity(3)])
	player.driver.direction = Vector2(0, 1)
	game.run(0.5)
	assert_lt(game.rules.get_entity(2).velocity.angle_to(Vector3(-4, 0, -10)), 0.01)


func test_the_guides_lean_shoots_round_a_corner_and_stops_at_a_wall():
	var level = Kit.yard()
	Kit.box(level, Vector3(0, 2, -1), Vector3(0.4, 4, 0.2))
	Kit.box(level, Vector3(-1, 2, 0), Vector3(1, 4, 4))
	_play(Kit.game([Kit.from_manual("controllers.md", "lean.gd").new()], level, {"max_eye_offset": 0.5}))
	player.driver.set_button("lean_right", true)
	game.run(1.0)
	for eye in [player.driver.camera.position, other.get_view(2).eye_position, game.rules.get_entity(2).eye_position]:
		assert_almost_eq(eye.x, 0.5, 0.002)
	player.driver.look_toward(Vector3(0, 1.2, -10))
	Duel.tap(player, "fire")
	game.run(0.3)
	assert_eq(game.rules.targets, [game.rules.get_entity(3)])
	player.driver.set_button("lean_right", false)
	player.driver.set_button("lean_left", true)
	game.run(1.0)
	for eye in [player.driver.camera.position, other.get_view(2).eye_position]:
		assert_almost_eq(eye.x, -0.4, 0.005)
	assert_eq(player.get_client_stats().corrections, 0)
