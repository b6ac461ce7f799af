extends NetRules
## Two teams of cars, filled up with bots, and a ball that the level holds.

const GOAL_LINE: float = 37.5
const ROUND_SECONDS: float = 180.0

var cars: Dictionary[NetPlayer, NetEntity] = {}

@onready var ball: NetEntity = get_level_node("Ball")


func _ready() -> void:
	for index: int in settings.get("bots", 4):
		add_bot("Bot %d" % (index + 1), BOT_IDLE)
	start_round_clock(ROUND_SECONDS)


func _player_ready(player: NetPlayer) -> void:
	var bots: Array[NetPlayer] = get_players().filter(func(each: NetPlayer) -> bool: return each.is_bot)
	if not player.is_bot and not bots.is_empty():
		_player_left(bots[0], "")
		kick(bots[0], "Made room for a player.")
	var taken: Array = cars.values().map(func(car: NetEntity) -> int: return car.place)
	var place: int = range(taken.size() + 1).filter(func(each: int) -> bool: return each not in taken)[0]
	cars[player] = spawn("car", get_markers("places")[place], player)
	cars[player].place = place
	set_driver(cars[player], player)


func _player_left(player: NetPlayer, _reason: String) -> void:
	if cars.has(player):
		cars[player].despawn()
		cars.erase(player)
	if not player.is_bot and get_players().size() < settings.get("bots", 4):
		add_bot("Substitute", BOT_IDLE)


func _tick(_delta: float) -> void:
	if absf(ball.position.z) > GOAL_LINE and match_fields.banner == "":
		match_fields["blue" if ball.position.z > 0.0 else "orange"] += 1
		for car: NetEntity in cars.values():
			var away: Vector3 = car.position - ball.position + Vector3.UP * 3.0
			car.apply_impulse(away.normalized() * 20000.0 / maxf(away.length(), 8.0), Vector3.UP * 0.2)
		kick_off("GOAL!")


func _round_clock_ended() -> void:
	await kick_off(["A draw", "Blue wins!", "Orange wins!"][signi(match_fields.blue - match_fields.orange)])
	match_fields.blue = 0
	match_fields.orange = 0
	start_round_clock(ROUND_SECONDS)


## Heads for the side of the ball from which a hit sends it to the goal, or leaves that to a nearer team-mate.
func _bot_command(car: NetEntity, cmd: NetCommand) -> void:
	var line: Vector3 = ball.position.direction_to(Vector3(0, 0, GOAL_LINE * (1 - car.place % 2 * 2)))
	var gap: float = car.position.distance_to(ball.position)
	var run_up: float = 1.5 + minf(gap * 0.4, 8.0) * minf(line.angle_to(ball.position - car.position), 1.0)
	for mate: NetEntity in cars.values():
		if mate.place % 2 == car.place % 2 and mate.position.distance_to(ball.position) < gap:
			run_up = 18.0
	var aim: Vector3 = ball.position + ball.linear_velocity * minf(gap / 25.0, 0.8) - line * run_up
	var way: Vector3 = car.to_local(aim.clamp(Vector3(-22, 0, -34), Vector3(22, 0, 34)))
	var turn: float = clampf(-atan2(way.x, way.z) * 3.0, -1.0, 1.0)
	var is_stuck: bool = car.linear_velocity.dot(car.basis.z) < 1.0 and (clock.tick + car.place * 20) % 90 > 50
	cmd.direction = Vector2(-turn, -1.0) if is_stuck else Vector2(turn, 0.35 if absf(turn) == 1.0 else 1.0)
	cmd.set_button("fire", absf(turn) < 0.2 and way.length() > 18.0)


func kick_off(banner: String) -> void:
	match_fields.banner = banner
	await wait(2.5)
	ball.teleport(Transform3D(Basis(), Vector3(randf_range(-1.0, 1.0), 1.3, 0.0)))
	for car: NetEntity in cars.values():
		car.teleport(get_markers("places")[car.place])
	match_fields.banner = ""
