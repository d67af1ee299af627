/* From a [[texture]] table to a shader that is ready to run over its node. */
#pragma once

#include "bake/baker.h"
#include "renderman/gltf/texel_shader.h"

/* Fills a zeroed `t`, which must be released even after a failure, and adds what it depends on to the job's inputs. */
bool texture_setup(bake_job *job, const texture_table *table, texel_shader *t, kiln_error *err);
/* The same shader for a further cluster, to whose origin it moves the run's world. */
bool texture_setup_cluster(bake_run *run, const texture_table *table, const cluster_set *clusters, uint32_t cluster,
                           texel_shader *t, kiln_error *err);
