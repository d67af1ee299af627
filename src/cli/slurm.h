/* Handing a bake to Slurm: an array of shards, and a job that follows them and assembles the artifacts. */
#pragma once

#include "base/arena.h"

typedef struct farm_order {
    const char *const *command; /* a plain bake, ended by NULL; it runs in the present working folder */
    const char *log_folder;     /* absolute */
    uint32_t shard_count;       /* 0 for the plain bake alone */
    uint32_t threads;           /* 0 for a whole node */
    bool needs_gpu;
} farm_order;

typedef struct farm_jobs {
    unsigned long long shards, assembly; /* Slurm's job ids; 0 for a job that was not submitted */
    uint32_t shard_count;                /* fewer than were ordered where the cluster takes no array so large */
    const char *cluster;                 /* of both jobs; NULL when Slurm names none */
} farm_jobs;

/* `err` may not be NULL. */
bool slurm_submit(const farm_order *order, arena *memory, farm_jobs *jobs, kiln_error *err);
