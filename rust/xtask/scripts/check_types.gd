extends SceneTree
## Compiles the scripts named after `--`, with an untyped declaration as an error everywhere but in tests.

const WARNINGS: String = "debug/gdscript/warnings/"
const AS_ERROR: int = 2
const EXCLUDE: int = 0
const INCLUDE: int = 1


func _initialize() -> void:
	ProjectSettings.set_setting(WARNINGS + "enable", true)
	ProjectSettings.set_setting(WARNINGS + "untyped_declaration", AS_ERROR)
	# By default Godot excludes all of addons/, and so ours too.
	var rules: Dictionary = {"res://addons/gut": EXCLUDE, "res://tests": EXCLUDE, "res://tests/gut_stand_in": INCLUDE}
	ProjectSettings.set_setting(WARNINGS + "directory_rules", rules)
	# The parser reads its settings when this signal comes.
	await ProjectSettings.settings_changed
	await process_frame

	var status: int = 0
	for path: String in OS.get_cmdline_user_args():
		if load(path) == null:
			status = 1
	quit(status)
