@tool
extends Node
## Keeps each game's [member NetGame.types_file] up to date, whenever a file is saved and before the project runs.

const _GAMES: GDScript = preload("project_games.gd")

## Loading a game loads its levels, so those that have a file are kept.
var _typed: Array[NetGame] = []


# The plugin's own signals leave out the resources that are saved along with a scene.
func _ready() -> void:
	EditorInterface.get_resource_filesystem().filesystem_changed.connect(write_types_files, CONNECT_DEFERRED)


## The extension's plugin calls this before a run.
func write_types_files() -> void:
	var files: EditorFileSystem = EditorInterface.get_resource_filesystem()
	if files.is_scanning():
		return
	_typed = _GAMES.games(_may_be_typed).filter(func(game: NetGame) -> bool: return not game.types_file.is_empty())
	for game: NetGame in _typed:
		var path: String = ResourceUID.ensure_path(game.types_file)
		var before: String = FileAccess.get_sha256(path)
		if game.write_types() == OK and FileAccess.get_sha256(path) != before:
			files.update_file(path)


func _may_be_typed(path: String) -> bool:
	if ResourceLoader.has_cached(path):
		return true
	return path.get_extension() == "tres" and "\ntypes_file = " in FileAccess.get_file_as_string(path)
