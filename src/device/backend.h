/* All that a kind of device must do. It borrows the packed scene, and sees changes to it at its next call. */
#pragma once

#include "scene/pack.h"

/* Longer jobs are cut into slices, which keeps float sums accurate and a GPU's work items short. */
enum { MOST_SAMPLES_PER_CALL = 1 << 14 };

typedef struct backend backend;
struct backend {
    bool (*gather)(backend *self, const k_job *job, const k_source *sources, size_t count, float *sums,
                   kiln_error *err);
    bool (*cast)(backend *self, const k_cast *rays, size_t count, k_cast_hit *hits, kiln_error *err);
    void (*close)(backend *self);
};

struct opencl_device;

/* NULL on failure. `plain` keeps to the instructions that every processor of this family has. */
backend *cpu_backend(const packed_scene *scene, double likely_paths, bool plain, kiln_error *err);
backend *opencl_backend(struct opencl_device *hardware, const packed_scene *scene, kiln_error *err);
