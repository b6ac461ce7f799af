# meta-name: Enemy
# meta-description: Chases the nearest player, and attacks when it has caught up

extends NetEntity
## Runs on the server. Put it on the root of the [member NetEntityType.server_scene] of a type that has a movement.

@export var speed: float = 4.0
## Metres from its middle to that of a character that it can hit.
@export var reach: float = 1.8
@export var seconds_between_attacks: float = 1.0


# It walks by itself between these thoughts, so it needs no `_tick`.
func _ready() -> void:
	set_walking_speed(speed)
	while true:
		var prey: NetEntity = _nearest_character() if alive else null
		if prey == null:
			stop_walking()
		else:
			walk_after(prey)
			if position.distance_to(prey.position) < reach:
				_attack(prey)
		await rules.wait(seconds_between_attacks)


# Lower a field of the prey's here, as `prey.health -= 10`, and call `emit_effect()` for the view.
func _attack(prey: NetEntity) -> void:
	prey.push(position.direction_to(prey.position) * 6.0 + Vector3.UP * 3.0)


func _nearest_character() -> NetEntity:
	var nearest: NetEntity = null
	for each: NetPlayer in rules.get_players():
		var character: NetEntity = rules.get_entity(each.id)
		if character == null or not character.alive:
			continue
		if nearest == null or position.distance_to(character.position) < position.distance_to(nearest.position):
			nearest = character
	return nearest
