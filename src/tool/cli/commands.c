/* The table of subcommands. Dispatch, --help, the man pages and shell completion all read it. */
#include "tool/cli/commands.h"

const struct command *const commands[] = {
    &record_command, &top_command,  &report_command, &export_command,
    &diff_command,   &view_command, &sql_command,    &info_command,
};
const size_t command_count = G_N_ELEMENTS(commands);

const struct example program_examples[] = {
    { "lapse record -- ./app", "run ./app, and record it into trace.lapse" },
    { "lapse report", "show where its time went" },
    { "lapse report --view why", "say why the slow calls were slow" },
    { "lapse record --sample -- ./app", "see which functions ran too, even with no annotations" },
    { 0 },
};
