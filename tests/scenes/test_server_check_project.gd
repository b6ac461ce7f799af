extends GutTest
## The check in a project of its own, with autoloads and named classes: as it runs, and as it is exported.

const FreshProject = preload("fixtures/editor/fresh_project.gd")
const PATIENCE_SECONDS = 150.0
const SETTINGS = 'config_version=5\n[application]\nconfig/name="Checked"\n[autoload]\nScores="*res://scores.gd"\n'
const PRESET = """[preset.0]
name="Game"
platform="Linux"
export_filter="all_resources"
include_filter=""
exclude_filter=""
script_export_mode=2
[preset.0.options]
"""
const SCORES = "extends Node\nconst TO_WIN = 3\nvar best = 40\nfunc beat(by): return best + by\n"
const BUFF = "class_name Buff\nextends Node\nfunc _tick(_delta):\n\t%s\n"
const RULES = "extends NetRules\nfunc play():\n\tadd_node(Buff.new())\n\treturn %s\n"
const MAIN = """extends SceneTree
func _initialize():
	await process_frame
	var level = PackedScene.new()
	var node = NetLevel.new()
	node.add_child(CSGBox3D.new())
	node.get_child(0).use_collision = true
	node.get_child(0).owner = node
	level.pack(node)
	node.free()
	var session = NetSession.new()
	session.game = NetGame.new()
	session.game.levels = {"yard": level} as Dictionary[String, PackedScene]
	session.game.rules_script = load("res://rules.gd")
	root.add_child(session)
	print("has source: ", session.game.rules_script.has_source_code())
	if session.host_private() == OK:
		print("result: ", await session.call_rules("play"))
	quit()
"""

var _project


func _run(arguments):
	_project.launch(arguments)
	await wait_until(_project.has_closed, PATIENCE_SECONDS)
	return _project.close().get("exit_code")


func test_a_careless_game_is_refused_from_source_and_at_export_and_a_mended_one_plays():
	_project = FreshProject.new()
	_project.install_addon()
	var files = {"project.godot": SETTINGS, "export_presets.cfg": PRESET, "scores.gd": SCORES, "main.gd": MAIN}
	files.merge({"buff.gd": BUFF % "queue_free()", "rules.gd": RULES % "Scores.beat(Scores.TO_WIN)"})
	for file in files:
		_project.write(file, files[file])
	var problems = ["res://rules.gd:4: `Scores` is an autoload", "res://buff.gd:4: `queue_free`"]
	var export_pack = ["--export-pack", "Game", "game.pck"]
	var play_pack = ["--main-pack", "game.pck", "--script", "res://main.gd"]

	assert_eq(await _run(export_pack), 1, _project.output)
	for run in [null, ["--script", "res://main.gd"], play_pack]:
		if run:
			await _run(run)
		for problem in problems:
			assert_string_contains(_project.output, problem)
		assert_false("result:" in _project.output)
	assert_string_contains(_project.output, "has source: false")

	# The entity's script is exported first, and only the rules show that this `look_at` is the game's own.
	_project.write("a_turret.gd", "extends NetEntity\nfunc aim(): rules.look_at()")
	_project.write("buff.gd", BUFF % "pass")
	_project.write("rules.gd", RULES % 'await call_main("Scores", "beat", [Scores.TO_WIN])\nfunc look_at(): pass')
	assert_eq(await _run(export_pack), 0, _project.output)
	await _run(play_pack)
	assert_string_contains(_project.output, "result: 43")
	_project = null
