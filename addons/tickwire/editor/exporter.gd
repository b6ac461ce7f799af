@tool
extends EditorExportPlugin
## Keeps what only the editor uses out of every export, and a level's collision in a dedicated server's.

const _KEPT_FACES: GDScript = preload("kept_faces.gd")
const _FOLDERS: Array[String] = ["res://addons/tickwire/editor/", "res://addons/tickwire/icons/"]


# Export plugins run in the order of their names, and the one that compiles scripts is "GDScript".
func _get_name() -> String:
	return "ATickwire"


func _export_file(path: String, _type: String, _features: PackedStringArray) -> void:
	if _FOLDERS.any(func(folder: String) -> bool: return path.begins_with(folder)):
		skip()


# This is the export mode that strips. The feature tag "dedicated_server" is not yet among the features here.
func _begin_customize_scenes(_platform: EditorExportPlatform, _features: PackedStringArray) -> bool:
	return get_export_preset().get_export_filter() == EditorExportPreset.EXPORT_CUSTOMIZED


func _customize_scene(scene: Node, _path: String) -> Node:
	if scene is not NetLevel:
		return null
	var has_faces: bool = _KEPT_FACES.keep(scene)
	return scene if scene.call(&"keep_see_through") or has_faces else null


# Godot reuses an exported scene while its own file is unchanged, but the faces also depend on what it instances.
func _get_customization_configuration_hash() -> int:
	return _stamps(EditorInterface.get_resource_filesystem().get_filesystem()).hash()


func _stamps(folder: EditorFileSystemDirectory) -> Array[int]:
	var stamps: Array[int] = []
	for index: int in folder.get_subdir_count():
		stamps.append_array(_stamps(folder.get_subdir(index)))
	for index: int in folder.get_file_count():
		var type: StringName = folder.get_file_type(index)
		if type == &"PackedScene" or (ClassDB.class_exists(type) and ClassDB.is_parent_class(type, &"Mesh")):
			for path: String in [folder.get_file_path(index), folder.get_file_path(index) + ".import"]:
				stamps.append(FileAccess.get_modified_time(path) if FileAccess.file_exists(path) else 0)
	return stamps
