// Rising bands of light, for the column over a jump pad or a teleporter.
shader_type spatial;
render_mode unshaded, blend_add, cull_disabled, depth_draw_never, fog_disabled;

uniform vec3 color : source_color = vec3(1.0);
uniform float height = 2.0;

varying float rise;

void vertex() {
	rise = VERTEX.y / height + 0.5;
}

void fragment() {
	ALBEDO = color;
	ALPHA = clamp(1.0 - rise, 0.0, 1.0) * (0.3 + 0.5 * smoothstep(0.6, 1.0, sin(rise * 22.0 - TIME * 7.0)));
}
