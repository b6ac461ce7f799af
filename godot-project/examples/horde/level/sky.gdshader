// Dusk, with a moon and the first stars.
shader_type sky;

uniform vec3 zenith : source_color = vec3(0.12, 0.13, 0.36);
uniform vec3 middle : source_color = vec3(0.5, 0.33, 0.6);
uniform vec3 horizon : source_color = vec3(1.0, 0.62, 0.48);

void sky() {
	COLOR = mix(mix(horizon, middle, smoothstep(0.05, 0.3, EYEDIR.y)), zenith, smoothstep(0.2, 0.6, EYEDIR.y));
	vec3 cell = EYEDIR * 90.0;
	float star = step(0.985, fract(sin(dot(floor(cell), vec3(12.99, 78.23, 37.72))) * 437.585));
	COLOR += star * smoothstep(0.25, 0.1, length(fract(cell) - 0.5)) * smoothstep(0.2, 0.45, EYEDIR.y);
	float from_moon = distance(EYEDIR, normalize(vec3(-0.42, 0.25, -0.85)));
	COLOR += vec3(1.0, 0.93, 0.8) * (smoothstep(0.037, 0.035, from_moon) * 0.55 + smoothstep(0.25, 0.0, from_moon) * 0.1);
}
