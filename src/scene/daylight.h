/* The sun and the level of the sky at an hour. Angles are in degrees, and hours are local solar time. */
#pragma once

#include "recipe/sun_table.h"

typedef struct daylight_place {
    double day, latitude;
    double heading;        /* the compass bearing of +Z */
    double reference_hour; /* whose sun has intensity 1 and ambient 1 */
} daylight_place;

typedef struct daylight {
    double elevation, bearing; /* the bearing is clockwise from north */
    vec3 direction;            /* unit, toward the sun */
    vec3 color;
    float energy;             /* the solar sun's irradiance */
    float intensity, ambient; /* against the reference hour; the intensity is 0 if the sun is down at either */
    float sky_level;          /* scales the flat daylight sky */
} daylight;

daylight daylight_at(const daylight_place *place, double hour);

/* For suns that use the intensity: refuses a reference hour at which the sun is down. */
bool daylight_check_reference(const daylight_place *place, location where, kiln_error *err);

/* A sun that is `toward` and `color` at the reference hour, turned and tinted for another. Only the direction, the
 * colour, whose largest channel is 1, and the ambient differ from daylight_at(). */
daylight daylight_authored(const daylight_place *place, double hour, vec3 toward, vec3 color, float sky_fill);

typedef struct clock_light {
    vec3 direction, color;
    vec3 shade; /* multiplies the sky */
} clock_light;

clock_light clock_light_at(const clock_table *clock, double hour);
