@tool
extends RefCounted
## Stores on a level the faces that its bake reads from meshes, so that an export may strip those.
##
## They must be the very numbers that a player's bake reads, or the server would turn that player away.


## Stores them, and tells whether there were any.
static func keep(level: NetLevel) -> bool:
	var kept: Dictionary = {}
	if level.collision_from_meshes:
		for instance: MeshInstance3D in level.find_children("*", "MeshInstance3D", true, false):
			if instance.mesh != null:
				kept[level.get_path_to(instance)] = _faces_of(instance.mesh)
	for part: Node in level.find_children("*", "CSGMesh3D", true, false):
		var root: CSGShape3D = part
		while root.get_parent() is CSGShape3D:
			root = root.get_parent()
		if root.use_collision and not kept.has(level.get_path_to(root)):
			var shape: ConcavePolygonShape3D = root.bake_collision_shape()
			kept[level.get_path_to(root)] = shape.get_faces() if shape != null else PackedVector3Array()
	if not kept.is_empty():
		level.set_meta(&"_tickwire_kept_faces", kept)
	return not kept.is_empty()


# `get_faces` rounds, so the bake uses it only for what is not a list of triangles.
static func _faces_of(mesh: Mesh) -> PackedVector3Array:
	var faces: PackedVector3Array = []
	for surface: int in mesh.get_surface_count():
		if mesh is not ArrayMesh or mesh.surface_get_primitive_type(surface) != Mesh.PRIMITIVE_TRIANGLES:
			return mesh.get_faces()
		var arrays: Array = mesh.surface_get_arrays(surface)
		var vertices: PackedVector3Array = arrays[Mesh.ARRAY_VERTEX]
		if arrays[Mesh.ARRAY_INDEX]:
			for index: int in arrays[Mesh.ARRAY_INDEX]:
				faces.append(vertices[index])
		else:
			faces.append_array(vertices)
	return faces
