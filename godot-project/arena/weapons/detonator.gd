extends NetAbility
## Sets off the soldier's sticky bombs. It is predicted, so a sticky jump needs no more than this.


func _command(me: NetCharacter, cmd: NetCommand) -> void:
	if cmd.is_pressed(&"detonate"):
		me.detonate_projectiles(&"sticky")
