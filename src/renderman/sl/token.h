/* Shader text as tokens, before and after the preprocessor. */
#pragma once

#include "renderman/scanner.h"
#include "renderman/sl/strings.h"

enum { SL_MOST_SOURCE_BYTES = 8 << 20, SL_MOST_TOKENS = 1 << 20 };

typedef enum token_kind {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_SYMBOL,
    TOKEN_STRAY,    /* an error, unless the preprocessor skips it */
    TOKEN_MACRO_END /* only inside the preprocessor */
} token_kind;

typedef struct sl_token {
    token_kind kind;
    bool starts_line, follows_blank;
    uint32_t id; /* of `text` in the string table */
    const char *text, *file;
    uint32_t line, column;
    double number;
} sl_token;

typedef struct token_list {
    sl_token *tokens;
    uint32_t count;
} token_list;

static inline location token_where(const sl_token *t) {
    return (location){.file = t->file, .line = t->line, .column = t->column};
}
/* Whether it is this name or symbol. */
static inline bool token_is(const sl_token *t, const char *text) {
    return (t->kind == TOKEN_NAME || t->kind == TOKEN_SYMBOL) && t->text[0] == text[0] && same_text(t->text, text);
}
bool tokens_add(arena *memory, token_list *list, const sl_token *token, kiln_error *err);

/* The list ends with a TOKEN_END. `text` is followed by a zero. */
bool sl_tokenize(arena *memory, string_table *strings, byte_span text, const char *file, token_list *list,
                 kiln_error *err);

/* How #include gets a file. The text and path must last as long as the tokens. */
typedef struct sl_includer {
    void *context;
    bool (*read)(void *context, const char *name, const char *from, byte_span *text, const char **path,
                 kiln_error *err);
} sl_includer;

/* Tokenizes, follows the directives and expands the macros. `includer` may be NULL. */
bool sl_preprocess(arena *memory, string_table *strings, const sl_includer *includer, byte_span text, const char *file,
                   token_list *list, kiln_error *err);

/* The value of the expanded tokens of an #if, which end with a TOKEN_END. */
bool sl_condition(const sl_token *tokens, bool *holds, kiln_error *err);
