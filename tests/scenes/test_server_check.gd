extends "fixtures/describing/describing_test.gd"
## A server does not start with scripts or scenes that cannot work on its thread.

const FIXTURES := "res://tests/scenes/fixtures/describing/"


func _game_with_rules(lines: Array) -> NetGame:
	return Parts.game({rules_script = Parts.compiled(["extends NetRules"] + lines)})


func _game_with_server_scene(scene: PackedScene) -> NetGame:
	return Parts.game({entity_types = [Parts.character({server_scene = scene})]})


func _problems_of(game: NetGame) -> String:
	return assert_refused(game, "cannot work on its thread")


func test_each_mistake_has_its_line_and_its_cure():
	var mistakes := [
		["node.queue_free()", "queue_free", "despawn()"],
		["renamed.connect(node.queue_free)", "queue_free", "free()"],
		["await get_tree().process_frame", "get_tree", "await wait()"],
		["node.hide.call_deferred()", "call_deferred", "defer()"],
		['node.set_deferred("visible", false)', "set_deferred", "defer()"],
		["renamed.connect(node.hide, CONNECT_DEFERRED)", "CONNECT_DEFERRED", "defer()"],
		["add_child(Timer.new())", "Timer", "NetTimer"],
		["create_tween()", "create_tween", "make_tween()"],
		["node.global_position = Vector3.UP", "global_position", "transform_of()"],
		["print(node.global_transform)", "global_transform", "transform_of()"],
		["node.look_at(Vector3.ONE)", "look_at", "looking_at()"],
		["node.get_world_3d()", "get_world_3d", "history"],
		["add_child(Area3D.new())", "Area3D", "NetArea"],
		["print(BoxMesh.new())", "BoxMesh", "view scene"],
		["careless.rpc(null)", "rpc", "send_message()"],
		['node.call("queue_free")', "queue_free", "free()"],
		['renamed.connect(Callable(node, &"queue_free"))', "queue_free", "free()"],
		['get_node("/root/Scores")', "/root/Scores", "call_main()"],
		["print($/root/Scores)", "$/root/Scores", "call_main()"],
		["Engine.get_main_loop()", "get_main_loop", "call_main()"],
		["add_node(HTTPRequest.new())", "HTTPRequest", "call_main()"],
		["add_node(AnimationTree.new())", "AnimationTree", "AnimationPlayer"],
		["add_node(PathFollow3D.new())", "PathFollow3D", "sample_path()"],
		["make_tween().bind_node(node)", "bind_node", "make_tween()"],
		["print($Muzzle.global_basis)", "global_basis", "transform_of()"],
		["add_node(RemoteTransform3D.new())", "RemoteTransform3D", "_tick"],
		["add_node(NetTrigger.new())", "NetTrigger", "_tick"],
		['add_node(ClassDB.instantiate("Timer"))', "Timer", "await wait()"],
		["await node.tree_exited", "tree_exited", "signal of your own"],
		["print(multiplayer.is_server())", "multiplayer", "send_message()"],
		['Input.is_action_pressed("ui_up")', "Input", "NetCommand"],
	]
	var lines := ["func careless(node: Node3D) -> void:"] + mistakes.map(func(mistake): return "\t" + mistake[0])
	var problems := Array(_problems_of(_game_with_rules(lines)).split("\n"))
	for index in mistakes.size():
		var place := ":%d: `%s`" % [index + 3, mistakes[index][1]]
		var named := problems.filter(func(problem): return place in problem and mistakes[index][2] in problem)
		assert_eq(named.size(), 1, place)


func test_callbacks_that_never_come_are_named():
	var lines := [
		"func _process(_delta: float) -> void: pass",
		"func _physics_process(_delta: float) -> void: pass",
		"func _enter_tree() -> void: pass",
		"@rpc func chat() -> void: pass",
		"func _exit_tree() -> void: pass",
	]
	var reason := _problems_of(_game_with_rules(lines))
	for problem: String in [
		":2: `_process`", ":3: `_physics_process`", ":4: `_enter_tree`", ":5: `rpc`", ":6: `_exit_tree`"
	]:
		assert_string_contains(reason, problem)


func test_ordinary_code_raises_no_alarm():
	var lines := [
		"# queue_free() would crash, and isn't used.",
		"enum Mode { Timer, Tween }",
		'const HELP := "never \\"call_deferred\\" # or get_tree()"',
		'const MORE := """it\'s "look_at"',
		'queue_free"""',
		"signal aimed(to_local: bool)",
		"class Step:",
		"\tfunc _process(_delta: float) -> void: pass",
		"func look_at(global_position: Vector3) -> Transform3D:",
		"\treturn Transform3D().looking_at(global_position)",
		"func tidy(queue_free_later: Node, mode: Mode) -> Dictionary:",
		"\tlook_at(Vector3.ONE)",
		"\tprint($Parts/rpc, mode == Mode.Timer, Node3D.new(), history.intersect_ray(Vector3.UP, Vector3.ZERO))",
		"\tqueue_free_later.get_tree()  # tickwire: allow",
		"\treturn {global_transform = 1}",
	]
	assert_accepted(_game_with_rules(lines))


func test_an_entity_may_use_its_own_transform_calls():
	var lines := [
		"extends NetEntity",
		"func chase(other: NetEntity, anything) -> void:",
		"\tlook_at(other.global_position)",
		"\tself.global_position = to_global(anything.global_position) + rules.get_entity(1).global_transform.origin",
	]
	assert_accepted(_game_with_server_scene(Parts.packed(Parts.scripted(NetEntity.new(), lines))))


func test_a_method_track_is_read():
	var animation := Animation.new()
	animation.add_track(Animation.TYPE_METHOD)
	animation.track_insert_key(0, 0.5, {method = &"queue_free", args = []})
	var player := AnimationPlayer.new()
	player.add_animation_library("", AnimationLibrary.new())
	player.get_animation_library("").add_animation("fade", animation)
	var scene := Parts.packed(Parts.node(NetEntity.new(), "Coin", [player]))
	assert_string_contains(_problems_of(_game_with_server_scene(scene)), "a key of a method track: `queue_free`")


func test_lines_are_counted_through_long_strings():
	var lines := ['const HELP := """one', 'two"""', "func careless() -> void: queue_free()"]
	assert_string_contains(_problems_of(_game_with_rules(lines)), ":4: `queue_free`")


func test_a_base_script_is_read_too():
	var rules := Parts.compiled(['extends "%scareless_base.gd"' % FIXTURES])
	assert_string_contains(_problems_of(Parts.game({rules_script = rules})), "careless_base.gd:6: `queue_free`")


func test_a_script_without_source_is_passed():
	var game := _game_with_rules(["func careless() -> void: queue_free()"])
	game.rules_script.source_code = ""
	assert_accepted(game)


func test_an_ability_is_read():
	var lines := ["extends NetAbility", "func _process() -> void: emit_changed.call_deferred()"]
	var type := Parts.character({abilities = [Parts.scripted(NetAbility.new(), lines)]})
	var reason := _problems_of(Parts.game({entity_types = [type]}))
	assert_string_contains(reason, ":2: `call_deferred`")
	assert_false("`_process`" in reason, "on a resource it is an ordinary method")


func test_a_server_scenes_nodes_and_their_scripts_are_read():
	var children := [
		Parts.node(Marker3D.new(), "Muzzle", [Parts.node(MeshInstance3D.new(), "Barrel")]),
		Parts.node(RayCast3D.new(), "Sight"),
		Parts.scripted(Node.new(), ["extends Node", "func expire() -> void: queue_free()"]),
	]
	var scene := Parts.packed(Parts.node(NetEntity.new(), "Turret", children))
	var reason := _problems_of(_game_with_server_scene(scene))
	for problem: String in ['"Muzzle/Barrel": `MeshInstance3D`', '"Sight": `RayCast3D`', ":2: `queue_free`"]:
		assert_string_contains(reason, problem)
	assert_false("Marker3D" in reason)


func test_instanced_scenes_and_deferred_connections_are_read():
	var reason := _problems_of(_game_with_server_scene(load(FIXTURES + "inherited_entity.tscn")))
	assert_string_contains(reason, 'inherited_entity.tscn, node "Part/Fuse": `Timer`')
	assert_string_contains(reason, 'node "Part": the deferred connection of `renamed`')


func test_a_view_may_use_all_of_godot():
	var view: Node = Parts.scripted(NetView3D.new(), ["extends NetView3D", "func fade() -> void: queue_free()"])
	var scene := Parts.packed(Parts.node(view, "View", [Timer.new(), MeshInstance3D.new()]))
	assert_accepted(Parts.game({entity_types = [Parts.character({view_scene = scene})]}))
