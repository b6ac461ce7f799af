class_name ArenaDropped
extends ArenaTypes.DroppedEntity
## A gun on the floor, until its timer runs out. Whoever has one like it takes only its rounds.

var rounds: int = 0


func _on_body_entered(soldier: NetEntity) -> void:
	var arms: NetArsenal = soldier.arsenal
	if not arms.has(weapon):
		arms.give(weapon)
		arms.set_ammo(weapon, mini(rounds, arms.get_ammo(weapon)))
		arms.set_reserve(weapon, rounds - arms.get_ammo(weapon))
	else:
		arms.set_reserve(weapon, arms.get_reserve(weapon) + rounds)
	soldier.emit_effect(&"pickup")
	despawn()
