/* The kinds of artifact: what the store and the verifier know about each format. */
#pragma once

#include "artifact/manifest.h"

typedef struct artifact_kind {
    const char *name;         /* as in kiln_bake_result */
    const char *format;       /* how the manifest's "format" begins */
    const char *other_format; /* the same, for a kind with a second layout */
    const char *key_field;    /* the top-level field that holds the hash of the inputs */
    /* The names of its own files and subfolders besides the manifest's two, where # is a run of digits. They
     * serve to recognise a folder whose manifest is lost; only what a manifest lists is ever deleted. */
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
const artifact_kind *artifact_kind_named(const char *name);
/* Whether an entry of an artifact's folder is its manifest `root`, or is listed there. */
bool artifact_owns(json_t *root, const char *name);
/* Whether the name is one that artifacts of the kind use. */
bool artifact_could_own(const artifact_kind *kind, const char *name);
/* Parses a folder's manifest without checking it, to tell whose the folder is. NULL if that cannot be done. */
json_t *artifact_peek(const char *folder);
/* The same before anything is deleted: it fails when the system is at fault, rather than the manifest. */
bool artifact_read_manifest(const char *folder, json_t **root, kiln_error *err);
/* The kind and the key that such a manifest gives; NULL and empty without one. */
const artifact_kind *artifact_identify(const char *folder, digest *key);
/* Of the files that a folder's manifest lists; 0 without one. */
double artifact_bytes(const char *folder);
/* Runs the kind's reader on a folder; with a NULL kind, only finds the fault to report. `checked_bytes` may be NULL. */
bool artifact_verify(const artifact_kind *kind, const char *folder, uint64_t *checked_bytes, kiln_error *err);

/* `kind` is NULL for an artifact of no known format, or one whose manifest is damaged. */
typedef bool artifact_visitor(void *user, const artifact_kind *kind, const char *folder, kiln_error *fault);
/* Visits every artifact in or under a folder, even after a fault. In a bake folder, that is all that the index lists,
 * missing or not, and nothing that it calls left over. Fails with the first fault, or if it finds nothing. */
bool artifact_scan(const char *folder, artifact_visitor *visit, void *user, kiln_error *err);
