extends GutTest
## Areas on entities, and leaving the level's triggers, as scripts hear of them.

const Duel = preload("fixtures/duel/duel.gd")
const Things = preload("fixtures/things/things.gd")


class Swing:
	extends NetAbility

	func _command(me, _cmd):
		me.cooldown = 0.2


func _story(area):
	var story = []
	area.body_entered.connect(func(body): story.append(["in", body.type_name]))
	area.body_exited.connect(func(body): story.append(["out", body.type_name, body.health]))
	return story


func test_a_coin_is_taken_once_by_two_who_reach_it_together():
	var game = Duel.virtual_match(self, Things.game([Things.area(6.0)]))
	game.add_player()
	game.add_player()
	var coin = game.rules.spawn("thing", Things.at(0, 1, -5))
	var takers = []
	coin.get_node("Reach").body_entered.connect(
		func(body):
			takers.append(body)
			coin.despawn()
	)
	game.run(0.2)
	assert_eq(takers.size(), 1)
	assert_false(is_instance_valid(coin))


func test_each_way_of_leaving_is_heard_while_the_body_can_be_read():
	var game = Duel.virtual_match(self, Things.game([Things.area(2.0)]))
	var ways = [
		func(body, _area): body.despawn(),
		func(body, _area): body.alive = false,
		func(body, _area): body.teleport(Things.at(-30, 0, 0)),
		func(_body, area): area.monitoring = false,
		func(_body, area): area.collision_mask = 2,
		func(_body, area): area.get_node("Shape").disabled = true,
		func(_body, area): area.position.y = 20.0,
		func(_body, area): area.get_parent().despawn(),
	]
	for index in ways.size():
		var area = game.rules.spawn("thing", Things.at(index * 10, 1, 30)).get_node("Reach")
		var crate = game.rules.spawn("crate", Things.at(index * 10, 0, 31))
		var story = _story(area)
		game.run(0.1)
		assert_eq(area.get_overlapping_bodies(), [crate])
		assert_true(area.overlaps_body(crate) and area.has_overlapping_bodies())
		ways[index].call(crate, area)
		game.run(0.1)
		assert_eq(story, [["in", &"crate"], ["out", &"crate", 50]], str(index))
		assert_false(is_instance_valid(area) and area.has_overlapping_bodies())


func test_an_area_notices_one_on_its_layers_and_nothing_that_carries_it():
	var game = Duel.virtual_match(self, Things.game([Things.area(2.0, {"collision_layer": 4, "collision_mask": 5})]))
	var things = [0, 3].map(func(x): return game.rules.spawn("thing", Things.at(x, 1, 30)))
	var areas = things.map(func(thing): return thing.get_node("Reach"))
	var left = Duel.record(areas[0].area_exited)
	things[0].attach_to(game.rules.spawn("crate", Things.at(0, 0, 30)))
	game.run(0.1)
	assert_eq([areas[0].get_overlapping_areas(), areas[0].get_overlapping_bodies()], [[areas[1]], []])
	areas[1].monitorable = false
	game.run(0.1)
	assert_eq(left, [[areas[1]]])


func test_an_ability_starts_a_swing_with_a_field_and_no_correction():
	var made = Things.game()
	made.entity_types[0].server_scene = Things.scene([Things.area(2.0, {"active_field": "cooldown"})])
	made.entity_types[0].abilities.assign([Duel.with(Swing.new(), {"run_on": "dash"})])
	var game = Duel.virtual_match(self, made, {"lag_ms": 150})
	var player = game.add_player()
	var story = _story(game.rules.get_entity(player.local_player_id).get_node("Reach"))
	game.rules.spawn("crate", Things.at(0, 0, -2.5))
	game.run(1.0)
	assert_eq(story, [])
	var corrections = player.get_client_stats().corrections
	for swing in 2:
		Duel.tap(player, "dash")
		game.run(0.6)
	assert_eq(story.map(func(each): return each[0]), ["in", "out", "in", "out"])
	assert_eq(player.get_client_stats().corrections, corrections)


func test_a_shape_that_is_enabled_among_hundreds_of_areas_works_in_the_next_tick():
	var reach = Things.area(2.0)
	reach.get_node("Shape").disabled = true
	var game = Duel.virtual_match(self, Things.game([reach]))
	var things = range(300).map(func(index): return game.rules.spawn("thing", Things.at(0, 1 + index * 10, 30)))
	var crate = game.rules.spawn("crate", Things.at(0, 0, 31))
	game.run(2.1)
	things[0].get_node("Reach/Shape").disabled = false
	game.run(0.05)
	assert_eq(things[0].get_node("Reach").get_overlapping_bodies(), [crate])


func test_mistakes_are_named_once():
	var bare = Things.area(1.0)
	bare.get_node("Shape").shape = null
	var game = Duel.virtual_match(self, Things.game([bare]))
	var area = game.rules.spawn("thing", Things.at(0, 1, 0)).get_node("Reach")
	print('expect-error: The NetArea "Reach" of "thing" notices nothing: "Shape": the shape is null')
	game.run(0.2)
	print('expect-error: there is no field "swing"')
	area.active_field = "swing"
	print("expect-error: a NetArea works only under the NetEntity")
	var stray = Things.area(1.0)
	game.rules.add_child(stray)
	assert_eq(stray.get_overlapping_bodies(), [])


func test_the_rules_and_every_screen_hear_a_character_leave_a_trigger():
	var made = Things.game()
	var zone = Duel.with(NetTrigger.new(), {"name": "Zone", "position": Vector3(-20, 1, 0)})
	Duel.add(zone, CollisionShape3D.new(), {"shape": Duel.with(BoxShape3D.new(), {"size": Vector3.ONE * 3})})
	Things.furnish(made, "yard", [zone])
	var game = Duel.virtual_match(self, made, {"lag_ms": 100})
	var players = [game.add_player(), game.add_player()]
	var exits = players.map(func(player): return Duel.record(player.level.get_node("Zone").exited))
	var soldier = game.rules.get_entity(players[0].local_player_id)
	var ways = [func(): players[0].driver.direction = Vector2.RIGHT, soldier.despawn]
	for index in ways.size():
		soldier.teleport(Things.at(-20, 0, 0))
		game.run(1.0)
		assert_eq(exits.map(func(each): return each.size()), [index, index])
		ways[index].call()
		game.run(1.0)
		players[0].driver.direction = Vector2.ZERO
		game.run(0.3)
		assert_eq(exits.map(func(each): return each.size()), [index + 1, index + 1])
		assert_eq(game.rules.heard.count(["exited", &"Zone", 100]), index + 1)
