extends SceneTree
## Writes the [member NetGame.types_file] of each game that is named, and exits with 1 if one cannot be written.
##
## [code]godot --headless --script res://addons/tickwire/editor/write_types.gd -- res://game.tres[/code]


func _initialize() -> void:
	var paths: PackedStringArray = OS.get_cmdline_user_args()
	var has_failed: bool = paths.is_empty()
	if has_failed:
		printerr("Name the game's file after `--`, as in: -- res://game.tres")
	for path: String in paths:
		var game: NetGame = load(path) as NetGame if ResourceLoader.exists(path) else null
		if game == null:
			printerr("%s is not a NetGame." % path)
		if game == null or game.write_types() != OK:
			has_failed = true
	quit(int(has_failed))
