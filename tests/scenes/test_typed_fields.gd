extends GutTest
## The classes that give fields their static types: their file, and the objects that get them.

const Duel = preload("fixtures/duel/duel.gd")
const Parts = preload("fixtures/describing/parts.gd")

var _folder


func before_each():
	_folder = DirAccess.create_temp("types")


func _typed(game = Duel.game(), file = "duel_types.gd"):
	game.types_file = _folder.get_current_dir().path_join(file)
	return game


func _variables(object):
	var own = object.get_script().get_script_property_list().filter(
		func(each): return each.usage & PROPERTY_USAGE_SCRIPT_VARIABLE
	)
	return own.reduce(func(all, each): return all.merged({each.name: type_string(each.type)}), {})


func test_entities_views_characters_players_and_the_match_get_typed_variables():
	var game = _typed()
	game.player_fields = [Duel.field("score", NetField.KIND_INT)]
	game.match_fields = [Duel.field("winners", NetField.KIND_LIST, {"children": [Duel.field("", NetField.KIND_INT)]})]
	assert_eq(game.write_types(), OK)
	var ability = [
		"extends NetAbility",
		'const Types = preload("%s")' % game.types_file,
		"func _command(me: NetCharacter, _cmd: NetCommand) -> void:",
		"\tvar soldier: Types.SoldierCharacter = me",
		"\tvar ammo := soldier.ammo",
		"\tsoldier.ammo = mini(ammo, 7)",
	]
	game.entity_types[0].abilities.append(Parts.compiled(ability).new())
	var view_script = Parts.compiled(['extends "%s".CrateView3D' % game.types_file, "func left(): return health"])
	game.entity_types[1].view_scene = Duel.pack(Duel.with(NetView3D.new(), {"script": view_script}))
	var running = Duel.virtual_match(self, game)
	var anna = running.add_player()
	var soldier = running.rules.get_entity(anna.local_player_id)
	var crate = running.rules.spawn("crate", Transform3D(Basis(), Vector3.RIGHT * 9))
	soldier.health -= 500
	soldier.player.score = 3
	running.rules.match_fields.winners.append(8)
	running.run(1.0)

	var expected = {"health": "int", "ammo": "int", "cooldown": "float", "tint": "Color"}
	assert_eq([_variables(soldier), _variables(anna.local_view)], [expected, expected])
	assert_eq([_variables(soldier.player), _variables(anna.local_view.player)], [{"score": "int"}, {"score": "int"}])
	assert_eq(_variables(anna.match_fields), {"winners": "Array"})
	assert_eq([anna.local_view.health, anna.local_view.ammo, anna.get_view(crate.entity_id).left()], [0, 7, 50])
	assert_eq([anna.local_view.player.score, anna.match_fields.winners], [3, [8]])


func test_two_types_share_a_typed_script_for_the_fields_that_both_have():
	var game = _typed()
	assert_eq(game.write_types(), OK)
	var shared = Parts.compiled(['extends "%s".CrateEntity' % game.types_file, "func hurt(): health -= 10"])
	for type in game.entity_types:
		type.server_scene = Duel.pack(Duel.with(NetEntity.new(), {"script": shared}))
	var rules = Duel.virtual_match(self, game).rules
	var both = ["soldier", "crate"].map(func(type): return rules.spawn(type, Transform3D()))
	both.map(func(entity): entity.hurt())
	assert_eq(both.map(func(entity): return entity.health), [90, 40])


func test_a_game_without_a_file_gets_no_scripts():
	var anna = Duel.virtual_match(self).add_player()
	assert_eq([anna.local_view.get_script(), anna.local_view.player.get_script()], [null, null])


func test_a_file_that_is_missing_or_stale_stops_the_match_until_it_is_written():
	var game = _typed()
	print("expect-error: has not been written")
	assert_ne(Duel.session(self, game).host_private(), OK)
	game.write_types()
	var held = load(game.types_file)
	game.entity_types[0].fields[0].kind = NetField.KIND_FLOAT
	print("expect-error: is out of date")
	assert_ne(Duel.session(self, game).host_private(), OK)
	game.write_types()
	assert_eq(Duel.session(self, game).host_private(), OK)
	assert_string_contains(held.source_code, "var health: float")


func test_a_file_of_the_users_is_never_replaced():
	var game = _typed()
	FileAccess.open(game.types_file, FileAccess.WRITE).store_string("extends Node\n")
	print("expect-error: was not written by Tickwire")
	assert_eq([game.write_types(), FileAccess.get_file_as_string(game.types_file)], [FAILED, "extends Node\n"])
	print("expect-error: would declare the class Node, which exists")
	assert_eq(_typed(game, "node.gd").write_types(), FAILED)
	print("expect-error: set it to a script's path")
	assert_eq(_typed(game, "types.txt").write_types(), FAILED)


func test_names_that_are_taken_or_are_no_identifiers_still_give_a_script_that_works():
	var game = _typed()
	for title in ["net", "9 lives", "big-boss", "big_boss", 'ü"\\', "?"]:
		var fields = ["class", "Node", "Color", "range", "größe"].map(func(each): return Duel.field(each, 1))
		game.entity_types.append(Duel.with(NetEntityType.new(), {"type_name": title, "fields": fields}))
	assert_eq(game.write_types(), OK)
	var names = load(game.types_file).get_script_constant_map().keys()
	for wanted in [&"NetEntity_", &"Type9LivesEntity", &"BigBossEntity", &"BigBossEntity_", &"ÜEntity"]:
		assert_true(wanted in names, wanted)
	var entity = Duel.virtual_match(self, game).rules.spawn('ü"\\', Transform3D.IDENTITY)
	entity.set("class", 4)
	assert_eq([_variables(entity).keys(), entity.get("class")], [["range", "größe"], 4])


func test_the_demos_file_is_up_to_date():
	var game = load("res://godot-project/arena/arena_game.tres")
	var written = FileAccess.get_file_as_string(game.types_file)
	var copy = _typed(game.duplicate(), "fresh_types.gd")
	copy.write_types()
	assert_eq(FileAccess.get_file_as_string(copy.types_file).replace("FreshTypes", "ArenaTypes"), written)


func test_a_typed_dictionary_where_none_belongs_is_only_an_error():
	var typed: Dictionary[int, int] = {1: 2}
	print("expect-error: argument 1 must be of type int")
	print("expect-error: get_view")
	Duel.session(self).callv("get_view", [typed])
	var game = Duel.game()
	print("expect-error: is of the wrong type for its property")
	game.set("levels", typed)
	assert_eq(game.levels.size(), 2)
