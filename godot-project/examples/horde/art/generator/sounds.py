"""The example's sounds: notes that glide and die away, mixed with noise."""

import math
import random
import struct
import wave

RATE = 16000
# For each note: seconds, the first and last pitch in hertz, and the share of noise.
SOUNDS = {
    "swing": [(0.2, 500, 150, 0.95)],
    "roll": [(0.3, 90, 160, 0.8)],
    "hit": [(0.12, 240, 60, 0.4)],
    "pop": [(0.12, 280, 760, 0.15)],
    "hurt": [(0.25, 170, 70, 0.3)],
    "coin": [(0.06, 1319, 1319, 0), (0.22, 1760, 1760, 0)],
    "zap": [(0.18, 1500, 300, 0.1)],
    "horn": [(0.35, 147, 147, 0.03), (1.1, 220, 218, 0.03)],
}


def write(path, notes):
    noise = random.Random(1)
    samples = []
    for seconds, first, last, share in notes:
        count = int(seconds * RATE)
        phase = hiss = 0
        for index in range(count):
            progress = index / count
            phase += math.tau * (first + (last - first) * progress) / RATE
            hiss += (noise.uniform(-2, 2) - hiss) * 0.25
            tone = math.sin(phase) * 0.7 + math.sin(phase * 2) * 0.2 + math.sin(phase * 3) * 0.1
            loudness = min(progress * 15, 1) * (1 - progress) ** 2
            samples.append(int((tone + (hiss - tone) * share) * loudness * 16000))
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(struct.pack(f"<{len(samples)}h", *samples))
