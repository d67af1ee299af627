// A surface under the live sun and the baked light.
uniform highp sampler2D metal_rough_map;
uniform highp sampler2D emission_map;
uniform highp sampler2D normal_map;
uniform highp sampler2D gloss_response; // the tracer's albedo and grazing term, by view cosine and roughness
uniform float emission_scale;
uniform bool use_colors;
uniform bool see_through;

struct Look {
    vec3 base;
    float alpha;
    vec3 emission;
    vec3 normal;
    float roughness;
    float metalness;
};

// Unit directions on the surface in which u and v grow, and the normal.
mat3 uv_frame(vec2 uv, vec3 normal) {
    vec3 per_x = dFdx(world_position), per_y = dFdy(world_position);
    vec2 a = dFdx(uv), b = dFdy(uv);
    float turn = a.x * b.y < a.y * b.x ? -1.0 : 1.0;
    vec3 along_u = turn * (per_x * b.y - per_y * a.y), along_v = turn * (per_y * a.x - per_x * b.x);
    vec3 tangent = kiln_unit(along_u - normal * dot(along_u, normal)), bitangent = cross(normal, tangent);
    return mat3(tangent, dot(bitangent, along_v) < 0.0 ? -bitangent : bitangent, normal);
}

#ifdef HAS_DETAIL
uniform highp sampler2D detail_base;
uniform highp sampler2D detail_normal;
uniform highp sampler2D detail_roughness;
uniform KilnDetailPart detail;
uniform int detail_uv_set; // -1 for a part without detail

void apply_detail(inout Look look) {
    if (detail_uv_set < 0)
        return;
    vec2 uv = detail_uv_set == 1 ? uvs.zw : uvs.xy;
    float level = kiln_detail_level(detail_base, detail, dFdx(uv), dFdy(uv));
    KilnDetailSurface surface = kiln_detail_sample(detail_base, detail_normal, detail_roughness, detail, uv, level);
    look.base = surface.base;
    look.roughness = surface.roughness;
    look.normal = normalize(uv_frame(uvs.xy, look.normal) * surface.normal);
}
#endif

Look look_here(vec3 normal) {
    Look look = Look(material.base, material.alpha, material.emission, normal, material.roughness, material.metalness);
#ifdef HAS_DETAIL
    apply_detail(look);
#endif
    vec4 painted = paint(), metal_rough = read_map(metal_rough_map, METAL_ROUGH);
    look.base = use_colors ? look.base * painted.rgb : vec3(0.7);
    look.alpha = material.alphaMode == BLEND ? look.alpha * painted.a : 1.0;
    look.roughness = clamp(look.roughness * metal_rough.g, 0.0, 1.0);
    look.metalness = use_colors ? look.metalness * metal_rough.b : 0.0;
    look.emission *= emission_scale * read_map(emission_map, EMISSION).rgb;
    if (uv_sets[NORMALS] >= 0) {
        vec3 bent =
            (2.0 * read_map(normal_map, NORMALS).rgb - 1.0) * vec3(material.normalScale, -material.normalScale, 1.0);
        look.normal = normalize(uv_frame(map_place(NORMALS), look.normal) * vec3(bent.xy, max(bent.z, 1e-3)));
    }
    return look;
}

#ifdef HAS_LIGHTMAP
uniform highp sampler2DArray lightmap;
uniform highp sampler2DArray lightmap_directional;
uniform KilnLightmapBinding binding;
uniform KilnHours lightmap_hours;
uniform bool has_directional;
#endif
uniform bool use_lightmap;
uniform bool lightmap_has_sun;

vec3 baked_irradiance(vec3 unbent, vec3 normal) {
#ifdef HAS_LIGHTMAP
    if (use_lightmap) {
        vec3 light = kiln_lightmap_irradiance(lightmap, binding, lightmap_hours, covered_lightmap_uv);
        if (!has_directional || normal == unbent)
            return light;
        // Four coefficients are coarser than the irradiance, so they give only the change that the bending makes.
        vec3 bent =
            kiln_lightmap_directional(lightmap_directional, binding, lightmap_hours, covered_lightmap_uv, normal);
        vec3 plain =
            kiln_lightmap_directional(lightmap_directional, binding, lightmap_hours, covered_lightmap_uv, unbent);
        return light * min((bent + 1e-9) / (plain + 1e-9), 2.0);
    }
#endif
    return ambient_irradiance(covered_position, normal);
}

#ifdef HAS_REFLECTIONS
uniform highp sampler2DArray cubes;
uniform highp usampler2D cube_records;
uniform KilnHours cube_hours;
uniform bool use_reflections;
#endif

// A rough lobe is nearly the diffuse one, whose light is known at this very point.
vec3 mirrored_radiance(vec3 direction, float roughness, vec3 irradiance) {
    vec3 diffuse = irradiance / PI;
#ifdef HAS_REFLECTIONS
    float rough_share = smoothstep(0.35, 0.65, roughness);
    if (use_reflections && rough_share < 1.0)
        return mix(
            kiln_reflection_radiance(cubes, cube_records, cube_hours, covered_position, direction, roughness, diffuse),
            diffuse, rough_share);
#endif
    return diffuse;
}

// GGX times the light's cosine, without Fresnel's term.
float highlight(vec3 normal, vec3 view, vec3 toward, float roughness) {
    float a2 = kiln_squared(kiln_squared(max(roughness, 0.08)));
    float lit = max(dot(normal, toward), 0.0), seen = max(dot(normal, view), 1e-3);
    float facets = a2 / (PI * kiln_squared(mix(1.0, a2, kiln_squared(dot(normal, kiln_unit(view + toward))))));
    return facets * lit * 0.5 / (lit * sqrt(mix(seen * seen, 1.0, a2)) + seen * sqrt(mix(lit * lit, 1.0, a2)));
}

void main() {
    vec3 view = normalize(eye - world_position), face = kiln_unit(cross(dFdx(world_position), dFdy(world_position)));
    face = dot(face, view) < 0.0 ? -face : face;
    vec3 unbent = dot(smooth_normal, smooth_normal) > 0.0 ? normalize(smooth_normal) : face;
    unbent = dot(unbent, face) < 0.0 ? -unbent : unbent;
    Look look = look_here(unbent);

    vec2 response =
        textureLod(gloss_response, (vec2(abs(dot(look.normal, view)), look.roughness) * 31.0 + 0.5) / 32.0, 0.0).rg;
    vec3 dielectric = material.specular * material.specularWeight, head_on = mix(dielectric, look.base, look.metalness);
    float dielectric_edge = kiln_largest(dielectric) > 0.0 ? material.specularWeight : 0.0;
    vec3 edge_on = vec3(mix(dielectric_edge, 1.0, look.metalness)), gain = 1.0 + head_on * (1.0 / response.x - 1.0);
    vec3 gloss = mix(head_on, edge_on, pow(response.y, 5.0)) * gain * response.x;
    vec3 entering = look.base * (1.0 - look.metalness) *
                    (1.0 - mix(dielectric, vec3(dielectric_edge), pow(response.y, 5.0)) * response.x);
    vec3 diffuse = entering * (1.0 - material.transmission);

    vec3 irradiance = baked_irradiance(unbent, look.normal);
    vec3 radiance = look.emission + diffuse * irradiance / PI;
    if (kiln_largest(gloss) > 0.0)
        radiance += gloss * mirrored_radiance(reflect(-view, look.normal), look.roughness, irradiance);
    for (int i = 0; i <= directional_lamp_count && !(use_lightmap && lightmap_has_sun); i++) {
        KilnSun light = sun;
        if (i > 0)
            light = directional_lamps[i - 1];
        vec3 toward = light.direction;
        float facing = dot(look.normal, toward);
        if (facing <= 0.0)
            continue;
        vec3 fresnel = mix(head_on, edge_on, pow(1.0 - kiln_saturate(dot(view, kiln_unit(view + toward))), 5.0));
        radiance += (diffuse * facing / PI + fresnel * gain * highlight(look.normal, view, toward, look.roughness)) *
                    light.irradiance * light_past_sphere(toward, covered_position) *
                    light_past_scene(i, toward, covered_position, face, 0.0);
    }
    write_fragment(material.unlit ? look.base : radiance, distance(eye, world_position), unbent);
    if (see_through)
        fragment = look.alpha * vec4(fragment.rgb, 1.0 - material.transmission * kiln_sum(entering) / 3.0);
}
