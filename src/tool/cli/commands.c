/* The table of subcommands. Dispatch, --help, the man pages and shell completion all read it. */
#include "tool/cli/commands.h"

const struct command *const commands[] = {
    &record_command, &report_command, &export_command, &diff_command, &view_command, &sql_command, &info_command,
};
const size_t command_count = G_N_ELEMENTS(commands);

const struct flag filter_flags[] = {
    { "name", 0, "PATTERN", NULL, "only these names. A pattern takes * and ?, and any filter may be repeated" },
    { "domain", 0, "PATTERN", NULL, "only these domains; '' or default is the global one" },
    { "category", 0, "PATTERN", NULL, "only these categories, by name or else by number" },
    { "thread", 0, "PATTERN", NULL, "only these threads, by name or kernel id" },
    { "process", 0, "PATTERN", NULL, "only these processes, by name, pid or rank:N" },
    { "inside", 0, "PATTERN", NULL, "only these scopes, and what happens inside them" },
    { "from", 0, "TIME", NULL, "only from this long after the start of the trace, such as 1.5s" },
    { "to", 0, "TIME", NULL, "only up to this time. Scopes that cross either end are clipped" },
    { 0 },
};

const struct flag common_flags[] = {
    { "help", 'h', NULL, NULL, "show this help" },
    { 0 },
};

const struct example program_examples[] = {
    { "lapse record -- ./app", "run ./app, and record it into trace.lapse" },
    { "lapse report", "show where its time went" },
    { "lapse report --view slowest", "find the slowest calls" },
    { 0 },
};
