#include "bake/probes/adaptive/surroundings.h"

/* In units. A surface counts in full where it has OPEN in front of it. What lies between two backs THIN apart is the
 * inside of a solid; a wider space may be a room whose walls face outward. Below land there is nothing for DEEP. */
static const float OPEN = 0.3f, THIN = 1, DEEP = 10;
enum { UP = 2, DOWN = 3 };

vec3 air_ray_direction(uint32_t ray) {
    /* At right angles, and a little askew to what people model. */
    static const vec3 AXES[3] = {
        {0.9924f, 0.0868f, -0.0872f}, {-0.0793f, 0.9931f, 0.0868f}, {0.0941f, -0.0793f, 0.9924f}};
    return v3_unit(v3_scale(AXES[ray / 2], ray % 2 ? -1 : 1));
}

static bool meets_front(const k_cast_hit *hit) { return hit->part != K_NONE && !hit->backface; }

/* The corner of a room that faces outward is near backs too, but they do not face each other. */
static bool is_in_thin_solid(const extent *shape, const k_cast_hit hits[AIR_RAYS]) {
    float thin = THIN * shape->unit, farthest = 0;
    vec3 all = {0};
    for (const k_cast_hit *a = hits, *b = a + 1; a < hits + AIR_RAYS; a += 2, b += 2) {
        vec3 first = octahedral_unpack(a->face_normal), second = octahedral_unpack(b->face_normal);
        if (a->backface && b->backface && a->distance + b->distance < thin && v3_dot(first, second) < -0.3f)
            return true;
        all = v3_add(all, v3_add(first, second));
        farthest = maxf(maxf(a->distance, b->distance), farthest);
    }
    return farthest < thin && v3_length(all) < 2;
}

bool judge_air(const extent *shape, const k_cast_hit hits[AIR_RAYS], light_sample *sample) {
    uint32_t backs = 0, fronts = 0;
    for (int i = 0; i < AIR_RAYS; i++)
        backs += hits[i].backface, fronts += meets_front(&hits[i]);
    sample->sees_sky = hits[UP].part == K_NONE, sample->sees_backs = backs >= 2, sample->is_behind = backs && !fronts;
    bool is_underground = shape->is_wide && hits[UP].backface && hits[DOWN].part == K_NONE && !fronts;
    return !is_underground && !(backs >= 4 && is_in_thin_solid(shape, hits));
}

bool judge_surface(const extent *shape, surface_look look, const k_cast_hit *hit, light_sample *sample) {
    sample->sees_sky = hit->part == K_NONE;
    sample->sees_backs = look.is_back || hit->backface;
    sample->is_behind = look.is_back && !meets_front(hit);
    bool is_underground = shape->is_wide && octahedral_unpack(sample->normal).y < -0.5f &&
                          (look.is_back ? sample->is_behind : look.is_on_land && hit->distance > DEEP * shape->unit);
    return !is_underground && hit->distance > look.chance * OPEN * shape->unit &&
           !(hit->backface && hit->distance < THIN * shape->unit);
}
