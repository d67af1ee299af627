#include "bridge/exr.h"
#include "image/image_codec.h"

bool read_exr(decoding *job) {
    kiln_error cause;
    int64_t width, height;
    if (!exr_measure(job->bytes, &width, &height, &cause))
        return decoding_damaged(job, cause.message);
    job->linear = true;
    if (!decoding_begin(job, width < 0 ? 0 : (uint64_t)width, height < 0 ? 0 : (uint64_t)height, IMAGE_FLOAT))
        return false;
    return !job->rgba || exr_read(job->bytes, job->rgba, &job->channels, &cause) ||
           decoding_damaged(job, cause.message);
}

bool image_encode_exr(arena *memory, const image_pixels *pixels, byte_span *file, kiln_error *err) {
    exr_pixels plain = {pixels->width, pixels->height, pixels->channels, pixels->sample == IMAGE_HALF, pixels->samples};
    return image_check_pixels(pixels, "OpenEXR", 1 << IMAGE_HALF | 1 << IMAGE_FLOAT, err) &&
           exr_write(memory, &plain, file, err);
}
