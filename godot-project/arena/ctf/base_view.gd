extends ArenaTypes.BaseView3D
## The ring in which a team's flag stands.


func _ready() -> void:
	watch_field(&"side", _paint)


func _paint(team: int) -> void:
	$Ring.material_override.albedo_color = ArenaPalette.of_team(team)
	$Beam.material_override.set_shader_parameter(&"color", ArenaPalette.of_team(team))
