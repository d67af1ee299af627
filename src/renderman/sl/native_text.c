/* Strings, and errors that the standard library raises. */
#include "renderman/sl/native.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct text_buffer {
    char text[2048];
    size_t length; /* may pass the end, when the text does not fit */
} text_buffer;

PRINTF_LIKE(2, 3) static void add(text_buffer *to, const char *format, ...) {
    if (to->length >= sizeof to->text)
        return;
    va_list arguments;
    va_start(arguments, format);
    to->length += (size_t)vsnprintf(to->text + to->length, sizeof to->text - to->length, format, arguments);
    va_end(arguments);
}

typedef struct conversion {
    int width, precision; /* -1 for none */
    bool zero_padded;
    char letter;
} conversion;

static int small_number(const char **at) {
    int number = 0;
    for (; is_digit(**at); ++*at)
        number = MIN(10 * number + (**at - '0'), 99);
    return number;
}

static conversion parse_conversion(const char **at) {
    conversion c = {.zero_padded = **at == '0', .precision = -1};
    c.width = small_number(at);
    if (**at == '.') {
        ++*at;
        c.precision = small_number(at);
    }
    c.letter = **at;
    *at += c.letter != 0;
    return c;
}

static void add_number(text_buffer *to, conversion c, double number) {
    if (c.letter == 'g')
        add(to, "%*.*g", c.width, c.precision, number);
    else if (c.letter == 'e')
        add(to, "%*.*e", c.width, c.precision, number);
    else
        add(to, c.zero_padded ? "%0*.*f" : "%*.*f", c.width, c.letter == 'd' ? 0 : c.precision,
            c.letter == 'd' ? trunc(number) : number);
}

/* The pattern is the user's, so it is never handed to the C library. */
static bool fill_pattern(const sl_call *call, uint32_t point, text_buffer *to) {
    const char *pattern = sl_text(call, sl_argument(call, 0));
    for (uint32_t next = 1; pattern && *pattern;) {
        if (*pattern != '%' || pattern[1] == '%') {
            add(to, "%c", *pattern);
            pattern += *pattern == '%' ? 2 : 1;
            continue;
        }
        pattern++;
        conversion c = parse_conversion(&pattern);
        if (!c.letter || !strchr("fgedspcm", c.letter) || next == call->site->argument_count)
            return fail(call->machine->err, KILN_BAD_INPUT,
                        "each %% in the pattern needs one of the letters f g e d s p c m, and a value");
        const sl_operand *value = sl_argument(call, next++);
        const char *text = value->type == SL_STRING ? sl_text(call, value) : "";
        if (!text)
            return false;
        add(to, "%s", text);
        for (uint32_t part = 0; value->type != SL_STRING && part < sl_float_count(value->type, value->length); part++) {
            add(to, "%s", part ? " " : "");
            add_number(to, c, sl_at(sl_part(call, value, part), point));
        }
    }
    return pattern;
}

static bool return_text(const sl_call *call, const text_buffer *made) {
    uint32_t number;
    if (made->length >= sizeof made->text)
        return fail(call->machine->err, KILN_BAD_INPUT, "a string may have at most %zu bytes", sizeof made->text - 1);
    if (!strings_add(call->machine->strings, made->text, made->length, &number, call->machine->err))
        return false;
    sl_set_uniform(sl_result(call, 0), (float)number);
    return true;
}

static bool format(const sl_call *call) {
    text_buffer made = {0};
    return fill_pattern(call, sl_first_active(call), &made) && return_text(call, &made);
}

static bool concatenate(const sl_call *call) {
    text_buffer made = {0};
    for (uint32_t i = 0; i < call->site->argument_count; i++) {
        if (sl_argument(call, i)->type != SL_STRING)
            return fail(call->machine->err, KILN_BAD_INPUT, "concat() takes only strings");
        const char *part = sl_text(call, sl_argument(call, i));
        if (!part)
            return false;
        add(&made, "%s", part);
    }
    return return_text(call, &made);
}

/* One line for each batch of points, so that it can still be read. */
static bool print(const sl_call *call) {
    text_buffer made = {0};
    if (!fill_pattern(call, sl_first_active(call), &made))
        return false;
    for (size_t end = strlen(made.text); end && made.text[end - 1] == '\n';)
        made.text[--end] = 0;
    call->machine->host->print(call->machine, made.text);
    return true;
}

static bool raise_error(const sl_call *call) {
    text_buffer made = {0};
    return fill_pattern(call, sl_first_active(call), &made) &&
           fail(call->machine->err, KILN_BAD_INPUT, "%s", made.text);
}

const sl_native sl_text_natives[] = {
    {"format", format}, {"concat", concatenate}, {"printf", print}, {"__error", raise_error}, {0},
};
