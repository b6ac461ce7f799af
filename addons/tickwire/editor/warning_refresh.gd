@tool
extends Timer
## Has the open scene's Tickwire nodes check themselves again, soon after anything that they depend on may have changed.
##
## A session's warnings depend on scripts, scenes and nested resources, none of which tells the node when it changes.

## A burst of edits costs one check.
const _QUIET_SECONDS: float = 0.4


func _init(plugin: EditorPlugin) -> void:
	one_shot = true
	wait_time = _QUIET_SECONDS
	timeout.connect(_refresh)
	var files: EditorFileSystem = EditorInterface.get_resource_filesystem()
	var history: EditorUndoRedoManager = plugin.get_undo_redo()
	for changed: Signal in [history.history_changed, history.version_changed, files.filesystem_changed]:
		changed.connect(_schedule)
	for changed: Signal in [plugin.resource_saved, plugin.scene_saved, plugin.scene_changed, files.resources_reload]:
		changed.connect(_schedule.unbind(1))
	ProjectSettings.settings_changed.connect(_schedule)


func _schedule() -> void:
	if is_inside_tree():
		start()


func _refresh() -> void:
	var root: Node = EditorInterface.get_edited_scene_root()
	if root == null:
		return
	for node: Node in [root] + root.find_children("*"):
		if ClassDB.class_get_api_type(node.get_class()) == ClassDB.API_EXTENSION:
			node.update_configuration_warnings()
		if node is NetView3D:
			node.update_gizmos()
