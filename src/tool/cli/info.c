/* lapse info: what a trace holds. */
#include "tool/output/info.h"
#include "tool/cli/command.h"

static const struct flag flags[] = {
    { "format", 0, "FORMAT", "text|json", "how to write it (default: text)" },
    { 0 },
};

static const struct example examples[] = {
    { "lapse info", "what was run, how it ended, and what it recorded" },
    { "lapse info run.lapse --format json", "the same for a script, with every process and thread" },
    { 0 },
};

static int run_info(const struct call *call)
{
    size_t count;
    const char *const *paths = call_operands(call, &count);
    struct selection selection;
    if (!selection_open(&selection, call, paths, count))
        return EXIT_UNUSABLE;
    struct table_style style = call_table_style(call);
    GError *error = NULL;
    bool is_written = info_write(stdout, &selection, &style, &error);
    selection_close(&selection);
    return is_written ? EXIT_OK : complain_of(error);
}

const struct command info_command = {
    .name = "info",
    .summary = "show what a trace holds",
    .operands = "[TRACE...]",
    .description = "Shows the command and its outcome, the processes with their clocks, the threads, the named "
                   "resources, and how many events there are. The default trace is trace.lapse.",
    .flags = flags,
    .examples = examples,
    .takes_filters = true,
    .run = run_info,
};
