extends NetEntity
## Breaks into coins. Each NetSpawn in the level says how many.

@export var coins: int = 5


func take_hit(_from: Vector3) -> void:
	alive = false
	(rules as HordeRules).drop_coins(coins, position)
