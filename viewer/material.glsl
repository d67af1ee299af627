// A part's material, and what mesh.vert hands on.
const int OPAQUE = 0, MASK = 1, BLEND = 2;
const int BASE = 0, METAL_ROUGH = 1, EMISSION = 2, NORMALS = 3;

struct Material {
    vec3 base;
    float alpha;
    int alphaMode;
    float alphaCutoff;
    vec3 emission;
    float roughness;
    float metalness;
    vec3 specular;
    float specularWeight;
    float transmission;
    float normalScale;
    bool vertexColors;
    bool alphaOnly;
    bool unlit;
};

uniform Material material;
uniform ivec4 uv_sets; // of each map; -1 where there is none
uniform mat3x2 uv_matrices[4];
uniform highp sampler2D base_map;

in vec3 world_position;
centroid in vec3 covered_position; // stays on the triangle where it covers only part of a pixel
centroid in vec2 covered_lightmap_uv;
centroid in vec3 smooth_normal;
in vec4 uvs;
in vec4 vertex_color;

vec2 map_place(int map) { return uv_matrices[map] * vec3(uv_sets[map] == 1 ? uvs.zw : uvs.xy, 1.0); }
vec4 read_map(highp sampler2D image, int map) { return uv_sets[map] < 0 ? vec4(1.0) : texture(image, map_place(map)); }

// What multiplies the material's colour and alpha.
vec4 paint() {
    vec4 painted = read_map(base_map, BASE) * (material.vertexColors ? vertex_color : vec4(1.0));
    return material.alphaOnly ? vec4(1.0, 1.0, 1.0, painted.a) : painted;
}
