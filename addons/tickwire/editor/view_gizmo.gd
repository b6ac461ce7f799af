@tool
extends EditorNode3DGizmoPlugin
## Draws, on the root of a view's scene, the capsule and the eye or else the shape of each entity type that uses it.

const _GAMES: GDScript = preload("project_games.gd")
const _COLORS: Dictionary[String, Color] = {"body": Color(0.2, 0.75, 1.0), "eye": Color(1.0, 0.8, 0.2)}
## The length of the line that shows where the eye looks, and the size of the cross that marks it.
const _GAZE: float = 0.7
const _CROSS: float = 0.08


func _init() -> void:
	# The editor's own materials are faint unless the node is selected, and a model would hide them.
	for part: String in _COLORS:
		var material: StandardMaterial3D = StandardMaterial3D.new()
		material.albedo_color = _COLORS[part]
		material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
		material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
		material.no_depth_test = true
		add_material(part, material)


func _get_gizmo_name() -> String:
	return "NetView3D"


func _has_gizmo(node: Node3D) -> bool:
	return node is NetView3D


func _redraw(gizmo: EditorNode3DGizmo) -> void:
	gizmo.clear()
	for type: NetEntityType in _GAMES.types_viewed_as(gizmo.get_node_3d().scene_file_path):
		var lines: Dictionary[String, PackedVector3Array] = lines_of(type)
		for part: String in lines:
			gizmo.add_lines(lines[part], get_material(part, gizmo))


## The ends of the lines of a type's body and of its eye, as far as it has those.
static func lines_of(type: NetEntityType) -> Dictionary[String, PackedVector3Array]:
	if type.movement == null:
		if type.shape == null:
			return {}
		return {"body": _outline(type.shape, type.shape_offset)}
	var capsule: CapsuleShape3D = CapsuleShape3D.new()
	capsule.radius = maxf(type.movement.radius, 0.0)
	capsule.height = maxf(type.movement.height, 0.0)
	var eye: Vector3 = Vector3.UP * type.movement.eye_height
	var marks: PackedVector3Array = [eye, eye + Vector3.FORWARD * _GAZE]
	for arm: Vector3 in [Vector3.RIGHT * _CROSS, Vector3.UP * _CROSS]:
		marks.append_array([eye - arm, eye + arm])
	return {"body": _outline(capsule, Vector3.UP * capsule.height / 2.0), "eye": marks}


static func _outline(shape: Shape3D, centre: Vector3) -> PackedVector3Array:
	var mesh: ArrayMesh = shape.get_debug_mesh()
	if mesh.get_surface_count() == 0:
		return []
	return Transform3D(Basis.IDENTITY, centre) * (mesh.surface_get_arrays(0)[Mesh.ARRAY_VERTEX] as PackedVector3Array)
