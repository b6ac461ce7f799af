extends Control
## The crosshair, and the marker that flashes when the server confirms a hit.

const ARMS: Array[Vector2] = [Vector2.LEFT, Vector2.RIGHT, Vector2.UP, Vector2.DOWN]
const MARK_COLORS: Dictionary[StringName, Color] = {
	&"hit": Color.WHITE, &"headshot": Color(1.0, 0.82, 0.2), &"kill": Color(1.0, 0.25, 0.2)
}
const MARK_SECONDS: float = 0.35
const OUTLINE: Color = Color(0.0, 0.0, 0.0, 0.55)

## The marker on show: "hit", "headshot", "kill", or empty.
var mark: StringName = &""

var _mark_left: float = 0.0

@onready var _screen: ArenaScreen = owner


func _ready() -> void:
	_screen.session.shot_confirmed.connect(_on_hit)
	_screen.session.message_received.connect(_on_message)


func _process(delta: float) -> void:
	visible = _screen.subject != null and _screen.subject.alive and not %Scoreboard.visible and not %Lobby.visible
	if not mark.is_empty():
		_mark_left -= delta
		if _mark_left <= 0.0:
			mark = &""
		queue_redraw()


func _draw() -> void:
	for arm: Vector2 in ARMS:
		draw_line(arm * 4.0, arm * 12.0, OUTLINE, 4.0)
		draw_line(arm * 5.0, arm * 11.0, Color.WHITE, 2.0)
		if not mark.is_empty():
			var slant: Vector2 = arm.rotated(PI / 4.0)
			var color: Color = Color(MARK_COLORS[mark], minf(2.0 * _mark_left / MARK_SECONDS, 1.0))
			draw_line(slant * 11.0, slant * 21.0, color, 2.5, true)


func _on_hit(shot: NetShot) -> void:
	if _screen.is_subject(shot.shooter_id) and shot.target_id != 0 and mark != &"kill" and not _is_unhurt(shot):
		_flash(&"headshot" if shot.hitbox == "head" else &"hit")


## Whether it hit a friend, or a barrel, which is nobody's.
func _is_unhurt(shot: NetShot) -> bool:
	var target: NetView3D = _screen.session.get_view(shot.target_id)
	if target != null and target.player == null:
		return true
	var team: int = 0 if target == null or target.player == null else target.player.team
	return team != 0 and team == _screen.subject.player.team


func _on_message(message: StringName, data: Dictionary, _sender_id: int) -> void:
	if message == &"kill" and _screen.is_subject(data.killer) and data.killer != data.victim:
		_flash(&"kill")


func _flash(kind: StringName) -> void:
	mark = kind
	_mark_left = MARK_SECONDS
	%Sounds.play(kind)
