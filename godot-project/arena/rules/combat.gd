class_name ArenaCombat
extends RefCounted
## Turns the hits that Tickwire reports into damage, deaths and score.

## A soldier has died.
signal killed(victim: NetEntity)

## For each ray, of which a shotgun fires nine.
const BULLET_DAMAGE: Dictionary[StringName, int] = {&"rifle": 14, &"shotgun": 10, &"sniper": 75}
const HEADSHOT_DAMAGE: Dictionary[StringName, int] = {&"rifle": 40, &"shotgun": 15, &"sniper": 150}
const BLAST_DAMAGE: Dictionary[StringName, int] = {&"rocket": 100, &"grenade": 110, &"sticky": 120}
## The impulse that a bullet gives a barrel, for each point of its damage.
const PUSH_PER_DAMAGE: float = 3.0
const BARRELS: StringName = &"barrels"
## Low enough that a rocket jump is worth its price.
const SELF_DAMAGE_SHARE: float = 0.3
const RESPAWN_SECONDS: float = 2.5
## A player who is watching its kill cam may put that off by this much.
const LONGEST_HOLD_SECONDS: float = 6.0
const HOLD_CHECK_SECONDS: float = 0.1
## The kill height lies this far below the level's lowest collider.
const FALL_DEPTH: float = 8.0
const FALL_CHECK_SECONDS: float = 0.5

var _rules: ArenaRules
var _kills: int = 0
## For each dead player, whether it wants its respawn held.
var _holds: Dictionary[int, bool] = {}


func _init(rules: ArenaRules) -> void:
	_rules = rules


func score_bullet(hit: NetHit) -> void:
	if hit.target != null:
		var is_headshot: bool = hit.hitbox == "head"
		var damage: int = (HEADSHOT_DAMAGE if is_headshot else BULLET_DAMAGE)[hit.weapon]
		if hit.target.is_in_group(BARRELS):
			var impulse: Vector3 = hit.origin.direction_to(hit.position) * damage * hit.strength * PUSH_PER_DAMAGE
			hit.target.apply_impulse(impulse, hit.position - hit.target.position)
		else:
			_hurt(hit.target, ceili(damage * hit.strength), hit, is_headshot)


func score_blast(hit: NetHit) -> void:
	for entity: NetEntity in hit.splash:
		var strength: float = 1.0 if entity == hit.target else hit.splash[entity]
		if entity == hit.shooter:
			strength *= SELF_DAMAGE_SHARE
		_hurt(entity, ceili(BLAST_DAMAGE[hit.weapon] * strength), hit, false)


func hold_respawn(player: NetPlayer, holds: bool) -> void:
	if _holds.has(player.id):
		_holds[player.id] = holds


## Kills whoever has fallen off the level, for as long as the match lasts. A fall is slow, so it looks twice a second.
func watch_for_falls() -> void:
	while true:
		await _rules.wait(FALL_CHECK_SECONDS)
		var kill_height: float = _rules.get_level_bounds().position.y - FALL_DEPTH
		for soldier: NetEntity in _rules.soldiers.all():
			if soldier.position.y < kill_height and soldier.alive:
				_kill(soldier, null, &"fall", false)


func _hurt(entity: NetEntity, damage: int, hit: NetHit, is_headshot: bool) -> void:
	if (
		not entity.alive
		or entity.is_in_group(BARRELS)
		or _rules.match_fields.is_intermission
		or _rules.match_fields.is_lobby
		or _is_friendly(entity, hit)
	):
		return
	entity.health -= damage
	if entity.health > 0:
		return
	if entity.type_name == ArenaBarriers.TYPE:
		_rules.barriers.remove_for(entity.player)
	else:
		_kill(entity, hit.shooter, hit.weapon, is_headshot)


## Whoever fired and then left the match has no team to tell by, and so hurts nobody who has one.
func _is_friendly(entity: NetEntity, hit: NetHit) -> bool:
	return entity.team != 0 and entity != hit.shooter and (hit.shooter == null or hit.shooter.team == entity.team)


func _kill(victim: ArenaTypes.SoldierEntity, killer: NetEntity, cause: StringName, is_headshot: bool) -> void:
	victim.alive = false
	victim.health = 0
	victim.player.deaths += 1
	if killer != null and killer != victim:
		killer.player.kills += 1
		_rules.set_listed_score(killer.player, killer.player.kills)
		_kills += 1
		_rules.set_stat("kills", _kills)
		_rules.add_replay_marker("%s killed %s" % [killer.player.name, victim.player.name], killer.player)
		_rules.send_kill_cam(victim.player, killer.player)
	var killer_id: int = 0 if killer == null else killer.entity_id
	_rules.send_message(
		&"kill", {"killer": killer_id, "victim": victim.entity_id, "cause": cause, "headshot": is_headshot}
	)
	killed.emit(victim)
	_respawn_later(victim, victim.entity_id)


func _respawn_later(victim: NetEntity, id: int) -> void:
	_holds[id] = false
	await _rules.wait(RESPAWN_SECONDS)
	for _check: int in roundi(LONGEST_HOLD_SECONDS / HOLD_CHECK_SECONDS):
		if not _holds.get(id, false):
			break
		await _rules.wait(HOLD_CHECK_SECONDS)
	_holds.erase(id)
	# Meanwhile its player may have left, or a new round may have revived it.
	if is_instance_valid(victim) and victim in _rules.soldiers.all() and not victim.alive:
		_rules.soldiers.respawn(victim)
