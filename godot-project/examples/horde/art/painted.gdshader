// Draws the generator's meshes. UV.x says how much a face glows, and UV.y whether it takes the dye.
shader_type spatial;

uniform vec3 dye : source_color = vec3(1.0);
uniform float flash = 0.0;
// How high it hops. Hundreds of imps are animated by this alone, with no script and no skeleton.
uniform float hop = 0.0;
// Radians a second.
uniform float spin = 0.0;

void vertex() {
	float beat = TIME * 9.0 + (NODE_POSITION_WORLD.x + NODE_POSITION_WORLD.z * 0.6) * 1.1;
	VERTEX.x += sin(beat) * VERTEX.y * hop;
	VERTEX.y += abs(cos(beat)) * hop * (1.0 + VERTEX.y) - VERTEX.y * hop * 0.5;
	mat2 turn = mat2(vec2(cos(TIME * spin), sin(TIME * spin)), vec2(-sin(TIME * spin), cos(TIME * spin)));
	VERTEX.xz = turn * VERTEX.xz;
	NORMAL.xz = turn * NORMAL.xz;
}

void fragment() {
	vec3 paint = OUTPUT_IS_SRGB ? COLOR.rgb : pow(COLOR.rgb, vec3(2.2));
	ALBEDO = paint * mix(vec3(1.0), dye, UV.y);
	float rim = pow(1.0 - clamp(dot(NORMAL, VIEW), 0.0, 1.0), 3.0);
	EMISSION = ALBEDO * (UV.x * 1.3 + rim * 0.3) + flash;
	ROUGHNESS = 0.8;
	SPECULAR = 0.2;
}
