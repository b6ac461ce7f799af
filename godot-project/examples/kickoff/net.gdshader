// Netting in the colour of the nearer goal, which fades with height.
shader_type spatial;
render_mode unshaded, shadows_disabled;

varying vec3 place;
varying vec3 facing;

void vertex() {
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	facing = abs(MODEL_NORMAL_MATRIX * NORMAL);
}

void fragment() {
	vec2 flat_place = facing.y > 0.5 ? place.xz : vec2(facing.x > 0.9 ? place.z : place.x, place.y);
	vec2 thread = abs(fract(flat_place) - 0.5) / max(fwidth(flat_place), 0.02);
	ALBEDO = mix(vec3(0.15, 0.5, 1.0), vec3(1.0, 0.4, 0.08), smoothstep(-8.0, 8.0, place.z));
	ALPHA = (0.06 + 0.5 * (1.0 - min(min(thread.x, thread.y), 1.0))) * (1.0 - smoothstep(3.0, 12.0, place.y));
}
