class_name CtfBots
extends RefCounted
## Tells the AI where to go, and when to use its sticky bombs. Tickwire finds its way, its target and its gun.

## One in so many of a team's bots stays at home.
const DEFENDER_EVERY: int = 3
const GUARD_DISTANCE: float = 6.0
## An attacker turns aside for its own flag, or for the thief, from this near.
const RESCUE_DISTANCE: float = 12.0
const BOMB_DISTANCE: float = 2.5

var _rules: ArenaRules
var _flags: Dictionary[int, CtfFlag]


func _init(rules: ArenaRules, flags: Dictionary[int, CtfFlag]) -> void:
	_rules = rules
	_flags = flags


func give_orders() -> void:
	var counts: Dictionary[int, int] = {CtfTeams.RED: 0, CtfTeams.BLUE: 0}
	for soldier: NetEntity in _rules.soldiers.all():
		if not _rules.is_ai(soldier.player):
			continue
		counts[soldier.team] += 1
		var defends: bool = counts[soldier.team] % DEFENDER_EVERY == 0
		if soldier.player.is_bot:
			soldier.player.wants_sniper = counts[soldier.team] % DEFENDER_EVERY != 1
		if soldier.alive:
			_direct(soldier, defends)
		if soldier.alive and defends and _rules.bot_mode() == NetRules.BOT_FIGHT:
			_mine_the_base(soldier)


func _direct(soldier: NetEntity, defends: bool) -> void:
	var own: CtfFlag = _flags[soldier.team]
	var prize: CtfFlag = _flags[CtfTeams.other(soldier.team)]
	var is_free: bool = defends or prize.state == CtfFlag.State.CARRIED
	var to_own: float = soldier.position.distance_to(own.position)
	if prize.get_carrier() == soldier and own.state != CtfFlag.State.DROPPED:
		_rules.set_bot_goal(soldier.player, own.home)
	elif own.state != CtfFlag.State.HOME and (is_free or to_own < RESCUE_DISTANCE):
		_rules.set_bot_goal(soldier.player, own.position)
	elif not defends:
		_rules.set_bot_goal(soldier.player, prize.position)
	elif to_own > GUARD_DISTANCE:
		_rules.set_bot_goal(soldier.player, own.home)
	else:
		_rules.clear_bot_goal(soldier.player)


## A defender sticks a bomb beside its flag, and sets it off under whoever comes for that.
func _mine_the_base(soldier: NetEntity) -> void:
	var to_home: Vector3 = _flags[soldier.team].home - soldier.eye_position
	var bombs: Array[NetFlight] = _rules.get_projectiles(soldier).filter(CtfArmoury.is_sticky)
	if bombs.is_empty() and to_home.length() < GUARD_DISTANCE and soldier.arsenal.can_fire(&"sticky"):
		soldier.arsenal.fire(&"sticky", to_home)
	for bomb: NetFlight in bombs:
		var near: Array[NetEntity] = _rules.history.overlap_sphere(bomb.position, BOMB_DISTANCE)
		if near.any(func(entity: NetEntity) -> bool: return entity.team == CtfTeams.other(soldier.team)):
			bomb.detonate()
