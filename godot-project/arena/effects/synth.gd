class_name ArenaSynth
extends RefCounted
## Makes the demo's sounds, each a gliding tone mixed with filtered noise under a decay.

const RATE: int = 22050
const PEAK: float = 26000.0
const ATTACK_SAMPLES: float = 24.0


## [param noise] is the noise's share of the mix, and [param brightness] opens its filter. Both run from 0 to 1.
static func make(seconds: float, from_hz: float, to_hz: float, noise: float, brightness: float) -> AudioStreamWAV:
	var count: int = int(seconds * RATE)
	var samples: PackedByteArray = []
	samples.resize(count * 2)
	var phase: float = 0.0
	var hiss: float = 0.0
	for index: int in count:
		var progress: float = float(index) / count
		phase += TAU * lerpf(from_hz, to_hz, progress) / RATE
		hiss = lerpf(hiss, randf_range(-1.0, 1.0), brightness)
		var loudness: float = minf(index / ATTACK_SAMPLES, 1.0) * pow(1.0 - progress, 3.0)
		# Filtering takes power from the noise, and the square root gives it back.
		var sample: float = lerpf(sin(phase), hiss / sqrt(brightness), noise) * loudness
		samples.encode_s16(index * 2, int(clampf(sample, -1.0, 1.0) * PEAK))
	var sound: AudioStreamWAV = AudioStreamWAV.new()
	sound.format = AudioStreamWAV.FORMAT_16_BITS
	sound.mix_rate = RATE
	sound.data = samples
	return sound
