/* Tokens, errors and names, for the rest of the compiler. */
#include "renderman/sl/compiler.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MOST_WORK = 1 << 27, WORK_PER_TOKEN = 32 };

location user_location(const compiler *c, const sl_token *where) {
    for (const inlining *in = c->inlined; in && in->function->in_library; in = in->caller)
        where = in->call;
    return token_where(where);
}

void sl_complain(compiler *c, const sl_token *where, const char *format, ...) {
    if (c->failed)
        return;
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    fail_at(c->err, user_location(c, where), "%s", text);
    c->failed = true;
}

void *sl_scratch_new(compiler *c, size_t size) {
    void *made = c->failed ? NULL : arena_alloc(c->scratch, 1, size, c->err);
    c->failed |= !made;
    return made;
}

bool sl_spend_work(compiler *c, uint32_t amount) {
    if ((c->work += amount) > MOST_WORK)
        sl_complain(c, c->at, "the shader is too large once its functions are inlined");
    return !c->failed;
}

const sl_token *sl_peek(compiler *c) {
    static const sl_token stop[2] = {{.kind = TOKEN_END, .text = ""}, {.kind = TOKEN_END, .text = ""}};
    return c->failed ? stop : c->at;
}

const sl_token *sl_advance(compiler *c) {
    const sl_token *t = sl_peek(c);
    if (t->kind != TOKEN_END && sl_spend_work(c, WORK_PER_TOKEN))
        c->at++;
    return t;
}

bool sl_accept(compiler *c, const char *text) { return token_is(sl_peek(c), text) && sl_advance(c); }

static void complain_of_next(compiler *c, const char *quote, const char *wanted) {
    if (sl_peek(c)->kind == TOKEN_END)
        sl_complain(c, c->at, "expected %s%s%s, but the file ends", quote, wanted, quote);
    else
        sl_complain(c, c->at, "expected %s%s%s, found '%s'", quote, wanted, quote, c->at->text);
}

void sl_expect(compiler *c, const char *text) {
    if (!sl_accept(c, text))
        complain_of_next(c, "'", text);
}

const sl_token *sl_expect_name(compiler *c) {
    static const char reserved[] =
        SL_TYPE_NAMES " if else for while break continue return uniform varying output extern";
    if (sl_peek(c)->kind != TOKEN_NAME || word_index(reserved, sl_peek(c)->text) >= 0)
        complain_of_next(c, "", "a name");
    return sl_advance(c);
}

void sl_skip_to(compiler *c, const char *closer) {
    const sl_token *start = c->at - 1;
    for (int open = 0; open > 0 || !token_is(sl_peek(c), closer);) {
        const sl_token *t = sl_advance(c);
        if (t->kind == TOKEN_END) {
            sl_complain(c, start, "this '%s' has no matching '%s'", start->text, closer);
            return;
        }
        if (t->kind == TOKEN_SYMBOL && closer[0] == '}')
            open += (t->text[0] == '{') - (t->text[0] == '}');
        else if (t->kind == TOKEN_SYMBOL)
            open += (t->text[0] == '(') - (t->text[0] == ')');
    }
}

bool sl_descend(compiler *c) {
    if (c->nesting == DEEPEST_NESTING)
        sl_complain(c, c->at, "brackets, blocks and calls are nested more than %d deep", DEEPEST_NESTING);
    c->nesting += !c->failed;
    return !c->failed;
}

sl_type sl_type_named(const sl_token *t) {
    int index = t->kind == TOKEN_NAME ? word_index(SL_TYPE_NAMES, t->text) : -1;
    return index < 0 ? SL_VOID : (sl_type)index;
}

void sl_add_symbol(compiler *c, const sl_token *name, sl_symbol symbol) {
    for (const sl_symbol *s = c->scope; !symbol.function && s != c->block_start && sl_spend_work(c, 1); s = s->outer)
        if (s->id == name->id && !s->function)
            sl_complain(c, name, "%s is already declared in this block", name->text);
    sl_symbol *added = sl_spend_work(c, 256) ? sl_scratch_new(c, sizeof *added) : NULL;
    if (added) {
        *added = symbol;
        added->outer = c->scope;
        added->id = name->id;
        c->scope = added;
    }
}

const sl_symbol *sl_find_variable(compiler *c, const sl_token *name) {
    for (const sl_symbol *s = c->scope; s && s != c->language->library && sl_spend_work(c, 1); s = s->outer)
        if (s->id == name->id && !s->function)
            return s;
    return NULL;
}
