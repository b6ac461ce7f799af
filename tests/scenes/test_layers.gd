extends GutTest
## What stops characters, shots and projectiles, and the surfaces that hits name.

const Duel = preload("fixtures/duel/duel.gd")
const Yard = preload("fixtures/queries/yard.gd")


func _walk(game, player, direction, seconds):
	player.driver.yaw = 0.0
	player.driver.direction = direction
	game.run(seconds)
	player.driver.direction = Vector2.ZERO
	game.run(0.5)
	return game.rules.get_entity(player.local_player_id).position


func test_everything_stops_everything_by_default():
	var masks = [NetMovement.new(), NetWeapon.new(), NetProjectile.new()].map(func(each): return each.collision_mask)
	assert_eq(masks, [0xFFFFFFFF, 0xFFFFFFFF, 0xFFFFFFFF])
	assert_eq([NetEntityType.new().collision_layer, NetMovement.new().blocks_teammates], [1, true])
	for made in [NetMovement.new(), NetWeapon.new(), NetProjectile.new(), NetEntityType.new()]:
		var layers = made.get_property_list().filter(func(property): return property.name.begins_with("collision_"))
		assert_eq(layers.map(func(property): return property.hint), [PROPERTY_HINT_LAYERS_3D_PHYSICS])


func test_a_clip_brush_stops_characters_but_no_shot_or_rocket():
	var game = Duel.virtual_match(self, Yard.game(), {"lag_ms": 100})
	var player = game.add_player()
	var heard = [player.shot_fired, player.shot_confirmed, player.projectile_hit].map(Duel.record)
	assert_almost_eq(_walk(game, player, Vector2.DOWN, 2.0).z, -4.6, 0.01)
	var hits = [Yard.fire(game, player, Vector3(0, 2, -20))]
	player.driver.weapon_slot = 1
	game.run(0.1)
	hits.append(Yard.fire(game, player, Vector3(0, 2, -20), 2.0))
	for hit in hits + heard.map(func(shots): return shots[0][0]):
		assert_eq(hit.surface, &"brick")
		assert_almost_eq(hit.position.z, -20.0, 0.3)
	assert_eq(player.get_client_stats().corrections, 0)


func test_a_grate_lets_bullets_through_but_no_rocket():
	var game = Duel.virtual_match(self, Yard.game(), {"lag_ms": 100})
	var player = game.add_player()
	var watcher = game.add_player()
	var seen = Duel.record(watcher.projectile_hit)
	var crate = game.rules.spawn(&"crate", Yard.at(0, 0, 10))
	game.run(0.5)
	var shot = Yard.fire(game, player, Vector3(0, 1, 10))
	assert_eq([shot.target, shot.surface], [crate, &""])
	player.driver.weapon_slot = 1
	game.run(0.1)
	var blast = Yard.fire(game, player, Vector3(0, 1, 10), 1.5)
	assert_eq([blast.target, blast.surface, seen[0][0].surface], [null, &"steel", &"steel"])


func test_a_character_passes_what_its_mask_lacks():
	var described = Yard.game()
	described.entity_types[Yard.SOLDIER].movement.collision_mask = Yard.WORLD
	var game = Duel.virtual_match(self, described, {"lag_ms": 100})
	var player = game.add_player()
	game.add_player()
	game.rules.spawn(&"crate", Yard.at(0, 0, -15))
	assert_almost_eq(_walk(game, player, Vector2.DOWN, 4.0), Vector3(0, 0, -19.6), Vector3.ONE * 0.02)
	assert_eq(player.get_client_stats().corrections, 0)


func test_a_shot_passes_a_character_whose_layer_its_mask_lacks():
	var described = Yard.game()
	described.entity_types[Yard.SOLDIER].weapons[0].collision_mask = Yard.WORLD
	for each in [[Yard.game(), 75], [described, 100]]:
		var game = Duel.virtual_match(self, each[0])
		var player = game.add_player()
		var other = game.add_player()
		game.run(0.3)
		Yard.fire(game, player, Vector3(0, 1, -10))
		assert_eq(other.local_view.health, each[1])


func test_only_teammates_who_do_not_block_pass_through_each_other():
	for each in [[false, 1, 1, true], [false, 1, 2, false], [false, 0, 0, false], [true, 1, 1, false]]:
		var described = Duel.game()
		described.entity_types[0].movement.blocks_teammates = each[0]
		var game = Duel.virtual_match(self, described, {"lag_ms": 150})
		var players = [game.add_player(), game.add_player()]
		for index in 2:
			game.rules.get_entity(players[index].local_player_id).team = each[1 + index]
		game.run(0.5)
		var corrections = players[0].get_client_stats().corrections
		assert_eq(_walk(game, players[0], Vector2.DOWN, 2.2).z < -10.0, each[3], str(each))
		assert_eq(players[0].get_client_stats().corrections, corrections)
