#include "image/image_codec.h"

#include <setjmp.h>
#include <stdio.h>

#include <jpeglib.h> /* after stdio.h, which it needs */

#include <jerror.h>

enum { MOST_SCANS = 100 }; /* each scan of a progressive file costs a pass over the image, however few its bytes */

typedef struct jpeg_reading {
    struct jpeg_decompress_struct library; /* first, since callbacks get its address */
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    decoding *job;
} jpeg_reading;

_Noreturn static void stop_because(j_common_ptr library, const char *reason) {
    jpeg_reading *reading = (jpeg_reading *)library;
    decoding_damaged(reading->job, reason);
    longjmp(reading->escape, 1);
}

static void stop_on_error(j_common_ptr library) {
    char reason[JMSG_LENGTH_MAX];
    library->err->format_message(library, reason);
    stop_because(library, reason);
}

/* The library makes up the pixels that it cannot read, and only warns. */
static void stop_on_lost_pixels(j_common_ptr library, int level) {
    int code = library->err->msg_code;
    if (level < 0 && code == JWRN_JPEG_EOF)
        stop_because(library, "it is cut off");
    if (level < 0 && (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC))
        stop_on_error(library);
}

static void count_scans(j_common_ptr library) {
    if (((j_decompress_ptr)library)->input_scan_number > MOST_SCANS)
        stop_because(library, "it has more than 100 progressive scans");
}

static bool read_rows(jpeg_reading *reading) {
    decoding *job = reading->job;
    j_decompress_ptr library = &reading->library;
    jpeg_create_decompress(library);
    library->progress = &reading->progress;
    jpeg_mem_src(library, job->bytes.data, job->bytes.size);
    jpeg_read_header(library, TRUE);
    if (library->num_components == 4)
        return decoding_damaged(job, "it is CMYK; save it as RGB");
    job->channels = library->num_components == 1 ? 1 : 3;
    if (!decoding_begin(job, library->image_width, library->image_height, IMAGE_U8))
        return false;
    if (!job->rgba)
        return true;
    library->out_color_space = JCS_EXT_RGBA;
    jpeg_start_decompress(library);
    while (library->output_scanline < job->height) {
        JSAMPROW row = (JSAMPROW)job->rgba + (size_t)library->output_scanline * job->width * 4;
        jpeg_read_scanlines(library, &row, 1);
    }
    return true;
}

static bool try_reading(jpeg_reading *reading) {
    if (setjmp(reading->escape))
        return false;
    return read_rows(reading);
}

bool read_jpeg(decoding *job) {
    jpeg_reading reading = {.progress.progress_monitor = count_scans, .job = job};
    reading.library.err = jpeg_std_error(&reading.errors);
    reading.errors.error_exit = stop_on_error;
    reading.errors.emit_message = stop_on_lost_pixels;
    bool ok = try_reading(&reading);
    jpeg_destroy_decompress(&reading.library);
    return ok;
}
