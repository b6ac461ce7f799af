extends NetView3D
## Turns a security camera's head, and reddens its beam while it sees a thief.

const CALM: Color = Color(1.0, 0.85, 0.4)
const ALARMED: Color = Color(1.0, 0.15, 0.1)

@onready var _head: Node3D = $Head
@onready var _light: SpotLight3D = $Head/Lens/Light


func _process(_delta: float) -> void:
	_head.rotation.y = self.pan
	_light.light_color = ALARMED if self.alarmed else CALM
