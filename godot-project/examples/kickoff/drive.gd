extends NetAbility
## Turns a command into a car's controls. It is predicted, so the car answers at once.


func _command(me: NetCharacter, cmd: NetCommand) -> void:
	var throttle: float = cmd.get_axis("move_back", "move_forward")
	var speed: float = me.linear_velocity.dot(me.basis.z)
	var lock: float = remap(minf(absf(speed), 25.0), 0.0, 25.0, 0.55, 0.16)
	me.steering = move_toward(me.steering, cmd.get_axis("move_right", "move_left") * lock, 4.0 * cmd.delta)
	me.engine_force = throttle * 700.0 * clampf(1.0 - speed * signf(throttle) / 22.0, 0.0, 1.5)
	me.brake = 1.5 if throttle == 0.0 and not cmd.is_held("fire") else 0.0
	me.is_boosting = cmd.is_held("fire") and me.boost > 0.0
	me.boost += cmd.delta * (-0.5 if cmd.is_held("fire") else 0.2)
	if me.is_boosting:
		me.apply_central_force(me.basis.z * 3000.0)
	if me.grounded and cmd.is_pressed("jump"):
		me.apply_central_impulse(me.basis.y * 1500.0)
	if not me.grounded or me.basis.y.y < 0.0:
		var tilt: Vector3 = me.basis.y.cross(Vector3.UP) if me.basis.y.y > -0.9 else me.basis.z
		me.apply_torque(tilt.normalized() * me.basis.y.angle_to(Vector3.UP) * 1800.0 - me.angular_velocity * 300.0)
