/* Radiance RGBE. Read here because stb_image never returns from a run-length file that is cut off. */
#include "base/compat.h"
#include "image/image_codec.h"

#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_LINE = 128, SHORTEST_RUN_LENGTH_ROW = 8, LONGEST_RUN_LENGTH_ROW = 0x7fff };
static const char CUT_OFF[] = "it is cut off";

static const uint8_t *take(byte_span *rest, size_t size) {
    if (size > rest->size)
        return NULL;
    *rest = (byte_span){rest->data + size, rest->size - size};
    return rest->data - size;
}

/* Keeps the start of a longer line. */
static bool take_line(byte_span *rest, char line[LONGEST_LINE]) {
    const uint8_t *end = memchr(rest->data, '\n', rest->size);
    if (!end)
        return false;
    size_t length = (size_t)(end - rest->data);
    int kept = length < LONGEST_LINE ? (int)length : LONGEST_LINE - 1;
    snprintf(line, LONGEST_LINE, "%.*s", kept, (const char *)take(rest, length + 1));
    line[strcspn(line, "\r")] = 0;
    return true;
}

static bool read_header(decoding *job, byte_span *rest, bool *bottom_first, bool *right_first) {
    char line[LONGEST_LINE], y_sign, x_sign, rows[11], columns[11];
    do {
        if (!take_line(rest, line))
            return decoding_damaged(job, CUT_OFF);
        if (strncmp(line, "FORMAT=", 7) == 0 && !strstr(line, "32-bit_rle_rgbe"))
            return decoding_damaged(job, "its FORMAT is not 32-bit_rle_rgbe");
    } while (line[0]);
    if (!take_line(rest, line))
        return decoding_damaged(job, CUT_OFF);
    if (sscanf(line, "%cY %10[0-9] %cX %10[0-9]", &y_sign, rows, &x_sign, columns) != 4)
        return decoding_damaged(job, "expected its size as \"-Y <rows> +X <columns>\"");
    *bottom_first = y_sign == '+';
    *right_first = x_sign == '-';
    job->channels = 3;
    job->linear = true;
    return decoding_begin(job, strtoull(columns, NULL, 10), strtoull(rows, NULL, 10), IMAGE_FLOAT);
}

/* Each component in turn, as runs and literal stretches. These two return what is wrong, or NULL. */
static const char *read_run_length_row(byte_span *rest, uint32_t width, uint8_t (*rgbe)[4]) {
    const uint8_t *head = take(rest, 4);
    if ((uint32_t)(head[2] << 8 | head[3]) != width)
        return "a row has the wrong length";
    for (int component = 0; component < 4; component++)
        for (uint32_t x = 0; x < width;) {
            const uint8_t *code = take(rest, 1);
            bool repeats = code && *code > 128;
            uint32_t count = !code ? 0 : repeats ? *code - 128u : *code;
            const uint8_t *values = code ? take(rest, repeats ? 1 : count) : NULL;
            if (!values)
                return CUT_OFF;
            if (count == 0 || count > width - x)
                return "a run does not fit its row";
            for (uint32_t i = 0; i < count; i++)
                rgbe[x++][component] = values[repeats ? 0 : i];
        }
    return NULL;
}

/* Whole pixels, where (1, 1, 1, n) repeats the one before, and each such mark in a row counts 256 times as much. */
static const char *read_plain_row(byte_span *rest, uint32_t width, uint8_t (*rgbe)[4]) {
    for (uint32_t x = 0, shift = 0; x < width;) {
        const uint8_t *pixel = take(rest, 4);
        if (!pixel)
            return CUT_OFF;
        if (pixel[0] != 1 || pixel[1] != 1 || pixel[2] != 1) {
            memcpy(rgbe[x++], pixel, 4);
            shift = 0;
            continue;
        }
        if (x == 0 || shift > 8 || (uint32_t)pixel[3] << shift > width - x)
            return "a run does not fit its row";
        for (uint32_t end = x + ((uint32_t)pixel[3] << shift); x < end; x++)
            memcpy(rgbe[x], rgbe[x - 1], 4);
        shift += 8;
    }
    return NULL;
}

static const char *read_row(byte_span *rest, uint32_t width, uint8_t (*rgbe)[4]) {
    bool run_length = width >= SHORTEST_RUN_LENGTH_ROW && width <= LONGEST_RUN_LENGTH_ROW && rest->size >= 4 &&
                      rest->data[0] == 2 && rest->data[1] == 2 && rest->data[2] < 128;
    return run_length ? read_run_length_row(rest, width, rgbe) : read_plain_row(rest, width, rgbe);
}

bool read_radiance(decoding *job) {
    byte_span rest = job->bytes;
    bool bottom_first = false, right_first = false;
    if (!read_header(job, &rest, &bottom_first, &right_first))
        return false;
    if (!job->rgba)
        return true;
    uint8_t(*rgbe)[4] = arena_alloc(job->memory, job->width, sizeof *rgbe, job->err);
    if (!rgbe)
        return false;
    float step[256] = {0};
    for (int exponent = 1; exponent < 256; exponent++)
        step[exponent] = ldexpf(1, exponent - 136);
    for (uint32_t y = 0; y < job->height; y++) {
        const char *fault = read_row(&rest, job->width, rgbe);
        if (fault)
            return decoding_damaged(job, fault);
        float *pixel = (float *)job->rgba + (size_t)(bottom_first ? job->height - 1 - y : y) * job->width * 4;
        for (uint32_t x = 0; x < job->width; x++, pixel += 4) {
            const uint8_t *code = rgbe[right_first ? job->width - 1 - x : x];
            for (int channel = 0; channel < 3; channel++)
                pixel[channel] = (float)code[channel] * step[code[3]];
            pixel[3] = 1;
        }
    }
    return true;
}
