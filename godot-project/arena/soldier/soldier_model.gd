class_name SoldierModel
extends Node3D
## The soldier's looks. Tickwire poses its skeleton, so all that is left to a game is the colour.

const ARMOUR_SURFACE: int = 0

var _armour: StandardMaterial3D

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
