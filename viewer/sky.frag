in vec3 ray;

void main() { write_fragment(sky_radiance(normalize(ray)), 0.0, vec3(0.0)); }
