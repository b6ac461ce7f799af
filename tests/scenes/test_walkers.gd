extends GutTest
## Entities that have a movement and no player find their own way.

const Parts := preload("fixtures/describing/parts.gd")
const Template := preload("res://addons/tickwire/editor/templates/NetEntity/enemy.gd")
const RULES := [
	"extends NetRules",
	"func _player_ready(player: NetPlayer) -> void:",
	"\tspawn_character(player, 'soldier', Transform3D(Basis(), Vector3(0, 0, -8)))",
]

var game: NetTestMatch
var rules: NetRules
var enemy: NetEntity
var heard: Array


func start(nodes: Array = []) -> void:
	var types := [Parts.character(), Parts.character({type_name = "enemy"})]
	types.append(Parts.with(NetEntityType.new(), {type_name = "crate"}))
	types.append(Parts.character({type_name = "chaser", server_scene = Parts.packed(Template.new())}))
	var levels := {"yard": Parts.level([Parts.ground(), Parts.node(Marker3D.new(), "Start")] + nodes)}
	var described := Parts.game({entity_types = types, rules_script = Parts.compiled(RULES), levels = levels})
	game = add_child_autofree(Parts.with(NetTestMatch.new(), {game = described, lag_ms = 100}))
	game.start()
	rules = game.rules
	enemy = rules.spawn("enemy", Transform3D(Basis(), Vector3(0, 1, 8)))
	heard = []
	enemy.arrived.connect(func(): heard.append("arrived"))
	enemy.goal_unreachable.connect(func(): heard.append("unreachable"))


func wall(parent: Node3D, size: Vector3) -> Node3D:
	var shape: BoxShape3D = Parts.with(BoxShape3D.new(), {size = size})
	parent.add_child(Parts.with(CollisionShape3D.new(), {shape = shape, position = Vector3(0, size.y / 2, 0)}))
	return parent


func region(rectangles: Array) -> NavigationRegion3D:
	var mesh := NavigationMesh.new()
	var vertices := PackedVector3Array()
	for each: Rect2 in rectangles:
		mesh.add_polygon(PackedInt32Array(range(vertices.size(), vertices.size() + 4)))
		for corner in [Vector2(0, 0), Vector2(1, 0), Vector2(1, 1), Vector2(0, 1)]:
			var spot: Vector2 = each.position + each.size * corner
			vertices.append(Vector3(spot.x, 0.25, spot.y))
	mesh.vertices = vertices
	return Parts.with(NavigationRegion3D.new(), {navigation_mesh = mesh})


func arrives(seconds: float) -> bool:
	return game.run_until(enemy.is_navigation_finished, seconds)


func test_it_walks_round_a_wall_and_its_view_follows():
	start([wall(Parts.node(StaticBody3D.new(), "Wall"), Vector3(10, 3, 1))])
	var path := rules.find_path(enemy.position, Vector3(2, 0, -5))
	assert_true(Array(path).any(func(corner): return absf(corner.x) > 5.3))
	assert_lt(path[-1].distance_to(Vector3(2, 0, -5)), 0.1)
	enemy.walk_to(Vector3(2, 0, -5))
	assert_true(arrives(5.0))
	assert_eq(heard, ["arrived"])
	var session := game.add_player()
	game.run(0.5)
	assert_lt(session.get_view(enemy.entity_id).position.distance_to(Vector3(2, 0, -5)), 0.3)


func test_it_follows_at_its_own_speed_until_it_is_stopped():
	start()
	var soldier := rules.get_entity(game.add_player().local_player_id)
	enemy.set_walking_speed(3.0)
	enemy.walk_after(soldier, 1.2)
	game.run(2.0)
	assert_almost_eq(enemy.velocity.length(), 3.0, 0.01)
	assert_lt(enemy.get_next_path_position().z, enemy.position.z)
	game.run(4.0)
	assert_almost_eq(enemy.position.distance_to(soldier.position), 2.0, 0.2)
	assert_eq(heard, ["arrived"])
	enemy.stop_walking()
	assert_true(enemy.is_navigation_finished())


func test_a_piece_bars_the_way_until_it_is_switched_off():
	start([wall(Parts.node(NetPiece.new(), "Gate"), Vector3(80, 3, 1))])
	enemy.walk_to(Vector3(0, 0, -5))
	assert_true(game.run_until(func(): return heard == ["unreachable"], 10.0))
	assert_false(arrives(2.0))
	assert_between(enemy.position.z, 0.8, 1.5)
	rules.set_piece_enabled("Gate", false)
	assert_lt(rules.find_path(enemy.position, Vector3(0, 0, -5), "enemy")[-1].z, -4.9)
	assert_true(arrives(3.0))


func test_it_keeps_to_a_region_and_crosses_by_a_link():
	var link: NavigationLink3D = Parts.with(
		NavigationLink3D.new(), {start_position = Vector3(7, 0, 3), end_position = Vector3(7, 0, -3)}
	)
	start([region([Rect2(-9, 2, 18, 8), Rect2(-9, -10, 18, 8)]), link])
	enemy.walk_to(Vector3(0, 0, -8))
	assert_true(game.run_until(func(): return enemy.position.z < 0.0, 5.0))
	assert_gt(enemy.position.x, 6.0)
	assert_true(arrives(3.0))


func test_a_script_that_moves_it_is_told_where_to_head():
	start([wall(Parts.node(StaticBody3D.new(), "Wall"), Vector3(10, 3, 1))])
	game.run(1.0)
	enemy.walk_to(Vector3(2, 0, -5))
	var creep := func():
		var before := enemy.position
		enemy.position = before.move_toward(enemy.get_next_path_position(), 1.0 / 60)
		return enemy.is_navigation_finished() or absf(before.z) < 0.5 and absf(before.x) < 5.0
	game.run_until(creep, 20.0)
	assert_eq([heard, enemy.velocity], [["arrived"], Vector3.ZERO])


func test_the_template_chases_a_player_and_attacks():
	start()
	var soldier := rules.get_entity(game.add_player().local_player_id)
	game.run(0.5)
	var chaser := rules.spawn("chaser", Transform3D(Basis(), Vector3(9, 0, 0)))
	assert_true(game.run_until(func(): return soldier.velocity.y > 1.0, 6.0))
	chaser.despawn()
	game.run(2.0)


func test_a_bad_order_is_refused_by_name():
	start()
	print("expect-error: NetEntity.walk_to")
	enemy.walk_to(Vector3(NAN, 0, 0))
	print("expect-error: the entity is null")
	enemy.walk_after(null)
	print("expect-error: cannot follow itself")
	enemy.walk_after(enemy)
	print("expect-error: the speed is -1")
	enemy.set_walking_speed(-1.0)
	print("expect-error: give it a movement")
	rules.spawn("crate", Transform3D.IDENTITY).walk_to(Vector3.ZERO)
	print("expect-error: has no movement")
	assert_eq(rules.find_path(Vector3.ZERO, Vector3.ONE, "crate").size(), 0)
	rules.set_entity_ai(enemy, NetRules.BOT_IDLE)
	print("expect-error: steered by a player or the AI")
	enemy.walk_to(Vector3.ZERO)
	assert_true(enemy.is_navigation_finished())
