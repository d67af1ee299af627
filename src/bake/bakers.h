/* Each baker makes all of the recipe's artifacts of its kind, and succeeds at once when there are none. */
#pragma once

#include "bake/run.h"

bool bake_probes(bake_run *run, kiln_error *err);
bool bake_props(bake_run *run, kiln_error *err);
bool bake_reflections(bake_run *run, kiln_error *err);
bool bake_lightmap(bake_run *run, kiln_error *err);
bool bake_textures(bake_run *run, kiln_error *err);
bool bake_plates(bake_run *run, kiln_error *err);
bool bake_detail(bake_run *run, kiln_error *err);

/* How many of them the recipe asks for. */
uint32_t count_bakers(const struct recipe *r);

typedef struct bake_forecast {
    const char *out;
    bool has_work;
} bake_forecast;

/* Refuses what kiln_bake() would refuse at its start, and bakes nothing. */
bool forecast_bake(const kiln_bake_desc *desc, arena *memory, bake_forecast *forecast, kiln_error *err);

/* For kiln_check(). The first fills `facts` from a world, which is NULL if it failed to load; the second from the
 * scene of the recipe's [plates], if there is one. */
bool describe_world(const world *w, kiln_scene_facts *facts, kiln_error *err);
bool check_detail(bake_run *run, kiln_error *err);
bool check_lightmap(bake_run *run, kiln_error *err);
bool check_plates(bake_run *run, kiln_scene_facts *facts, kiln_error *err);
/* Compiles the shaders of the [[texture]] tables, and finds their nodes. */
bool check_textures(bake_run *run, kiln_error *err);
