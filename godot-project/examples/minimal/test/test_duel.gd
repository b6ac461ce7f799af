extends GutTest


func test_a_shot_on_a_running_target_hits() -> void:
	var duel: NetTestMatch = add_child_autofree(NetTestMatch.new())
	duel.game = preload("../game.tres")
	duel.lag_ms = 150
	var shooter: NetSession = duel.add_player("Shooter")
	var runner: NetSession = duel.add_player("Runner")
	var target: NetEntity = duel.rules.get_entity(runner.local_player_id)
	duel.rules.get_entity(shooter.local_player_id).teleport(Transform3D.IDENTITY)
	target.teleport(Transform3D(Basis(), Vector3(0, 0, -10)))
	runner.driver.direction = Vector2.RIGHT
	duel.run(1.0)

	shooter.driver.look_toward(shooter.get_view(target.entity_id).position + Vector3.UP)
	shooter.driver.set_button("fire", true)
	shooter.driver.set_button("fire", false)

	assert_true(duel.run_until(func() -> bool: return target.health == 75, 1.0))
