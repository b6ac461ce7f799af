class_name ArenaMapFile
extends RefCounted
## Makes a level out of a glTF file at run time, for [code]--map[/code].

const LIGHT: PackedScene = preload("../levels/props/noon_light.tscn")
const MATERIAL: Material = preload("../levels/materials/map.tres")
const GLB_MAGIC: String = "glTF"


## The level's name, which is the file's, so that a client without it can be told what to get.
static func level_name(path: String) -> String:
	return path.get_file().get_basename()


## The level's scene, or null if the file is not a binary glTF with a mesh in it.
static func load_level(path: String, spawn: Vector3) -> PackedScene:
	var model: Node = _read(path)
	if model == null:
		return null
	var level: NetLevel = NetLevel.new()
	level.name = "Map"
	level.collision_from_meshes = true
	# The marker is in no group, so the rules spread their spawns over the floor that can be reached from it.
	var marker: Marker3D = Marker3D.new()
	marker.position = spawn
	for child: Node in [model, marker, LIGHT.instantiate()]:
		level.add_child(child, true)
		child.owner = level
	for node: Node in model.find_children("*", "", true, false):
		node.owner = level
	var meshes: Array[Node] = level.find_children("*", "MeshInstance3D")
	for mesh: MeshInstance3D in meshes:
		mesh.material_override = MATERIAL
	var scene: PackedScene = PackedScene.new()
	scene.pack(level)
	level.free()
	return null if meshes.is_empty() else scene


static func _read(path: String) -> Node:
	var bytes: PackedByteArray = FileAccess.get_file_as_bytes(path)
	if bytes.slice(0, GLB_MAGIC.length()) != GLB_MAGIC.to_ascii_buffer():
		return null
	var document: GLTFDocument = GLTFDocument.new()
	var state: GLTFState = GLTFState.new()
	# The importer's many lines about a damaged file would bury the one that says which file.
	Engine.print_error_messages = false
	var status: Error = document.append_from_buffer(bytes, path.get_base_dir(), state)
	Engine.print_error_messages = true
	return document.generate_scene(state) if status == OK else null
