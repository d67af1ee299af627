/* The files that one run has read, is about to write, and has written, so that it replaces none of its own inputs. What
 * the run itself wrote is not an input: a later frame may read it and then replace it. One thread at a time. */
#pragma once

#include "base/file_output.h"

typedef struct identity_list {
    uint32_t count;
    file_identity *items;
} identity_list;

/* Zeroed, it is empty. Free it by releasing its memory. */
typedef struct ledger {
    arena memory;
    identity_list inputs, written;
    uint32_t claim_count;
    struct claim *claims;
} ledger;

/* Call it before a file is read. Fails if the file is claimed. */
bool ledger_read(ledger *files, const char *path, kiln_error *err);
/* Call it before the work that makes a file. Fails on an input, and as output_check() does. */
bool ledger_check(const ledger *files, const char *path, const char *home, const file_kind *kind, kiln_error *err);
/* The same, for a file that is written when the frame ends. Also fails if it is claimed as another kind. */
bool ledger_claim(ledger *files, const char *path, const char *home, const file_kind *kind, kiln_error *err);
bool ledger_wrote(ledger *files, const char *path, kiln_error *err);
/* Once all that was claimed has been written. */
void ledger_end_claims(ledger *files);
/* Whether the run has read or written the file. */
bool ledger_knows(const ledger *files, const char *path);
