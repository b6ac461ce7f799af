extends NetAbility
## Swings toward the aim. The knight's Sword area works for as long as the field [code]swinging[/code] counts down.

const SWING_SECONDS: float = 0.18
const COOLDOWN: float = 0.4


func _command(character: NetCharacter, cmd: NetCommand) -> void:
	var me: HordeTypes.KnightCharacter = character
	if me.health == 0 or me.rolling > 0.0:
		return
	if (cmd.is_pressed(&"fire") or cmd.is_held(&"fire")) and me.swing_cooldown == 0.0:
		me.swinging = SWING_SECONDS
		me.swing_cooldown = COOLDOWN
		me.is_backhand = not me.is_backhand
		me.play_gesture(&"backhand" if me.is_backhand else &"forehand")
		me.emit_effect(&"swing")
	if me.swing_cooldown > 0.0:
		me.rotation.y = cmd.yaw
