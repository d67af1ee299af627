#include "image/image_codec.h"

#include <webp/decode.h>

bool read_webp(decoding *job) {
    WebPBitstreamFeatures features;
    if (WebPGetFeatures(job->bytes.data, job->bytes.size, &features) != VP8_STATUS_OK)
        return decoding_damaged(job, "its header is cut off or damaged");
    if (features.has_animation)
        return decoding_damaged(job, "it is an animation; save one frame");
    job->channels = features.has_alpha ? 4 : 3;
    if (!decoding_begin(job, (uint64_t)features.width, (uint64_t)features.height, IMAGE_U8))
        return false;
    size_t size = (size_t)job->width * job->height * 4;
    return !job->rgba || WebPDecodeRGBAInto(job->bytes.data, job->bytes.size, job->rgba, size, features.width * 4) ||
           decoding_damaged(job, "it is cut off or damaged");
}
