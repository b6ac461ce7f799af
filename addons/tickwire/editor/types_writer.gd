@tool
extends Node
## Writes each game's [member NetGame.types_file] when something that it may depend on is saved.

const _GAMES: GDScript = preload("project_games.gd")


func _init(plugin: EditorPlugin) -> void:
	plugin.resource_saved.connect(_on_resource_saved)
	plugin.scene_saved.connect(_write.bind(ResourceLoader.has_cached).unbind(1))


func _on_resource_saved(resource: Resource) -> void:
	if resource is NetGame:
		_write_one(resource)
	elif resource is NetEntityType or resource is NetField:
		_write(ResourceLoader.exists)


func _write(is_wanted: Callable) -> void:
	for game: NetGame in _GAMES.games(is_wanted):
		_write_one(game)


func _write_one(game: NetGame) -> void:
	if game.types_file.is_empty():
		return
	var path: String = ResourceUID.ensure_path(game.types_file)
	var before: String = FileAccess.get_file_as_string(path)
	if game.write_types() == OK and FileAccess.get_file_as_string(path) != before:
		EditorInterface.get_resource_filesystem().update_file(path)
