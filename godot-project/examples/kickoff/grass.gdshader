// Mown stripes and the pitch's lines, from the place in the world.
shader_type spatial;

uniform vec3 dark : source_color = vec3(0.16, 0.42, 0.2);
uniform vec3 light : source_color = vec3(0.2, 0.49, 0.24);
uniform vec3 blue : source_color = vec3(0.13, 0.45, 1.0);
uniform vec3 orange : source_color = vec3(1.0, 0.47, 0.1);

varying vec2 place;

float line(float distance) {
	return 1.0 - smoothstep(0.13, 0.13 + fwidth(distance) * 1.5, abs(distance));
}

void vertex() {
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xz;
}

void fragment() {
	vec2 half = abs(place);
	vec3 grass = mix(dark, light, step(0.5, fract(place.y / 9.0)));
	vec3 team = place.y < 0.0 ? blue : orange;
	float box = max(half.x - 14.0, 26.0 - half.y);
	float lines = max(max(line(place.y), line(length(place) - 8.0)), max(line(box), line(half.y - 36.0)));
	grass = mix(grass, team, box < 0.0 ? 0.45 : 0.0);
	ALBEDO = mix(grass, vec3(0.85), lines);
	ROUGHNESS = 0.95;
	SPECULAR = 0.1;
}
