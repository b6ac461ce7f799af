extends NetAbility
## A burst of speed the way the player is moving, or else facing. It is predicted, so it starts without a round trip.

@export var speed: float = 9.0
@export var hop: float = 3.0
@export var cooldown: float = 2.0


func _command(me: NetCharacter, cmd: NetCommand) -> void:
	var soldier: ArenaTypes.SoldierCharacter = me
	if cmd.is_pressed(&"dash") and soldier.dash_cooldown <= 0.0:
		var way: Vector3 = cmd.move_direction if cmd.move_direction else Vector3.FORWARD.rotated(Vector3.UP, cmd.yaw)
		me.push(way.normalized() * speed + Vector3.UP * hop)
		soldier.dash_cooldown = cooldown
		me.emit_effect(&"dash")
