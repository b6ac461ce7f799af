extends GutTest
## The demo's voice: its keys and list, and its WAV files across two processes.

const Duel = preload("fixtures/duel/duel.gd")
const Processes = preload("fixtures/processes.gd")
const Tones = preload("fixtures/voice/tones.gd")
const Voice = preload("res://godot-project/arena/voice/voice.tscn")

var _processes


func before_each():
	_processes = Processes.new(self)


func after_each():
	_processes.end()


func _press(voice, action):
	voice._unhandled_input(Duel.with(InputEventAction.new(), {"action": action, "pressed": true}))


## Vowels that glide, which the denoiser lets through as it would not a steady tone.
func _write_speech():
	var data = PackedByteArray()
	data.resize(4 * Tones.RATE)
	for index in 2 * Tones.RATE:
		var time = float(index) / Tones.RATE
		var phase = TAU * 140 * time + 12 * sin(TAU * 2 * time)
		var sample = 0.0
		for harmonic in range(1, 9):
			sample += sin(harmonic * phase) / harmonic
		data.encode_s16(2 * index, int(sample * 6000 * absf(sin(TAU * 2 * time))))
	var format = {"format": AudioStreamWAV.FORMAT_16_BITS, "mix_rate": Tones.RATE, "data": data}
	Duel.with(AudioStreamWAV.new(), format).save_to_wav(_processes.path("said.wav"))
	return _processes.path("said.wav")


func test_speech_from_one_process_comes_out_of_another():
	var said = _write_speech()
	var host = _processes.launch_demo(["--host", "--voice-out", _processes.path("heard.wav"), "--seconds", "60"])
	var speaker = _processes.launch_demo(
		["--join", await _processes.address_of(host), "--voice-in", said, "--seconds", "4"]
	)
	assert_eq([await _processes.exit_code(speaker), speaker.err], [0, ""])
	_processes.kill(host)

	var heard = Tones.read(_processes.path("heard.wav"))
	var energy = Tones.level(heard).x * heard.size() / 48000
	assert_between(energy / (Tones.level(Tones.read(said)).x * 2), 0.4, 1.2)
	assert_gt(heard.size(), 3 * 48000)
	assert_eq(Tones.level(heard.slice(0, 2400)), Vector2.ZERO)


func test_a_bad_file_ends_the_demo_with_one_line():
	FileAccess.open(_processes.path("words.wav"), FileAccess.WRITE).store_string("These are words.")
	var host = _processes.launch_demo(["--host", "--voice-in", _processes.path("words.wav")])
	await _processes.assert_fails_in_one_line(host, "not a WAV file")


func test_the_list_names_a_speaker_until_the_mute_key_and_the_talk_key_explains_itself():
	var host = Duel.session(self)
	var voice = Duel.add(host, Voice.instantiate())
	host.host()
	var guest = Duel.session(self, null, {"player_name": "[b]Anna"})
	assert_eq(
		Duel.add(guest, Voice.instantiate()).use_files(Tones.write(_processes.path("hum.wav"), 300, 30.0), ""), ""
	)
	guest.join(host.listening_address)
	var list = voice.get_node("%Speakers")
	await wait_until(func(): return list.get_child_count() == 1, Processes.PATIENCE_SECONDS)
	assert_string_contains(list.get_child(0).text, "[b]Anna")

	_press(voice, "mute_voices")
	await wait_until(func(): return list.get_child_count() == 0, Processes.PATIENCE_SECONDS)
	assert_eq([list.get_child_count(), voice.is_muted(2)], [0, true])
	_press(voice, "talk")
	assert_string_contains(voice.get_node("%Notice").text, "No microphone")
