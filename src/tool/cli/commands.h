/* The table of subcommands, and the flags that they share. */
#ifndef LAPSE_CLI_COMMANDS_H
#define LAPSE_CLI_COMMANDS_H

#include "tool/cli/command.h"

#define PROGRAM_SUMMARY "show where a program's time goes"

extern const struct command record_command, report_command, export_command, diff_command, view_command, sql_command,
    info_command;

/* In the order of --help. */
extern const struct command *const commands[];
extern const size_t command_count;

/* What a command with `takes_filters` takes besides its own flags, and what every command takes. */
extern const struct flag filter_flags[];
extern const struct flag common_flags[];

/* For the program as a whole. */
extern const struct example program_examples[];

#endif
