extends SceneTree
## Runs the `test_*.gd` files of a folder where GUT is not installed. After `--` come the folder and, optionally, text
## that the files' names must contain.

var _tests: int = 0
var _passed: int = 0


func _initialize() -> void:
	var arguments: PackedStringArray = OS.get_cmdline_user_args()
	var filter: String = arguments[1] if arguments.size() > 1 else ""
	await process_frame
	for file: String in DirAccess.get_files_at(arguments[0]):
		if file.match("test_*.gd") and (filter.is_empty() or filter in file):
			await _run_file(arguments[0].path_join(file))
	await process_frame
	print("\nTests %d\nPassing Tests %d" % [_tests, _passed])
	quit(0 if _passed == _tests else 1)


func _run_file(path: String) -> void:
	print("\n", path)
	var script: GDScript = load(path)
	var suite: GutTest = script.new() as GutTest if script != null and script.can_instantiate() else null
	if suite == null:
		push_error("%s does not load as a GutTest" % path)
		return
	root.add_child(suite)
	await suite.call(&"before_all")
	_count_failure_outside_tests(suite)
	for test: String in _tests_of(script):
		await _run_test(suite, test)
	await suite.call(&"after_all")
	_count_failure_outside_tests(suite)
	suite.stand_in_clean_up()
	suite.free()


func _tests_of(script: GDScript) -> PackedStringArray:
	var tests: PackedStringArray = []
	for method: Dictionary in script.get_script_method_list():
		var test: String = method["name"]
		if test.begins_with("test_") and test not in tests:
			tests.append(test)
	return tests


func _run_test(suite: GutTest, test: String) -> void:
	print("* ", test)
	suite.stand_in_assertions = 0
	for step: String in ["before_each", test, "after_each"]:
		await suite.call(step)
	suite.stand_in_clean_up()
	if suite.stand_in_assertions == 0:
		suite.stand_in_failures.append("the test asserted nothing")
	_tests += 1
	if not _print_failures(suite):
		_passed += 1


func _count_failure_outside_tests(suite: GutTest) -> void:
	if _print_failures(suite):
		_tests += 1


## Prints and forgets the failures so far, and tells whether there were any.
func _print_failures(suite: GutTest) -> bool:
	var failures: PackedStringArray = suite.stand_in_failures
	suite.stand_in_failures = []
	for failure: String in failures:
		print("    [Failed]: ", failure)
	return not failures.is_empty()
