extends GutTest
## Opens a new project with the addon in a real editor, once, and checks what a user would see there.

const FreshProject = preload("fixtures/editor/fresh_project.gd")
const PATIENCE_SECONDS = 170.0

var _output
var _seen


func before_all():
	var project = FreshProject.new()
	project.open("--editor")
	await wait_until(project.has_closed, PATIENCE_SECONDS)
	_seen = project.close()
	_output = project.output


func test_the_first_open_gives_no_crash_and_no_error():
	assert_eq(_seen.get("exit_code"), 0, _output)
	assert_false("ERROR" in _output or "WARNING" in _output, _output)


func test_a_first_import_is_spared_the_engines_crash_on_exit():
	var project = FreshProject.new()
	project.open("--import")
	await wait_until(project.has_closed, PATIENCE_SECONDS)
	assert_eq(project.close().get("exit_code"), 0, project.output)


func test_every_class_has_an_icon_and_help_for_each_member():
	assert_has(_seen.classes, "NetSession")
	assert_eq(_seen.gaps, [])
	assert_eq(_seen.planted_gaps.size(), 2, str(_seen.planted_gaps))


func test_reading_a_session_as_an_export_does_adds_nothing_to_it():
	assert_eq(_seen.made_by_reading, [])


func test_each_mistake_is_shown_on_its_node_and_nothing_else_is():
	var expected = {
		"Session": "There is no game",
		"Second": 'only its first PredictionDriver, "PredictionDriver"',
		"Hollow": "The level has no collision",
		"Shapeless": "The trigger has no shape",
		"Outside": "works only under a NetLevel",
		"Level": '"Guard" is left out of the collision',
		"Barrel": "has no shape",
		"Typeless": "The spawn has no type",
		"Stale": 'It sets "colour", which its type no longer has',
		"Reach": "The area has no shape",
		"Bare": "The platform has no collider",
		"VoiceRelay": "The microphone is off",
		"CollisionShape3D": "only serves to provide a collision shape",
	}
	for part in _seen.parts:
		expected["Stray" + part] = "A %s works only as a child of a NetSession" % part
	for node in expected:
		assert_string_contains(_seen.warnings.get(node, node + " has no warning"), expected[node])
	assert_string_contains(_seen.warnings.Level, '"Barrel" is left out of the match: it has no collision shape')
	assert_eq(_seen.warnings.keys().filter(func(node): return node not in expected), [])


func test_a_sessions_warnings_follow_each_edit_until_there_are_none():
	var expected = [
		"`levels` is empty",
		"is a Node3D; change its type to NetView3D",
		"`levels` is empty",
		"is a Node3D; change its type to NetLevel",
		"The game has no rules",
		"res://careless.gd:5: `queue_free` would crash the server",
	]
	for step in expected.size():
		assert_string_contains(_seen.steps[step], expected[step])
		assert_string_contains(_seen.steps[step], '"Graph" has no session')
	assert_false("has no session" in _seen.steps[-2])
	assert_eq(_seen.steps[-1], "")


func test_nodes_do_nothing_in_the_editor_and_the_project_gains_nothing():
	assert_eq(_seen.children.size(), _seen.parts.size() + 1, str(_seen.children))
	assert_false("process_mode" in _seen.saved or "physics_interpolation_mode" in _seen.saved, _seen.saved)
	assert_eq(_seen.folders, ["addons"])
	assert_false("jitter_ms" in _seen.project or "templates" in _seen.project, _seen.project)


func test_the_script_dialog_offers_our_templates_first():
	for case in [["NetRules", "func _player_ready("], ["NetAbility", "func _command("]]:
		assert_true(_seen[case[0]].begins_with("extends %s\n" % case[0]), _seen[case[0]])
		assert_string_contains(_seen[case[0]], case[1])


func test_saving_a_game_types_its_fields_for_completion():
	assert_eq(_seen.completion, "health")


func test_a_view_shows_its_types_eye_and_an_ability_its_name():
	assert_true(_seen.has_gizmo)
	assert_almost_eq(_seen.eye_height, NetMovement.new().eye_height, 0.001)
	assert_eq(_seen.ability_name, "dash")


func test_the_debugger_shows_a_running_game_and_changes_its_lag():
	assert_has(_seen.settings, "tickwire/debug/loss_percent")
	assert_eq(_seen.first_lag, 40.0)
	assert_gte(_seen.round_trip, 280.0)
	assert_gt(_seen.bandwidth.soldier.position, _seen.bandwidth.soldier.health)
	assert_false(_seen.is_editable_when_stopped)
