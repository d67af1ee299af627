/* Whole files: the standard library, and a shader with its functions. */
#include "renderman/sl/compiler.h"

#include <string.h>

extern const char sl_standard_library[];

static void begin_program(compiler *c, sl_kind kind) {
    c->program = (sl_program){.kind = kind, .is_ambient = true, .slot_count = G_COUNT};
    c->next_slot = G_COUNT;
}

static void start_compiler(compiler *c, sl_language *language, arena *scratch, const sl_token *tokens,
                           kiln_error *err) {
    *c = (compiler){language, scratch, err, .at = tokens, .scope = language->library, .masks = {ONE}};
    c->block_start = c->scope;
    sl_constant(c, 0);
    sl_constant(c, 1);
    begin_program(c, SL_SURFACE);
}

bool sl_language_start(sl_language *language, kiln_error *err) {
    byte_span text = {(const uint8_t *)sl_standard_library, strlen(sl_standard_library)};
    arena scratch = {0};
    token_list list;
    const sl_token *tokens = sl_preprocess(&scratch, language->strings, NULL, text, "standard library", &list, err)
                                 ? arena_copy(language->memory, list.tokens, list.count * sizeof *tokens, err)
                                 : NULL;
    arena_release(&scratch);
    if (!tokens)
        return false;
    compiler c;
    start_compiler(&c, language, language->memory, tokens, err);
    c.in_library = true;
    while (sl_peek(&c)->kind != TOKEN_END)
        sl_parse_declaration(&c);
    language->library = c.scope;
    return !c.failed;
}

static void *keep(compiler *c, const void *items, size_t count, size_t size) {
    void *copy = c->failed ? NULL : arena_copy(c->language->memory, items, count * size, c->err);
    c->failed |= !copy;
    return copy;
}

/* Moves the finished program out of the scratch memory. */
static const sl_program *keep_program(compiler *c) {
    sl_program p = c->program;
    p.number = c->language->program_count++;
    p.code = keep(c, p.code, p.instruction_count, sizeof *p.code);
    p.parameters = keep(c, p.parameters, p.parameter_count, sizeof *p.parameters);
    p.sites = keep(c, p.sites, p.site_count, sizeof *p.sites);
    for (uint32_t i = 0; p.sites && i < p.site_count; i++)
        p.sites[i].arguments = keep(c, p.sites[i].arguments, p.sites[i].argument_count, sizeof(sl_operand));
    p.constant_count = c->constant_count;
    p.constants = c->failed ? NULL : sl_registers(c->language->memory, p.constant_count, SL_BLOCK, c->err);
    c->failed |= !p.constants;
    for (uint32_t i = 0; p.constants && i < p.constant_count; i++)
        sl_set_uniform(p.constants[i], c->constants[i]);
    return keep(c, &p, 1, sizeof p);
}

static const sl_program *parse_shader(compiler *c, sl_kind kind) {
    const sl_symbol *scope = c->scope;
    begin_program(c, kind);
    c->program.name = sl_expect_name(c)->text;
    uint32_t opened = open_mask(c, OP_AND, ONE);
    parse_shader_parameters(c);
    if (!token_is(sl_peek(c), "{"))
        sl_expect(c, "{");
    sl_parse_statement(c);
    close_mask(c, opened);
    c->scope = scope;
    const sl_program *program = keep_program(c);
    begin_program(c, SL_SURFACE);
    return program;
}

static const sl_program *parse_file(compiler *c, const char *name) {
    const sl_program *named = NULL, *last = NULL;
    uint32_t count = 0;
    for (const sl_token *t = sl_peek(c); t->kind != TOKEN_END; t = sl_peek(c)) {
        int kind = t->kind == TOKEN_NAME ? word_index("surface light displacement volume imager", t->text) : -1;
        if (kind > (int)SL_DISPLACEMENT) {
            sl_complain(c, t, "%s shaders are not supported", t->text);
        } else if (kind >= 0) {
            sl_advance(c);
            last = parse_shader(c, (sl_kind)kind);
            named = last && same_text(last->name, name) ? last : named;
            count++;
        } else if (starts_declaration(c)) {
            sl_parse_declaration(c);
        } else if (!sl_accept(c, ";")) {
            sl_complain(c, t, "expected a shader or a function with its type, found '%s'", t->text);
        }
    }
    if (!named && count != 1)
        sl_complain(c, c->at, "the file holds no shader called %s", name);
    return c->failed ? NULL : named ? named : last;
}

const sl_program *sl_compile(sl_language *language, const sl_includer *includer, byte_span text, const char *file,
                             const char *name, kiln_error *err) {
    arena scratch = {0};
    token_list list;
    const sl_program *program = NULL;
    if (sl_preprocess(&scratch, language->strings, includer, text, file, &list, err)) {
        compiler c;
        start_compiler(&c, language, &scratch, list.tokens, err);
        program = parse_file(&c, name);
    }
    arena_release(&scratch);
    return program;
}
