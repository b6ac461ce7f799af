extends Node
## Flies a camera: WASD, Q and E to move, Shift to hurry, and the right mouse button to look.

const METRES_PER_SECOND: float = 9.0
const HURRY: float = 3.0
const RADIANS_PER_PIXEL: float = 0.003
## From a character's eye to a place that shows it.
const STEP_BACK: Vector3 = Vector3(0.0, 0.8, 2.5)
const KEYS: Dictionary[Key, Vector3] = {
	KEY_W: Vector3.FORWARD,
	KEY_S: Vector3.BACK,
	KEY_A: Vector3.LEFT,
	KEY_D: Vector3.RIGHT,
	KEY_Q: Vector3.DOWN,
	KEY_E: Vector3.UP,
}

## What it flies, or null.
var camera: Node3D


func _process(delta: float) -> void:
	if not is_instance_valid(camera):
		return
	var speed: float = METRES_PER_SECOND * (HURRY if Input.is_physical_key_pressed(KEY_SHIFT) else 1.0)
	for key: Key in KEYS:
		if Input.is_physical_key_pressed(key):
			camera.translate_object_local(KEYS[key] * speed * delta)


func _unhandled_input(event: InputEvent) -> void:
	if is_instance_valid(camera) and event is InputEventMouseMotion and event.button_mask & MOUSE_BUTTON_MASK_RIGHT:
		var turn: Vector2 = -event.screen_relative * RADIANS_PER_PIXEL
		var pitch: float = clampf(camera.global_rotation.x + turn.y, -1.55, 1.55)
		camera.global_rotation = Vector3(pitch, camera.global_rotation.y + turn.x, 0.0)


func step_back(from_eye: Node3D) -> void:
	if from_eye != null:
		from_eye.translate_object_local(STEP_BACK)
