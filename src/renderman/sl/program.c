#include "renderman/sl/program.h"

const char *sl_type_name(sl_type type) {
    static const char *const names[] = {"void", "float", "string", "color", "point", "vector", "normal", "matrix"};
    return names[type];
}

const char *sl_kind_name(sl_kind kind) {
    static const char *const names[] = {"surface", "light", "displacement"};
    return names[kind];
}

sl_register **sl_registers(arena *memory, uint32_t count, uint32_t lanes, kiln_error *err) {
    size_t size = sizeof(sl_register) + lanes * sizeof(float), alignment = _Alignof(sl_register);
    sl_register **registers = ARENA_NEW(memory, sl_register *, count, err);
    unsigned char *bytes = registers ? arena_alloc(memory, count * size + alignment, 1, err) : NULL;
    if (!bytes)
        return NULL;
    bytes += alignment - (uintptr_t)bytes % alignment;
    for (uint32_t i = 0; i < count; i++)
        registers[i] = (sl_register *)(bytes + i * size);
    return registers;
}

const sl_parameter *sl_find_parameter(const sl_program *program, const char *name) {
    for (uint32_t i = 0; i < program->parameter_count; i++)
        if (same_text(program->parameters[i].name, name))
            return &program->parameters[i];
    return NULL;
}
