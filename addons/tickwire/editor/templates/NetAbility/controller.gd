# meta-name: Controller
# meta-description: Predicted walking and jumping of your own, as a CharacterBody3D has them

extends NetAbility
## Add it to a type's [member NetEntityType.abilities]. It takes the place of the built-in walk.

@export var speed: float = 5.0
@export var jump_velocity: float = 4.5


# Use only the two arguments and the exported settings. Other state belongs in a field of the entity type.
func _command(me: NetCharacter, cmd: NetCommand) -> void:
	if not me.is_on_floor():
		me.velocity += me.get_gravity() * cmd.delta

	if cmd.is_pressed(&"jump") and me.is_on_floor():
		me.velocity.y = jump_velocity

	var input: Vector2 = cmd.get_vector(&"move_left", &"move_right", &"move_forward", &"move_back")
	var direction: Vector3 = (me.transform.basis * Vector3(input.x, 0, input.y)).normalized()
	if direction:
		me.velocity.x = direction.x * speed
		me.velocity.z = direction.z * speed
	else:
		me.velocity.x = move_toward(me.velocity.x, 0, speed)
		me.velocity.z = move_toward(me.velocity.z, 0, speed)

	me.move_and_slide()
