#include "renderman/scanner.h"

#include <math.h>
#include <string.h>

bool scanner_start(scanner *s, byte_span text, const char *file, kiln_error *err) {
    const char *start = (const char *)text.data;
    if (text.size >= 2 && (memcmp(start, "\xff\xfe", 2) == 0 || memcmp(start, "\xfe\xff", 2) == 0))
        return fail_in(err, file, "the file is UTF-16; save it as UTF-8");
    *s = (scanner){start, start + text.size, start, file, 1};
    return true;
}

static size_t blank_length(const char *text) {
    const unsigned char *c = (const unsigned char *)text;
    if (c[0] < 0x80)
        return c[0] == ' ' || c[0] == '\t' || c[0] == '\f' || c[0] == '\v' || c[0] == 0x1a;
    if (c[0] == 0xc2 && c[1] == 0xa0)
        return 2;
    bool typographic = c[0] == 0xe2 && c[1] == 0x80 && ((c[2] >= 0x80 && c[2] <= 0x8b) || c[2] == 0xaf);
    bool byte_order_mark = c[0] == 0xef && c[1] == 0xbb && c[2] == 0xbf;
    return typographic || byte_order_mark ? 3 : c[0] == 0xa0;
}

bool scan_blanks(scanner *s) {
    const char *start = s->at;
    for (size_t length; (length = blank_length(s->at));) {
        s->at += length;
        s->line_start += length - 1; /* columns count characters */
    }
    return s->at != start;
}

bool scan_line_end(scanner *s) {
    if (*s->at != '\n' && *s->at != '\r')
        return false;
    s->at += s->at[0] == '\r' && s->at[1] == '\n' ? 2 : 1;
    s->line_start = s->at;
    s->line++;
    return true;
}

void scan_rest_of_line(scanner *s) {
    while (s->at < s->end && *s->at != '\n' && *s->at != '\r')
        s->at++;
}

static const char *scan_exponent(const char *at, long *exponent) {
    if (*at != 'e' && *at != 'E')
        return at;
    const char *digits = at + 1 + (at[1] == '+' || at[1] == '-');
    if (!is_digit(*digits))
        return at;
    long size = 0;
    for (; is_digit(*digits); digits++)
        size = size < 100000 ? 10 * size + (*digits - '0') : size;
    *exponent += at[1] == '-' ? -size : size;
    return digits;
}

bool scan_number(scanner *s, double *value) {
    static const double tens[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12};
    const char *at = s->at;
    if (!is_digit(at[*at == '.']))
        return false;
    uint64_t digits = 0;
    long exponent = 0;
    for (bool fraction = false; is_digit(*at) || (*at == '.' && !fraction); at++) {
        if (*at == '.') {
            fraction = true;
        } else if (digits < 1000000000000000000u) {
            digits = 10 * digits + (uint64_t)(*at - '0');
            exponent -= fraction;
        } else {
            exponent += !fraction;
        }
    }
    s->at = scan_exponent(at, &exponent);
    size_t size = (size_t)(exponent < 0 ? -exponent : exponent);
    double power = size < COUNT_OF(tens) ? tens[size] : pow(10, (double)size);
    *value = exponent < 0 || digits == 0 ? (double)digits / power : (double)digits * power;
    return true;
}

/* After a backslash. An unknown escape keeps its backslash, as in a Windows path. */
static char *unescape(scanner *s, char *out) {
    static const char letters[] = "ntrbf\\\"'", meanings[] = "\n\t\r\b\f\\\"'";
    const char *known = *s->at ? strchr(letters, *s->at) : NULL;
    if (known) {
        *out++ = meanings[known - letters];
        s->at++;
    } else if (strspn(s->at, "01234567") >= 3) {
        *out++ = (char)((s->at[0] - '0') << 6 | (s->at[1] - '0') << 3 | (s->at[2] - '0'));
        s->at += 3;
    } else if (!scan_line_end(s)) {
        *out++ = '\\';
    }
    return out;
}

const char *closing_quote(const scanner *s) {
    const char *close = s->at + 1;
    while (*close && *close != '"' && *close != '\n' && *close != '\r')
        close += *close != '\\' || !close[1] ? 1 : close[1] == '\r' && close[2] == '\n' ? 3 : 2;
    return *close == '"' ? close : NULL;
}

char *scan_string(scanner *s, arena *memory, kiln_error *err) {
    const char *close = closing_quote(s);
    if (!close) {
        fail_at(err, scanner_where(s), "this string has no closing quote on its line");
        return NULL;
    }
    char *text = arena_alloc(memory, (size_t)(close - s->at), 1, err), *out = text;
    if (!text)
        return NULL;
    for (s->at++; s->at < close;) {
        char c = *s->at++;
        if (c == '\\')
            out = unescape(s, out);
        else
            *out++ = c;
    }
    s->at++;
    return text;
}

bool fail_stray(kiln_error *err, location where, const char *at) {
    unsigned char byte = (unsigned char)*at;
    if (strncmp(at, "\u201c", 3) == 0 || strncmp(at, "\u201d", 3) == 0)
        return fail_at(err, where, "found a curly quote; type a straight one (\")");
    if (strncmp(at, "\u2212", 3) == 0 || strncmp(at, "\u2013", 3) == 0)
        return fail_at(err, where, "found a typographic dash; type a minus sign (-)");
    if (byte == '"')
        return fail_at(err, where, "this string has no closing quote on its line");
    if (byte > ' ' && byte < 0x7f)
        return fail_at(err, where, "unexpected character '%c'", byte);
    return fail_at(err, where, "unexpected byte 0x%02x; the file must be plain text, not binary or compressed", byte);
}

int word_index(const char *list, const char *word) {
    size_t length = strlen(word);
    for (int index = 0; *list; index++) {
        size_t listed = strcspn(list, " ");
        if (listed == length && memcmp(list, word, length) == 0)
            return index;
        list += listed + (list[listed] == ' ');
    }
    return -1;
}
