extends CPUParticles3D
## Emits once, with any emitters under it, fades any light under it, and frees itself.


func _ready() -> void:
	restart()
	for child: Node in get_children():
		if child is CPUParticles3D:
			child.restart()
		elif child is Light3D:
			create_tween().tween_property(child, ^"light_energy", 0.0, lifetime)
	finished.connect(queue_free)
