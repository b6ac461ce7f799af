class_name ArenaMapFile
extends RefCounted
## Makes a level out of a glTF file at run time, for [code]--map[/code].

const LIGHT: PackedScene = preload("../levels/props/noon_light.tscn")
const MATERIAL: Material = preload("../levels/materials/map.tres")
const GLB_MAGIC: String = "glTF"
## A spawn point may be given on the floor itself, so the search for a floor starts a little above it.
const KNEE: Vector3 = Vector3(0.0, 0.5, 0.0)

## What is wrong with the file or the spawn point, or empty.
var error: String = ""
## The file's own name, so that a client without it can be told what to get.
var level_name: String
## The level, unless there is an error.
var scene: PackedScene = PackedScene.new()


## A client needs no [param spawn], and gives [constant Vector3.INF].
func _init(path: String, spawn: Vector3) -> void:
	level_name = path.get_file().get_basename()
	var model: Node = _read(path)
	if model == null:
		error = "--map: '%s' is not a binary glTF file, or is damaged" % path
		return
	var level: NetLevel = _assemble(model, spawn)
	var meshes: Array[Node] = level.find_children("*", "MeshInstance3D")
	for mesh: MeshInstance3D in meshes:
		mesh.material_override = MATERIAL
	if meshes.is_empty():
		error = "--map: '%s' has no mesh" % path
	elif spawn.is_finite() and not meshes.any(_is_under.bind(spawn + KNEE)):
		error = "--spawn: '%s' has no floor under %s" % [path, spawn]
	scene.pack(level)
	level.free()


static func _assemble(model: Node, spawn: Vector3) -> NetLevel:
	var level: NetLevel = NetLevel.new()
	level.name = "Map"
	level.collision_from_meshes = true
	# The marker is in no group, so the rules spread their spawns over the floor that can be reached from it.
	var marker: Marker3D = Marker3D.new()
	marker.position = spawn if spawn.is_finite() else Vector3.ZERO
	for child: Node in [model, marker, LIGHT.instantiate()]:
		level.add_child(child, true)
		child.owner = level
	for node: Node in model.find_children("*", "", true, false):
		node.owner = level
	return level


static func _is_under(instance: MeshInstance3D, point: Vector3) -> bool:
	var to_mesh: Transform3D = Transform3D.IDENTITY
	var node: Node = instance
	while node is Node3D:
		to_mesh *= node.transform.affine_inverse()
		node = node.get_parent()
	var triangles: TriangleMesh = instance.mesh.generate_triangle_mesh()
	return triangles != null and not triangles.intersect_ray(to_mesh * point, to_mesh.basis * Vector3.DOWN).is_empty()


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
