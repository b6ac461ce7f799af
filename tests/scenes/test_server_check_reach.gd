extends "fixtures/describing/describing_test.gd"
## The check follows all that the server's scripts can reach, and nothing else.

const CARELESS := "extends Node\nfunc expire():\n\tqueue_free()\n"
const SCENE := '[gd_scene format=3]\n%s\n[node name="Root" type="Node"]\n%s\n'
const SHARED := """extends Control
const DAMAGE = 25
const MENU = preload("menu.tscn")
enum Team {RED, BLUE}
static var theme_name = "dark"
static func falloff(distance): return _scaled(DAMAGE, distance)
static func _scaled(value, distance): return value / distance
static func fade(node): node.create_tween()
func _process(_delta): get_tree().paused = false
"""

var _folder: String


func before_each():
	# Godot keeps a script by its path, so each test has paths of its own.
	_folder = "user://reach_%d/" % Time.get_ticks_usec()
	DirAccess.make_dir_recursive_absolute(_folder + "buffs")


func after_each():
	for folder: String in [_folder + "buffs", _folder]:
		for file: String in DirAccess.get_files_at(folder):
			DirAccess.remove_absolute(folder.path_join(file))
		DirAccess.remove_absolute(folder)


## Saves files, in which `~/` is their folder, and gives the game whose rules have these lines.
func _game(lines: Array, files := {}) -> NetGame:
	var rules := "rules_%d.gd" % Time.get_ticks_usec()
	files = files.merged({rules: "\n".join(["extends NetRules"] + lines)})
	for file: String in files:
		FileAccess.open(_folder + file, FileAccess.WRITE).store_string(files[file].replace("~/", _folder))
	return Parts.game({rules_script = load(_folder + rules)})


func _problems_of(game: NetGame) -> String:
	return assert_refused(game, "cannot work on its thread")


func test_every_way_to_a_script_is_followed():
	var script_entry := '[ext_resource type="Script" path="~/careless.gd" id="1"]'
	var files := {
		"careless.gd": CARELESS,
		"buffs/haste.gd": 'extends "../careless.gd"',
		"part.tscn": SCENE % [script_entry, 'script = ExtResource("1")'],
		"item.gd": "extends Resource\n@export var effect: Script\n@export var parts: Array",
		"item.tres":
		(
			(
				'[gd_resource type="Resource" format=3]\n%s\n[ext_resource type="Script" path="~/item.gd" id="2"]\n'
				% script_entry
			)
			+ '[sub_resource type="Resource" id="part"]\nscript = ExtResource("2")\neffect = ExtResource("1")\n'
			+ '[resource]\nscript = ExtResource("2")\nparts = [{"nested": SubResource("part")}]'
		),
	}
	var ways := [
		['const Helper = preload("careless.gd")'],
		['func make(): return load("~/careless.gd").new()'],
		['func make(): return ResourceLoader.load("~/part.tscn", "PackedScene")'],
		['class Inner extends "buffs/haste.gd": pass'],
		['const KINDS = {"haste": preload("./buffs/haste.gd")}'],
		['const PATH = "~/careless.gd"', "func make(): return load(PATH)"],
		['func make(kind): return load("~/buffs/%s.gd" % kind)'],
		['const FOLDER = "~/buffs/"', 'func make(kind): return load(FOLDER + kind + ".gd")'],
		["func fetch(path): return load(path)", 'func make(): return fetch("~/part.tscn")'],
		['func make(): return preload("item.tres").parts[0].nested.effect.new()'],
	]
	for lines: Array in ways:
		var problems := _problems_of(_game(lines, files))
		assert_true("careless.gd:3: `queue_free`" in problems and "reached from" in problems, str(lines))


func test_a_uid_is_followed():
	var uid := ResourceUID.create_id()
	ResourceUID.add_id(uid, _folder + "careless.gd")
	var lines := ['func make(): return load("%s")' % ResourceUID.id_to_text(uid)]
	assert_string_contains(_problems_of(_game(lines, {"careless.gd": CARELESS})), "careless.gd:3: `queue_free`")
	ResourceUID.remove_id(uid)


func test_a_long_ring_of_scripts_is_followed_to_its_end():
	var files := {}
	for index in 300:
		files["%d.gd" % index] = 'extends Node\nfunc next(): return load("~/%d.gd")\n' % ((index + 1) % 300)
	files["299.gd"] += "func expire(): queue_free()"
	var problems := _problems_of(_game(['const First = preload("0.gd")'], files))
	assert_string_contains(problems, "299.gd:3: `queue_free`")
	assert_eq(problems.count("would crash"), 1)


func test_a_scenes_built_in_script_connections_and_properties_are_followed():
	var source := 'extends Node\\nconst Helper = preload(\\"careless.gd\\")\\n@export var next: PackedScene'
	var head := '[ext_resource type="PackedScene" path="~/fuse.tscn" id="1"]\n'
	head += '[sub_resource type="GDScript" id="own"]\nscript/source = "%s"' % source
	var body := 'script = SubResource("own")\nnext = ExtResource("1")\n'
	body += '[connection signal="renamed" from="." to="." method="queue_free"]'
	var fuse := SCENE % ["", '[node name="Fuse" type="Timer" parent="."]']
	var files := {"careless.gd": CARELESS, "fuse.tscn": fuse, "part.tscn": SCENE % [head, body]}
	var problems := _problems_of(_game(['const PART = preload("part.tscn")'], files))
	for problem: String in ["careless.gd:3: `queue_free`", 'node "Fuse": `Timer`', "of `renamed`: `queue_free`"]:
		assert_string_contains(problems, problem)


func test_a_class_is_read_only_as_far_as_its_constants_and_static_functions_are_used():
	var files := {"shared.gd": SHARED, "menu.tscn": '[gd_scene format=3]\n[node name="Menu" type="Control"]'}
	var lines := ['const Shared = preload("shared.gd")', "func hurt(team: Shared.Team, node) -> int:"]
	var harmless := "\treturn Shared.DAMAGE + Shared.falloff(2) + team + Shared.Team.RED + int(node is Shared)"
	assert_accepted(_game(lines + [harmless], files))
	var uses := {
		"Shared.fade(node)": ":8: `create_tween`",
		"print(Shared.theme_name)": ":5: `theme_name` is a static variable",
		"Shared.MENU.instantiate()": "`Control`",
		"Shared.new()": ":9: `_process`",
	}
	for use: String in uses:
		assert_string_contains(_problems_of(_game(lines + ["\t" + use, harmless], files)), uses[use])


func test_what_a_resource_holds_for_players_is_left_alone():
	var files := {
		"model.tscn": '[gd_scene format=3]\n[node name="Model" type="MeshInstance3D"]',
		"stats.gd": "extends Resource\n@export var damage := 5\n@export var model: PackedScene",
		"rifle.tres":
		(
			'[gd_resource type="Resource" format=3]\n[ext_resource type="Script" path="~/stats.gd" id="1"]\n'
			+ '[ext_resource type="PackedScene" path="~/model.tscn" id="2"]\n'
			+ '[resource]\nscript = ExtResource("1")\nmodel = ExtResource("2")'
		),
	}
	var lines := [
		'const RIFLE = preload("rifle.tres")', 'const SHOWN = "~/model.tscn"', "func hurt(): return RIFLE.damage"
	]
	assert_accepted(_game(lines + ['func restore(): return load("~/not_saved_yet.tres")'], files))
	assert_string_contains(_problems_of(_game(lines + ["func show(): RIFLE.model.instantiate()"])), "`MeshInstance3D`")


func test_a_games_own_method_of_the_same_name_excuses_no_node():
	var files := {"pool.gd": "extends RefCounted\nfunc queue_free(): pass\nfunc clear(): queue_free()"}
	var lines := ['const Pool = preload("pool.gd")', "var pool = Pool.new()", "func tidy(node: Node):"]
	assert_accepted(_game(lines + ["\tpool.queue_free()", "\tprint({global_position = node}.global_position)"], files))
	for receiver: String in ["node.", "$Part.", "get_child(0).", "self.", ""]:
		assert_string_contains(_problems_of(_game(lines + ["\t%squeue_free()" % receiver])), ":5: `queue_free`")


func test_static_variables_are_refused_in_inner_classes_too():
	var lines := ["const LIMITS = {a = 1}", "static var scores := {}", "class Cache:", "\tstatic var entries = []"]
	var problems := _problems_of(_game(lines + ["static func pure(): return LIMITS"]))
	assert_string_contains(problems, ":3: `scores` is a static variable")
	assert_string_contains(problems, ":5: `entries` is a static variable")
	assert_eq(problems.count("is a static variable"), 2)


func test_a_line_or_a_node_that_is_vouched_for_passes_at_run_time_too():
	var player := '[node name="Door" type="AnimationTree" parent="."]\neditor_description = "tickwire: allow"'
	var files := {"careless.gd": CARELESS, "door.tscn": SCENE % ["", player]}
	var lines := [
		"static var made = 0  # tickwire: allow, since only the rules use it",
		'const Helper = preload("careless.gd")  # tickwire: allow',
		"func _ready():",
		"\tmade += 1",
		"\tadd_node(Helper.new())",
		'\tadd_node(preload("door.tscn").instantiate())',
		"\tadd_node(Skeleton3D.new())  # tickwire: allow",
	]
	assert_eq(match_of(_game(lines, files)).rules.get_child_count(), 3)
	assert_string_contains(_problems_of(_game(["func f(): queue_free(); print('# tickwire: allow')"])), "`queue_free`")


func test_a_node_from_a_path_that_nobody_could_foresee_is_checked_as_it_is_added():
	var lines := [
		"func adopt(path):",
		"\tvar node = load(path).new()",
		"\tadd_node(node)",
		"\tif node.get_parent() == null: node.free()",
		"\treturn get_child_count()",
	]
	var files := {"careless.gd": CARELESS, "fuse.gd": "extends Timer", "careful.gd": "extends Node3D"}
	var server := session_of(_game(lines, files))
	server.host_private()
	for host: Node in [server, match_of(server.game)]:
		print("expect-error: careless.gd:3: `queue_free`")
		assert_eq(await host.call_rules("adopt", [_folder + "careless.gd"]), 0)
		print("expect-error: `Timer`")
		assert_eq(await host.call_rules("adopt", [_folder + "fuse.gd"]), 0)
		assert_eq(await host.call_rules("adopt", [_folder + "careful.gd"]), 1)
	await get_tree().process_frame
