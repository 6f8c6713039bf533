/* Turns the command table into man pages and shell completion. This runs during the build, and is not installed. */
#ifndef LAPSE_MANUAL_MANUAL_H
#define LAPSE_MANUAL_MANUAL_H

#include "tool/cli/commands.h"

void append_program_page(GString *out);
void append_command_page(GString *out, const struct command *command);
void append_bash_completion(GString *out);
void append_zsh_completion(GString *out);

#endif
