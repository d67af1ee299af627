layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in vec2 uv0;
layout(location = 3) in vec2 uv1;
layout(location = 4) in vec4 color;
layout(location = 5) in vec2 lightmap_uv;
layout(location = 6) in float chart_number;

uniform mat4x3 placement;

invariant gl_Position; // the colour pass draws only at the depths of the pass before it
out vec3 world_position;
centroid out vec3 covered_position;
centroid out vec2 covered_lightmap_uv;
centroid out vec3 smooth_normal;
out vec4 uvs;
out vec4 vertex_color;
#ifdef INSPECT
out vec2 centred_lightmap_uv;
flat out float chart;
#endif

void main() {
    mat3 m = mat3(placement);
    covered_position = world_position = placement * vec4(position, 1.0);
    smooth_normal = kiln_unit(mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])) * normal);
    uvs = vec4(uv0, uv1);
    covered_lightmap_uv = lightmap_uv;
    vertex_color = color;
#ifdef INSPECT
    centred_lightmap_uv = lightmap_uv;
    chart = chart_number;
#endif
    gl_Position = project(world_position);
}
