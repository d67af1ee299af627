#include "renderman/rib/request.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { LARGEST_INTEGER = 1 << 24 };

static void skip_between_values(scanner *s) {
    do {
        if (*s->at == '#')
            scan_rest_of_line(s);
    } while (scan_blanks(s) || scan_line_end(s));
}

static bool read_number(scanner *s, rib_request *r, rib_argument *to) {
    scanner start = *s;
    double size;
    s->at += *s->at == '-' || *s->at == '+';
    if (!scan_number(s, &size))
        return fail_stray(r->err, scanner_where(&start), start.at);
    if (starts_name(*s->at) || *s->at == '.' || *s->at == ',')
        return fail_at(r->err, scanner_where(&start),
                       "this is not a number; write decimals with a point, and blanks between numbers");
    if (!isfinite((float)size))
        return fail_at(r->err, scanner_where(&start), "this number is too large");
    float *added = ARENA_APPEND(r->memory, to->numbers, to->count, r->err);
    if (added)
        *added = (float)(*start.at == '-' ? -size : size);
    return added;
}

static bool read_value(scanner *s, rib_request *r, rib_argument *to) {
    if (to->count && to->is_text != (*s->at == '"'))
        return fail_at(r->err, scanner_where(s), "a list holds numbers or strings, not both; is a ']' missing?");
    if (!(to->is_text = *s->at == '"'))
        return read_number(s, r, to);
    const char **added = ARENA_APPEND(r->memory, to->texts, to->count, r->err);
    return added && (*added = scan_string(s, r->memory, r->err));
}

static bool read_argument(scanner *s, rib_request *r) {
    rib_argument *to = ARENA_APPEND(r->memory, r->arguments, r->count, r->err);
    if (!to)
        return false;
    to->where = scanner_where(s);
    if (!(to->is_list = *s->at == '['))
        return read_value(s, r, to);
    for (s->at++; skip_between_values(s), *s->at != ']';) {
        if (s->at == s->end || starts_name(*s->at))
            return fail_at(r->err, to->where, "this '[' has no ']'");
        if (!read_value(s, r, to))
            return false;
    }
    s->at++;
    return true;
}

bool request_read(scanner *s, rib_request *r) {
    skip_between_values(s);
    *r = (rib_request){r->memory, r->err, .where = scanner_where(s)};
    if (s->at == s->end)
        return true;
    if (is_digit(*s->at) || *s->at == '"' || *s->at == '[')
        return fail_at(r->err, r->where, "expected the name of a request");
    if (!starts_name(*s->at))
        return fail_stray(r->err, r->where, s->at);
    for (size_t length = 0; starts_name(*s->at) || is_digit(*s->at); s->at++)
        if (length + 1 < sizeof r->name)
            r->name[length++] = *s->at;
    while (skip_between_values(s), s->at < s->end && !starts_name(*s->at))
        if (!read_argument(s, r))
            return false;
    return true;
}

bool request_fail(const rib_request *r, const char *format, ...) {
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return fail_at(r->err, r->next ? r->arguments[r->next - 1].where : r->where, "%s: %s", r->name, text);
}

bool take_list(rib_request *r, const char *what, bool of_text, const rib_argument **list) {
    if (!request_has_more(r))
        return fail_at(r->err, r->where, "%s: expected %s", r->name, what);
    *list = &r->arguments[r->next++];
    return (*list)->is_text == of_text || !(*list)->count ||
           request_fail(r, "expected %s, found %s", what, of_text ? "a number" : "a string");
}

bool take_numbers(rib_request *r, const char *what, uint32_t count, float *numbers) {
    for (uint32_t filled = 0; filled < count;) {
        const rib_argument *list = NULL;
        if (!take_list(r, what, false, &list))
            return false;
        if (!list->count || list->count > count - filled)
            return request_fail(r, "expected %s, found a list of %u", what, list->count);
        memcpy(numbers + filled, list->numbers, list->count * sizeof *numbers);
        filled += list->count;
    }
    return true;
}

static bool is_integer(float number, uint32_t least, uint32_t most) {
    return number >= (float)least && number <= (float)most && number == floorf(number);
}

bool take_integer(rib_request *r, const char *what, uint32_t least, uint32_t most, uint32_t *integer) {
    float number = 0;
    if (!take_numbers(r, what, 1, &number))
        return false;
    if (!is_integer(number, least, most))
        return request_fail(r, "%s must be a whole number from %u to %u", what, least, most);
    *integer = (uint32_t)number;
    return true;
}

bool take_text(rib_request *r, const char *what, const char **text) {
    const rib_argument *list = NULL;
    if (!take_list(r, what, true, &list))
        return false;
    if (list->count != 1)
        return request_fail(r, "expected %s, found a list of %u", what, list->count);
    *text = list->texts[0];
    return true;
}

bool take_choice(rib_request *r, const char *what, const char *words, int *choice) {
    const char *text = "";
    return take_text(r, what, &text) &&
           ((*choice = word_index(words, text)) >= 0 ||
            request_fail(r, "\"%s\" is not supported; %s is one of: %s", text, what, words));
}

bool take_integers(rib_request *r, const char *what, uint32_t least, arena *memory, uint32_t **integers,
                   uint32_t *count) {
    const rib_argument *list = NULL;
    if (!take_list(r, what, false, &list) || !(*integers = ARENA_NEW(memory, uint32_t, list->count, r->err)))
        return false;
    for (*count = 0; *count < list->count; ++*count) {
        if (!is_integer(list->numbers[*count], least, LARGEST_INTEGER - 1))
            return request_fail(r, "%s must be whole numbers from %u to %d, not %g", what, least, LARGEST_INTEGER - 1,
                                (double)list->numbers[*count]);
        (*integers)[*count] = (uint32_t)list->numbers[*count];
    }
    return true;
}
