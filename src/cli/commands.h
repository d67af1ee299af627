/* The subcommands, in the order of the help. Each X(name) is a `const command name_command` in cli/name.c. */
#pragma once

#include "cli/command.h"

// clang-format off
#define COMMANDS(X) \
    X(init) \
    X(bake) \
    X(view) \
    X(export) \
    X(check) \
    X(verify) \
    X(sample) \
    X(render) \
    X(brickmap) \
    X(devices)
// clang-format on

#define DECLARE_COMMAND(name) extern const command name##_command;
COMMANDS(DECLARE_COMMAND)
#undef DECLARE_COMMAND
