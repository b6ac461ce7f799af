extends "fixtures/describing/describing_test.gd"
## A game's resources: what the inspector shows, what is refused and why, and what messages carry.

const INHERITED := "res://tests/scenes/fixtures/describing/inherited_entity.tscn"
const RIG := "res://tests/scenes/fixtures/rigs/named_rig.tres"
const ECHO := [
	"extends NetRules",
	"func _message(player: NetPlayer, message: StringName, data: Dictionary) -> void:",
	"\tsend_message(message, data, player)",
]


func _with_type(properties: Dictionary) -> NetGame:
	return Parts.game({entity_types = [Parts.character(properties)]})


func _with_field(field_name: String, kind: int = NetField.KIND_INT, properties: Dictionary = {}) -> NetGame:
	return _with_type({fields = [Parts.field(field_name, kind, properties)]})


func _with_weapon(properties: Dictionary) -> NetGame:
	var weapon: NetWeapon = Parts.with(NetWeapon.new(), properties.merged({weapon_name = "rifle"}))
	return _with_type({fields = [Parts.field("ammo", NetField.KIND_INT, {max_value = 100})], weapons = [weapon]})


func _with_message(fields: Array) -> NetGame:
	var settings := {message_name = "order", fields = fields, route = NetMessage.ROUTE_BOTH}
	return Parts.game({messages = [Parts.with(NetMessage.new(), settings)], rules_script = Parts.compiled(ECHO)})


func _with_orders() -> NetGame:
	var parts := [Parts.field("at", NetField.KIND_VECTOR3, {precision = 0.5}), Parts.field("wait")]
	var stop := Parts.field("", NetField.KIND_RECORD, {children = parts})
	var fields := [
		Parts.field("note", NetField.KIND_STRING, {max_length = 8, default_value = "go"}),
		Parts.field("pace", NetField.KIND_ENUM, {options = ["walk", "run"]}),
		Parts.field("seal", NetField.KIND_BYTES, {max_length = 2}),
		Parts.field("squad", NetField.KIND_LIST, {children = [Parts.field("")]}),
		Parts.field("stops", NetField.KIND_LIST, {children = [stop], max_length = 2}),
	]
	return _with_message(fields)


func _shown(object: Object) -> Dictionary:
	var types := {}
	for property in object.get_property_list():
		if property.usage & PROPERTY_USAGE_EDITOR:
			types[property.name] = property.type
	return types


func test_the_inspector_shows_what_fits_a_fields_kind():
	var optional := ["has_min", "precision", "max_length", "options", "children", "default_value", "counts_down"]
	var expected := {
		NetField.KIND_BOOL: ["default_value"],
		NetField.KIND_INT: ["has_min", "default_value", "counts_down"],
		NetField.KIND_VECTOR3: ["has_min", "precision", "default_value"],
		NetField.KIND_STRING: ["max_length", "default_value"],
		NetField.KIND_ENUM: ["options", "default_value"],
		NetField.KIND_LIST: ["max_length", "children", "default_value"],
	}
	for kind: int in expected:
		var shown := _shown(Parts.field("any", kind))
		assert_eq(optional.filter(func(property): return shown.has(property)), expected[kind])
	assert_eq(_shown(Parts.field("paint", NetField.KIND_COLOR)).default_value, TYPE_COLOR)


func test_a_game_can_be_written_with_plain_assignments():
	var health := NetField.new()
	health.field_name = "health"
	health.default_value = 100
	var soldier := NetEntityType.new()
	soldier.type_name = "soldier"
	soldier.fields = [health]
	var game := NetGame.new()
	game.entity_types = [soldier]
	game.levels = {"yard": Parts.level([Parts.ground()])}
	assert_accepted(game)


func test_a_script_without_types_can_assign_arrays_and_dictionaries():
	var game = NetGame.new()
	var soldier = Parts.character()
	var yard = Parts.level([])
	game.entity_types = [soldier]
	game.levels = {yard = yard}
	assert_eq([game.entity_types[0], game.levels["yard"]], [soldier, yard])


func test_an_empty_entry_is_named():
	assert_refused(Parts.game({entity_types = [null]}), "`entity_types[0]` is empty")
	assert_refused(Parts.game({messages = [null]}), "`messages[0]` is empty")
	assert_refused(Parts.game({command_fields = [null]}), "`command_fields[0]` is empty")
	assert_refused(Parts.game({levels = {"yard": null}}), 'level "yard" has no scene')
	assert_refused(Parts.game({levels = {}}), "`levels` is empty")
	for property: String in ["fields", "weapons", "abilities"]:
		assert_refused(_with_type({property: [null]}), 'entity type "soldier": `%s[0]` is empty' % property)


func test_a_setting_out_of_range_is_named():
	assert_refused(Parts.game({tick_rate = 5}), "`tick_rate` is 5, but must be between 20 and 128")
	assert_refused(Parts.game({max_rewind_ms = 1001}), "`max_rewind_ms` is 1001")
	assert_refused(Parts.game({snapshot_interval = 0}), "`snapshot_interval` is 0")
	assert_refused(_with_type({movement = Parts.with(NetMovement.new(), {radius = 9.0})}), "`radius` is 9")


func test_a_bad_field_is_named():
	assert_refused(_with_field("hp", 99), 'entity type "soldier": field "hp": `kind` is 99')
	assert_refused(_with_field("hp", NetField.KIND_INT, {max_value = 0.5}), "use whole numbers")
	assert_refused(
		_with_field("hp", NetField.KIND_INT, {max_value = 100, default_value = 101}), "it takes 0 to 100, and got 101"
	)
	assert_refused(_with_field("hp", NetField.KIND_BOOL, {default_value = "yes"}), "it takes a bool")
	assert_refused(_with_field("hp", NetField.KIND_FLOAT, {precision = 0.0}), "precision (0)")
	assert_refused(_with_field("hp", NetField.KIND_ENUM), "at least two `options`")
	assert_refused(_with_field("hp", NetField.KIND_LIST), "a list needs one child")


func test_what_the_inspector_hides_is_ignored():
	assert_accepted(_with_field("motto", NetField.KIND_STRING, {counts_down = true, min_value = 500.0}))


func test_a_field_that_scripts_could_not_reach_is_refused():
	assert_refused(_with_field("hit points"), "scripts could not write its name")
	assert_refused(_with_field("team"), "NetEntity already has a property")
	assert_refused(_with_field("despawn"), "NetEntity already has a method")
	assert_refused(_with_field("fired"), "NetView3D already has a signal")
	assert_refused(_with_field("slide"), "NetCharacter already has a method")
	assert_refused(Parts.game({command_fields = [Parts.field("delta")]}), 'command field "delta": NetCommand')


func test_a_variable_that_would_hide_a_field_is_refused():
	var fields := [Parts.field("charge")]
	var view := Parts.packed(Parts.scripted(NetView3D.new(), ["extends NetView3D", "var charge: int"]))
	assert_refused(_with_type({fields = fields, view_scene = view}), 'the variable "charge"')
	assert_refused(_with_type({fields = fields, server_scene = load(INHERITED)}), 'the variable "charge"')


func test_scenes_and_scripts_of_the_wrong_class_are_refused():
	var plain := Parts.packed(Node.new())
	assert_refused(_with_type({server_scene = plain}), "change its type to NetEntity")
	assert_refused(_with_type({view_scene = load(INHERITED)}), "is a NetEntity; change its type to NetView3D")
	assert_refused(_with_type({view_scene = PackedScene.new()}), "is empty; give it a NetView3D")
	var rocket: NetProjectile = Parts.with(NetProjectile.new(), {view_scene = plain})
	assert_refused(_with_weapon({projectile = rocket}), "change its type to Node3D")
	assert_refused(Parts.game({rules_script = Parts.compiled(["extends Node"])}), "start it with `extends NetRules`")


func test_a_bad_weapon_is_named():
	assert_refused(_with_weapon({ammo_field = "amo"}), 'weapon "rifle": `ammo_field` is "amo"')
	assert_refused(_with_weapon({reload_seconds = 1.0}), "a reload needs an `ammo_field`")
	assert_refused(_with_weapon({fire_gesture = "fire"}), "not among the rig's gestures")
	assert_refused(_with_weapon({slot = -2}), "`slot` is -2")
	assert_accepted(_with_weapon({ammo_field = "ammo", reload_seconds = 1.0, slot = 2}))


func test_an_ability_needs_a_script_and_a_real_action_and_may_be_used_twice():
	var dash: NetAbility = Parts.scripted(NetAbility.new(), ["extends NetAbility"])
	dash.run_on = "dash"
	var game := _with_type({abilities = [dash, dash]})
	assert_refused(game, '`run_on` is "dash", which is not an action')
	game.actions = ["dash"]
	assert_accepted(game)
	assert_refused(_with_type({abilities = [NetAbility.new()]}), "`abilities[0]` has no script")


func test_a_shape_that_cannot_be_solid_is_refused():
	assert_refused(_with_type({movement = null, shape = SeparationRayShape3D.new()}), "has no surface")
	assert_refused(_with_type({shape = Parts.box()}), "cannot have a shape too")


func test_a_rigs_missing_bone_or_animation_is_named():
	var rig: NetRig = load(RIG)
	assert_accepted(_with_type({rig = rig}))
	assert_refused(_with_type({rig = Parts.with(rig.duplicate(), {upper_body_bone = "wing"})}), '"wing"')
	assert_refused(_with_type({rig = Parts.with(rig.duplicate(), {air_animation = "fly"})}), '"fly" is missing')


func test_a_bad_message_is_named():
	var list := Parts.field("list", NetField.KIND_LIST)
	assert_refused(_with_message([list]), 'message "order": field "list": a list needs one child')
	list.children = [list]
	assert_refused(_with_message([list]), "may nest 6 deep")
	list.children = []


func test_a_message_comes_back_with_its_defaults_filled_in():
	var test_match := match_of(_with_orders())
	var player := test_match.add_player()
	var heard := []
	player.message_received.connect(func(message, data, _sender): heard.append([message, data]))
	var seal := PackedByteArray([1, 2])
	player.send_message("order", {pace = 1, seal = seal, squad = PackedInt32Array([4]), stops = [{at = Vector3.ONE}]})
	test_match.run(1.0)
	var whole := {"note": "go", "pace": 1, "seal": seal, "squad": [4], "stops": [{"at": Vector3.ONE, "wait": 0}]}
	assert_eq(heard, [[&"order", whole]])


func test_bytes_are_passed_on_unreliably_with_their_sender():
	var game := _with_message([Parts.field("bytes", NetField.KIND_BYTES, {max_length = 64})])
	Parts.with(game.messages[0], {route = NetMessage.ROUTE_PASSED_ON, reliable = false})
	game.rules_script = Parts.compiled(["extends NetRules"])
	var test_match := match_of(game)
	var sender := test_match.add_player()
	var heard := []
	test_match.add_player().message_received.connect(func(_message, data, from): heard.append([data.bytes, from]))
	var bytes := PackedByteArray(range(192, 256))
	sender.send_message("order", {bytes = bytes})
	test_match.run(1.0)
	assert_eq(heard, [[bytes, sender.local_player_id]])


func test_data_that_does_not_fit_is_named_by_its_path_and_not_sent():
	var test_match := match_of(_with_orders())
	var player := test_match.add_player()
	var heard := []
	player.message_received.connect(func(message, _data, _sender): heard.append(message))
	var misfits := {
		'at data: there is no field "colour"': {colour = 1},
		"at data.note: it takes up to 8 bytes of text, and got 10": {note = "ééééé"},
		"at data.pace: it takes 0 to 1, and got 2": {pace = 2},
		"at data.seal: it takes up to 2 bytes": {seal = PackedByteArray([1, 2, 3])},
		"at data.squad: it takes an Array": {squad = 4},
		"at data.stops: it takes up to 2 items": {stops = [{}, {}, {}]},
		"at data.stops[1].wait: it takes a finite number": {stops = [{}, {wait = "long"}]},
	}
	for cause: String in misfits:
		print("expect-error: ", cause)
		player.send_message("order", misfits[cause])
	print('expect-error: no message "odrer"; use one of: order')
	player.send_message("odrer", {})
	player.send_message("order", {})
	test_match.run(1.0)
	assert_eq(heard, [&"order"])
