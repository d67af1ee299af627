/* Declarations, and the lists of names and values that end requests. */
#include "renderman/rib/reader.h"

#include <stdio.h>
#include <stdlib.h>

enum { MOST_FLOATS = 1024 };

named *reader_named(rib_reader *rib, const char *name, kiln_error *err) {
    uint32_t number;
    if (!strings_add(&rib->run.strings, name, strlen(name), &number, err))
        return NULL;
    return rib->names[number] ? rib->names[number] : (rib->names[number] = ARENA_NEW(&rib->run.memory, named, 1, err));
}

static void next_word(const char **at, char *word, size_t capacity) {
    *at += strspn(*at, " \t");
    size_t length = strcspn(*at, " \t[");
    snprintf(word, capacity, "%.*s", (int)length, *at);
    *at += length + strspn(*at + length, " \t");
}

static bool parse_length(const char **at, declaration *declared) {
    if (**at != '[')
        return true;
    char *end;
    unsigned long length = strtoul(*at + 1, &end, 10);
    end += strspn(end, " \t");
    *at = end + (*end == ']');
    if (*end != ']' || length < 1 || length > MOST_FLOATS / declared->floats)
        return false;
    declared->floats *= (uint32_t)length;
    return true;
}

/* "[class] type[[length]]", leaving `*at` after it. */
static bool parse_declaration(const char **at, declaration *declared) {
    static const primvar_class classes[] = {CLASS_CONSTANT, CLASS_UNIFORM,     CLASS_VARYING,
                                            CLASS_VERTEX,   CLASS_FACEVARYING, CLASS_FACEVARYING};
    char word[16];
    next_word(at, word, sizeof word);
    int storage = word_index("constant uniform varying vertex facevarying facevertex", word);
    if (storage >= 0)
        next_word(at, word, sizeof word);
    int type = word_index(SL_TYPE_NAMES, word), alias = word_index("int integer hpoint", word);
    if (type <= (int)SL_VOID && alias < 0)
        return false;
    *declared = (declaration){storage >= 0, storage >= 0 ? classes[storage] : CLASS_UNIFORM,
                              alias < 0 ? (sl_type)type : SL_FLOAT};
    declared->floats = alias == 2 ? 4 : sl_width(declared->type);
    return parse_length(at, declared);
}

static bool fail_declaration(const rib_request *r, const char *text) {
    return request_fail(r,
                        "cannot read the declaration \"%s\"; it should be like \"varying color\" or \"uniform "
                        "float[2]\", of at most %d floats",
                        text, MOST_FLOATS);
}

bool declare_standard_names(rib_reader *rib, kiln_error *err) {
    static const char *const standard[][2] = {
        {"P", "vertex point"},    {"Pw", "vertex hpoint"}, {"N", "varying normal"},
        {"Np", "uniform normal"}, {"Cs", "varying color"}, {"Os", "varying color"},
        {"s", "varying float"},   {"t", "varying float"},  {"st", "varying float[2]"}};
    for (size_t i = 0; i < COUNT_OF(standard); i++) {
        named *entry = reader_named(rib, standard[i][0], err);
        const char *text = standard[i][1];
        if (!entry || !parse_declaration(&text, &entry->declared))
            return false;
    }
    return true;
}

bool request_declare(rib_reader *rib, rib_request *r) {
    const char *name = "", *text = "";
    if (!take_text(r, "a name", &name) || !take_text(r, "a declaration", &text))
        return false;
    named *entry = reader_named(rib, name, r->err);
    const char *at = text;
    return entry && ((parse_declaration(&at, &entry->declared) && !at[strspn(at, " \t")]) || fail_declaration(r, text));
}

bool parse_parameter_name(rib_reader *rib, rib_request *r, const char *text, rib_parameter *parameter) {
    char name[256];
    const char *at = text;
    next_word(&at, name, sizeof name);
    bool is_inline = *at;
    if (is_inline) {
        at = text;
        bool ok = parse_declaration(&at, &parameter->declared);
        next_word(&at, name, sizeof name);
        if (!ok || !name[0] || !parse_length(&at, &parameter->declared) || at[strspn(at, " \t")])
            return fail_declaration(r, text);
    }
    const named *entry = reader_named(rib, name, r->err);
    if (entry && !is_inline)
        parameter->declared = entry->declared;
    return entry && (parameter->name = strings_keep(&rib->run.strings, name, r->err));
}

bool take_parameter(rib_reader *rib, rib_request *r, rib_parameter *parameter) {
    const char *text = "";
    if (!take_text(r, "a parameter's name in quotes (several values need [ ] around them)", &text) ||
        !parse_parameter_name(rib, r, text, parameter))
        return false;
    if (!request_has_more(r))
        return request_fail(r, "\"%s\" has no value", parameter->name);
    parameter->values = &r->arguments[r->next++];
    return true;
}

bool parameter_numbers(const rib_request *r, const rib_parameter *p, uint32_t count, float *numbers) {
    if (p->values->is_text || p->values->count != count)
        return request_fail(r, "\"%s\" takes %u number%s", p->name, count, count == 1 ? "" : "s");
    memcpy(numbers, p->values->numbers, count * sizeof *numbers);
    return true;
}

bool parameter_text(const rib_request *r, const rib_parameter *p, const char **text) {
    if (!p->values->is_text || p->values->count != 1)
        return request_fail(r, "\"%s\" takes one string", p->name);
    *text = p->values->texts[0];
    return true;
}

const float *parameter_floats(rib_reader *rib, const rib_request *r, const rib_parameter *p) {
    if (p->values->count && !p->values->is_text)
        return p->values->numbers;
    float *floats = ARENA_NEW(r->memory, float, p->values->count, r->err);
    for (uint32_t i = 0, number; floats && i < p->values->count; i++) {
        if (!strings_add(&rib->run.strings, p->values->texts[i], strlen(p->values->texts[i]), &number, r->err))
            return NULL;
        floats[i] = (float)number;
    }
    return floats;
}

bool ignore_parameter(rib_reader *rib, const rib_request *r, const char *group, const rib_parameter *p) {
    session_warn(&rib->run, p->values->where, "%s %s%s%s\"%s\" is not supported, and is ignored", r->name,
                 group ? "\"" : "", group ? group : "", group ? "\" " : "", p->name);
    return true;
}

bool ignore_parameters(rib_reader *rib, rib_request *r) {
    for (rib_parameter p = {0}; request_has_more(r);)
        if (!take_parameter(rib, r, &p) || !ignore_parameter(rib, r, NULL, &p))
            return false;
    return true;
}

named *take_handle(rib_reader *rib, rib_request *r) {
    char digits[32];
    const char *name = digits;
    float number = 0;
    if (!(next_is_text(r) ? take_text(r, "a name", &name)
                          : take_numbers(r, "a number or a name to know it by", 1, &number)))
        return NULL;
    snprintf(digits, sizeof digits, "%.9g", (double)number);
    return reader_named(rib, name, r->err);
}

const void *handle_target(const rib_reader *rib, handle h) {
    return !h.world || h.world == rib->world ? h.target : NULL;
}
