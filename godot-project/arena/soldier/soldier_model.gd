class_name SoldierModel
extends Node3D
## The soldier's looks. Tickwire poses its skeleton, so all that is left to a game is the colour and the gun.

const ARMOUR_SURFACE: int = 0
## The models of the guns other than the rifle. They are the miniatures that the camera holds.
const GUNS: Dictionary[StringName, PackedScene] = {
	&"rocket": preload("../weapons/launcher.tscn"),
	&"shotgun": preload("../weapons/shotgun.tscn"),
	&"sniper": preload("../weapons/sniper.tscn"),
}
const GUN_SCALE: float = 2.9
const GUN_FROM_MUZZLE: Vector3 = Vector3(0.0, -0.01, 0.47)

var _armour: StandardMaterial3D
var _gun: Node3D

## The end of the barrel, with -Z along it.
@onready var muzzle: Marker3D = %Muzzle


## Paints this soldier's armour plates.
func tint(color: Color) -> void:
	if _armour == null:
		var body: MeshInstance3D = $Model/Armature/Skeleton3D/Body
		_armour = body.mesh.surface_get_material(ARMOUR_SURFACE).duplicate()
		_armour.vertex_color_use_as_albedo = true
		body.set_surface_override_material(ARMOUR_SURFACE, _armour)
	_armour.albedo_color = color


func hold(weapon: StringName) -> void:
	if _gun != null:
		_gun.free()
	_gun = GUNS[weapon].instantiate() if GUNS.has(weapon) else null
	$Model/Armature/Skeleton3D/Rifle.visible = _gun == null
	if _gun != null:
		_gun.transform = Transform3D(Basis.from_scale(Vector3.ONE * GUN_SCALE), GUN_FROM_MUZZLE)
		muzzle.add_child(_gun)
