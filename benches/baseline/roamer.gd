extends RefCounted
## Roams as Tickwire's bots do: a new heading about each second, a swaying pitch and a jump about every three seconds.

const TURN_SPEED: float = 2.5
const SWAY: float = 0.3
const SWAY_SPEED: float = 1.7
const LOOK_INTERVAL: float = 0.1
## A heading is chosen if it is free for this many metres.
const ROOMY: float = 3.6
## A way that is free for fewer metres than this is blocked.
const CRAMPED: float = 1.5
## Something holds back a character that is slower than this on the ground.
const HELD_BACK_SPEED: float = 2.4
const HEADING_TRIES: int = 8
const KNEE: Vector3 = Vector3(0.0, 0.5, 0.0)
const LEVEL_LAYER: int = 1

## Yaw and pitch.
var aim: Vector2
## The yaw that the legs take.
var course: float
var jump: bool

var _random: RandomNumberGenerator = RandomNumberGenerator.new()
var _ray: PhysicsRayQueryParameters3D = PhysicsRayQueryParameters3D.new()
var _heading: float
var _until_heading: float
var _until_look: float
var _until_jump: float
var _sway_phase: float
var _slow_looks: int
var _is_sidestepping: bool


func _init(random_seed: int) -> void:
	_random.seed = random_seed
	_ray.collision_mask = LEVEL_LAYER
	aim.x = _random.randf_range(-PI, PI)
	_until_look = _random.randf() * LOOK_INTERVAL
	_until_jump = _random.randf_range(2.0, 4.0)


func think(body: CharacterBody3D, is_grounded: bool, delta: float) -> void:
	_until_heading -= delta
	_until_look -= delta
	_until_jump -= delta
	if _until_look <= 0.0:
		_look_ahead(body, is_grounded)
	if _until_heading <= 0.0:
		_choose_heading(body, PI / 2.0)
	jump = is_grounded and _until_jump <= 0.0
	if jump:
		_until_jump = _random.randf_range(2.0, 4.0)
	_sway_phase += SWAY_SPEED * delta
	aim = Vector2(rotate_toward(aim.x, _heading, TURN_SPEED * delta), SWAY * sin(_sway_phase))
	course = _heading if _is_sidestepping else aim.x


func _look_ahead(body: CharacterBody3D, is_grounded: bool) -> void:
	_until_look = LOOK_INTERVAL
	_slow_looks = _slow_looks % 2 + 1 if is_grounded and body.velocity.length() < HELD_BACK_SPEED else 0
	var is_held_back: bool = _slow_looks == 2
	_is_sidestepping = is_held_back or _room(body, aim.x) < CRAMPED
	if is_held_back or _is_sidestepping and _room(body, _heading) < CRAMPED:
		_choose_heading(body, PI)


func _choose_heading(body: CharacterBody3D, widest_turn: float) -> void:
	_until_heading = _random.randf_range(0.7, 1.3)
	var most_room: float = -1.0
	for attempt: int in HEADING_TRIES:
		var heading: float = aim.x + _random.randf_range(-widest_turn, widest_turn)
		var room: float = _room(body, heading)
		if room > most_room:
			most_room = room
			_heading = heading
		if room >= ROOMY:
			return


func _room(body: CharacterBody3D, yaw: float) -> float:
	_ray.from = body.position + KNEE
	_ray.to = _ray.from + Vector3.FORWARD.rotated(Vector3.UP, yaw) * ROOMY
	var hit: Dictionary = body.get_world_3d().direct_space_state.intersect_ray(_ray)
	return ROOMY if hit.is_empty() else _ray.from.distance_to(hit.position)
