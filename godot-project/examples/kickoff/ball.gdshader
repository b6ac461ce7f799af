// A dark patch at each corner of an icosahedron, which shows the ball's spin.
shader_type spatial;

varying vec3 outward;

void vertex() {
	outward = VERTEX;
}

void fragment() {
	vec3 way = abs(normalize(outward));
	vec3 corner = normalize(vec3(0.0, 1.0, 1.618));
	float nearest = max(dot(way, corner), max(dot(way, corner.yzx), dot(way, corner.zxy)));
	ALBEDO = mix(vec3(0.92), vec3(0.02, 0.025, 0.05), smoothstep(0.94, 0.944, nearest));
	ROUGHNESS = 0.35;
}
