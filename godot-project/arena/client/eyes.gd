class_name ArenaEyes
extends Node
## A camera in a match, with the weapon, effects and sounds that go with it. The kill cam has a pair of its own.

## The camera has moved to another soldier, or to none.
signal subject_changed
## A field of the soldier in view has changed.
signal subject_field_changed(field: StringName, value: Variant)

const LEAN_EASING_PER_SECOND: float = 18.0

## Set it before this enters the tree.
var session: NetSession
## The soldier whose eyes the camera has: the player's own, or the watched player's. It may be null.
var subject: SoldierView
## They give the field of view.
var settings: ArenaSettings = ArenaSettings.new()

var _lean: float = 0.0

@onready var camera: Camera3D = $Camera


func _ready() -> void:
	session.driver.camera = camera
	session.view_despawned.connect(_on_view_despawned)


func _process(delta: float) -> void:
	var wanted: NetView3D = session.local_view
	if session.watched_player_id != 0:
		wanted = session.get_view(session.watched_player_id)
	_follow(wanted as SoldierView)
	camera.fov = settings.values.field_of_view
	_ease_lean(delta)


func is_subject(entity_id: int) -> bool:
	return subject != null and subject.entity_id == entity_id


## The name of a soldier's player. A soldier's entity id is its player's id.
func name_of(id: int) -> String:
	var player: NetPlayer = session.get_player(id)
	return "Somebody" if player == null else player.name


func color_of(id: int) -> Color:
	var view: NetView3D = session.get_view(id)
	return Color.WHITE if view == null else ArenaPalette.of(view).lightened(0.25)


## A soldier straightens up within a tick, which would jolt the picture. One who leans out is followed exactly.
func _ease_lean(delta: float) -> void:
	var lean: float = 0.0 if subject == null else subject.to_local(subject.eye_position).x
	_lean = lean if absf(lean) > absf(_lean) else lerpf(_lean, lean, 1.0 - exp(-LEAN_EASING_PER_SECOND * delta))
	camera.h_offset = _lean - lean


func _on_view_despawned(view: NetView3D) -> void:
	if view == subject:
		_follow(null)


func _follow(view: SoldierView) -> void:
	if view == subject:
		return
	if is_instance_valid(subject):
		subject.is_first_person = false
		subject.field_changed.disconnect(subject_field_changed.emit)
	subject = view
	if subject != null:
		subject.is_first_person = true
		subject.field_changed.connect(subject_field_changed.emit)
	subject_changed.emit()
