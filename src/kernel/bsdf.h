/* The surface model, in a frame where the shading normal is +Z and the view lies above the surface.
 *
 * A clear coat lies over a mix of metal, smooth glass and an opaque dielectric (gloss over diffuse and sheen).
 * Each layer passes on only what it does not reflect toward this view, so no material gains light. */
#pragma once

#include "kernel/bsdf_fresnel.h"
#include "kernel/bsdf_ggx.h"
#include "kernel/material.h"

enum k_lobe {
    K_LOBE_GLOSS = 1 << 0,
    K_LOBE_COAT = 1 << 1,
    K_LOBE_SHEEN = 1 << 2,
    K_LOBE_FILM = 1 << 3, /* a thin film, or a Fresnel power other than 5 */
    K_LOBE_GLASS = 1 << 4
};

#define K_COAT_REFLECTANCE 0.04f
#define K_SHEEN_ALBEDO 0.03f /* about right where there is much sheen, at grazing views */

/* Reflects mix(head_on, edge_on, (1 - view . facet)^5). */
typedef struct k_schlick {
    vec3 head_on, edge_on;
} k_schlick;

typedef struct k_bsdf {
    vec3 diffuse;                     /* the albedo of an exactly Lambertian lobe */
    float gloss_weight, glass_weight; /* roughly the albedo of the other two groups; 0 when absent */

    uint32_t lobes;
    vec3 view;
    k_schlick specular;
    float alpha, coat, coat_alpha;
    vec3 sheen;
    float coat_chance, sheen_chance; /* within the gloss group */
    vec3 glass_tint;
    float ior, dispersion;
    bool entering, thin;
} k_bsdf;

typedef struct k_glass_event {
    vec3 direction, weight;
    bool crossed;
} k_glass_event;

#ifndef __OPENCL_C_VERSION__
/* The lobes that a material can have at any point; 0 for pure Lambert. */
static inline uint32_t k_material_lobes(const k_material *m) {
    bool film = m->thin_film > 0 && m->thin_film_amount > 0;
    bool gloss = film || m->metalness > 0 || (m->specular_weight > 0 && v3_largest(m->specular) > 0);
    bool other_power = m->fresnel_power > 0 && m->fresnel_power != 5;
    return (gloss ? K_LOBE_GLOSS : 0) | (m->clearcoat > 0 ? K_LOBE_COAT : 0) | (m->sheen > 0 ? K_LOBE_SHEEN : 0) |
           (film || (gloss && other_power) ? K_LOBE_FILM : 0) | (m->transmission > 0 ? K_LOBE_GLASS : 0);
}
#endif

K_INLINE float k_usable_roughness(float roughness, float least) {
    return clampf(maxf(roughness, least), K_LEAST_ROUGHNESS, 1.0f);
}

K_INLINE float k_coat_reflectance(float grazing) { return mixf(K_COAT_REFLECTANCE, 1.0f, k_fifth_power(grazing)); }

K_INLINE float k_coat_albedo(float coat, float cosine, float roughness) {
    k_ggx_response response = k_ggx_respond(cosine, roughness);
    return coat * response.albedo * k_coat_reflectance(response.grazing);
}

K_INLINE vec3 k_schlick_at(k_schlick curve, float grazing) {
    return v3_mix(curve.head_on, curve.edge_on, k_fifth_power(grazing));
}

/* A black reflectance head on means none at any angle. */
K_INLINE k_schlick k_schlick_from(vec3 head_on, float weight) {
    k_schlick curve = {v3_scale(head_on, weight), v3_all(v3_largest(head_on) > 0.0f ? weight : 0.0f)};
    return curve;
}

/* Moves one end of the curve so that, at this view's grazing angle, it reflects what another power would. */
K_INLINE k_schlick k_schlick_with_power(k_schlick curve, float grazing, float power) {
    float has = k_fifth_power(grazing), wants = powf(grazing, power);
    if (wants > has)
        curve.head_on = v3_mix(curve.head_on, curve.edge_on, (wants - has) / (1.0f - has));
    else if (wants < has)
        curve.edge_on = v3_mix(curve.head_on, curve.edge_on, wants / has);
    return curve;
}

K_INLINE k_schlick k_schlick_toward(k_schlick curve, vec3 reflectance, float amount) {
    k_schlick moved = {v3_mix(curve.head_on, reflectance, amount), v3_mix(curve.edge_on, reflectance, amount)};
    return moved;
}

K_INLINE void k_apply_film(K_GLOBAL const k_material *m, float metalness, float cosine, float grazing,
                           k_schlick *dielectric, k_schlick *metal) {
    vec3 color = metal->head_on;
    if (m->fresnel_power > 0.0f && m->fresnel_power != 5.0f) {
        *dielectric = k_schlick_with_power(*dielectric, grazing, m->fresnel_power);
        *metal = k_schlick_with_power(*metal, grazing, m->fresnel_power);
    }
    if (m->thin_film <= 0.0f || m->thin_film_amount <= 0.0f)
        return;
    vec3 substrate = metalness < 0.5f
                         ? v3_all(maxf(m->ior, 1.0f))
                         : v3(k_ior_reflecting(color.x), k_ior_reflecting(color.y), k_ior_reflecting(color.z));
    vec3 film = k_film_reflectance(cosine, m->thin_film, maxf(m->thin_film_ior, 1.0f), substrate);
    *dielectric = k_schlick_toward(*dielectric, film, saturate(m->thin_film_amount));
    *metal = k_schlick_toward(*metal, film, saturate(m->thin_film_amount));
}

/* Adds a share of a curve to the specular lobe, brightened by what would scatter between facets more than once.
 * Returns the albedo of the whole curve. */
K_INLINE vec3 k_add_specular(k_bsdf *b, k_schlick curve, float share, k_ggx_response response) {
    vec3 gain = v3_madd(v3_all(1.0f), curve.head_on, 1.0f / response.albedo - 1.0f);
    k_schlick whole = {v3_mul(curve.head_on, gain), v3_mul(curve.edge_on, gain)};
    b->specular.head_on = v3_madd(b->specular.head_on, whole.head_on, share);
    b->specular.edge_on = v3_madd(b->specular.edge_on, whole.edge_on, share);
    vec3 albedo = v3_scale(k_schlick_at(whole, response.grazing), response.albedo);
    b->gloss_weight += share * v3_largest(albedo);
    return albedo;
}

K_INLINE vec3 k_crossing_tint(K_GLOBAL const k_material *m, vec3 base, bool entering) {
    vec3 tint = v3_saturate(base);
    if (!(m->flags & (K_THIN_GLASS | K_TINT_ON_ENTRY)))
        tint = v3(sqrtf(tint.x), sqrtf(tint.y), sqrtf(tint.z));
    else if (!(m->flags & K_THIN_GLASS) && !entering)
        tint = v3_all(1.0f);
    return v3_mul(tint, v3_saturate(m->refraction_tint));
}

/* `lobes` holds at least the material's; where it is a constant, the other lobes' code folds away. */
K_INLINE k_bsdf k_bsdf_at(K_GLOBAL const k_material *m, const k_look *look, vec3 view, bool entering,
                          float least_roughness, uint32_t lobes) {
    vec3 base = v3_saturate(look->base);
    k_bsdf b = {.lobes = lobes, .view = view, .alpha = 1.0f, .coat_alpha = 1.0f, .ior = 1.0f, .entering = entering};
    float coat_albedo = 0.0f, sheen_albedo = 0.0f;
    if (lobes & K_LOBE_COAT && look->clearcoat > 0.0f) {
        float roughness = k_usable_roughness(look->clearcoat_roughness, least_roughness);
        b.coat = minf(look->clearcoat, 1.0f);
        b.coat_alpha = squared(roughness);
        coat_albedo = k_coat_albedo(b.coat, view.z, roughness);
    }
    float metalness = lobes & K_LOBE_GLOSS ? saturate(look->metalness) : 0.0f;
    float opaque = (1.0f - coat_albedo) * (1.0f - metalness);
    if (lobes & K_LOBE_GLASS && look->transmission > 0.0f) {
        b.glass_weight = opaque * minf(look->transmission, 1.0f);
        b.glass_tint = k_crossing_tint(m, base, entering);
        b.ior = m->ior;
        b.dispersion = m->dispersion;
        b.thin = (m->flags & K_THIN_GLASS) != 0;
        opaque -= b.glass_weight;
    }
    b.diffuse = v3_scale(base, opaque * (1.0f - saturate(look->subsurface) * (1.0f - saturate(look->transmission))));
    if (lobes & K_LOBE_GLOSS) {
        float roughness = k_usable_roughness(look->roughness, least_roughness);
        k_ggx_response response = k_ggx_respond(view.z, roughness);
        k_schlick dielectric = k_schlick_from(v3_saturate(look->specular), saturate(look->specular_weight));
        k_schlick metal = k_schlick_from(base, 1.0f);
        if (lobes & K_LOBE_FILM)
            k_apply_film(m, metalness, view.z, response.grazing, &dielectric, &metal);
        b.alpha = squared(roughness);
        b.diffuse =
            v3_mul(b.diffuse, v3_saturate(v3_sub(v3_all(1.0f), k_add_specular(&b, dielectric, opaque, response))));
        if (metalness > 0.0f)
            k_add_specular(&b, metal, (1.0f - coat_albedo) * metalness, response);
    }
    if (lobes & K_LOBE_SHEEN) {
        b.sheen = v3_scale(b.diffuse, saturate(m->sheen * squared(squared(1.0f - view.z))));
        b.diffuse = v3_sub(b.diffuse, b.sheen);
        sheen_albedo = K_SHEEN_ALBEDO * v3_largest(b.sheen);
    }
    if (lobes & (K_LOBE_COAT | K_LOBE_SHEEN) && coat_albedo + sheen_albedo > 0.0f) {
        b.gloss_weight += coat_albedo + sheen_albedo;
        b.coat_chance = coat_albedo / b.gloss_weight;
        b.sheen_chance = sheen_albedo / b.gloss_weight;
    }
    return b;
}

/* The specular, coat and sheen lobes times the light's cosine, and the density of k_gloss_sample(). */
K_INLINE vec3 k_gloss_eval(const k_bsdf *b, vec3 light, float *pdf) {
    vec3 sum = v3_all(0.0f);
    *pdf = 0.0f;
    if (!(b->lobes & (K_LOBE_GLOSS | K_LOBE_COAT | K_LOBE_SHEEN)) || light.z <= 0.0f || b->gloss_weight <= 0.0f)
        return sum;
    vec3 facet = v3_unit(v3_add(b->view, light));
    float grazing = saturate(1.0f - v3_dot(b->view, facet)), density;
    if (b->lobes & K_LOBE_GLOSS) {
        sum = v3_scale(k_schlick_at(b->specular, grazing), k_ggx_eval(b->view, light, facet, b->alpha, &density));
        *pdf = maxf(1.0f - b->coat_chance - b->sheen_chance, 0.0f) * density;
    }
    if (b->lobes & K_LOBE_COAT && b->coat > 0.0f) {
        float lobe = k_ggx_eval(b->view, light, facet, b->coat_alpha, &density);
        sum = v3_add(sum, v3_all(b->coat * k_coat_reflectance(grazing) * lobe));
        *pdf += b->coat_chance * density;
    }
    if (b->lobes & K_LOBE_SHEEN) {
        sum = v3_madd(sum, b->sheen, k_fifth_power(saturate(1.0f - facet.z)) * light.z * (1.0f / PI_F));
        *pdf += b->sheen_chance * (0.5f / PI_F);
    }
    return sum;
}

/* `u` and `pick` are uniform in [0, 1). A direction with z <= 0 is lost. */
K_INLINE vec3 k_gloss_sample(const k_bsdf *b, vec2 u, float pick) {
    if (b->lobes & K_LOBE_SHEEN && pick < b->sheen_chance)
        return k_ring_point(1.0f - u.y, u.x);
    bool coat = b->lobes & K_LOBE_COAT && pick < b->sheen_chance + b->coat_chance;
    return k_ggx_sample(b->view, coat ? b->coat_alpha : b->alpha, u);
}

/* Mirrors or crosses, by Fresnel's chances. `colour` (0 to 2) picks the index of dispersive glass. The weight is the
 * glass's share of the surface, tinted on a crossing; radiance is not scaled by the change of index. */
K_INLINE k_glass_event k_glass_sample(const k_bsdf *b, float u, uint32_t colour) {
    float ior = maxf(b->ior + b->dispersion * v3_axis(v3(-0.016f, 0.0f, 0.022f), colour), 1.0f);
    float eta = b->entering || b->thin ? ior : 1.0f / ior;
    k_glass_event event = {v3(-b->view.x, -b->view.y, b->view.z), v3_all(b->glass_weight), false};
    if (u < k_fresnel(b->view.z, eta))
        return event;
    event.direction =
        b->thin ? v3_neg(b->view) : v3(-b->view.x / eta, -b->view.y / eta, -k_refracted_cosine(b->view.z, eta));
    event.weight = v3_scale(b->glass_tint, b->glass_weight);
    event.crossed = true;
    return event;
}

/* What a shadow ray keeps at one face. It does not bend, so at the far face of a pane `cosine` is still the angle in
 * air. Light that reflects within the pane is left to sampled paths. */
K_INLINE vec3 k_glass_shadow(K_GLOBAL const k_material *m, const k_look *look, float cosine, bool entering) {
    float share = saturate(look->transmission) * (1.0f - saturate(look->metalness));
    if (look->clearcoat > 0.0f)
        share *= 1.0f - k_coat_albedo(minf(look->clearcoat, 1.0f), cosine,
                                      k_usable_roughness(look->clearcoat_roughness, 0.0f));
    return v3_scale(k_crossing_tint(m, look->base, entering), share * (1.0f - k_fresnel(cosine, maxf(m->ior, 1.0f))));
}
