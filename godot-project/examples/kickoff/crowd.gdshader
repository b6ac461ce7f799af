// Rows of seats, most with a spectator in a team's colour.
shader_type spatial;

varying vec3 place;
varying vec2 seats;

void vertex() {
	seats = VERTEX.xy * 1.1;
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
}

void fragment() {
	float chance = fract(sin(dot(floor(seats), vec2(12.99, 78.23))) * 43758.5);
	vec2 within = fract(seats) - vec2(0.5, 0.45 + 0.1 * sin(TIME * 5.0 + chance * 40.0));
	vec3 team = place.z + (chance - 0.5) * 50.0 < 0.0 ? vec3(0.08, 0.3, 0.9) : vec3(0.95, 0.3, 0.04);
	vec3 shirt = mix(team, vec3(0.7), fract(chance * 7.0) * 0.6) * 0.55;
	ALBEDO = mix(vec3(0.11, 0.12, 0.2), shirt, step(length(within), 0.33) * step(0.2, fract(chance * 31.0)));
	EMISSION = ALBEDO * 0.25;
	ROUGHNESS = 1.0;
}
