#include "scene/daylight.h"

static const double RADIANS = M_PI / 180;

static double unit_clamp(double x) { return fmin(fmax(x, 0), 1); }
static double smooth(double from, double to, double x) { return smooth_step((float)from, (float)to, (float)x); }
static vec3 rounded(double x, double y, double z) { return v3((float)x, (float)y, (float)z); }

/* A positive azimuth turns +Z toward -X: clockwise, seen from above. */
static vec3 direction_of(double elevation, double azimuth) {
    double level = cos(elevation * RADIANS);
    return rounded(-level * sin(azimuth * RADIANS), sin(elevation * RADIANS), level * cos(azimuth * RADIANS));
}

static double elevation_of(vec3 direction) {
    return atan2((double)direction.y, hypot((double)direction.x, (double)direction.z)) / RADIANS;
}

typedef struct sun_position {
    double elevation, bearing;
} sun_position;

static sun_position solar_position(const daylight_place *place, double hour) {
    double declination = 23.44 * sin(2 * M_PI * (284 + place->day) / 365) * RADIANS;
    double hour_angle = 15 * (hour - 12) * RADIANS, latitude = place->latitude * RADIANS;
    double up = sin(latitude) * sin(declination) + cos(latitude) * cos(declination) * cos(hour_angle);
    double east = -cos(declination) * sin(hour_angle);
    double north = sin(declination) * cos(latitude) - cos(declination) * cos(hour_angle) * sin(latitude);
    return (sun_position){atan2(up, hypot(east, north)) / RADIANS, fmod(atan2(east, north) / RADIANS + 360, 360)};
}

/* A black body that warms from 2000 K at the horizon to 5600 K from 40 degrees up. */
static vec3 sun_color(double elevation) {
    double hundreds_of_kelvin = 20 + 36 * pow(smooth(0, 40, elevation), 0.7);
    return rounded(1, unit_clamp((99.4708 * log(hundreds_of_kelvin) - 161.11957) / 255),
                   unit_clamp((138.51773 * log(hundreds_of_kelvin - 10) - 305.0448) / 255));
}

static double ambient_level(double elevation) {
    return 0.06 + 0.19 * smooth(-12, 0, elevation) + 0.75 * smooth(0, 20, elevation);
}

/* Lower than this, rounding alone decides whether the sun is up, and the intensity has no useful bound. */
static const double LOWEST_REFERENCE_ELEVATION = 1e-3;

daylight daylight_at(const daylight_place *place, double hour) {
    sun_position now = solar_position(place, hour);
    double reference = solar_position(place, place->reference_hour).elevation;
    double height = fmax(sin(now.elevation * RADIANS), 0);
    double intensity = reference < LOWEST_REFERENCE_ELEVATION
                           ? 0
                           : pow(height / sin(reference * RADIANS), 0.6) * smooth(0, 3, now.elevation);
    return (daylight){.elevation = now.elevation,
                      .bearing = now.bearing,
                      .direction = direction_of(now.elevation, now.bearing - place->heading),
                      .color = sun_color(now.elevation),
                      .energy = (float)(2 * sqrt(height)),
                      .intensity = (float)intensity,
                      .ambient = (float)(ambient_level(now.elevation) / ambient_level(reference)),
                      .sky_level = (float)(0.15 + 0.85 * unit_clamp(2 * height))};
}

bool daylight_check_reference(const daylight_place *place, location where, kiln_error *err) {
    if (solar_position(place, place->reference_hour).elevation >= LOWEST_REFERENCE_ELEVATION)
        return true;
    return fail_at(err, where,
                   "reference_hour %g is at night on day %g at latitude %g; it must be an hour when the sun is up",
                   place->reference_hour, place->day, place->latitude);
}

daylight daylight_authored(const daylight_place *place, double hour, vec3 toward, vec3 color, float sky_fill) {
    daylight light = daylight_at(place, hour), reference = daylight_at(place, place->reference_hour);
    vec3 authored = v3_unit(toward);
    double elevation = fmax(elevation_of(authored) * light.elevation / fmax(reference.elevation, 0.001 / RADIANS), 0.5);
    double azimuth = atan2(-(double)authored.x, (double)authored.z) / RADIANS + (light.bearing - reference.bearing) -
                     (place->heading - 180);
    light.direction = direction_of(elevation, azimuth);

    vec3 white = v3_max(reference.color, v3_all(0.001f));
    color = v3_mul(color, v3(light.color.x / white.x, light.color.y / white.y, light.color.z / white.z));
    light.color = v3_scale(color, 1 / maxf(v3_largest(color), 1e-6f));

    double strayed = acos(fmax(fmin(v3_dot(light.direction, authored), 1), -1)) / RADIANS;
    light.ambient *= (float)(1 + sky_fill * smooth(30, 55, strayed) * smooth(0, 20, light.elevation));
    return light;
}

static sun_position arc_position(const clock_arc *arc, double hour) {
    double along = (hour - arc->start) / arc->span;
    return (sun_position){arc->elevation * sin(M_PI * along), arc->azimuth + arc->sweep * along};
}

static vec3 clock_direction(const clock_table *clock, sun_position now) {
    sun_position reference = arc_position(&clock->arc, clock->arc.reference);
    double rise = 0.35 * (fmax(now.elevation, -10) - reference.elevation) + 0.5 * clock->elevation;
    double from_x = atan2((double)clock->toward.z, (double)clock->toward.x) / RADIANS +
                    0.3 * (now.bearing - reference.bearing) + 0.5 * clock->azimuth;
    return direction_of(elevation_of(clock->toward) + fmin(fmax(rise, -24), 20), from_x - 90);
}

/* Takes green and more blue away; green stops at black, where a large warmth would turn it negative. */
static vec3 warmed(double warmth, double green, double blue) {
    return rounded(1, fmax(1 - green * warmth, 0), fmax(1 - blue * warmth, 0.2));
}

clock_light clock_light_at(const clock_table *clock, double hour) {
    sun_position now = arc_position(&clock->arc, fmod(hour, 24));
    float elevation = (float)now.elevation;
    float low = 1 - smooth_step(4, 30, elevation), night = 1 - smooth_step(-8, 5, elevation), dusk = low * (1 - night);

    vec3 sunlight = v3_scale(warmed(clock->tint + 1.4 * low, 0.1, 0.22), smooth_step(-2, 10, elevation));
    vec3 with_moonlight = v3_madd(sunlight, v3(0.066f, 0.078f, 0.12f), night);

    vec3 hue = v3_all(maxf(1 - dusk - night, 0));
    hue = v3_madd(v3_madd(hue, v3(1, 0.86f, 0.72f), dusk), v3(0.55f, 0.65f, 1), night);
    vec3 sky = v3_scale(warmed(clock->skywarm, 0.07, 0.16), 0.14f + 0.86f * smooth_step(-8, 15, elevation));
    return (clock_light){clock_direction(clock, now), v3_scale(with_moonlight, clock->sun), v3_mul(sky, hue)};
}
