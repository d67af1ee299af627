#include "export/engines/live_light.h"

#include <stdlib.h>

/* A night that is longer than this, and than any gap in the day, was simply not baked. */
static const float LONGEST_NIGHT = 8;
enum { SUN_STEPS_AN_HOUR = 4 };

bool hours_wrap(float_list hours) {
    float widest = LONGEST_NIGHT;
    for (uint32_t i = 1; i < hours.count; i++)
        widest = maxf(hours.items[i] - hours.items[i - 1], widest);
    return hours.count > 1 && hours.items[0] + 24 - hours.items[hours.count - 1] <= widest;
}

static int by_value(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static float_list in_order(float_list hours) {
    uint32_t kept = 0;
    if (hours.count)
        qsort(hours.items, hours.count, sizeof *hours.items, by_value);
    for (uint32_t i = 0; i < hours.count; i++)
        if (!kept || hours.items[i] != hours.items[kept - 1])
            hours.items[kept++] = hours.items[i];
    hours.count = kept;
    return hours;
}

static json_t *with_sun(json_t *list, const sun_path *path, float hour) {
    sunlight light = sun_at(path, hour);
    return json_appended(list, json_pack("{s:o, s:o, s:o}", "hour", json_f32(hour), "toward",
                                         json_vec3(light.direction), "irradiance", json_vec3(light.irradiance)));
}

/* Every exported hour is a step too, so that the sun there is exactly the baked one. */
static json_t *sun_path_list(const sun_path *path, float_list hours) {
    json_t *list = json_array();
    bool wraps = hours_wrap(hours);
    uint32_t next = 0;
    for (int step = 0; hours.count && step <= 24 * SUN_STEPS_AN_HOUR; step++) {
        float hour = (float)step / SUN_STEPS_AN_HOUR;
        for (; next < hours.count && hours.items[next] <= hour; next++)
            list = with_sun(list, path, hours.items[next]);
        if ((wraps || (next && next < hours.count)) && (!next || hours.items[next - 1] != hour))
            list = with_sun(list, path, hour);
    }
    return list;
}

json_t *describe_live_light(json_t *root, const bake_audit *audit, float_list hours) {
    hours = audit->has_sun ? in_order(hours) : (float_list){0};
    json_t *suns = json_array(), *lamps = json_object_get(audit->live_light, "lamps");
    for (uint32_t i = 0; i < hours.count; i++)
        suns = with_sun(suns, &audit->sun, hours.items[i]);
    root = json_extended(json_extended(root, "suns", suns), "sun_path", sun_path_list(&audit->sun, hours));
    json_t *shadows = json_object_get(audit->live_light, "shadows");
    root = json_extended(root, "shadows", json_is_object(shadows) ? json_incref(shadows) : json_object());
    return json_extended(root, "lamps", json_is_array(lamps) ? json_incref(lamps) : json_array());
}
