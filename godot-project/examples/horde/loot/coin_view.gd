extends NetView3D
## Chimes when the coin is taken. Its spin is in the shader.


func _ready() -> void:
	effect.connect(_on_effect)


func _on_effect(_effect: StringName, at: Vector3) -> void:
	get_tree().call_group(&"effects", &"play", "Coin", at)
