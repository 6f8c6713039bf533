/* lapse report: turns flags into a report's options. */
#include "output/report.h"
#include "cli/commands.h"

static const struct flag flags[] = {
    { "view", 0, "VIEW", REPORT_VIEWS, "what to show (default: summary)" },
    { "format", 0, "FORMAT", REPORT_FORMATS, "how to write it; usd is OpenUSD's layout (default: text)" },
    { "sort", 0, "KEY", NULL, "order the rows by a column, such as total, self, count, mean, max or name" },
    { "top", 0, "N", NULL, "show only the first N rows" },
    { "group-by", 0, "KEY", NULL, "split each name's row by 'site', 'category', 'color' or the field with this key" },
    { "by", 0, "MEMBER", REPORT_MEMBERS, "compare these in the summary, or give each its own tree" },
    { "histogram", 0, "NAME", NULL, "draw the distribution of this name's durations" },
    { "subtract-overhead", 0, NULL, NULL, "take the measured cost of recording out of each scope" },
    { "iterations", 0, "N", NULL, "tree: divide times and counts by N" },
    { "fold-recursion", 0, NULL, NULL, "tree: merge a call into its nearest ancestor of the same name" },
    { "bottom-up", 0, NULL, NULL, "tree: start from where the time was spent, and show the callers" },
    { "depth", 0, "N", NULL, "tree: show only N levels" },
    { "min-percent", 0, "PERCENT", NULL, "tree: leave out what took a smaller share of the time" },
    { "counter", 0, "PATTERN", NULL, "tree: show these counters as columns" },
    { 0 },
};

static const struct example examples[] = {
    { "lapse report", "a row for each name in trace.lapse" },
    { "lapse report run.lapse --sort self --top 10", "the ten names with the most time of their own" },
    { "lapse report --view tree --inside frame --from 2s --to 3s", "what frames did in the third second" },
    { "lapse report --view slowest --name query", "the slowest queries, with their fields and children" },
    { "lapse report --name query --group-by table", "queries, by the value of their 'table' field" },
    { "lapse report --histogram query", "how their durations are distributed" },
    { "lapse report --by rank", "which MPI rank is slowest in each scope" },
    { "lapse report --view stacks", "what was open when the program crashed, or is open now" },
    { 0 },
};

/* Returns false after complaining. */
static bool read_options(const struct call *call, struct report_options *options)
{
    int64_t top = 0;
    int64_t iterations = 0;
    int64_t depth = 0;
    double min_percent = 0;
    if (!call_integer(call, "top", 1, INT32_MAX, &top) ||
        !call_integer(call, "iterations", 1, INT64_MAX, &iterations) ||
        !call_integer(call, "depth", 1, INT32_MAX, &depth) || !call_percent(call, "min-percent", &min_percent))
        return false;
    *options = (struct report_options){
        .view = call_value(call, "view", NULL),
        .style = call_table_style(call),
        .sort = call_value(call, "sort", NULL),
        .top = (uint64_t)top,
        .group_by = call_value(call, "group-by", NULL),
        .histogram = call_value(call, "histogram", NULL),
        .iterations = (uint64_t)iterations,
        .folds_recursion = call_has(call, "fold-recursion"),
        .is_bottom_up = call_has(call, "bottom-up"),
        .depth = (uint32_t)depth,
        .min_percent = min_percent,
        .counters = call_values(call, "counter"),
    };
    GError *error = NULL;
    if (report_choose(options, call_value(call, "format", NULL), call_value(call, "by", NULL), &error) &&
        report_check(options, &error))
        return true;
    complain_of(error);
    return false;
}

static int run_report(const struct call *call)
{
    struct report_options options;
    struct selection selection;
    size_t count;
    const char *const *paths = call_operands(call, &count);
    if (!read_options(call, &options) || !selection_open(&selection, call, paths, count))
        return EXIT_UNUSABLE;
    GError *error = NULL;
    int status = report_write(stdout, &selection, &options, &error) ? EXIT_OK : complain_of(error);
    if (status == EXIT_OK) {
        flush_output();
        warn_of_names(trace_model(selection.trace), "histogram", (const char *const[]){ options.histogram, NULL });
        warn_of_names(trace_model(selection.trace), "counter", options.counters);
    }
    selection_close(&selection);
    return status;
}

const struct command report_command = {
    .name = "report",
    .summary = "show where the time went",
    .operands = "[TRACE...]",
    .description = "Reports on one trace, or on several as one. A trace is a packed file, a folder that is still being "
                   "written, Trace Event JSON, or - for standard input. The default is trace.lapse.",
    .flags = flags,
    .examples = examples,
    .takes_filters = true,
    .run = run_report,
};
