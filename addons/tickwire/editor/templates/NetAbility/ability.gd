# meta-name: Leap
# meta-description: A predicted move, which a button starts

extends NetAbility
## Runs on the server, in prediction and in replay. Add it to a type's [member NetEntityType.abilities].

## A built-in action, or one of the game's [member NetGame.actions].
@export var action: StringName = &"alt_fire"
@export var speed: float = 12.0


# Use only the two arguments and the exported settings. State, such as a cooldown, belongs in a field of the entity
# type, as `me.cooldown`. For a sound or particles, call `me.emit_effect()`.
func _command(me: NetCharacter, cmd: NetCommand) -> void:
	if cmd.is_pressed(action) and me.grounded:
		me.push((cmd.aim_direction + Vector3.UP * 0.5).normalized() * speed)
