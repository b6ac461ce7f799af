extends Control
## Reddens the screen's edges when the soldier in view is hurt, and points toward whoever is shooting it.

const FADE_PER_SECOND: float = 1.4
const DEAD_STRENGTH: float = 0.9
const ARC_RADIUS: float = 120.0
const ARC_HALF_ANGLE: float = 0.3

var _health: int = 0
var _threat: Vector3 = Vector3.ZERO
var _threat_strength: float = 0.0

@onready var _screen: ArenaScreen = owner
@onready var _vignette: TextureRect = $Vignette


func _ready() -> void:
	_screen.subject_changed.connect(_on_subject_changed)
	_screen.subject_field_changed.connect(_on_field_changed)
	_screen.session.shot_fired.connect(_on_shot_fired)


func _process(delta: float) -> void:
	var is_dead: bool = _screen.subject != null and not _screen.subject.alive
	_vignette.modulate.a = move_toward(_vignette.modulate.a, DEAD_STRENGTH if is_dead else 0.0, FADE_PER_SECOND * delta)
	_vignette.visible = _vignette.modulate.a > 0.0 and not (_screen.kill_cam != null and _screen.kill_cam.playing)
	if _threat_strength > 0.0:
		_threat_strength -= FADE_PER_SECOND * delta
		queue_redraw()


func _draw() -> void:
	if _threat_strength > 0.0:
		var toward: Vector3 = _screen.camera.to_local(_threat)
		var angle: float = Vector2(toward.x, toward.z).angle()
		var color: Color = Color(1.0, 0.2, 0.15, _threat_strength)
		draw_arc(size / 2.0, ARC_RADIUS, angle - ARC_HALF_ANGLE, angle + ARC_HALF_ANGLE, 12, color, 6.0, true)


func _on_subject_changed() -> void:
	_health = 0 if _screen.subject == null else _screen.subject.health


func _on_field_changed(field: StringName, value: Variant) -> void:
	if field != &"health":
		return
	if value < _health:
		_vignette.modulate.a = minf(_vignette.modulate.a + 0.2 + (_health - value) / 80.0, 1.0)
		%Sounds.play(&"hurt")
	_health = value


func _on_shot_fired(shot: NetShot) -> void:
	if _screen.is_subject(shot.target_id):
		_threat = shot.origin
		_threat_strength = 1.0
