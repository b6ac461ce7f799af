extends Node3D
## Plays the sound and the sparks of each child by its name. Views reach it by its group, so they work without it.

## A sweep through a crowd hits dozens at once, which should be no louder than one.
const QUIET_MS: int = 50

var _played_at: Dictionary[String, int] = {}


func play(effect: String, at: Vector3) -> void:
	if DisplayServer.get_name() == "headless":
		return
	var sound: AudioStreamPlayer3D = get_node(effect)
	if Time.get_ticks_msec() > _played_at.get(effect, 0) + QUIET_MS:
		_played_at[effect] = Time.get_ticks_msec()
		sound.position = at
		sound.pitch_scale = randf_range(0.92, 1.08)
		sound.play()
	for pattern: CPUParticles3D in sound.get_children():
		var sparks: CPUParticles3D = pattern.duplicate()
		sparks.position = at + pattern.position
		sparks.finished.connect(sparks.queue_free)
		add_child(sparks)
		sparks.emitting = true
