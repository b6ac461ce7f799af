// Waves a flag's cloth on the GPU, and gives it a chevron. The mesh's U runs from the pole to the free end.
shader_type spatial;
render_mode cull_disabled;

uniform vec3 color : source_color = vec3(1.0);

varying float fold;

void vertex() {
	fold = sin(UV.x * 7.0 + UV.y * 1.5 - TIME * 6.0);
	VERTEX.x += 0.09 * UV.x * fold;
}

void fragment() {
	float chevron = step(abs(UV.x + abs(UV.y - 0.5) * 0.5 - 0.55), 0.07);
	ALBEDO = mix(color, vec3(1.0), chevron) * (0.85 + 0.15 * fold);
	EMISSION = ALBEDO * 0.5;
}
