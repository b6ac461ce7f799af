extends ArenaTypes.FlagView3D
## A flag as players see it. Tickwire draws it on its carrier, so this only colours it.


func _ready() -> void:
	watch_field(&"side", _paint)


# On the back of the soldier whose eyes the camera has, it would swing into view.
func _process(_delta: float) -> void:
	var carrier: SoldierView = get_carrier() as SoldierView
	for part: Node3D in get_children():
		part.visible = carrier == null or not carrier.is_first_person


func _paint(team: int) -> void:
	$Cloth.material_override.set_shader_parameter(&"color", ArenaPalette.of_team(team))
	$Marker.modulate = ArenaPalette.of_team(team).lightened(0.2)
