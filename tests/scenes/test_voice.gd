extends GutTest
## Voice between sessions in one process, over real sockets and through the engine's mixer.

const Duel = preload("fixtures/duel/duel.gd")
const Tones = preload("fixtures/voice/tones.gd")
const VoiceRules = preload("fixtures/voice/voice_rules.gd")
const PATIENCE = 30.0

var _folder
var _sessions = []


func before_each():
	_folder = DirAccess.create_temp("voice")
	_sessions = []


func after_each():
	AudioServer.bus_count = 1
	_folder = null


func _path(file):
	return _folder.get_current_dir().path_join(file)


func _add_player(game, scene):
	var session = Duel.session(self, game)
	var relay = Duel.with(scene.instantiate(), {"talking": true})
	session.add_child(relay)
	if _sessions.is_empty():
		session.host()
	else:
		session.join(_sessions[0].listening_address)
	_sessions.append(session)
	await wait_until(func(): return relay.connected and session.local_view != null, PATIENCE)
	assert_true(relay.connected, session.disconnect_reason)
	return relay


## The relays of a host and its guests, all instances of one scene. Player N has the one at N - 1.
func _gather(count):
	var game = Duel.game(VoiceRules)
	var scene = Duel.pack(Duel.with(VoiceRelay.new(), {"denoise": false}))
	var relays = []
	for index in count:
		relays.append(await _add_player(game, scene))
	return relays


func _hum(relay, hertz, seconds):
	assert_eq(relay.use_input_file(Tones.write(_path("%d.wav" % relay.get_instance_id()), hertz, seconds)), OK)


func _tap_new_bus(bus):
	var tap = Duel.with(AudioEffectCapture.new(), {"buffer_length": 10.0})
	AudioServer.add_bus()
	AudioServer.set_bus_name(AudioServer.bus_count - 1, bus)
	AudioServer.add_bus_effect(AudioServer.bus_count - 1, tap)
	return tap


## The next half second that a tapped bus plays, once it is louder than silence.
func _listen(tap):
	var drain = func(): return tap.get_buffer(tap.get_frames_available())
	drain.call()
	await wait_until(func(): return Tones.level(drain.call()).length() > 0.003, PATIENCE)
	await wait_until(func(): return tap.get_frames_available() > AudioServer.get_mix_rate() / 2, PATIENCE)
	return drain.call()


## Has the rules do something, and waits until the relay must have heard of it.
func _rule(what):
	var done = _sessions[0].get_server_stats().game.get("done", 0)
	_sessions[0].send_message("do", {"what": what})
	await wait_until(func(): return _sessions[0].get_server_stats().game.get("done", 0) > done, PATIENCE)
	await wait_seconds(0.3)


## The ids of those who get a speaker's packets.
func _audience(relays, speaker_id):
	var stats = func(): return _sessions[0].get_server_stats()
	var received = func(): return relays.map(func(relay): return relay.get_stats().packets_received)
	var before = [stats.call().voice_packets_received, received.call()]
	_hum(relays[speaker_id - 1], 300, 0.11)
	await wait_until(func(): return stats.call().voice_packets_received >= before[0] + 9, PATIENCE)
	await wait_until(func(): return Tones.sum(received.call()) == stats.call().voice_packets_forwarded, PATIENCE)
	return range(1, relays.size() + 1).filter(func(id): return received.call()[id - 1] > before[1][id - 1])


func test_a_guest_is_heard_on_the_chosen_bus_at_the_chosen_volume():
	var relays = await _gather(2)
	var tap = _tap_new_bus("Voices")
	relays[0].bus = "Voices"
	var told = [Duel.record(relays[0].speaking_changed), Duel.record(relays[1].speaking_changed)]
	_hum(relays[1], 440, 20.0)
	var loud = await _listen(tap)
	assert_almost_eq(Tones.pitch(loud), 440.0, 5.0)
	assert_true(relays[0].is_speaking(2) and relays[1].input_db > -20.0)

	relays[0].set_volume(2, 0.25)
	await wait_seconds(0.6)
	assert_between(Tones.level(await _listen(tap)).x / Tones.level(loud).x, 0.15, 0.4)
	relays[1].talking = false
	await wait_until(func(): return not relays[0].is_speaking(2) and not relays[1].is_speaking(2), PATIENCE)
	assert_eq([told[0].slice(-2), told[1]], [[[2, true], [2, false]], [[2, true], [2, false]]])


func test_speech_goes_on_through_a_stalled_frame_and_a_paused_tree():
	var relays = await _gather(2)
	var tap = _tap_new_bus("Voices")
	relays[0].bus = "Voices"
	_hum(relays[1], 440, 20.0)
	await _listen(tap)
	get_tree().paused = true
	OS.delay_msec(1500)
	var heard = tap.get_buffer(tap.get_frames_available())
	get_tree().paused = false
	assert_gt(Tones.level(heard.slice(heard.size() / 2)).x, 0.1)


func test_each_of_16_positional_speakers_has_its_own_player_and_its_own_sound():
	var relays = await _gather(17)
	add_child_autofree(Camera3D.new()).current = true
	relays[0].positional = true
	var unattenuated = {"attenuation_model": AudioStreamPlayer3D.ATTENUATION_DISABLED, "position": Vector3.UP}
	relays[0].positional_scene = Duel.pack(Duel.with(AudioStreamPlayer3D.new(), unattenuated))
	for id in range(2, 18):
		range(2, 18).map(func(other): relays[id - 1].set_muted(other, true))
		_hum(relays[id - 1], 100 + 60 * id, 30.0)
	var players = func(): return relays[0].find_children("*", "AudioStreamPlayer3D", true, false)
	await wait_until(func(): return players.call().size() == 16, PATIENCE)
	var taps = {}
	for player in players.call():
		var id = int(player.name)
		taps[id] = _tap_new_bus(player.name)
		player.bus = player.name
		assert_lt(player.global_position.distance_to(_sessions[0].get_view(id).position + Vector3.UP), 0.5)
	await _listen(taps[17])
	for id in taps:
		var heard = taps[id].get_buffer(taps[id].get_frames_available())
		assert_almost_eq(Tones.pitch(heard), 100.0 + 60 * id, 10.0)
	assert_eq(_sessions[0].get_server_stats().voice_packets_crowded_out, 0.0)


func test_the_rules_and_the_listener_choose_who_hears():
	var relays = await _gather(3)
	assert_eq(await _audience(relays, 1), [2, 3])
	await _rule("teams")
	assert_eq(await _audience(relays, 1), [3])
	await _rule("nearby")
	assert_eq(await _audience(relays, 1), [2])
	await _rule("channel")
	assert_eq(await _audience(relays, 1), [3])
	await _rule("silence")
	assert_eq([await _audience(relays, 1), await _audience(relays, 3)], [[], [1]])
	relays[0].set_muted(3, true)
	await _rule("nothing")
	assert_eq(await _audience(relays, 3), [])
	_sessions[0].leave()
	await wait_until(func(): return not relays[0].connected, PATIENCE)
	assert_false(relays[0].is_muted(3) or relays[0].connected)


func test_bad_arguments_are_reported_and_change_nothing():
	var relays = await _gather(1)
	for error in ["is none of VOICE_EVERYONE", "is not a range", "a channel is from", "the player is null", "a volume"]:
		print("expect-error: ", error)
	await _rule("blunder")
	relays[0].set_volume(2, NAN)
	assert_eq(relays[0].get_volume(2), 1.0)
	assert_eq(relays[0].use_input_file("res://project.godot"), FAILED)
	assert_string_contains(relays[0].problem, "not a WAV file")


func test_a_player_without_a_microphone_is_told_and_still_hears():
	var relays = await _gather(2)
	assert_false(relays[0].microphone_open)
	assert_eq([relays[0].open_microphone(), relays[0].microphone_open], [FAILED, false])
	assert_string_contains(relays[0].problem, "microphone")
	assert_eq(await _audience(relays, 2), [1])


func test_a_server_without_a_relay_carries_no_voice():
	var host = Duel.session(self)
	host.host()
	var guest = Duel.session(self)
	var relay = Duel.add(guest, VoiceRelay.new())
	guest.join(host.listening_address)
	await wait_until(func(): return guest.local_view != null, PATIENCE)
	await wait_seconds(0.3)
	assert_false(relay.connected or host.get_server_stats().has("voice_packets_received"))


func test_a_handler_may_leave_and_free_the_relay_in_mid_speech():
	var relays = await _gather(2)
	var listener = relays[0]
	listener.positional = true
	listener.speaking_changed.connect(
		func(id, _speaking):
			listener.set_muted(id, listener.is_speaking(id))
			_sessions[0].leave()
			_sessions[0].remove_child(listener)
			listener.queue_free()
	)
	_hum(relays[1], 440, 20.0)
	await wait_until(func(): return not relays[1].connected, PATIENCE)
	await wait_process_frames(2)
	assert_eq([is_instance_valid(listener), relays[1].is_speaking(2)], [false, false])
