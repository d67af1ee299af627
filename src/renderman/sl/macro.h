/* The preprocessor's macros. */
#pragma once

#include "renderman/sl/token.h"

typedef struct macro_table {
    arena *memory;
    string_table *strings;
    kiln_error *err;
    uint32_t depth, work;
    struct macro *buckets[1024];
} macro_table;

/* From the tokens after "#define", which are borrowed. */
bool macro_define(macro_table *table, const sl_token *at, const sl_token *end);
void macro_undefine(macro_table *table, const sl_token *name);
bool macro_is_defined(const macro_table *table, const sl_token *name);
/* Appends the tokens to `out`, with every macro replaced. */
bool macro_expand(macro_table *table, const sl_token *at, const sl_token *end, token_list *out);
