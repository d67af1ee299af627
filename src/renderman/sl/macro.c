#include "renderman/sl/macro.h"

#include <string.h>

enum { MOST_PARAMETERS = 64, DEEPEST = 100, MOST_WORK = SL_MOST_TOKENS };

typedef struct macro {
    struct macro *next;
    uint32_t id;
    bool defined, takes_arguments;
    bool expanding; /* a macro does not expand inside itself */
    uint32_t parameter_count;
    const sl_token *parameters; /* with a comma between each two */
    const sl_token *body, *body_end;
} macro;

/* Tokens that a macro produced are read again before the rest of the input. */
typedef struct token_source {
    const sl_token *at, *end;
    token_list pushed; /* last first */
    uint32_t pushed_left;
} token_source;

static macro *find(const macro_table *table, uint32_t id) {
    macro *m = table->buckets[id % COUNT_OF(table->buckets)];
    while (m && m->id != id)
        m = m->next;
    return m;
}

bool macro_is_defined(const macro_table *table, const sl_token *name) {
    const macro *m = name->kind == TOKEN_NAME ? find(table, name->id) : NULL;
    return m && m->defined;
}

void macro_undefine(macro_table *table, const sl_token *name) {
    if (macro_is_defined(table, name))
        find(table, name->id)->defined = false;
}

bool macro_define(macro_table *table, const sl_token *at, const sl_token *end) {
    if (at == end || at->kind != TOKEN_NAME)
        return fail_at(table->err, token_where(at - 1), "#define needs a name");
    const sl_token *name = at++;
    macro *m = find(table, name->id), **bucket = &table->buckets[name->id % COUNT_OF(table->buckets)];
    if (!m) {
        if (!(m = ARENA_NEW(table->memory, macro, 1, table->err)))
            return false;
        m->next = *bucket;
        *bucket = m;
    }
    *m = (macro){m->next, name->id, true, at < end && token_is(at, "(") && !at->follows_blank, .parameters = at + 1};
    if (m->takes_arguments) {
        for (at++; at < end && at->kind == TOKEN_NAME; at++) {
            m->parameter_count++;
            if (++at == end || !token_is(at, ","))
                break;
        }
        if (at == end || !token_is(at++, ")") || m->parameter_count > MOST_PARAMETERS)
            return fail_at(table->err, token_where(name), "expected up to %d names and then ')' after %s(",
                           MOST_PARAMETERS, name->text);
    }
    m->body = at;
    m->body_end = end;
    return true;
}

/* NULL at the end. */
static const sl_token *peek(const macro_table *table, token_source *from) {
    for (; from->pushed_left; from->pushed_left--) {
        const sl_token *t = &from->pushed.tokens[from->pushed_left - 1];
        if (t->kind != TOKEN_MACRO_END)
            return t;
        find(table, t->id)->expanding = false;
    }
    return from->at < from->end ? from->at : NULL;
}

static bool take(const macro_table *table, token_source *from, sl_token *taken) {
    const sl_token *next = peek(table, from);
    if (!next)
        return false;
    *taken = *next;
    if (from->pushed_left)
        from->pushed_left--;
    else
        from->at++;
    return true;
}

static bool spend(macro_table *table, const sl_token *where) {
    return ++table->work <= MOST_WORK ||
           fail_at(table->err, token_where(where), "the macros expand to more than %d tokens", MOST_WORK);
}

static bool push(macro_table *table, token_source *to, const sl_token *t) {
    if (to->pushed_left == to->pushed.count && !tokens_add(table->memory, &to->pushed, t, table->err))
        return false;
    to->pushed.tokens[to->pushed_left++] = *t;
    return spend(table, t);
}

static bool read_arguments(macro_table *table, token_source *from, const sl_token *name, const macro *m,
                           token_list *arguments) {
    uint32_t count = 0, nesting = 0;
    sl_token t;
    take(table, from, &t);
    for (bool empty = true; take(table, from, &t); empty = false) {
        if (nesting == 0 && token_is(&t, ")")) {
            count += !empty || m->parameter_count == 1;
            return count == m->parameter_count ||
                   fail_at(table->err, token_where(name), "%s takes %u arguments, not %u", name->text,
                           m->parameter_count, count);
        }
        nesting += (uint32_t)token_is(&t, "(") - (uint32_t)token_is(&t, ")");
        if (nesting == 0 && token_is(&t, ","))
            count++;
        else if (count < m->parameter_count &&
                 !(spend(table, name) && tokens_add(table->memory, &arguments[count], &t, table->err)))
            return false;
    }
    return fail_at(table->err, token_where(name), "the arguments of %s have no closing ')'", name->text);
}

static const token_list *argument_for(const macro *m, const token_list *arguments, const sl_token *t) {
    for (uint32_t i = 0; t < m->body_end && t->kind == TOKEN_NAME && i < m->parameter_count; i++)
        if (m->parameters[2 * i].id == t->id)
            return &arguments[i];
    return NULL;
}

static bool quote(macro_table *table, const token_list *argument, sl_token *quoted) {
    char text[1024] = "";
    size_t length = 0;
    for (uint32_t i = 0; i < argument->count; i++) {
        const sl_token *t = &argument->tokens[i];
        if (length + strlen(t->text) + 2 > sizeof text)
            return fail_at(table->err, token_where(t), "# makes a string of more than %zu bytes", sizeof text);
        length = (size_t)(stpcpy(stpcpy(text + length, i && t->follows_blank ? " " : ""), t->text) - text);
    }
    quoted->kind = TOKEN_STRING;
    bool ok = strings_add(table->strings, text, length, &quoted->id, table->err);
    quoted->text = table->strings->texts[quoted->id];
    return ok;
}

static bool paste(macro_table *table, sl_token *left, const sl_token *right) {
    arena scratch = {0};
    token_list parts;
    char *text = arena_format(&scratch, table->err, "%.256s%.256s", left->text, right->text);
    bool ok = text && sl_tokenize(&scratch, table->strings, (byte_span){(uint8_t *)text, strlen(text)}, left->file,
                                  &parts, table->err);
    if (ok && parts.count != 2)
        ok = fail_at(table->err, token_where(left), "## makes \"%s\", which is not one token", text);
    if (ok) {
        parts.tokens->line = left->line, parts.tokens->column = left->column;
        *left = parts.tokens[0];
    }
    arena_release(&scratch);
    return ok;
}

static bool append(macro_table *table, token_list *out, const sl_token *tokens, uint32_t count, bool pasted) {
    for (uint32_t i = 0; i < count; i++)
        if (!spend(table, &tokens[i]) ||
            !(i == 0 && pasted && out->count ? paste(table, &out->tokens[out->count - 1], tokens)
                                             : tokens_add(table->memory, out, &tokens[i], table->err)))
            return false;
    return true;
}

/* The body's tokens take the place of the macro's name, which is where an error in them is best shown. */
static bool substitute(macro_table *table, const macro *m, const sl_token *name, const token_list *arguments,
                       token_list *out) {
    for (const sl_token *at = m->body; at < m->body_end; at++) {
        bool pasted = at > m->body && token_is(at - 1, "##"), ok;
        const token_list *argument = argument_for(m, arguments, at);
        sl_token placed = *at;
        placed.file = name->file, placed.line = name->line, placed.column = name->column;
        if (token_is(at, "##"))
            continue;
        if (token_is(at, "#") && argument_for(m, arguments, at + 1))
            ok = quote(table, argument_for(m, arguments, ++at), &placed) && append(table, out, &placed, 1, false);
        else if (!argument)
            ok = append(table, out, &placed, 1, pasted);
        else if (pasted || !argument->count || (at + 1 < m->body_end && token_is(at + 1, "##")))
            ok = append(table, out, argument->tokens, argument->count, pasted);
        else
            ok = macro_expand(table, argument->tokens, argument->tokens + argument->count, out);
        if (!ok)
            return false;
    }
    return true;
}

static bool replace(macro_table *table, token_source *from, macro *m, const sl_token *name) {
    token_list arguments[MOST_PARAMETERS] = {0}, replacement = {0};
    if ((m->takes_arguments && !read_arguments(table, from, name, m, arguments)) ||
        !substitute(table, m, name, arguments, &replacement))
        return false;
    sl_token marker = *name;
    marker.kind = TOKEN_MACRO_END;
    m->expanding = true;
    bool ok = push(table, from, &marker);
    for (uint32_t i = replacement.count; ok && i--;)
        ok = push(table, from, &replacement.tokens[i]);
    return ok;
}

bool macro_expand(macro_table *table, const sl_token *at, const sl_token *end, token_list *out) {
    if (table->depth == DEEPEST)
        return fail_at(table->err, token_where(at), "macros are nested more than %d deep", DEEPEST);
    table->depth++;
    token_source from = {at, end};
    bool ok = true;
    for (sl_token t; ok && take(table, &from, &t);) {
        macro *m = macro_is_defined(table, &t) ? find(table, t.id) : NULL;
        bool replaced = m && !m->expanding;
        if (replaced && m->takes_arguments)
            replaced = peek(table, &from) && token_is(peek(table, &from), "(");
        ok = replaced ? replace(table, &from, m, &t) : tokens_add(table->memory, out, &t, table->err);
    }
    table->depth--;
    return ok;
}
