#include "renderman/sl/macro.h"

#include <stdio.h>

enum { DEEPEST_INCLUDE = 32, DEEPEST_CONDITION = 64, MOST_INCLUDES = 1024 };

typedef struct preprocessor {
    macro_table macros;
    const sl_includer *includer;
    token_list *out;
    uint32_t include_depth, include_count, tokens_read, once_count;
    const char **once; /* the files that said #pragma once */
} preprocessor;

typedef struct conditional {
    const sl_token *opened;
    bool taking, taken, saw_else;
} conditional;

typedef struct condition_stack {
    uint32_t depth;
    conditional open[DEEPEST_CONDITION + 1]; /* 0 stands for the file itself */
} condition_stack;

static bool process_file(preprocessor *p, byte_span text, const char *file, sl_token *last);

static bool evaluate_if(preprocessor *p, const sl_token *name, const sl_token *end, bool *holds) {
    macro_table *macros = &p->macros;
    if (!token_is(name, "if") && !token_is(name, "elif")) {
        *holds = macro_is_defined(macros, name + 1) == token_is(name, "ifdef");
        return (name + 1 < end && name[1].kind == TOKEN_NAME) ||
               fail_at(macros->err, token_where(name), "#%s needs a name", name->text);
    }
    token_list plain = {0}, expanded = {0};
    for (const sl_token *at = name + 1; at < end; at++) {
        sl_token t = *at;
        if (token_is(at, "defined") && at + 1 < end) {
            bool bracketed = token_is(at + 1, "(") && at + 3 < end && token_is(at + 3, ")");
            t.kind = TOKEN_NUMBER;
            t.number = macro_is_defined(macros, at + 1 + bracketed);
            at += bracketed ? 3 : 1;
        }
        if (!tokens_add(macros->memory, &plain, &t, macros->err))
            return false;
    }
    sl_token stop = end[-1];
    stop.kind = TOKEN_END;
    return tokens_add(macros->memory, &plain, &stop, macros->err) &&
           macro_expand(macros, plain.tokens, plain.tokens + plain.count, &expanded) &&
           sl_condition(expanded.tokens, holds, macros->err);
}

static bool follow_conditional(preprocessor *p, condition_stack *stack, const sl_token *name, const sl_token *end) {
    kiln_error *err = p->macros.err;
    if (name->text[0] == 'i') {
        if (stack->depth == DEEPEST_CONDITION)
            return fail_at(err, token_where(name), "#if is nested more than %d deep", DEEPEST_CONDITION);
        bool skipping = !stack->open[stack->depth].taking;
        stack->open[++stack->depth] = (conditional){name, .taken = skipping};
    } else if (stack->depth == 0) {
        return fail_at(err, token_where(name), "#%s has no #if", name->text);
    }
    conditional *top = &stack->open[stack->depth];
    if (token_is(name, "endif")) {
        stack->depth--;
        return true;
    }
    if (top->saw_else)
        return fail_at(err, token_where(name), "#%s follows #else", name->text);
    top->saw_else = token_is(name, "else");
    top->taking = !top->taken;
    if (top->taking && !top->saw_else && !evaluate_if(p, name, end, &top->taking))
        return false;
    top->taken |= top->taking;
    return true;
}

static void join_tokens(const sl_token *at, const sl_token *end, char *text, size_t capacity) {
    size_t length = 0;
    for (text[0] = 0; at < end && length < capacity; at++)
        length += (size_t)snprintf(text + length, capacity - length, "%s%s", length && at->follows_blank ? " " : "",
                                   at->text);
}

static bool include(preprocessor *p, const sl_token *name, const sl_token *end) {
    kiln_error *err = p->macros.err;
    char file[512];
    if (end - name == 2 && name[1].kind == TOKEN_STRING)
        join_tokens(name + 1, end, file, sizeof file);
    else if (end - name > 3 && token_is(name + 1, "<") && token_is(end - 1, ">"))
        join_tokens(name + 2, end - 1, file, sizeof file);
    else
        return fail_at(err, token_where(name), "#include needs a file name in quotes");
    if (!p->includer)
        return fail_at(err, token_where(name), "cannot find \"%s\"", file);
    if (p->include_depth == DEEPEST_INCLUDE || ++p->include_count > MOST_INCLUDES)
        return fail_at(err, token_where(name),
                       "includes go more than %d deep or number more than %d: does \"%s\" "
                       "include itself?",
                       DEEPEST_INCLUDE, MOST_INCLUDES, file);
    byte_span text;
    const char *path;
    if (!p->includer->read(p->includer->context, file, name->file, &text, &path, err))
        return error_locate(err, token_where(name + 1));
    for (uint32_t i = 0; i < p->once_count; i++)
        if (same_text(p->once[i], path))
            return true;
    sl_token last;
    p->include_depth++;
    bool ok = process_file(p, text, path, &last);
    p->include_depth--;
    return ok;
}

static bool follow_directive(preprocessor *p, const sl_token *name, const sl_token *end) {
    macro_table *macros = &p->macros;
    if (token_is(name, "define"))
        return macro_define(macros, name + 1, end);
    if (token_is(name, "include"))
        return include(p, name, end);
    if (token_is(name, "error")) {
        char text[256];
        join_tokens(name + 1, end, text, sizeof text);
        return fail_at(macros->err, token_where(name), "#error %s", text);
    }
    if (token_is(name, "undef") && name + 1 < end) {
        macro_undefine(macros, name + 1);
    } else if (token_is(name, "pragma") && name + 1 < end && token_is(name + 1, "once")) {
        const char **listed = ARENA_APPEND(macros->memory, p->once, p->once_count, macros->err);
        return listed && (*listed = name->file);
    }
    return word_index("undef pragma line", name->text) >= 0 ||
           fail_at(macros->err, token_where(name), "unknown directive #%s", name->text);
}

static bool is_directive(const sl_token *t) { return t->starts_line && token_is(t, "#"); }

static bool process_file(preprocessor *p, byte_span text, const char *file, sl_token *last) {
    macro_table *macros = &p->macros;
    token_list source;
    if (!sl_tokenize(macros->memory, macros->strings, text, file, &source, macros->err))
        return false;
    if ((p->tokens_read += source.count) > SL_MOST_TOKENS)
        return fail_in(macros->err, file, "the shader and its includes have more than %d tokens", SL_MOST_TOKENS);
    *last = source.tokens[source.count - 1];
    condition_stack stack = {.open[0].taking = true};
    for (const sl_token *at = source.tokens, *end; at->kind != TOKEN_END; at = end) {
        bool directive = is_directive(at), taking = stack.open[stack.depth].taking, ok = true;
        for (end = at + 1; directive ? !end->starts_line : end->kind != TOKEN_END && !is_directive(end);)
            end++;
        if (!directive)
            ok = !taking || macro_expand(macros, at, end, p->out);
        else if (at + 1 < end && word_index("if ifdef ifndef elif else endif", at[1].text) >= 0)
            ok = follow_conditional(p, &stack, at + 1, end);
        else if (at + 1 < end && taking)
            ok = follow_directive(p, at + 1, end);
        if (!ok)
            return false;
    }
    return stack.depth == 0 || fail_at(macros->err, token_where(stack.open[stack.depth].opened), "this has no #endif");
}

bool sl_preprocess(arena *memory, string_table *strings, const sl_includer *includer, byte_span text, const char *file,
                   token_list *list, kiln_error *err) {
    preprocessor p = {{memory, strings, err}, includer, list};
    sl_token last;
    *list = (token_list){0};
    if (!process_file(&p, text, file, &last))
        return false;
    for (uint32_t i = 0; i < list->count; i++)
        if (list->tokens[i].kind == TOKEN_STRAY)
            return fail_stray(err, token_where(&list->tokens[i]), list->tokens[i].text);
    return tokens_add(memory, list, &last, err);
}
