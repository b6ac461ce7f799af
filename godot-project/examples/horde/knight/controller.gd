extends NetAbility
## Godot's CharacterBody3D template with [code]me.[/code] before each call, and a roll.

const SPEED: float = 6.5
const ACCELERATION: float = 55.0
const JUMP_VELOCITY: float = 8.5
const WEIGHT: float = 2.5
const ROLL_SPEED: float = 12.0
const ROLL_SECONDS: float = 0.4
const ROLL_COOLDOWN: float = 0.9


func _command(character: NetCharacter, cmd: NetCommand) -> void:
	var me: HordeTypes.KnightCharacter = character
	var is_standing: bool = me.health > 0
	var direction: Vector3 = cmd.move_direction if is_standing else Vector3.ZERO

	if not me.is_on_floor():
		me.velocity += me.get_gravity() * WEIGHT * cmd.delta

	if cmd.is_pressed(&"jump") and me.is_on_floor() and is_standing:
		me.velocity.y = JUMP_VELOCITY

	if cmd.is_pressed(&"alt_fire") and me.roll_cooldown == 0.0 and is_standing:
		me.rolling = ROLL_SECONDS
		me.roll_cooldown = ROLL_COOLDOWN
		me.play_gesture(&"roll")
		me.emit_effect(&"roll")
		if direction:
			me.look_at(me.position + direction)

	var run: Vector3 = me.velocity.slide(Vector3.UP).move_toward(direction * SPEED, ACCELERATION * cmd.delta)
	if me.rolling > 0.0:
		run = -me.basis.z * ROLL_SPEED
	me.velocity = Vector3(run.x, me.velocity.y, run.z)
	me.move_and_slide()
