# meta-name: Spawn and respawn
# meta-description: Spawns each player at a marker, and respawns whoever is hit

extends NetRules
## Runs only on the server, on a thread of its own. Name this script in the game's [member NetGame.rules_script].

## The [member NetEntityType.type_name] that players get.
const CHARACTER: StringName = &"soldier"
## The group of the level's [Marker3D] nodes at which they start.
const SPAWNS: String = "spawns"
const RESPAWN_SECONDS: float = 3.0


# A player is in the level: after joining, and after each change of level.
func _player_ready(player: NetPlayer) -> void:
	spawn_character(player, CHARACTER, _pick_spawn())


# A shot has been checked against what its shooter saw. For health, give the type a field: `hit.target.health -= 25`.
func _shot(hit: NetHit) -> void:
	if hit.target and hit.target.player and hit.target.alive:
		_respawn(hit.target)


func _respawn(entity: NetEntity) -> void:
	entity.alive = false
	await wait(RESPAWN_SECONDS)
	# Its player may have left in the meantime.
	if is_instance_valid(entity):
		entity.teleport(_pick_spawn())
		entity.alive = true


func _pick_spawn() -> Transform3D:
	var spawns: Array[Transform3D] = get_markers(SPAWNS)
	return Transform3D.IDENTITY if spawns.is_empty() else spawns.pick_random()
