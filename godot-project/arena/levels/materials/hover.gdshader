// Spins and bobs a pickup on the GPU, so that it needs no script.
shader_type spatial;

uniform vec3 color : source_color = vec3(1.0);

void vertex() {
	mat2 turn = mat2(vec2(cos(TIME * 2.0), sin(TIME * 2.0)), vec2(-sin(TIME * 2.0), cos(TIME * 2.0)));
	VERTEX.xz = turn * VERTEX.xz;
	NORMAL.xz = turn * NORMAL.xz;
	VERTEX.y += 0.08 * sin(TIME * 3.0);
}

void fragment() {
	ALBEDO = color;
	EMISSION = color * 0.7;
}
