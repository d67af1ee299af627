#pragma once

#include "export/engines/writer.h"

/* Edits a plain model where Bevy's glTF loader would refuse it, or draw it otherwise than it was meant. */
bool bevy_adapt_model(export_writer *w, json_t *document);
