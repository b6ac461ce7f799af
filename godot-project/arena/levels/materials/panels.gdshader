// Draws metre panels on any surface without a texture or UVs, so that size and distance are easy to judge.
shader_type spatial;

uniform vec3 wall_color : source_color = vec3(0.5);
uniform vec3 floor_color : source_color = vec3(0.6);
uniform float panel_size = 2.0;
// A pattern fixed in the world would slide over a platform.
uniform bool moves = false;

varying vec3 place;
varying vec3 facing;

void vertex() {
	place = moves ? VERTEX : (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	facing = moves ? NORMAL : MODEL_NORMAL_MATRIX * NORMAL;
}

void fragment() {
	vec3 side = abs(normalize(facing));
	bool is_level = side.y > 0.6;
	vec2 uv = (is_level ? place.xz : (side.x > side.z ? place.zy : place.xy)) / panel_size + 0.003;
	vec2 blur = fwidth(uv);
	vec2 seams = smoothstep(0.488 - blur, 0.488 + blur, abs(fract(uv) - 0.5));
	float nearness = 1.0 - smoothstep(0.02, 0.12, max(blur.x, blur.y));
	float wear = fract(sin(dot(floor(uv), vec2(12.9898, 78.233))) * 437.585);
	// Darker feet stand in for ambient occlusion.
	float foot = is_level || moves ? 1.0 : mix(0.62, 1.0, smoothstep(0.0, 1.6, abs(place.y)));
	ALBEDO = (is_level ? floor_color : wall_color) * (0.94 + 0.1 * wear) * foot;
	ALBEDO *= 1.0 - 0.3 * max(seams.x, seams.y) * nearness;
	ROUGHNESS = 0.85;
	SPECULAR = 0.2;
}
