#include "renderman/sl/token.h"

#include <string.h>

bool tokens_add(arena *memory, token_list *list, const sl_token *token, kiln_error *err) {
    if (list->count == SL_MOST_TOKENS)
        return fail_at(err, token_where(token), "the shader has more than %d tokens", SL_MOST_TOKENS);
    sl_token copy = *token, *added = ARENA_APPEND(memory, list->tokens, list->count, err);
    if (added)
        *added = copy;
    return added;
}

static bool skip_block_comment(scanner *s, kiln_error *err) {
    location start = scanner_where(s);
    for (s->at += 2; s->at[0] != '*' || s->at[1] != '/';) {
        if (s->at == s->end)
            return fail_at(err, start, "this comment has no end");
        if (!scan_line_end(s))
            s->at++;
    }
    s->at += 2;
    return true;
}

static bool skip_continuation(scanner *s) {
    scanner past = *s;
    if (*past.at++ != '\\')
        return false;
    scan_blanks(&past);
    if (!scan_line_end(&past))
        return false;
    *s = past;
    return true;
}

static bool skip_between_tokens(scanner *s, sl_token *next, kiln_error *err) {
    for (;; next->follows_blank = true) {
        if (scan_line_end(s)) {
            next->starts_line = true;
        } else if (s->at[0] == '/' && s->at[1] == '/') {
            scan_rest_of_line(s);
        } else if (s->at[0] == '/' && s->at[1] == '*') {
            if (!skip_block_comment(s, err))
                return false;
        } else if (!scan_blanks(s) && !skip_continuation(s)) {
            return true;
        }
    }
}

static size_t symbol_length(const char *at) {
    static const char *const long_symbols[] = {
        "...", "==", "!=", "<=", ">=", "&&", "||", "+=", "-=", "*=", "/=", "++", "--", "##", "<<", ">>"};
    if (!*at || !strchr("+-*/^.=!<>&|?:;,()[]{}#%~", *at))
        return 0;
    for (size_t i = 0; i < COUNT_OF(long_symbols); i++)
        if (at[0] == long_symbols[i][0] && strncmp(at, long_symbols[i], strlen(long_symbols[i])) == 0)
            return strlen(long_symbols[i]);
    return 1;
}

static bool scan_token(scanner *s, arena *memory, string_table *strings, sl_token *t, kiln_error *err) {
    const char *start = s->at, *quoted = NULL;
    size_t length;
    if (s->at == s->end) {
        t->kind = TOKEN_END;
    } else if (starts_name(*s->at)) {
        t->kind = TOKEN_NAME;
        while (starts_name(*s->at) || is_digit(*s->at))
            s->at++;
    } else if (scan_number(s, &t->number)) {
        t->kind = TOKEN_NUMBER;
    } else if (*s->at == '"' && closing_quote(s)) {
        t->kind = TOKEN_STRING;
        if (!(quoted = scan_string(s, memory, err)))
            return false;
    } else if ((length = symbol_length(s->at))) {
        t->kind = TOKEN_SYMBOL;
        s->at += length;
    } else {
        t->kind = TOKEN_STRAY;
        for (s->at++; (*s->at & 0xc0) == 0x80;)
            s->at++;
        if (*start == '"')
            scan_rest_of_line(s);
    }
    length = quoted ? strlen(quoted) : strnlen(start, (size_t)(s->at - start));
    if (!strings_add(strings, quoted ? quoted : start, length, &t->id, err))
        return error_locate(err, token_where(t));
    t->text = strings->texts[t->id];
    return true;
}

bool sl_tokenize(arena *memory, string_table *strings, byte_span text, const char *file, token_list *list,
                 kiln_error *err) {
    scanner s;
    *list = (token_list){0};
    if (!scanner_start(&s, text, file, err))
        return false;
    for (;;) {
        sl_token t = {.file = file, .starts_line = list->count == 0};
        if (!skip_between_tokens(&s, &t, err))
            return false;
        t.line = s.line;
        t.column = scanner_where(&s).column;
        t.starts_line |= s.at == s.end;
        if (!scan_token(&s, memory, strings, &t, err) || !tokens_add(memory, list, &t, err))
            return false;
        if (t.kind == TOKEN_END)
            return true;
    }
}
