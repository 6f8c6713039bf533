/* --help, from the table of subcommands. */
#ifndef LAPSE_CLI_HELP_H
#define LAPSE_CLI_HELP_H

#include "tool/cli/command.h"

void write_program_help(FILE *out);
void write_command_help(FILE *out, const struct command *command);

#endif
