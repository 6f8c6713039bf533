/* lapse report: turns flags into calls of <lapse/report.h>, and adds progress and warnings. */
#include "tool/analyze/groups.h"
#include "tool/cli/command.h"
#include "tool/library/open_report.h"

static const struct flag flags[] = {
    { "view", 0, "VIEW", REPORT_VIEWS, "what to show (default: summary, or functions if there are only samples)" },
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
    { "ranges", 0, NULL, NULL, "tree: list ranges in JSON and CSV for an old or embedded trace too" },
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
    { "lapse report --view why --name frame", "what makes the slow frames differ from typical ones" },
    { "lapse report --name query --group-by table", "queries, by the value of their 'table' field" },
    { "lapse report --histogram query", "how their durations are distributed" },
    { "lapse report --view history --name query", "how they change over the run" },
    { "lapse report --by rank", "which MPI rank is slowest in each scope" },
    { "lapse report --view flows", "how long work took from start to end, across threads and processes" },
    { "lapse report --view functions --inside frame --longer-than 20ms", "the sampled functions of the slow frames" },
    { "lapse report --view stacks", "what was open when the program crashed, or is open now" },
    { 0 },
};

static uint64_t read_switches(const struct call *call)
{
    return (call_has(call, "fold-recursion") ? LAPSE_REPORT_FOLD_RECURSION : 0) |
           (call_has(call, "bottom-up") ? LAPSE_REPORT_BOTTOM_UP : 0) |
           (call_has(call, "no-samples") ? LAPSE_REPORT_NO_SAMPLES : 0) |
           (call_has(call, "ranges") ? LAPSE_REPORT_RANGES : 0) |
           (call_has(call, "subtract-overhead") ? LAPSE_REPORT_SUBTRACT_OVERHEAD : 0) |
           (call_table_style(call).color ? LAPSE_REPORT_COLOR : 0);
}

/* Returns false after complaining. */
static bool read_options(const struct call *call, struct lapse_report_options *options)
{
    int64_t top = 0;
    int64_t iterations = 0;
    int64_t depth = 0;
    double min_percent = 0;
    struct filter filter;
    if (!call_integer(call, "top", 1, INT32_MAX, &top) ||
        !call_integer(call, "iterations", 1, INT64_MAX, &iterations) ||
        !call_integer(call, "depth", 1, INT32_MAX, &depth) || !call_percent(call, "min-percent", &min_percent) ||
        !call_filter(call, &filter))
        return false;
    *options = (struct lapse_report_options){
        .size = sizeof *options,
        .view = call_value(call, "view", NULL),
        .format = call_value(call, "format", NULL),
        .sort = call_value(call, "sort", NULL),
        .by = call_value(call, "by", NULL),
        .group_by = call_value(call, "group-by", NULL),
        .histogram = call_value(call, "histogram", NULL),
        .counters = call_values(call, "counter"),
        .names = filter.names,
        .domains = filter.domains,
        .categories = filter.categories,
        .threads = filter.threads,
        .processes = filter.processes,
        .inside = filter.inside,
        .from_ns = filter.from_ns,
        .to_ns = filter.to_ns ? filter.to_ns : 1, /* 0 would mean no limit */
        .top = (uint64_t)top,
        .iterations = (uint64_t)iterations,
        .min_percent = min_percent,
        .depth = (uint32_t)depth,
        .width = call_table_style(call).width,
        .flags = read_switches(call),
        .exclude_names = filter.excluded_names,
        .where = filter.where,
        .renames = filter.renames,
        .align = filter.align,
        .longer_than_ns = filter.longer_than_ns,
        .last_ns = filter.last_ns,
    };
    return true;
}

static int complain_of_library(void)
{
    return complain_of(g_error_new_literal(TRACE_ERROR, 0, lapse_report_error()));
}

/* For a view that has nothing to show, because of how the trace was recorded. */
static void warn_of_contents(const struct model *model, const char *title, const struct lapse_report_options *options)
{
    static const char *const views_of_samples[] = { "summary", "tree", "functions", NULL };
    const char *view = options->view;
    bool has_only_samples = model_is_sampled(model) && !model->labels->len;
    if (!g_strcmp0(view, "functions") && !model_is_sampled(model))
        complain("%s holds no samples.\nRecord it with: lapse record --sample -- COMMAND", title);
    else if (view && !g_strv_contains(views_of_samples, view) && has_only_samples)
        complain("%s holds only samples, and --view %s needs annotations.\nTry --view functions or --view tree.", title,
                 view);
    else if (options->by && g_strcmp0(view, "tree") && has_only_samples)
        complain("%s holds only samples, and the summary by %s needs annotations.\nAdd --view tree.", title,
                 options->by);
}

/* Says why a view is empty when the filters ask its events for what they can't have. */
static void warn_of_view(const struct lapse_report_options *options)
{
    bool has_length = g_strcmp0(options->view, "marks") && g_strcmp0(options->view, "counters");
    if (!options->inside && options->longer_than_ns && !has_length)
        complain("--longer-than keeps no %s, which have no length.\n"
                 "To see those in the long calls of a scope, add --inside PATTERN.",
                 options->view);
    if (!options->inside && options->where && !g_strcmp0(options->view, "locks"))
        complain("--where keeps no lock waits or holds, which have no fields.\n"
                 "To see those in the chosen calls of a scope, add --inside PATTERN.");
}

static void warn_of_grouping(struct trace *trace, const char *key)
{
    const char *field = group_key_field(key);
    if (field && warn_of_key(&to_terminal, trace, "group-by", field) &&
        g_strv_contains((const char *const[]){ "thread", "process", "rank", NULL }, key))
        complain("to compare threads, processes or ranks, use --by %s", key);
}

static int run_report(const struct call *call)
{
    struct lapse_report_options options;
    if (!read_options(call, &options))
        return EXIT_UNUSABLE;
    size_t count;
    const char *const *paths = call_operands(call, &count);
    const char *title = default_traces(&paths, &count);
    struct lapse_report *report;
    if (lapse_report_check(&options) < 0 || lapse_report_open(&report, paths, count) < 0)
        return complain_of_library();
    report->selection.progress = show_progress;
    report->selection.title = title;

    /* main() complains of a failed write to standard output. */
    int status = lapse_report_write(report, &options, stdout) == 0 || flush_output() ? EXIT_OK : complain_of_library();
    if (status == EXIT_OK) {
        const struct model *model = trace_model(report->selection.trace);
        warn_of_names(&to_terminal, model, "histogram", (const char *const[]){ options.histogram, NULL });
        warn_of_names(&to_terminal, model, "counter", options.counters);
        warn_of_view(&options);
        warn_of_contents(model, title, &options);
    }
    selection_warn(&report->selection);
    if (status == EXIT_OK && report->selection.matched)
        warn_of_grouping(report->selection.trace, options.group_by);
    lapse_report_close(report);
    return status;
}

const struct command report_command = {
    .name = "report",
    .summary = "show where the time went",
    .operands = "[TRACE...]",
    .description = "Reports on one trace, or on several as one. A trace is a packed file, a folder that is still being "
                   "written, Trace Event JSON, a Perfetto trace, or - for standard input. The default is trace.lapse.",
    .flags = flags,
    .examples = examples,
    .takes_filters = true,
    .run = run_report,
};
