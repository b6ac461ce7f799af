extends HordeTypes.KnightView3D
## Dyes a knight in its player's colour, and shows its swings and wounds. The rig's AnimationTree poses it.

var _paint: ShaderMaterial = preload("../art/painted.tres").duplicate()

@onready var _arc: MeshInstance3D = $Arc


func _ready() -> void:
	for part: MeshInstance3D in $Model.find_children("*", "MeshInstance3D"):
		part.material_override = _paint
	effect.connect(_on_effect)
	watch_field(&"health", _show_ring)
	# The world is drawn a little in the past, so a knight's player may have left already.
	if player:
		$Name.text = player.name
		$Name.visible = player.id != session.local_player_id
		player.watch_field(&"colour", _dye)


func _process(_delta: float) -> void:
	$Ring/Filling.scale = Vector3(rescue + 0.01, 1.0, rescue + 0.01)


## Only a fallen knight has anything to do in each frame.
func _show_ring(left: int) -> void:
	$Ring.visible = left == 0
	set_process(left == 0)


func _dye(colour: Color) -> void:
	_paint.set_shader_parameter(&"dye", colour)
	$Name.modulate = colour.lightened(0.5)


func _on_effect(effect_name: StringName, at: Vector3) -> void:
	get_tree().call_group(&"effects", &"play", effect_name.capitalize(), at)
	if effect_name == &"hurt":
		create_tween().tween_property(_paint, "shader_parameter/flash", 0.0, 0.25).from(0.9)
	elif effect_name == &"swing":
		_arc.scale.x = -1.0 if is_backhand else 1.0
		create_tween().tween_property(_arc.material_override, "shader_parameter/sweep", 2.0, 0.3).from(0.0)
