extends NetAbility
## Leans out to one side while its action is held. The rig bends the hitboxes to match.
##
## The soldier has one for each side, so that no script runs for those who stand straight.

## Where the eye goes, in metres to the right.
@export var reach: float = 0.35
@export var speed: float = 2.5


func _command(me: NetCharacter, cmd: NetCommand) -> void:
	var leaning: Vector3 = me.eye_offset.move_toward(Vector3.RIGHT * reach, speed * cmd.delta)
	me.eye_offset = leaning if cmd.is_held(run_on) else Vector3.ZERO
