extends GutTest
## Timers, tweens and animation players in a server scene.

const Duel = preload("fixtures/duel/duel.gd")
const Things = preload("fixtures/things/things.gd")
const PATIENCE_SECONDS = 40.0


class Sleeper:
	extends NetEntity

	var calls = []

	func note(what):
		calls.append(what)

	func sleep(on: Signal, kept):
		await on
		kept.set_meta("woke", true)


class Busy:
	extends NetEntity

	func _ready():
		await $Fuse.timeout
		await make_tween().tween_property(self, "worth", 7, 0.1).finished
		$Player.play("open")
		await $Player.animation_finished
		rules.set_stat("sum", self.worth + position.y)

	func note(_what):
		self.worth += 100


func _player(loop_mode = Animation.LOOP_NONE, properties = {}):
	var animation = Duel.with(Animation.new(), {"length": 0.5, "loop_mode": loop_mode})
	animation.track_set_path(animation.add_track(Animation.TYPE_VALUE), ".:position:y")
	animation.track_set_path(animation.add_track(Animation.TYPE_METHOD), ".")
	for key in [[0.0, "start"], [0.2, "middle"], [0.5, "end"]]:
		animation.track_insert_key(0, key[0], key[0] * 4.0)
		animation.track_insert_key(1, key[0], {"method": &"note", "args": [key[1]]})
	var player = Duel.with(AnimationPlayer.new(), {"name": "Player"})
	player.add_animation_library("", AnimationLibrary.new())
	player.get_animation_library("").add_animation("open", animation)
	return Duel.with(player, properties)


func _timer(properties):
	return Duel.with(Duel.with(NetTimer.new(), {"name": "Fuse"}), properties)


func test_a_timer_counts_ticks_as_a_timer_counts_frames():
	var game = Duel.virtual_match(self, Things.game([_timer({"wait_time": 0.25, "autostart": true})]))
	var timer = game.rules.spawn("thing", Transform3D()).get_node("Fuse")
	var ticks = []
	timer.timeout.connect(func(): ticks.append(game.rules.clock.tick))
	game.run(0.9)
	assert_eq([ticks.size(), ticks[1] - ticks[0], ticks[2] - ticks[1]], [3, 15, 15])
	timer.paused = true
	game.run(1.0)
	assert_almost_eq(timer.time_left, 0.1, 0.02)
	timer.paused = false
	timer.one_shot = true
	timer.start(0.5)
	game.run(2.0)
	assert_eq([ticks.size(), timer.is_stopped(), timer.wait_time], [4, true, 0.5])
	timer.start()
	timer.stop()
	print("expect-error: must be above 0")
	timer.wait_time = NAN
	game.run(1.0)
	assert_eq(ticks.size(), 4)


func test_a_timer_that_a_script_adds_as_a_child_runs_and_one_outside_the_server_says_so():
	var game = Duel.virtual_match(self, Things.game())
	var heard = Duel.record(Duel.add(game.rules, _timer({"autostart": true})).timeout)
	game.run(1.1)
	assert_eq(heard.size(), 1)
	print("expect-error: add it under the rules or an entity first")
	add_child_autofree(NetTimer.new()).start()


func test_a_tween_moves_an_entity_and_its_field_and_is_then_freed():
	var game = Duel.virtual_match(self, Things.game())
	var thing = game.rules.spawn("thing", Transform3D())
	var tween: Tween = thing.make_tween().set_parallel()
	tween.tween_property(thing, "global_position", Vector3(6, 0, 0), 1.0)
	tween.tween_property(thing, "worth", 61, 1.0)
	var finished = Duel.record(tween.finished)
	game.run(0.5)
	tween.pause()
	game.run(0.5)
	assert_almost_eq(thing.position.x, 3.0, 0.11)
	tween.play()
	game.run(0.6)
	assert_eq([thing.position.x, thing.worth, finished.size(), tween.is_valid()], [6.0, 61, 1, false])
	var weak = weakref(tween)
	tween = null
	assert_null(weak.get_ref())


func test_an_animation_sets_values_and_calls_each_key_once_in_each_pass():
	var passes = {
		Animation.LOOP_NONE: ["start", "middle", "end", "finished"],
		Animation.LOOP_LINEAR: ["start", "middle", "start", "end", "middle"],
		Animation.LOOP_PINGPONG: ["start", "middle", "end", "middle"],
	}
	for loop_mode in passes:
		var game = Duel.virtual_match(self, Things.game([_player(loop_mode, {"autoplay": "open"})], Sleeper.new()))
		var thing = game.rules.spawn("thing", Transform3D())
		thing.get_node("Player").animation_finished.connect(func(_name): thing.note("finished"))
		game.run(0.25)
		assert_almost_eq(thing.position.y, 1.0, 0.07)
		game.run(0.65)
		assert_eq(thing.calls, passes[loop_mode])


func test_an_animation_plays_backwards_and_again_from_its_own_end():
	var game = Duel.virtual_match(self, Things.game([_player()], Sleeper.new()))
	var thing = game.rules.spawn("thing", Transform3D())
	var player = thing.get_node("Player")
	player.animation_finished.connect(player.play, CONNECT_ONE_SHOT)
	player.play_backwards("open")
	game.run(1.5)
	assert_eq(thing.calls, ["end", "middle", "start", "start", "middle", "end"])
	assert_almost_eq(thing.position.y, 2.0, 0.001)


func test_nothing_fires_or_is_kept_once_its_entity_has_gone():
	var children = [_timer({"autostart": true, "wait_time": 0.1}), _player(Animation.LOOP_NONE, {"autoplay": "open"})]
	var game = Duel.virtual_match(self, Things.game(children, Sleeper.new()))
	var thing = game.rules.spawn("thing", Transform3D())
	var fired = thing.calls
	var tween = thing.make_tween()
	tween.tween_callback(func(): fired.append("tween")).set_delay(0.1)
	var kept = RefCounted.new()
	for source in [tween.finished, thing.get_node("Fuse").timeout, thing.get_node("Player").animation_finished]:
		thing.sleep(source, kept)
	var weak = [weakref(kept), weakref(tween)]
	kept = null
	tween = null
	thing.despawn()
	game.run(1.0)
	assert_eq([fired, weak[0].get_ref(), weak[1].get_ref()], [[], null, null])


func test_all_three_run_on_a_real_servers_thread():
	var made = Things.game([_timer({"autostart": true, "wait_time": 0.1}), _player(), Things.area(1.0)], Busy.new())
	Things.furnish(made, "yard", [Duel.with(NetSpawn.new(), {"entity_type": made.entity_types[2]})])
	var host = Duel.session(self, made)
	host.host_private()
	await wait_until(func(): return host.get_server_stats().get("game", {}).has("sum"), PATIENCE_SECONDS)
	assert_almost_eq(host.get_server_stats().game.sum, 309.0, 0.001)
