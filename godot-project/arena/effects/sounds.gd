class_name ArenaSounds
extends Node
## Plays the demo's sounds by name, from a fixed set of voices.

## The arguments of [method ArenaSynth.make] for each sound.
const RECIPES: Dictionary[StringName, Array] = {
	&"rifle": [0.13, 220.0, 50.0, 0.65, 0.45],
	&"rocket": [0.4, 140.0, 40.0, 0.7, 0.15],
	&"grenade": [0.15, 260.0, 110.0, 0.15, 0.2],
	&"shotgun": [0.38, 120.0, 35.0, 0.8, 0.3],
	&"sniper": [0.65, 900.0, 40.0, 0.6, 0.6],
	&"sticky": [0.16, 120.0, 420.0, 0.15, 0.2],
	&"explosion": [0.8, 70.0, 25.0, 0.75, 0.05],
	&"dash": [0.25, 200.0, 500.0, 0.92, 0.2],
	&"pad": [0.4, 150.0, 900.0, 0.1, 0.3],
	&"pickup": [0.22, 520.0, 1300.0, 0.0, 1.0],
	&"hit": [0.05, 1500.0, 1400.0, 0.0, 1.0],
	&"headshot": [0.14, 2300.0, 2300.0, 0.0, 1.0],
	&"kill": [0.35, 700.0, 1100.0, 0.0, 1.0],
	&"took": [0.4, 440.0, 880.0, 0.0, 1.0],
	&"dropped": [0.4, 520.0, 220.0, 0.0, 1.0],
	&"returned": [0.35, 660.0, 660.0, 0.0, 1.0],
	&"captured": [0.9, 520.0, 1560.0, 0.0, 1.0],
	&"hurt": [0.15, 130.0, 60.0, 0.3, 0.1],
}
const VOICES: int = 16
const VOLUME_DB: float = -12.0

var _sounds: Dictionary[StringName, AudioStreamWAV] = {}
var _voices: Array[AudioStreamPlayer3D] = []
var _feedback: AudioStreamPlayer = AudioStreamPlayer.new()


func _ready() -> void:
	_feedback.volume_db = VOLUME_DB
	add_child(_feedback)
	if ArenaMain.is_headless():
		return
	for sound: StringName in RECIPES:
		_sounds[sound] = ArenaSynth.make.callv(RECIPES[sound])
	for index: int in VOICES:
		var voice: AudioStreamPlayer3D = AudioStreamPlayer3D.new()
		voice.volume_db = VOLUME_DB
		voice.max_db = VOLUME_DB
		add_child(voice)
		_voices.append(voice)


## Plays a sound in the world, on the voice that has been used least lately.
func play_at(sound: StringName, at: Vector3) -> void:
	if _sounds.has(sound):
		var voice: AudioStreamPlayer3D = _voices.pop_front()
		_voices.append(voice)
		voice.stream = _sounds[sound]
		voice.position = at
		voice.pitch_scale = randf_range(0.94, 1.06)
		voice.play()


## Plays a sound that is meant for the player alone.
func play(sound: StringName) -> void:
	if _sounds.has(sound):
		_feedback.stream = _sounds[sound]
		_feedback.play()
