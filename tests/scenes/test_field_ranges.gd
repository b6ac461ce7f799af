extends GutTest
## A field keeps any value unless its author set a range, and a file from before that rule keeps the range that it had.

const Parts := preload("fixtures/describing/parts.gd")
const RELEASED := "res://tests/scenes/fixtures/describing/released_"
const ANY := [null, null]
const RULES := [
	"extends NetRules",
	"func _player_ready(player: NetPlayer) -> void:",
	"\tspawn_character(player, 'soldier', Transform3D.IDENTITY)",
	"func _message(player: NetPlayer, message: StringName, data: Dictionary) -> void:",
	"\tsend_message(message, data, player)",
]

var _files: Array[String] = []


func after_each():
	for file in _files:
		DirAccess.remove_absolute(file)
	_files.clear()


func _range(field: NetField) -> Array:
	return [field.min_value if field.has_min else null, field.max_value if field.has_max else null]


func _ranges(game: NetGame) -> Array:
	return (game.entity_types[0].fields + game.messages[0].fields[0].children).map(_range)


func _fresh(path: String) -> Resource:
	return ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE)


func _saved_and_loaded(resource: Resource, extension: String) -> Resource:
	_files.append("user://field_ranges_%d.%s" % [_files.size(), extension])
	assert_eq(ResourceSaver.save(resource, _files[-1]), OK)
	return _fresh(_files[-1])


func _start(fields: Array, settings := {}) -> NetTestMatch:
	var described := {entity_types = [Parts.character({fields = fields})], rules_script = Parts.compiled(RULES)}
	var game: NetTestMatch = Parts.with(NetTestMatch.new(), {game = Parts.game(described.merged(settings, true))})
	add_child_autofree(game)
	assert_eq(game.start(), OK)
	return game


func test_only_what_an_author_sets_is_a_limit():
	assert_eq(_range(Parts.field("a")), ANY)
	assert_eq(_range(Parts.field("a", NetField.KIND_INT, {min_value = 0})), [0.0, null])
	assert_eq(_range(Parts.field("a", NetField.KIND_INT, {max_value = 100})), [0.0, 100.0])
	assert_eq(_range(Parts.field("a", NetField.KIND_INT, {has_min = false, max_value = 5})), [null, 5.0])


func test_a_released_file_keeps_its_ranges_when_loaded_copied_and_saved_again():
	var expected := [[0.0, 100.0], [-50.0, 100.0], [0.0, 30.0], [0.0, 100.0]]
	var path := RELEASED + "game.tres"
	assert_eq(_ranges(load(path)), expected)
	assert_eq(_ranges(_fresh(path).duplicate_deep(Resource.DEEP_DUPLICATE_ALL)), expected)
	for extension: String in ["tres", "res"]:
		assert_eq(_ranges(_saved_and_loaded(_fresh(path), extension)), expected, extension)
	assert_eq(_range(load(RELEASED + "field.tres")), [0.0, 100.0])
	assert_eq(_range(autofree(load(RELEASED + "scene.tscn").instantiate()).get_meta("field")), [0.0, 100.0])


func test_a_binary_file_of_the_release_keeps_its_ranges():
	var expected := [[0.0, 100.0], [-50.0, 100.0], [0.0, 30.0], [0.0, 100.0]]
	assert_eq(_ranges(load(RELEASED + "game.res")), expected)
	assert_eq(_ranges(_fresh(RELEASED + "game.res")), expected)


func test_a_new_file_keeps_what_was_not_limited_too():
	for extension: String in ["tres", "res"]:
		var lifted: NetGame = _fresh(RELEASED + "game.tres")
		var fields := lifted.entity_types[0].fields
		fields[0] = Parts.field("score")
		fields[1].has_max = false
		fields[2].has_min = false
		lifted.messages[0].fields[0].children[0] = NetField.new()
		var expected := [ANY, [-50.0, null], [null, 30.0], ANY]
		assert_eq(_ranges(_saved_and_loaded(lifted, extension)), expected, extension)
		assert_eq(_ranges(lifted), expected, "saving gave the new fields paths")
		assert_eq(_range(_saved_and_loaded(Parts.field("alone"), extension)), ANY)


func test_a_field_that_the_inspector_makes_inside_a_file_has_no_range():
	var field := NetField.new()
	field.resource_path = RELEASED + "game.tres::NetField_new"
	field.get_property_list()
	field.field_name = &"score"
	assert_eq(_range(field), ANY)


func test_the_rules_and_the_owner_keep_any_value_and_a_ghost_gets_it_rounded():
	var values := {
		score = -(1 << 62) - 1, wealth = 1e12 + 0.001, home = Vector3(-5e9, 0.001, 3), tint = Color(0.001, 2, 0)
	}
	var kinds := [NetField.KIND_INT, NetField.KIND_FLOAT, NetField.KIND_VECTOR3, NetField.KIND_COLOR]
	var game := _start(range(4).map(func(index): return Parts.field(values.keys()[index], kinds[index])))
	var first := game.add_player()
	var second := game.add_player()
	game.run(0.5)
	var soldier := game.rules.get_entity(first.local_player_id)
	for key: String in values:
		soldier.set(key, values[key])
	game.run(0.5)
	for key: String in values:
		assert_eq([soldier.get(key), first.local_view.get(key)], [values[key], values[key]], key)
	var ghost := second.get_view(first.local_player_id)
	assert_eq([ghost.score, ghost.wealth, ghost.home], [values.score, 1e12, Vector3(-5e9, 0, 3)])


func test_a_turn_and_a_velocity_are_kept_as_they_were_set():
	var game := _start([])
	var turret := game.rules.spawn("soldier", Transform3D.IDENTITY)
	turret.velocity = Vector3(100, 0, 0)
	turret.velocity = Vector3(0.000001, 0, 0)
	turret.yaw = 0.1
	turret.pitch = -0.000001
	assert_eq(turret.velocity, Vector3(0.000001, 0, 0), "until the floor's friction stops it")
	game.run(0.2)
	assert_eq([turret.yaw, turret.pitch], [0.1, -0.000001])


func test_a_place_or_a_speed_past_its_limit_is_named_once():
	var comet := _start([]).rules.spawn("soldier", Transform3D.IDENTITY)
	print("expect-error: NetEntity.velocity: (500, 0, 0) is held to 120")
	print("expect-error: NetEntity.position: (0, -9000, 0) is held to 4096")
	for _again in 2:
		comet.velocity = Vector3(500, 0, 0)
		comet.position = Vector3(0, -9000, 0)
	assert_eq([comet.velocity.x, comet.position.y], [120.0, -4096.0])


func test_messages_and_commands_carry_any_number():
	var fields := [Parts.field("count"), Parts.field("when", NetField.KIND_FLOAT)]
	var message: NetMessage = Parts.with(
		NetMessage.new(), {message_name = "note", fields = fields, route = NetMessage.ROUTE_BOTH}
	)
	var copier = Parts.scripted(
		NetAbility.new(),
		["extends NetAbility", "func _command(me, cmd):", "\tme.count = cmd.count", "\tme.set('when', cmd.get('when'))"]
	)
	var soldier := Parts.character({fields = fields, abilities = [copier]})
	var game := _start([], {entity_types = [soldier], messages = [message], command_fields = fields})
	var player := game.add_player()
	var data := {"count": 1 << 60, "when": -1.5e-9}
	var heard := []
	player.message_received.connect(func(_name, echo, _sender): heard.append(echo))
	game.run(0.5)
	player.send_message("note", data)
	for key: String in data:
		player.driver.set_command_field(key, data[key])
	game.run(0.5)
	var character := game.rules.get_entity(player.local_player_id)
	assert_eq(heard, [data])
	assert_eq([character.count, character.get("when")], data.values())


func test_a_game_with_every_type_and_field_that_it_may_have_is_joined():
	var fields := range(48).map(func(index): return Parts.field("field_%058d" % index, NetField.KIND_FLOAT))
	var types := range(254).map(func(index): return Parts.character({type_name = "t%063d" % index, fields = fields}))
	var game := _start([], {entity_types = types + [Parts.character({fields = fields})]})
	var player := game.add_player()
	assert_true(game.run_until(func(): return player.local_view != null, 2.0))


func test_text_that_is_too_long_is_an_error():
	var sign_post := _start([Parts.field("motto", NetField.KIND_STRING)]).rules.spawn("soldier", Transform3D.IDENTITY)
	sign_post.motto = "short"
	print("expect-error: it takes up to 64 bytes of text, and got 65")
	sign_post.motto = "x".repeat(65)
	assert_eq(sign_post.motto, "short")


func test_a_game_sets_how_far_a_correction_may_be_before_it_snaps():
	var game := _start([], {snap_distance = 0.25})
	var player := game.add_player()
	game.run(1.0)
	game.rules.get_entity(player.local_player_id).position += Vector3(0.5, 0, 0)
	game.run(0.5)
	var stats := player.get_client_stats()
	assert_eq([stats.corrections, stats.snaps], [1, 1])
