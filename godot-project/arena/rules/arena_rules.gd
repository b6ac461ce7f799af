class_name ArenaRules
extends NetRules
## The arena, as the server runs it. Each callback goes to the part of the rules that it concerns.
##
## There is no [code]_tick[/code]: everything follows from an event or a [method NetRules.wait], so a full server costs
## no more script time per tick than an empty one.
##
## The keys of [member NetRules.settings], all optional:
## [code]mode[/code] ("deathmatch" or "ctf"), [code]captures[/code] (how many win a round of ctf),
## [code]bots[/code] (a count), [code]bot_mode[/code] ("fight" or "roam"), [code]late_join[/code] ("spawn" or "watch"),
## [code]round_seconds[/code], [code]levels[/code] (the names to play in turn), and [code]console[/code] (the path of an
## [ArenaConsole]).

const BOT_SKILLS: Array[float] = [0.25, 0.4, 0.15, 0.5]

var soldiers: ArenaSoldiers = ArenaSoldiers.new(self)
## The mode: [CtfRounds] puts capture the flag in place of the deathmatch.
var rounds: ArenaRounds
var combat: ArenaCombat = ArenaCombat.new(self)
var barriers: ArenaBarriers = ArenaBarriers.new(self)
var fixtures: ArenaFixtures = ArenaFixtures.new(self)
var watchers: ArenaWatchers = ArenaWatchers.new(self)

## The ids of the people whom the AI stands in for.
var _handed_over: Dictionary[int, bool] = {}


func _ready() -> void:
	rounds = CtfRounds.new(self) if settings.get("mode") == "ctf" else ArenaRounds.new(self)
	set_stat("kills", 0)
	_level_changed()
	set_bot_count(settings.get("bots", 0))
	combat.watch_for_falls()


## Adds or removes bots, and tells how many there are then.
func set_bot_count(count: int) -> int:
	var bots: Array[NetPlayer] = get_players().filter(func(player: NetPlayer) -> bool: return player.is_bot)
	while bots.size() > count:
		kick(bots.pop_back(), "")
	for index: int in range(bots.size(), count):
		var bot: NetPlayer = add_bot("Bot %d" % (index + 1), bot_mode())
		if bot == null:
			return index
		# Bots join the teams in turn, so each pair of them shares a skill.
		var rank: int = floori(index / 2.0) if match_fields.has_teams else index
		set_bot_skill(bot, BOT_SKILLS[rank % BOT_SKILLS.size()])
	return count


func bot_mode() -> int:
	return BOT_ROAM if settings.get("bot_mode") == "roam" else BOT_FIGHT


## Whether the AI steers this player's soldier.
func is_ai(player: NetPlayer) -> bool:
	return player.is_bot or _handed_over.has(player.id)


## The level's floor under a point, whoever stands on it, or [constant Vector3.INF] over a void.
func floor_under(point: Vector3) -> Vector3:
	var bottom: Vector3 = Vector3(point.x, minf(point.y, get_level_bounds().position.y) - 1.0, point.z)
	return history.intersect_ray(point + Vector3.UP * 0.5, bottom, null, {"mask": 1}).get("position", Vector3.INF)


func _level_changed() -> void:
	soldiers.survey_level()
	barriers.forget_all()
	rounds.begin()


func _player_joined(player: NetPlayer) -> void:
	rounds.admit(player)


func _player_ready(player: NetPlayer) -> void:
	if not watchers.seat(player):
		soldiers.spawn(player)


## A soldier who stood still would only feed the others kills.
func _player_dropped(player: NetPlayer) -> void:
	if soldiers.of(player) != null:
		_hand_over(player, true)


func _player_resumed(player: NetPlayer) -> void:
	if soldiers.of(player) != null:
		_hand_over(player, false)


func _player_left(player: NetPlayer, _reason: String) -> void:
	_handed_over.erase(player.id)
	barriers.remove_for(player)
	soldiers.forget(player)
	watchers.note_departure(player)


func _shot(hit: NetHit) -> void:
	combat.score_bullet(hit)


func _projectile_hit(hit: NetHit) -> void:
	combat.score_blast(hit)


func _trigger_entered(trigger: StringName, entity: NetEntity) -> void:
	fixtures.use(trigger, entity)


func _message(player: NetPlayer, message: StringName, data: Dictionary) -> void:
	match message:
		&"place_barrier":
			barriers.place_for(player)
		&"choose_team" when match_fields.is_lobby:
			(rounds as CtfRounds).teams.choose(player, data.side)
		&"hold_respawn":
			combat.hold_respawn(player, data.holds)
		&"hand_over" when soldiers.of(player) != null:
			_hand_over(player, data.to_ai)


func _round_clock_ended() -> void:
	rounds.finish()


func _hand_over(player: NetPlayer, to_ai: bool) -> void:
	if to_ai:
		hand_to_ai(player)
		_handed_over[player.id] = true
	else:
		hand_back(player)
		_handed_over.erase(player.id)
