extends MultiMeshInstance3D
## Lets a thief draw a route on the floor, and shows the crew's routes as dots.
##
## A route travels as two signed bytes for each dot. Every message has all of it, so the next makes up for a lost one.

const METRES_PER_STEP: float = 0.25
const MAX_DOTS: int = 32
const DOT_SPACING: float = 0.5
const PEN_RANGE: float = 30.0
## Keeps within the message's rate.
const SEND_SECONDS: float = 0.1

@export var session: NetSession
@export var camera: Camera3D

var _routes: Dictionary[int, PackedByteArray] = {}
var _stroke: PackedVector3Array = []
var _rest: float = 0.0


func _ready() -> void:
	session.message_received.connect(_on_message)
	session.player_left.connect(func(player: NetPlayer, _reason: String) -> void: _keep(player.id, []))
	session.ended.connect(_on_ended)


func _process(delta: float) -> void:
	_rest -= delta
	if session.local_view == null or not Input.is_action_pressed(&"fire"):
		_stroke.clear()
	elif _rest <= 0.0:
		_rest = SEND_SECONDS
		var hit: Dictionary = session.intersect_ray(camera.position, camera.transform * (Vector3.FORWARD * PEN_RANGE))
		if hit and _stroke.size() < MAX_DOTS:
			if _stroke.is_empty() or _stroke[-1].distance_to(hit.position) > DOT_SPACING:
				_stroke.append(hit.position)
		share(_stroke)


## Replaces this thief's route, here and for the others.
func share(points: PackedVector3Array) -> void:
	var bytes: PackedByteArray = []
	bytes.resize(points.size() * 2)
	for index: int in points.size():
		bytes.encode_s8(index * 2, roundi(points[index].x / METRES_PER_STEP))
		bytes.encode_s8(index * 2 + 1, roundi(points[index].z / METRES_PER_STEP))
	session.send_message("route", {"bytes": bytes})
	_keep(session.local_player_id, bytes)


## The dots of every route. The bytes are another player's, so an odd one at the end is left out.
func get_dots() -> PackedVector3Array:
	var dots: PackedVector3Array = []
	for bytes: PackedByteArray in _routes.values():
		for at: int in range(0, bytes.size() - 1, 2):
			dots.append(Vector3(bytes.decode_s8(at), 0.0, bytes.decode_s8(at + 1)) * METRES_PER_STEP)
	return dots


func _on_message(message: StringName, data: Dictionary, sender_id: int) -> void:
	# A message waits for its tick to be drawn, so its sender may have left.
	if message == &"route" and session.get_player(sender_id):
		_keep(sender_id, data.bytes)


func _on_ended(_reason: String) -> void:
	_routes.clear()
	multimesh.instance_count = 0


func _keep(player_id: int, bytes: PackedByteArray) -> void:
	_routes[player_id] = bytes
	if bytes.is_empty():
		_routes.erase(player_id)
	var dots: PackedVector3Array = get_dots()
	multimesh.instance_count = dots.size()
	for index: int in dots.size():
		multimesh.set_instance_transform(index, Transform3D(Basis.IDENTITY, dots[index]))
