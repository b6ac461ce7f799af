class_name ArenaHeldWeapon
extends Node3D
## The weapon in front of the camera. It is a miniature held close, so that it never pokes through a wall.

const RECOIL: Dictionary[StringName, float] = {
	&"rifle": 0.35, &"rocket": 1.0, &"shotgun": 1.3, &"sniper": 1.5, &"grenade": 0.6, &"sticky": 0.6
}
const RECOVERY_PER_SECOND: float = 14.0
const STRIDES_PER_METRE: float = 1.5
const FLASH_SECONDS: float = 0.04

var _kick: float = 0.0
var _lowered: float = 1.0
var _stride: float = 0.0
var _slot: int = 0
var _flash_left: float = 0.0

@onready var _eyes: ArenaEyes = owner
@onready var _rest: Vector3 = position
@onready var _models: Array[Node3D] = [$Rifle, $Launcher, $Shotgun, $Sniper]
@onready var _flash: Node3D = $Flash
@onready var _paint: StandardMaterial3D = $Rifle/Shroud.mesh.material


func _ready() -> void:
	_eyes.session.shot_fired.connect(_on_shot_fired)


func _process(delta: float) -> void:
	var soldier: SoldierView = _eyes.subject
	visible = soldier != null and soldier.alive
	if not visible:
		_lowered = 1.0
		return
	if soldier.weapon_slot != _slot:
		_slot = soldier.weapon_slot
		_lowered = 1.0
	for index: int in _models.size():
		_models[index].visible = index == _slot
	if _paint.albedo_color != ArenaPalette.of(soldier):
		_paint.albedo_color = ArenaPalette.of(soldier)
	_flash.visible = _flash_left > 0.0
	_flash_left -= delta
	_sway(soldier, delta)


## Where tracers begin.
func muzzle_position() -> Vector3:
	return _flash.global_position


func _sway(soldier: SoldierView, delta: float) -> void:
	var recovery: float = 1.0 - exp(-RECOVERY_PER_SECOND * delta)
	var pace: float = soldier.velocity.length() if soldier.grounded else 0.0
	_stride += pace * STRIDES_PER_METRE * delta
	_lowered = lerpf(_lowered, 0.7 if soldier.reloading else 0.0, recovery)
	var bob: Vector3 = Vector3(sin(_stride) * 0.003, -absf(cos(_stride)) * 0.003, 0.0)
	position = _rest + bob + Vector3(0.0, -0.04 * _lowered, 0.03 * _kick)
	rotation = Vector3(0.1 * _kick - 0.6 * _lowered, 0.04 + 0.4 * _lowered, 0.0)
	_kick = lerpf(_kick, 0.0, recovery)


func _on_shot_fired(shot: NetShot) -> void:
	if shot.is_first and _eyes.is_subject(shot.shooter_id):
		_kick = RECOIL[shot.weapon]
		_flash_left = 0.0 if shot.weapon in [&"grenade", &"sticky"] else FLASH_SECONDS
		_flash.rotation.z = randf() * TAU
