extends GutTest
## What a level holds for the rules: spawns, markers and paths.

const Duel = preload("fixtures/duel/duel.gd")
const Things = preload("fixtures/things/things.gd")


func _spawn(type, spawn_name, properties = {}):
	var spawn = Duel.with(Duel.with(NetSpawn.new(), {"entity_type": type, "name": spawn_name}), properties)
	spawn.add_to_group("coins", true)
	return spawn


func _path():
	var path = Duel.with(Path3D.new(), {"name": "Route", "curve": Curve3D.new(), "position": Vector3(3, 0, 1)})
	path.rotation.y = 0.5
	for point in [Vector3.ZERO, Vector3(10, 2, 0), Vector3(10, 0, 10)]:
		path.curve.add_point(point, Vector3(-1, 0, -1), Vector3(1, 0, 1))
	path.curve.set_point_tilt(1, 0.4)
	return path


func _game():
	var made = Things.game([], Things.Coin.new())
	var values = {"worth": 5, "spin": 3.0, "tags": ["gold"], "team": 2, "route": ^"../Route", "twin": ^"../Plain"}
	var rich = _spawn(made.entity_types[2], "Rich", {"values": values, "position": Vector3(1, 2, 3)})
	rich.set_meta("wave", 4)
	Things.furnish(made, "yard", [rich, _spawn(made.entity_types[2], "Plain", {"values/worth": 9}), _path()])
	return made


func test_an_entity_has_its_spawns_values_before_it_is_ready():
	var game = Duel.virtual_match(self, _game())
	var rich = game.rules.get_level_node("Rich")
	assert_eq(rich.had, [5, 3.0, ["gold"], 2, 9])
	assert_eq(game.rules.get_node("Plain").had, [9, 1.5, [], 0, 0])
	assert_eq([rich.position, rich.get_meta("wave"), rich.route.name], [Vector3(1, 2, 3), 4, &"Route"])
	assert_eq(game.add_player().get_view(rich.entity_id).worth, 5)
	rich.despawn()
	assert_null(game.rules.get_level_node("Rich"))
	game.run(0.1)
	assert_eq(game.rules.get_level_nodes("coins"), [game.rules.get_node("Plain")])


func test_a_field_may_name_another_spawn():
	var made = Things.game()
	var type = made.entity_types[2]
	type.fields.append(Duel.field("door", NetField.KIND_ENTITY))
	Things.furnish(made, "yard", [_spawn(type, "Lever", {"values/door": ^"../Door"}), _spawn(type, "Door")])
	var rules = Duel.virtual_match(self, made).rules
	assert_eq(rules.get_level_node("Lever").door, rules.get_level_node("Door"))


func test_each_load_of_the_level_spawns_afresh():
	var game = Duel.virtual_match(self, _game())
	game.rules.get_level_node("Rich").tags.append("spent")
	for level in ["yard", "field", "yard"]:
		game.rules.change_level(level)
		game.run(0.2)
	assert_eq(game.rules.coins_found, [["Rich", "Plain"], ["Rich", "Plain"], [], ["Rich", "Plain"]])
	assert_eq(game.rules.get_level_node("Rich").tags, ["gold"])


func test_the_inspector_lists_what_can_be_set_and_only_changes_are_kept():
	var spawn = autofree(_spawn(_game().entity_types[2], "Coin"))
	var listed = spawn.get_property_list().filter(func(each): return each.name.begins_with("values/"))
	var names = listed.map(func(each): return each.name.trim_prefix("values/"))
	assert_eq(names, ["team", "worth", "spin", "tags", "route", "twin"])
	assert_eq([listed[2].hint, listed[4].type, spawn.get("values/worth")], [PROPERTY_HINT_RANGE, TYPE_NODE_PATH, 1])
	spawn.set("values/worth", 3)
	var copy = autofree(spawn.duplicate())
	copy.set("values/worth", 1)
	assert_eq([spawn.values, copy.values], [{"worth": 3}, {}])


func test_a_mistake_names_its_spawn_and_the_rest_are_spawned():
	var made = Things.game()
	var stranger = Duel.with(NetEntityType.new(), {"type_name": "ghost"})
	var spawns = [_spawn(stranger, "Ghost"), _spawn(made.entity_types[2], "Old", {"values": {"colour": 1}})]
	Things.furnish(made, "yard", spawns)
	print('expect-error: NetSpawn "Ghost": there is no entity type "ghost"')
	print('expect-error: NetSpawn "Old": it sets "colour"')
	var rules = Duel.virtual_match(self, made).rules
	assert_eq(rules.coins_found, [["Old"]])
	print('expect-error: no Marker3D, Path3D or NetSpawn at "Nowhere"')
	assert_null(rules.get_level_node("Nowhere"))
	print("expect-error: the path is null")
	rules.sample_path(null, 0.5)


func test_the_rules_read_a_markers_metadata_and_its_place_in_the_level():
	var made = Things.game()
	var base = Duel.with(Node3D.new(), {"name": "Base", "position": Vector3(5, 0, 0)})
	var marker = Duel.add(base, Marker3D.new(), {"name": "Post", "position": Vector3(0, 1, 2)})
	marker.set_meta("loot", {"gems": 3})
	marker.add_to_group("posts", true)
	Things.furnish(made, "yard", [base])
	var rules = Duel.virtual_match(self, made).rules
	var post = rules.get_level_node("Base/Post")
	assert_eq([post.position, post.get_meta("loot")], [Vector3(5, 1, 2), {"gems": 3}])
	assert_eq(rules.get_level_nodes("posts"), [post])


func test_a_point_of_a_path_is_where_a_path_follow_would_be():
	var rules = Duel.virtual_match(self, _game()).rules
	var follow = Duel.add(add_child_autofree(_path()), PathFollow3D.new())
	for mode in [PathFollow3D.ROTATION_NONE, PathFollow3D.ROTATION_Y, PathFollow3D.ROTATION_XYZ]:
		follow.rotation_mode = mode
		for ratio in [0.0, 0.3, 0.75, 1.0, 1.25]:
			follow.basis = Basis()
			follow.progress_ratio = ratio
			await get_tree().process_frame
			var got = rules.sample_path(rules.get_level_node("Route"), ratio, mode)
			for point in [Vector3.ZERO, Vector3.RIGHT, Vector3.UP]:
				assert_almost_eq(got * point, follow.global_transform * point, Vector3.ONE * 0.001, str([mode, ratio]))
