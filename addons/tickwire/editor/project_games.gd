@tool
extends RefCounted
## Finds the games and the entity types of the project, without loading its other files.


## Each game in a file of its own, and those of the open scenes' sessions. Loading a game loads its levels, so
## [param is_wanted] is first asked about each file.
static func games(is_wanted: Callable) -> Array[NetGame]:
	var found: Array[NetGame] = []
	found.assign(_load_all(&"NetGame", is_wanted))
	for root: Node in EditorInterface.get_open_scene_roots():
		for node: Node in [root] + root.find_children("*", "NetSession"):
			if node is NetSession and node.game != null and node.game not in found:
				found.append(node.game)
	return found


## The entity types whose view is the scene in a file.
static func types_viewed_as(scene_path: String) -> Array[NetEntityType]:
	var uses_scene: Callable = _depends_on.bind(scene_path)
	var types: Array[NetEntityType] = []
	types.assign(_load_all(&"NetEntityType", uses_scene))
	for game: NetGame in games(uses_scene):
		for type: NetEntityType in game.entity_types:
			if type != null and type not in types:
				types.append(type)
	return types.filter(
		func(type: NetEntityType) -> bool:
			return type.view_scene != null and type.view_scene.resource_path == scene_path
	)


static func _depends_on(path: String, other: String) -> bool:
	for dependency: String in ResourceLoader.get_dependencies(path):
		var first: String = dependency.get_slice("::", 0)
		var is_known: bool = ResourceUID.has_id(ResourceUID.text_to_id(first))
		if other in dependency.split("::") or is_known and ResourceUID.ensure_path(first) == other:
			return true
	return false


static func _load_all(type: StringName, is_wanted: Callable) -> Array[Resource]:
	var found: Array[Resource] = []
	var folders: Array[EditorFileSystemDirectory] = [EditorInterface.get_resource_filesystem().get_filesystem()]
	while not folders.is_empty():
		var folder: EditorFileSystemDirectory = folders.pop_back()
		for index: int in folder.get_subdir_count():
			folders.append(folder.get_subdir(index))
		for index: int in folder.get_file_count():
			if folder.get_file_type(index) == type and is_wanted.call(folder.get_file_path(index)):
				found.append(load(folder.get_file_path(index)))
	return found.filter(func(resource: Resource) -> bool: return resource != null)
