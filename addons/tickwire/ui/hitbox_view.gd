@icon("../icons/NetHitboxView.svg")
class_name NetHitboxView
extends Node3D
## Draws, for each of the player's shots, the target's hitboxes as they were on screen and as the server checked them.
##
## Add one to the 3D world and set [member session]. While it is visible it keeps [member NetSession.check_hitboxes]
## on. The client's hitboxes are solid and the server's are outlines, so when they agree each outline fits its solid.

const _WIRES: GDScript = preload("hitbox_wires.gd")
## Automatic fire would otherwise bury the screen in outlines.
const _MAX_SHOTS: int = 3

## The session whose shots are checked.
@export var session: NetSession:
	set = _set_session
## The colour of the hitboxes that the client drew.
@export var drawn_color: Color = Color(0.1, 0.6, 1.0, 0.35)
## The colour of the hitboxes that the server checked.
@export var checked_color: Color = Color(1.0, 0.25, 0.2)
## How long each shot's hitboxes stay.
@export_range(0.1, 30.0, 0.1, "suffix:s") var seconds: float = 3.0

var _shots: Node3D = Node3D.new()


func _init() -> void:
	_shots.top_level = true
	add_child(_shots)


func _notification(what: int) -> void:
	if what in [NOTIFICATION_ENTER_TREE, NOTIFICATION_VISIBILITY_CHANGED]:
		_ask_for_checks(is_inside_tree() and is_visible_in_tree())
	elif what == NOTIFICATION_EXIT_TREE:
		_ask_for_checks(false)


func _set_session(value: NetSession) -> void:
	if is_instance_valid(session):
		_ask_for_checks(false)
		session.hitboxes_checked.disconnect(_show_shot)
	session = value
	if session != null:
		session.hitboxes_checked.connect(_show_shot)
		_ask_for_checks(is_inside_tree() and is_visible_in_tree())


func _ask_for_checks(wanted: bool) -> void:
	if is_instance_valid(session):
		session.check_hitboxes = wanted


func _show_shot(_entity_id: int, drawn: Array, checked: Array) -> void:
	if not is_visible_in_tree():
		return
	if _shots.get_child_count() >= _MAX_SHOTS:
		_shots.get_child(0).free()
	var shot: Node3D = Node3D.new()
	var fill: Material = _material(drawn_color)
	for hitbox: Dictionary in drawn:
		_add_mesh(shot, _solid(hitbox), fill, hitbox.transform)
	if not checked.is_empty():
		_add_mesh(shot, _WIRES.outline(checked), _material(checked_color), Transform3D.IDENTITY)
	_shots.add_child(shot)
	shot.create_tween().tween_callback(shot.queue_free).set_delay(seconds)


static func _solid(hitbox: Dictionary) -> Mesh:
	if hitbox.has("size"):
		var box: BoxMesh = BoxMesh.new()
		box.size = hitbox.size
		return box
	var capsule: CapsuleMesh = CapsuleMesh.new()
	capsule.radial_segments = 12
	capsule.rings = 3
	capsule.radius = hitbox.radius
	capsule.height = hitbox.height
	return capsule


static func _add_mesh(parent: Node3D, mesh: Mesh, material: Material, at: Transform3D) -> void:
	var instance: MeshInstance3D = MeshInstance3D.new()
	instance.mesh = mesh
	instance.material_override = material
	instance.transform = at
	instance.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	parent.add_child(instance)


static func _material(color: Color) -> Material:
	var material: StandardMaterial3D = StandardMaterial3D.new()
	material.shading_mode = BaseMaterial3D.SHADING_MODE_UNSHADED
	material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	material.no_depth_test = true
	material.render_priority = 1 if color.a >= 1.0 else 0
	material.albedo_color = color
	return material
