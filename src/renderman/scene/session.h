/* What lasts a whole run: where files are found and written, the compiled shaders, and what has been said. */
#pragma once

#include "base/path_spelling.h"
#include "base/report.h"
#include "renderman/scene/ledger.h"
#include "renderman/sl/machine.h"

typedef enum search_kind { SEARCH_SHADER, SEARCH_TEXTURE, SEARCH_ARCHIVE, SEARCH_KINDS } search_kind;

typedef struct folder_list {
    uint32_t count;
    const char **folders;
} folder_list;

typedef struct session {
    arena memory;
    const kiln_callbacks *callbacks;
    string_table strings;
    sl_language language;
    const char *out;  /* files are written under it and nowhere else; NULL when none may be */
    const char *home; /* the folder of the first file, where others are looked for too */
    const char *root; /* when set, names are relative to `home` alone, and may not lead out of this folder */
    folder_list paths[SEARCH_KINDS];
    ledger files; /* during a frame, under the shading's lock */
    uint32_t shader_count;
    struct loaded_shader *shaders;
    /* Optional: is shown the text of every shader and include that is read. */
    void (*on_source)(void *user, byte_span text);
    void *user;

    pthread_mutex_t talking;
    uint32_t said_count, printed_count;
    const char **said;
} session;

/* Set `callbacks`, `out`, `home` and `root` in a zeroed session first. Release it even after a failure. */
bool session_start(session *s, const sl_native *natives, kiln_error *err);
void session_release(session *s);

/* Threads may call these three at once. A warning is given once for each text. */
void session_warn(session *s, location where, const char *format, ...) PRINTF_LIKE(3, 4);
void session_print(session *s, const char *text);
bool session_progress(session *s, const char *task, double fraction, kiln_error *err);

/* From a list with ':' between its folders, in which '&' stands for the list so far. */
bool session_set_path(session *s, search_kind kind, const char *list, kiln_error *err);
/* Sets `*path` to NULL when there is no such file. Threads may look at once, each with its own arena. */
bool session_look_for(const session *s, arena *memory, search_kind kind, const char *name, const char **path,
                      kiln_error *err);
/* The same, but a missing file is an error. `also_tried` is a path where the caller looked in vain, or NULL. */
const char *session_find(const session *s, arena *memory, search_kind kind, const char *name, const char *also_tried,
                         kiln_error *err);
/* path_spelling_hint() for a name that was not found. */
path_hint session_spelling_hint(const session *s, search_kind kind, const char *name);
/* Where to write a file of that name; refuses a place outside `out`. */
const char *session_output(const session *s, arena *memory, const char *name, kiln_error *err);
/* Makes the folder that such a path lies in. */
bool create_parent_folder(const char *path, kiln_error *err);
/* The file that an #include names: beside the file that asks or on the shader path, and never outside those folders. */
const char *session_find_include(session *s, const char *name, const char *from, kiln_error *err);

/* Compiles name.sl, with its extension in any case, from the search path, or else a standard shader, once. NULL on
 * failure. */
const sl_program *session_shader(session *s, const char *name, sl_kind kind, kiln_error *err);
const sl_program *session_standard_shader(session *s, const char *name, kiln_error *err);

/* An instance whose parameters all have their defaults. NULL on failure. */
sl_instance *instance_create(arena *memory, const sl_program *program, const matrix *to_current, kiln_error *err);
/* Gives a parameter `count` floats in the shader's space, or one for all of a triple. */
bool instance_set(arena *memory, sl_instance *instance, const sl_parameter *parameter, const float *values,
                  uint32_t count, kiln_error *err);
/* What moves a point, vector or normal as `of_points` moves points. */
transform transform_for_type(transform of_points, sl_type type);
