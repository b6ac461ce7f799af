extends Control
## One knight's line in the HUD.

var knight: HordeTypes.KnightView3D


func _process(_delta: float) -> void:
	var player: HordeTypes.PlayerFields = knight.player
	if player == null:
		return
	%Name.text = player.name
	%Coins.text = str(player.coins) if knight.health > 0 else "DOWN"
	%Health.value = knight.health if knight.health > 0 else roundi(knight.rescue * 100.0)
	%Health.self_modulate = player.colour if knight.health > 0 else Color.WHITE
