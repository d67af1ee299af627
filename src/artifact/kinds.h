/* The kinds of artifact: what the store and the verifier know about each format. */
#pragma once

#include "artifact/manifest.h"

typedef struct artifact_kind {
    const char *name;      /* as in kiln_bake_result */
    const char *format;    /* how the manifest's "format" begins */
    const char *key_field; /* the top-level field that holds the hash of the inputs */
    /* The names of its own files and subfolders besides the manifest's two, where # is a run of digits. Whatever
     * else lies in its folder outlives it, unless its manifest lists it. */
    const char *files[12];
    bool bare_checksum;       /* the checksum file is written without a newline */
    bool replaces_when_stale; /* a different or damaged result is replaced without --force */
    bool shares_folder;       /* it may be written into a folder that already holds other things */
    /* The real reader, on an open manifest. Keeps nothing. */
    bool (*verify)(manifest *m);
    /* Optional: recognises a manifest that has no "format". */
    bool (*recognises)(const json_t *root);
} artifact_kind;

/* Each X(name) is a `const artifact_kind name_kind`, defined beside its reader. */
// clang-format off
#define ARTIFACT_KINDS(X) \
    X(probes) \
    X(detail) \
    X(plate) \
    X(reflection) \
    X(prop) \
    X(lightmap) \
    X(texture) \
    X(export) \
    /* end of the list */
// clang-format on

#define DECLARE_KIND(name) extern const artifact_kind name##_kind;
ARTIFACT_KINDS(DECLARE_KIND)
#undef DECLARE_KIND

/* NULL for a manifest that is none of ours. */
const artifact_kind *artifact_kind_of(const json_t *root);
/* Whether an entry of an artifact's folder is part of the artifact. `root` is its manifest, or NULL. */
bool artifact_owns(const artifact_kind *kind, json_t *root, const char *name);
/* Parses a folder's manifest without checking it, to tell whose the folder is. NULL if that cannot be done. */
json_t *artifact_peek(const char *folder);
/* Of the files that a folder's manifest lists; 0 without one. */
double artifact_bytes(const char *folder);
/* Runs the kind's reader on a folder; with a NULL kind, only finds the fault to report. `checked_bytes` may be NULL. */
bool artifact_verify(const artifact_kind *kind, const char *folder, uint64_t *checked_bytes, kiln_error *err);

/* `kind` is NULL for an artifact of no known format, or one whose manifest is damaged. */
typedef bool artifact_visitor(void *user, const artifact_kind *kind, const char *folder, kiln_error *fault);
/* Visits every artifact in or under a folder, even after a fault. Fails with the first fault, or if it finds nothing.
 */
bool artifact_scan(const char *folder, artifact_visitor *visit, void *user, kiln_error *err);
