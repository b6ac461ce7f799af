// The trail of a swing. Its edge crosses from right to left as `sweep` goes to 1, and it has faded at 2.
shader_type spatial;
render_mode unshaded, cull_disabled, shadows_disabled;

uniform float sweep = 2.0;

void fragment() {
	vec2 at = UV * 2.0 - 1.0;
	float along = 0.5 - atan(at.x, -at.y) / 3.6;
	float age = sweep * 1.4 - along;
	float inner = 0.96 - 0.5 * sin(clamp(along, 0.0, 1.0) * PI);
	float band = smoothstep(inner, 0.96, length(at)) * step(length(at), 0.96) * step(abs(along - 0.5), 0.5);
	ALBEDO = mix(vec3(0.35, 0.8, 1.0), vec3(1.0), band);
	ALPHA = sqrt(band) * step(0.0, age) * clamp(1.7 - age, 0.0, 1.0);
}
