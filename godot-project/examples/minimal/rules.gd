extends NetRules


func _player_ready(player: NetPlayer) -> void:
	spawn_character(player, "soldier", get_markers("spawns").pick_random())


func _tick(_delta: float) -> void:
	for soldier: NetEntity in get_entities():
		if soldier.position.y < -20.0:
			hurt(soldier, 100)


func _shot(hit: NetHit) -> void:
	if hit.target:
		hurt(hit.target, 25)


func hurt(soldier: NetEntity, damage: int) -> void:
	soldier.health -= damage
	if soldier.alive and soldier.health == 0:
		soldier.alive = false
		await wait(3.0)
		if is_instance_valid(soldier):
			soldier.teleport(get_markers("spawns").pick_random())
			soldier.health = 100
			soldier.alive = true
