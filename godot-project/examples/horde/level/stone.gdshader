// Lays courses of stone over any shape, by its place in the level.
shader_type spatial;

uniform vec3 light_stone : source_color = vec3(0.66, 0.64, 0.61);
uniform vec3 dark_stone : source_color = vec3(0.5, 0.52, 0.56);

varying vec3 place;
varying vec3 facing;

void vertex() {
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
	facing = abs(MODEL_NORMAL_MATRIX * NORMAL);
}

void fragment() {
	vec2 wall = vec2(facing.x > facing.z + 0.01 ? place.z : place.x, place.y);
	vec2 at = facing.y > 0.6 ? place.xz / vec2(1.5, 1.0) : wall / vec2(1.2, 0.5);
	at.x += floor(at.y) * 0.5;
	float shade = fract(sin(dot(floor(at), vec2(12.99, 78.23))) * 437.585);
	vec2 edge = 0.5 - abs(fract(at) - 0.5);
	float joint = smoothstep(0.0, 0.035, min(edge.x * 1.6, edge.y));
	ALBEDO = mix(dark_stone, light_stone, shade) * mix(0.74, 1.0, joint);
	ALBEDO *= mix(0.72, 1.0, smoothstep(0.0, 1.4, place.y + facing.y));
	ROUGHNESS = 1.0;
	SPECULAR = 0.1;
}
