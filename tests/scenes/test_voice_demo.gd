extends GutTest
## The demo's voice: its keys and list, and its WAV files across two processes.

const Duel = preload("fixtures/duel/duel.gd")
const Tones = preload("fixtures/voice/tones.gd")
const Voice = preload("res://godot-project/arena/voice/voice.tscn")
const PATIENCE = 30.0

var _folder
var _runs = []


func before_each():
	_folder = DirAccess.create_temp("voice")


func after_each():
	for run in _runs:
		if OS.is_process_running(run.pid):
			OS.kill(run.pid)
	_runs.clear()
	_folder = null


func _path(file):
	return _folder.get_current_dir().path_join(file)


func _launch(flags):
	var engine = ["--headless", "--no-header", "--path", ProjectSettings.globalize_path("res://"), "--"]
	var common = ["--bind", "127.0.0.1", "--port", "0", "--record", "off"]
	_runs.append(OS.execute_with_pipe(OS.get_executable_path(), engine + common + flags, false))
	return _runs[-1]


func _outcome(run):
	await wait_until(func(): return not OS.is_process_running(run.pid), PATIENCE)
	return [OS.get_process_exit_code(run.pid), run.stderr.get_buffer(4096).get_string_from_utf8()]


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
	Duel.with(AudioStreamWAV.new(), format).save_to_wav(_path("said.wav"))
	return _path("said.wav")


func test_speech_from_one_process_comes_out_of_another():
	var said = _write_speech()
	var host = _launch(["--host", "--voice-out", _path("heard.wav"), "--seconds", "60"])
	var output = [""]
	var has_started = func():
		output[0] += host.stdio.get_buffer(4096).get_string_from_utf8()
		return "listening on " in output[0]
	await wait_until(has_started, PATIENCE)
	var address = output[0].get_slice("listening on ", 1).get_slice("\n", 0).strip_edges()
	assert_eq(await _outcome(_launch(["--join", address, "--voice-in", said, "--seconds", "4"])), [0, ""])
	OS.kill(_runs.pop_front().pid)

	var heard = Tones.read(_path("heard.wav"))
	var energy = Tones.level(heard).x * heard.size() / 48000
	assert_between(energy / (Tones.level(Tones.read(said)).x * 2), 0.4, 1.2)
	assert_gt(heard.size(), 3 * 48000)
	assert_eq(Tones.level(heard.slice(0, 2400)), Vector2.ZERO)


func test_a_bad_file_ends_the_demo_with_one_line():
	FileAccess.open(_path("words.wav"), FileAccess.WRITE).store_string("These are words.")
	var outcome = await _outcome(_launch(["--host", "--voice-in", _path("words.wav"), "--seconds", "1"]))
	assert_gt(outcome[0], 0)
	assert_string_contains(outcome[1], "not a WAV file")
	assert_eq(outcome[1].count("\n"), 1, outcome[1])


func test_the_list_names_a_speaker_until_the_mute_key_and_the_talk_key_explains_itself():
	var host = Duel.session(self)
	var voice = Duel.add(host, Voice.instantiate())
	host.host()
	var guest = Duel.session(self, null, {"player_name": "[b]Anna"})
	assert_eq(Duel.add(guest, Voice.instantiate()).use_files(Tones.write(_path("hum.wav"), 300, 30.0), ""), "")
	guest.join(host.listening_address)
	var list = voice.get_node("%Speakers")
	await wait_until(func(): return list.get_child_count() == 1, PATIENCE)
	assert_string_contains(list.get_child(0).text, "[b]Anna")

	_press(voice, "mute_voices")
	await wait_until(func(): return list.get_child_count() == 0, PATIENCE)
	assert_eq([list.get_child_count(), voice.is_muted(2)], [0, true])
	_press(voice, "talk")
	assert_string_contains(voice.get_node("%Notice").text, "No microphone")
