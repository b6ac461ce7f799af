extends NetAbility
## Moves a thief forward at once, by the distance that the command asks for.

@export var cooldown: float = 2.0
## With less room than this, the blink is not spent.
@export var least_room: float = 1.0


func _command(me: NetCharacter, cmd: NetCommand) -> void:
	if not cmd.is_pressed(run_on) or me.blink_cooldown > 0.0:
		return
	var forward: Vector3 = Vector3.FORWARD.rotated(Vector3.UP, cmd.yaw)
	if me.sweep(forward * least_room).is_empty():
		me.slide(forward * cmd.reach)
		me.blink_cooldown = cooldown
