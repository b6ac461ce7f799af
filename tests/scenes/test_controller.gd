extends GutTest
## Scripts that move a character or an entity themselves.

const Kit = preload("fixtures/controller/kit.gd")
const Quake = preload("fixtures/controller/quake.gd")
const Duel = preload("fixtures/duel/duel.gd")
const FORWARD = Vector2(0, 1)

var game
var player
var soldier


func _play(of_game):
	game = Duel.virtual_match(self, of_game, {"lag_ms": 150})
	player = game.add_player()
	soldier = game.rules.get_entity(2)
	game.run(0.3)


func _guide(file):
	return Kit.from_manual("controllers.md", file).new()


func _corrections():
	game.run(0.5)
	return player.get_client_stats().corrections


func _tower():
	var level = Kit.yard()
	Kit.box(level, Vector3(0, 2, -12), Vector3(6, 4, 20)).set_meta("surface", &"brick")
	return level


func test_a_quake_controller_climbs_slides_and_strafes_with_no_correction():
	var level = _tower()
	Kit.zone(level, "ladder", Vector3(0, 2, -1.8), Vector3(1, 4, 0.4))
	_play(Kit.game([Quake.new()], level))
	player.driver.direction = FORWARD
	assert_true(game.run_until(func(): return soldier.position.y > 3.9 and soldier.position.z < -6, 5), "climbs")
	player.driver.set_button("dash", true)
	assert_true(game.run_until(func(): return soldier.crouched, 1), "slides")
	player.driver.set_button("dash", false)
	assert_true(game.run_until(func(): return soldier.position.z < -35, 6), "drops off the far end")
	player.driver.set_button("jump", true)
	player.driver.direction = Vector2.LEFT
	for frame in 240:
		player.driver.yaw += 0.03
		game.run(1.0 / 60)
	assert_gt(soldier.velocity.slide(Vector3.UP).length(), 10.0, "strafing gains speed")
	assert_eq(_corrections(), 0)


func test_a_replay_starts_from_the_contacts_and_the_random_numbers_of_the_server():
	_play(Kit.game([Quake.new()], _tower()))
	player.driver.direction = FORWARD
	for round_number in 40:
		player.driver.set_button("jump", round_number % 2 == 0)
		soldier.health -= 1
		game.run(0.1)
	assert_gt(_corrections(), 30)
	assert_eq(player.get_client_stats().max_prediction_error_m, 0.0)


func test_move_and_slide_takes_the_place_of_the_walk_and_climbs_a_step():
	var level = Kit.yard()
	Kit.box(level, Vector3(0, 0.15, -22), Vector3(6, 0.3, 40))
	_play(Kit.game([Kit.from_manual("migrating.md", "controller.gd").new()], level))
	player.driver.direction = FORWARD
	game.run(1.0)
	var before = soldier.position
	game.run(1.0)
	assert_almost_eq(soldier.position.distance_to(before), 5.0, 0.1)
	assert_almost_eq(soldier.position.y, 0.3, 0.01)
	assert_almost_eq(soldier.get_real_velocity().z, -5.0, 0.01)
	assert_eq([soldier.is_on_floor_only(), soldier.get_floor_normal(), _corrections()], [true, Vector3.UP, 0])


func test_the_guides_sprint_and_slow():
	var made = Kit.game([_guide("sprint.gd"), _guide("slow.gd")])
	made.entity_types[0].fields.append(Duel.field("slowed", NetField.KIND_FLOAT, {"counts_down": true}))
	_play(made)
	player.driver.direction = FORWARD
	player.driver.set_button("sprint", true)
	assert_eq(_corrections(), 0)
	assert_almost_eq(soldier.velocity.length(), 9.0, 0.01)
	soldier.slowed = 1.0
	game.run(0.5)
	assert_almost_eq(soldier.velocity.length(), 4.5, 0.01)
	player.driver.set_button("sprint", false)
	game.run(1.0)
	assert_almost_eq(soldier.velocity.length(), 6.0, 0.01)


func test_the_guides_ladder():
	var level = _tower()
	Kit.zone(level, "ladder", Vector3(0, 2, -1.8), Vector3(1, 4, 0.4))
	_play(Kit.game([_guide("ladder.gd")], level))
	player.driver.direction = FORWARD
	game.run(3.0)
	assert_almost_eq(soldier.position.y, 4.0, 0.01)
	assert_eq(_corrections(), 0)


func test_the_guides_wall_jump():
	_play(Kit.game([_guide("wall_jump.gd")], _tower()))
	player.driver.direction = FORWARD
	game.run(1.0)
	assert_eq([soldier.is_on_wall(), soldier.get_last_slide_collision().get_surface()], [true, &"brick"])
	for jump in 2:
		Duel.tap(player, "jump")
		game.run(0.3)
	assert_true(game.run_until(func(): return soldier.position.y > 1.8 and soldier.position.z > -1.0, 1))
	assert_eq(_corrections(), 0)


func test_gravity_scale_raises_a_jump():
	_play(Kit.game([Kit.ability(["me.gravity_scale = 0.5"])]))
	Duel.tap(player, "jump")
	game.run_until(func(): return soldier.velocity.y < 0, 2)
	assert_almost_eq(soldier.position.y, 2.2, 0.02)


func test_a_crouch_holds_and_waits_for_headroom():
	var level = Kit.yard()
	Kit.box(level, Vector3(0, 2, -4), Vector3(6, 1, 4))
	var toggle = ['if cmd.is_released(&"dash"): me.crouched = not me.crouched']
	_play(Kit.game([Duel.with(Kit.ability(toggle), {"run_on": "dash", "run_on_release": true})], level))
	Duel.tap(player, "dash")
	player.driver.direction = FORWARD
	game.run(1.0)
	Duel.tap(player, "dash")
	game.run(0.4)
	assert_true(soldier.crouched and soldier.position.z < -3)
	game.run(1.5)
	assert_eq([soldier.crouched, _corrections()], [false, 0])


func test_random_numbers_are_predicted_and_differ_between_characters():
	var roll = ["me.health = me.randi_range(1, 100)", 'me.call_rules(&"hear", [me.health])']
	_play(Kit.game([Duel.with(Kit.ability(roll), {"run_on": "dash"})]))
	var players = [player, game.add_player()]
	var rolls = [[], []]
	for index in 8:
		Duel.tap(players[index % 2], "dash")
		game.run(0.04)
		rolls[index % 2].append(players[index % 2].local_view.health)
		game.run(0.3)
	assert_ne(rolls[0], rolls[1])
	assert_eq(game.rules.heard.filter(func(it): return it[0] == soldier).map(func(it): return it[1]), rolls[0])
	assert_eq(_corrections(), 0)


func test_the_guides_stomp_bounces_and_the_rules_hear_of_it_once():
	var made = Kit.add_mob(Kit.game([Kit.Template.new(), _guide("stomp.gd")]), "extends NetEntity")
	made.rules_script = Kit.script(
		Kit.source_of(Kit.Rules) + "func squash(by, mob):\n\thear(by, mob.entity_id)\n\tmob.despawn()"
	)
	_play(made)
	var mob_id = game.rules.spawn(&"mob", Kit.at(5, 0, 0)).entity_id
	game.run(0.5)
	soldier.teleport(Kit.at(5.1, 4, 0))
	assert_true(game.run_until(func(): return soldier.velocity.y > 5, 2))
	game.run(2.0)
	assert_eq(game.rules.heard, [[soldier, mob_id]])
	assert_eq(player.get_client_stats().max_prediction_error_m, 0.0)


func test_an_entitys_script_moves_it_once_and_names_what_it_meets():
	var chase = """extends NetEntity
func _tick(delta):
	velocity.x = -3
	velocity += get_gravity() * delta
	move_and_slide()"""
	_play(Kit.add_mob(Kit.game([]), chase))
	var mob = game.rules.spawn(&"mob", Kit.at(6, 0, 0))
	game.run(1.0)
	assert_almost_eq(mob.position.x, 3.0, 0.06)
	assert_eq([mob.is_on_floor_only(), mob.get_slide_collision(0).get_collider().is_in_group("mobs")], [true, false])
	game.run(1.5)
	assert_eq([mob.is_on_wall(), mob.get_last_slide_collision().get_collider()], [true, soldier])
	assert_almost_eq(player.get_view(mob.entity_id).position.x, 0.8, 0.02)
	mob.teleport(Kit.at(0, 3, 5))
	assert_false(mob.is_on_wall())
	assert_true(mob.test_move(mob.transform, Vector3.DOWN * 5))
	assert_eq([mob.move_and_collide(Vector3.DOWN * 5, true).get_normal(), mob.position.y], [Vector3.UP, 3.0])
	assert_almost_eq(mob.move_and_collide(Vector3.DOWN * 5).get_remainder().y, -2.0, 0.01)
	assert_null(mob.move_and_collide(Vector3.UP))


func test_mistakes_are_named_and_change_nothing():
	var mistakes = {
		"me.velocity.y = NAN": "is not finite",
		"me.move_and_collide(Vector3.INF)": "is not finite",
		"me.speed_scale = -1": "must be from 0 to 100",
		"me.rotation.y = 1": "set NetMovement's `facing`",
		"me.eye_offset.x = 1": "`max_eye_offset`",
		"me.get_slide_collision(4)": "the index is 4, but the count is 1",
		'cmd.is_released(&"dash")': "`run_on_release`",
		'me.call_rules(&"nothing")': 'the rules have no method "nothing"',
	}
	var made = Kit.game([Duel.with(Kit.ability(mistakes.keys()), {"run_on": "dash"})])
	game = Duel.virtual_match(self, Duel.with(made, {"check_abilities": false}))
	game.rules.steer = func(_character, command): command.set_button(&"dash", game.rules.heard.pop_back() != null)
	soldier = game.rules.spawn_character(game.rules.add_bot("", NetRules.BOT_IDLE), &"soldier", Transform3D())
	game.run(0.2)
	var before = soldier.transform
	for error in mistakes.values() + ["it would move twice"]:
		print("expect-error: " + error)
	game.rules.heard.append(true)
	game.run(0.2)
	soldier.move_and_slide()
	assert_eq(soldier.transform, before)


func test_a_field_named_as_a_newer_property_still_works():
	var made = Kit.game([Kit.ability(["me.speed_scale = 500.0"])])
	made.entity_types[0].fields.append(Duel.field("speed_scale", NetField.KIND_FLOAT))
	_play(made)
	assert_eq(soldier.speed_scale, 500.0)
