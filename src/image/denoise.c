#include "image/denoise.h"

#define HOW_TO_GET_IT                                                                                                  \
    "install Open Image Denoise 2 (scripts/denoiser does, where there is micromamba) and build Kiln again, or set "    \
    "denoise = false"

#ifndef KILN_DENOISE_LIBRARY

bool denoise_is_built_in(kiln_error *err) {
    return fail(err, KILN_BAD_INPUT, "this build has no denoiser; " HOW_TO_GET_IT);
}

denoiser *denoiser_open(kiln_error *err) {
    denoise_is_built_in(err);
    return NULL;
}

void denoiser_close(denoiser *d) { (void)d; }

bool denoiser_run(denoiser *d, const denoise_image *image, kiln_error *err) {
    (void)d, (void)image;
    return denoise_is_built_in(err);
}

#else

#include "base/arena.h"

#include <OpenImageDenoise/oidn.h>
#include <dlfcn.h>
#include <omp.h>

/* clang-format off */
#define FUNCTIONS(X)                                                                                                   \
    X(NewDevice) X(SetDeviceInt) X(SetDeviceBool) X(CommitDevice) X(GetDeviceError) X(ReleaseDevice)                   \
    X(NewFilter) X(SetSharedFilterImage) X(SetFilterBool) X(SetFilterFloat) X(SetFilterInt) X(CommitFilter)            \
    X(ExecuteFilter) X(ReleaseFilter)
/* clang-format on */

enum { MOST_SCRATCH_MEGABYTES = 1024 };

struct denoiser {
    arena memory;
    OIDNDevice device;
#define DECLARE(name) __typeof__(oidn##name) *(name);
    FUNCTIONS(DECLARE)
#undef DECLARE
};

bool denoise_is_built_in(kiln_error *err) {
    (void)err;
    return true;
}

/* The library stays loaded: its worker threads outlive a device. */
static bool load_functions(denoiser *d, kiln_error *err) {
    /* Embree's TBB comes first: the copy beside a conda-forge denoiser needs a newer C++ runtime than the system's. */
    (void)dlopen("libtbb.so.12", RTLD_NOW | RTLD_LOCAL);
    void *library = dlopen(KILN_DENOISE_LIBRARY, RTLD_NOW | RTLD_LOCAL);
    bool ok = library != NULL;
#define LOAD(name) ok = ok && (d->name = (__typeof__(d->name))dlsym(library, "oidn" #name)) != NULL;
    FUNCTIONS(LOAD)
#undef LOAD
    return ok || fail(err, KILN_BAD_INPUT, "cannot load the denoiser (%s); " HOW_TO_GET_IT, dlerror());
}

static bool succeeded(const denoiser *d, kiln_error *err) {
    const char *message = NULL;
    OIDNError code = d->GetDeviceError(d->device, &message);
    return code == OIDN_ERROR_NONE ||
           fail(err, code == OIDN_ERROR_OUT_OF_MEMORY ? KILN_OUT_OF_MEMORY : KILN_DEVICE_ERROR,
                "the denoiser failed: %s", message ? message : "it gave no reason");
}

static bool start_device(denoiser *d, kiln_error *err) {
    d->device = d->NewDevice(OIDN_DEVICE_TYPE_CPU);
    if (d->device) {
        d->SetDeviceInt(d->device, "numThreads", omp_get_max_threads());
        d->SetDeviceBool(d->device, "setAffinity", false); /* the threads are shared with Embree */
        d->CommitDevice(d->device);
    }
    return succeeded(d, err);
}

denoiser *denoiser_open(kiln_error *err) {
    arena memory = {0};
    denoiser *d = ARENA_NEW(&memory, denoiser, 1, err);
    if (!d)
        return NULL;
    d->memory = memory;
    if (load_functions(d, err) && start_device(d, err))
        return d;
    denoiser_close(d);
    return NULL;
}

void denoiser_close(denoiser *d) {
    if (!d)
        return;
    if (d->device)
        d->ReleaseDevice(d->device);
    arena_release(&d->memory);
}

static void attach(const denoiser *d, OIDNFilter filter, const char *name, const vec3 *texels,
                   const denoise_image *image) {
    d->SetSharedFilterImage(filter, name, (void *)texels, OIDN_FORMAT_FLOAT3, image->width, image->height, 0, 0, 0);
}

bool denoiser_run(denoiser *d, const denoise_image *image, kiln_error *err) {
    OIDNFilter filter = d->NewFilter(d->device, image->is_lightmap ? "RTLightmap" : "RT");
    if (!filter)
        return succeeded(d, err);
    attach(d, filter, "color", image->light, image);
    attach(d, filter, "output", image->light, image);
    if (!image->is_lightmap)
        d->SetFilterBool(filter, "hdr", true);
    if (!image->is_lightmap && image->albedo) {
        attach(d, filter, "albedo", image->albedo, image);
        attach(d, filter, "normal", image->normal, image);
    }
    if (image->exposure > 0)
        d->SetFilterFloat(filter, "inputScale", image->exposure);
    d->SetFilterInt(filter, "maxMemoryMB", MOST_SCRATCH_MEGABYTES);
    d->CommitFilter(filter);
    d->ExecuteFilter(filter);
    bool ok = succeeded(d, err);
    d->ReleaseFilter(filter);
    return ok;
}

#endif
