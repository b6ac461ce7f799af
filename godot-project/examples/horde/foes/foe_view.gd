extends HordeTypes.ImpView3D
## Shows a foe's bite, its wounds and its end. Its hop is in the shader, so nothing runs here on each frame.

const FLASH: Material = preload("../art/flash.tres")

@onready var _body: MeshInstance3D = $Body
@onready var _hide: Material = _body.material_override


func _ready() -> void:
	field_changed.connect(_on_field_changed)
	effect.connect(_on_effect)
	var size: Vector3 = _body.scale * randf_range(0.9, 1.1)
	create_tween().tween_property(_body, "scale", size, 0.4).from(size * 0.1)


func _on_field_changed(_field: StringName, _value: Variant) -> void:
	get_tree().call_group(&"effects", &"play", "Hit", position)
	_body.material_override = FLASH
	var tween: Tween = create_tween()
	tween.tween_callback(_body.set_material_override.bind(_hide)).set_delay(0.1)
	if health == 0:
		tween.tween_property(_body, "rotation:x", PI * 0.8, 0.25)
		tween.tween_callback(func() -> void: get_tree().call_group(&"effects", &"play", "Pop", position))
		tween.tween_callback(_body.hide)


func _on_effect(_effect: StringName, _at: Vector3) -> void:
	var tween: Tween = create_tween()
	tween.tween_property(_body, "rotation:x", 0.5, 0.25)
	tween.tween_property(_body, "rotation:x", -0.7, 0.1)
	tween.tween_property(_body, "rotation:x", 0.0, 0.2)
