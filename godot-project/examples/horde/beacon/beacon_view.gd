extends NetView3D
## Draws each of the beacon's shots as a ray that thins away.

@onready var _ray: Node3D = $Ray


func _ready() -> void:
	fired.connect(_on_fired)


func _on_fired(shot: NetShot) -> void:
	get_tree().call_group(&"effects", &"play", "Zap", shot.origin)
	var length: float = shot.origin.distance_to(shot.position)
	_ray.look_at_from_position(shot.origin, shot.position)
	_ray.show()
	var tween: Tween = create_tween()
	tween.tween_property(_ray, "scale", Vector3(0.1, 0.1, length), 0.2).from(Vector3(1.0, 1.0, length))
	tween.tween_callback(_ray.hide)
