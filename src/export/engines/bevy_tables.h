/* The manifest as Rust constants, so that Bevy's loader needs no JSON crate. */
#pragma once

#include "export/engines/writer.h"

const char *bevy_tables(export_writer *w, json_t *root);
