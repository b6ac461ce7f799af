extends Node

@onready var session: NetSession = $Session


func _ready() -> void:
	session.driver.camera = $Camera
	session.state_changed.connect(_on_state_changed)
	session.shot_confirmed.connect(_on_shot_confirmed)


func _process(_delta: float) -> void:
	for view: NetView3D in session.get_views():
		view.get_node("Body").visible = view.alive and view != session.local_view
	$Health.text = "Health %d" % session.local_view.health if session.local_view else ""
	if Input.is_action_just_pressed("ui_cancel"):
		session.leave()


func _on_state_changed(state: int) -> void:
	$Browser.visible = state in [NetSession.STATE_OFFLINE, NetSession.STATE_CONNECTING]
	Input.mouse_mode = Input.MOUSE_MODE_VISIBLE if $Browser.visible else Input.MOUSE_MODE_CAPTURED


func _on_shot_confirmed(shot: NetShot) -> void:
	if shot.target_id != 0:
		create_tween().tween_property($Crosshair, "modulate", Color.WHITE, 0.3).from(Color.RED)
