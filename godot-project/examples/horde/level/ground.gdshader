// Colours each facet of the ground: grass, rock where it is steep, and a road from the gate.
shader_type spatial;

uniform vec3 grass : source_color = vec3(0.2, 0.48, 0.35);
uniform vec3 dry_grass : source_color = vec3(0.38, 0.58, 0.3);
uniform vec3 rock : source_color = vec3(0.37, 0.4, 0.5);
uniform vec3 road : source_color = vec3(0.66, 0.53, 0.42);

varying vec3 place;
varying flat vec3 corner;
varying flat float level;

void vertex() {
	place = VERTEX;
	corner = VERTEX;
	level = NORMAL.y;
}

void fragment() {
	float shade = fract(sin(dot(corner.xz, vec2(12.99, 78.23)) + level * 90.0) * 437.585);
	float patch = 0.5 + 0.5 * sin(corner.x * 0.23 + sin(corner.z * 0.19) * 2.5);
	vec3 green = mix(grass, dry_grass, patch * 0.7 + shade * 0.3);
	float wobble = abs(fract(place.z * 0.21) - 0.5) * 1.4 + abs(fract(place.x * 0.37 + place.z * 0.13) - 0.5);
	bool is_road = abs(place.x) + wobble < 3.8 && place.z < 0.0 && place.y < 1.0;
	ALBEDO = level < 0.74 ? rock * (0.9 + shade * 0.2) : is_road ? road * (0.96 + shade * 0.07) : green;
	ROUGHNESS = 1.0;
	SPECULAR = 0.0;
}
