extends "fixtures/describing/describing_test.gd"
## A server starts only with the scripts that the game gave it, whole, and leaves the game's own state alone.

const Duel = preload("fixtures/duel/duel.gd")
const NEEDY_INIT := "func _init(_database: String) -> void: pass"
const FAILING_INIT := "var members: Array = [][randi() % 2]"


func _game_with_rules(lines: Array) -> NetGame:
	return Parts.game({rules_script = Parts.compiled(lines)})


## A saved scene can hold a script that the editor would not attach today.
func _game_with_entity_script(lines: Array) -> NetGame:
	var script := Parts.compiled(["extends Node"])
	var part := Node.new()
	part.set_script(script)
	var scene := Parts.packed(Parts.node(NetEntity.new(), "Turret", [Parts.node(part, "Gun")]))
	script.source_code = "\n".join(lines)
	script.reload()
	return Parts.game({entity_types = [Parts.character({server_scene = scene})]})


func _game_with_ability(ability: NetAbility) -> NetGame:
	return Parts.game({entity_types = [Parts.character({abilities = [ability]})]})


func _assert_refused_everywhere(game: NetGame, cause: String) -> void:
	assert_refused(game, cause)
	print("expect-error: ", cause)
	assert_null(match_of(game).rules)


func test_rules_that_cannot_be_made():
	_assert_refused_everywhere(_game_with_rules(["extends NetRules", NEEDY_INIT]), "its `_init` needs arguments")
	_assert_refused_everywhere(_game_with_rules(["@abstract", "extends NetRules"]), "is abstract")
	_assert_refused_everywhere(_game_with_rules(["extends Node"]), "start it with `extends NetRules`")
	print("expect-error: Parse Error")
	_assert_refused_everywhere(_game_with_rules(["extends NetRules", "var a: int = missing"]), "does not compile")


func test_rules_that_compiled_once_and_no_longer_do():
	var game := _game_with_rules(["extends NetRules"])
	game.rules_script.source_code += "\nfunc ("
	print("expect-error: Parse Error")
	game.rules_script.reload()
	assert_refused(game, "does not compile")


func test_an_init_that_is_inherited_or_has_defaults():
	var inheriting := ["class Base extends NetRules:", "\t" + NEEDY_INIT, "class Rules extends Base: pass"]
	assert_refused(Parts.game({rules_script = Parts.compiled(inheriting).Rules}), "its `_init` needs arguments")
	assert_accepted(_game_with_rules(["extends NetRules", "func _init(_rounds := 3) -> void: pass"]))


func test_rules_that_fail_as_they_are_made():
	for line: String in [FAILING_INIT, "func _init() -> void: print([][randi() % 2])"]:
		print("expect-error: Out of bounds")
		print("expect-error: Out of bounds")
		_assert_refused_everywhere(_game_with_rules(["extends NetRules", line]), "could not be made")


func test_rules_that_fail_after_a_slow_start_end_the_match():
	var lines := ["extends NetRules", "func _init() -> void:", "\tOS.delay_msec(1500)", "\tprint([][randi() % 2])"]
	var session := session_of(_game_with_rules(lines))
	print("expect-error: Out of bounds")
	print("expect-error: could not be made")
	session.serve()
	await wait_until(func(): return session.state == NetSession.STATE_OFFLINE, 30)
	assert_string_contains(session.disconnect_reason, "could not be made")


func test_an_authenticate_that_does_not_fit():
	print("expect-error: Parse Error")
	assert_refused(_game_with_rules(["extends NetRules", "func _authenticate(): pass"]), "does not compile")


func test_an_error_in_authenticate_lets_nobody_in():
	var lines := [
		"extends NetRules",
		"func is_banned() -> bool: return [][randi() % 2]",
		"func _authenticate(request):",
		"\tif request.credentials == 'later': await wait(0.1)",
		"\tif request.credentials == 'never': print([][randi() % 2])",
		"\tif not is_banned(): request.accept()",
	]
	var game := match_of(_game_with_rules(lines))
	for credentials: String in ["now", "later", "never"]:
		print("expect-error: Out of bounds")
		assert_string_contains(game.add_player("Mallory", credentials).disconnect_reason, "could not check")


func test_an_entitys_script_that_cannot_be_made():
	assert_refused(_game_with_entity_script(["extends Node", NEEDY_INIT]), 'node "Gun"')
	assert_refused(_game_with_entity_script(["@abstract", "extends Node"]), "is abstract")
	assert_refused(_game_with_entity_script(["extends Node3D"]), "extends Node3D")
	assert_refused(_game_with_entity_script(["extends Node", "func _tick(): pass"]), "`_tick` of")
	print("expect-error: Parse Error")
	assert_refused(_game_with_entity_script(["extends Node", "func ("]), "does not compile")


func test_an_ability_that_cannot_be_copied():
	assert_refused(_game_with_ability(Parts.compiled(["extends NetAbility", NEEDY_INIT]).new("")), "needs arguments")
	for _copy in 3:
		print("expect-error: Out of bounds")
	var failing: NetAbility = Parts.compiled(["extends NetAbility", FAILING_INIT]).new()
	assert_refused(_game_with_ability(failing), "An ability or a weapon could not be made")


func test_entities_that_spawn_their_like_without_end_do_not_overflow_the_stack():
	var lines := ["extends NetEntity", "func _ready(): rules.spawn(type_name, Transform3D())"]
	var type: NetEntityType = Parts.with(NetEntityType.new(), {type_name = "cell"})
	type.server_scene = Parts.packed(Parts.scripted(NetEntity.new(), lines))
	var rules := [
		"extends NetRules", "func grow():", "\tspawn('cell', Transform3D())", "\treturn get_entities().size()"
	]
	var server := session_of(Parts.game({entity_types = [type], rules_script = Parts.compiled(rules)}))
	server.host_private()
	print("expect-error: at most 128 deep")
	assert_eq(await server.call_rules("grow"), 127)
	await get_tree().process_frame


func test_hosting_keeps_the_games_random_numbers():
	for number: int in [0, 1, -1, 1 << 62] + range(12).map(func(each): return hash(each) * 0x10000001):
		seed(number)
		var expected := [randi(), randi(), randf()]
		seed(number)
		var drawn := [randi()]
		assert_accepted(Parts.game())
		drawn.append(randi())
		match_of(Parts.game())
		assert_eq(drawn + [randf()], expected)
	randomize()


func test_an_unknown_marker_group_is_reported_once_with_the_known_ones():
	var rules: NetRules = Duel.virtual_match(self).rules
	assert_eq([rules.has_markers("spawn"), rules.has_markers("optional")], [true, false])
	print('expect-error: there is no marker group "spawns" (there is: "spawn")')
	assert_eq([rules.get_markers("spawns"), rules.get_markers("spawns")], [[], []])
