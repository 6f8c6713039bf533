/* The table of subcommands. */
#ifndef LAPSE_CLI_COMMANDS_H
#define LAPSE_CLI_COMMANDS_H

#include "tool/cli/command.h"

#define PROGRAM_SUMMARY "show where a program's time goes"

/* In the order of --help. */
extern const struct command *const commands[];
extern const size_t command_count;

/* For the program as a whole. */
extern const struct example program_examples[];

#endif
