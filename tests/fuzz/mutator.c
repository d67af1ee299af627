/* Changed bytes mostly break a text's syntax, and then test nothing else. So half of the changes keep it: they put
 * another number in a number's place, or drop or repeat a line. */
#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed);

static const char *const EDGES[] = {"0",
                                    "1",
                                    "-1",
                                    "2",
                                    "3",
                                    "4",
                                    "63",
                                    "64",
                                    "255",
                                    "65535",
                                    "65536",
                                    "2147483647",
                                    "4294967295",
                                    "4294967296",
                                    "0.001",
                                    "1e-20",
                                    "1e-38",
                                    "1e-45",
                                    "1e18",
                                    "3e38",
                                    "-3e38",
                                    "1e308",
                                    "9223372036854775807"};

static size_t replace_number(uint8_t *data, size_t size, size_t capacity, size_t at, unsigned choice) {
    while (at < size && !isdigit(data[at]))
        at++;
    size_t end = at;
    while (at > 0 && (isdigit(data[at - 1]) || data[at - 1] == '.' || data[at - 1] == '-'))
        at--;
    while (end < size && (isdigit(data[end]) || data[end] == '.'))
        end++;
    char number[32];
    snprintf(number, sizeof number, "%.*s", (int)(end - at), data + at);
    double old = strtod(number, NULL), near[] = {old + 1, old - 1, old * 2, old / 2, -old};
    if (choice % 2)
        snprintf(number, sizeof number, "%s", EDGES[choice / 2 % (sizeof EDGES / sizeof *EDGES)]);
    else
        snprintf(number, sizeof number, "%.10g", near[choice / 2 % (sizeof near / sizeof *near)]);
    size_t length = strlen(number), new_size = size - (end - at) + length;
    if (end == at || new_size > capacity)
        return 0;
    memmove(data + at + length, data + end, size - end);
    memcpy(data + at, number, length); // NOLINT(bugprone-not-null-terminated-result)
    return new_size;
}

static size_t drop_or_repeat_line(uint8_t *data, size_t size, size_t capacity, size_t at, unsigned choice) {
    const uint8_t *before = memrchr(data, '\n', at), *after = memchr(data + at, '\n', size - at);
    size_t start = before ? (size_t)(before - data) + 1 : 0, end = after ? (size_t)(after - data) + 1 : size;
    size_t from = choice % 2 ? end : start, to = choice % 2 ? start : end;
    if (size - from + to > capacity)
        return 0;
    memmove(data + to, data + from, size - from);
    return size - from + to;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity, unsigned seed) {
    unsigned kind = (unsigned)rand_r(&seed) % 8, choice = (unsigned)rand_r(&seed);
    size_t reach = rand_r(&seed) % 2 && size > 2048 ? 2048 : size; /* the main text comes first */
    size_t at = reach ? (size_t)rand_r(&seed) % reach : 0;
    size_t changed = !size      ? 0
                     : kind < 3 ? replace_number(data, size, capacity, at, choice)
                     : kind < 4 ? drop_or_repeat_line(data, size, capacity, at, choice)
                                : 0;
    return changed ? changed : LLVMFuzzerMutate(data, size, capacity);
}
