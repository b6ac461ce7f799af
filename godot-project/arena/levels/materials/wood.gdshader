// Draws planks with a grain on any surface, so that players can tell what a sniper rifle goes through.
shader_type spatial;

uniform vec3 color : source_color = vec3(0.72, 0.47, 0.24);
uniform float plank_width = 0.25;

varying vec3 place;
varying vec3 facing;

void vertex() {
	place = VERTEX;
	facing = NORMAL;
}

void fragment() {
	vec3 side = abs(normalize(facing));
	vec2 uv = (side.y > 0.6 ? place.xz : (side.x > side.z ? place.zy : place.xy)) / plank_width + 0.003;
	float blur = fwidth(uv.y);
	float nearness = 1.0 - smoothstep(0.1, 0.5, blur);
	float plank = fract(sin(floor(uv.y) * 78.233 + 1.0) * 437.585);
	float seam = smoothstep(0.46 - blur, 0.46 + blur, abs(fract(uv.y) - 0.5));
	float grain = sin(uv.y * 28.0 + 2.5 * sin(uv.x * 0.9 + plank * 20.0)) * (1.0 - smoothstep(0.03, 0.12, blur));
	ALBEDO = color * (0.8 + 0.35 * plank + 0.07 * grain) * (1.0 - 0.6 * seam * nearness);
	ROUGHNESS = 0.9;
	SPECULAR = 0.1;
}
