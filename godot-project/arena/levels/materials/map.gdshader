// Makes a bare map readable: faceted whatever its normals, ruled in metres, and tinted by slope and height.
shader_type spatial;
render_mode cull_disabled;

varying vec3 place;

void vertex() {
	place = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz;
}

void fragment() {
	NORMAL = normalize(cross(dFdx(VERTEX), dFdy(VERTEX)));
	NORMAL *= sign(dot(NORMAL, VIEW));
	vec3 side = abs(mat3(INV_VIEW_MATRIX) * NORMAL);
	vec2 uv = (side.y > 0.6 ? place.xz : (side.x > side.z ? place.zy : place.xy)) + 0.01;
	vec2 blur = fwidth(uv);
	vec2 seams = smoothstep(0.485 - blur, 0.485 + blur, abs(fract(uv) - 0.5));
	float nearness = 1.0 - smoothstep(0.03, 0.15, max(blur.x, blur.y));
	vec3 wall = mix(vec3(0.78, 0.6, 0.44), vec3(0.42, 0.6, 0.68), 0.5 + 0.5 * sin(place.y * 0.45));
	ALBEDO = mix(wall * (0.8 + 0.2 * side.x), vec3(0.56, 0.58, 0.62), smoothstep(0.5, 0.8, side.y));
	ALBEDO *= 1.0 - 0.22 * max(seams.x, seams.y) * nearness;
	// The sun does not reach indoors, and a map brings no lamps.
	EMISSION = ALBEDO * (0.3 + 0.25 * abs(dot(NORMAL, VIEW)));
	ROUGHNESS = 0.9;
}
