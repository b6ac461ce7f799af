extends NetEntity
## Sweeps a security camera from side to side, and raises the alarm on a thief in its beam.

const SWING: float = 0.9
const RADIANS_PER_SECOND: float = 0.7
## The cone that the view draws.
const HALF_ANGLE: float = 0.2

var _phase: float = 0.0

@onready var _head: Node3D = $Head
@onready var _lens: Node3D = $Head/Lens


func _tick(delta: float) -> void:
	_phase += delta * RADIANS_PER_SECOND
	self.pan = sin(_phase) * SWING
	_head.rotation.y = self.pan
	var heist: HeistRules = rules
	var seen: Array[NetEntity] = heist.get_thieves().filter(_sees)
	self.alarmed = not seen.is_empty()
	if self.alarmed:
		heist.patrols.raise_alarm(seen[0].position)


func _sees(thief: NetEntity) -> bool:
	var lens: Transform3D = rules.transform_of(_lens)
	var chest: Vector3 = thief.position + Vector3.UP * 0.9
	if not thief.alive or (chest - lens.origin).angle_to(-lens.basis.z) > HALF_ANGLE:
		return false
	return rules.history.intersect_ray(lens.origin, chest).get("entity") == thief
