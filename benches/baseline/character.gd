extends CharacterBody3D
## A character that the server moves, with the demo soldier's movement settings and public fields.

const Roamer: GDScript = preload("roamer.gd")
const SPEED: float = 6.0
const ACCELERATION: float = 60.0
const AIR_ACCELERATION: float = 14.0
const GRAVITY: float = 20.0
const JUMP_SPEED: float = sqrt(2.0 * GRAVITY * 1.1)
## A character this far below its spawn point has left the level.
const LONGEST_FALL: float = 40.0

## Position, velocity and this are sent on every frame, and the fields after it when they change.
var aim: Vector2
var grounded: bool = false
var crouched: bool = false
var alive: bool = true
var weapon_slot: int = 0
var kills: int = 0
var deaths: int = 0
var color: Color = Color.WHITE

var metres_moved: float = 0.0
## Set on the one machine that steers this character.
var roamer: Roamer

var _course: float
var _jump: bool

@onready var _spawn: Vector3 = position
@onready var _is_server: bool = multiplayer.is_server()


func _ready() -> void:
	set_physics_process(_is_server or roamer != null)


func _physics_process(delta: float) -> void:
	if roamer != null:
		roamer.think(self, grounded, delta)
		if _is_server:
			_steer(roamer.aim, roamer.course, roamer.jump)
		elif not multiplayer.get_peers().is_empty():
			_steer.rpc_id(MultiplayerPeer.TARGET_PEER_SERVER, roamer.aim, roamer.course, roamer.jump)
	if _is_server:
		_move(delta)


@rpc("any_peer", "unreliable_ordered")
func _steer(new_aim: Vector2, course: float, jump: bool) -> void:
	aim = new_aim
	_course = course
	_jump = _jump or jump


func _move(delta: float) -> void:
	var before: Vector3 = position
	var wanted: Vector3 = Vector3(-sin(_course) * SPEED, velocity.y, -cos(_course) * SPEED)
	var next: Vector3 = velocity.move_toward(wanted, (ACCELERATION if grounded else AIR_ACCELERATION) * delta)
	if not grounded:
		next.y -= GRAVITY * delta
	elif _jump:
		next.y = JUMP_SPEED
	_jump = false
	velocity = next
	move_and_slide()
	grounded = is_on_floor()
	metres_moved += before.distance_to(position)
	if position.y < _spawn.y - LONGEST_FALL:
		position = _spawn
		velocity = Vector3.ZERO
