/* lapse diff: sorts its operands into two sides, reads one run at a time, and turns the gate into an exit status. */
#include "tool/output/diff.h"
#include "tool/analyze/comparison/functions.h"
#include "tool/cli/command.h"
#include "tool/output/file.h"
#include "tool/output/page/comparison.h"
#include "tool/output/page/page.h"

#include <string.h>
#include <unistd.h>

#define SEPARATOR "vs"

static const struct flag flags[] = {
    { "fail-above", 0, "PERCENT", NULL,
      "exit with 1 if a name or the run is slower by more than this, beyond the noise" },
    { "metric", 0, "FIGURE", "total|self|cpu|mean|median|p90|p99|count",
      "judge only this (default: the total, the typical call and the whole run)" },
    { "counter", 0, "PATTERN", NULL, "let the peaks of these counters fail the gate too" },
    { "strict", 0, NULL, NULL, "also fail what is over the threshold but may be chance" },
    { "min-share", 0, "PERCENT", NULL, "a change matters if it is this much of the whole old run (default: 2%)" },
    { "format", 0, "FORMAT", DIFF_FORMATS, "how to write it (default: text)" },
    { "output", 'o', "FILE", NULL, "write to this file (default: standard output)" },
    { "sort", 0, "KEY", DIFF_SORT_KEYS, "order the rows (default: change)" },
    { "top", 0, "N", NULL, "show only the first N rows" },
    { 0 },
};

static const struct example examples[] = {
    { "lapse diff old.lapse new.lapse", "what got slower or faster, appeared or went" },
    { "lapse diff old.lapse new.lapse --fail-above 10%", "a regression gate for CI" },
    { "lapse diff old-*.lapse vs new-*.lapse", "several runs a side, which measures the noise better" },
    { "lapse diff old.lapse new.lapse --name request --metric p99 --fail-above 20%", "a gate on tail latency" },
    { "lapse diff old.lapse new.lapse --inside frame --format markdown", "frames only, for a pull request" },
    { "lapse diff old.lapse new.lapse --format html -o diff.html", "a page with distributions and a flame graph" },
    { 0 },
};

struct runs {
    const char *const *paths;
    size_t count;
};

/* Returns false after complaining. */
static bool split_sides(const struct call *call, struct runs sides[SIDES])
{
    size_t count, separators = 0, first = 1;
    const char *const *paths = call_operands(call, &count);
    for (size_t i = 0; i < count; i++) {
        if (!strcmp(paths[i], SEPARATOR)) {
            separators++;
            first = i;
        }
    }
    if (separators ? separators > 1 || first == 0 || first == count - 1 : count != 2) {
        complain("diff needs an old trace and a new one: lapse diff OLD NEW.\n"
                 "For several runs a side, put '" SEPARATOR "' between the sides: lapse diff OLD... " SEPARATOR
                 " NEW...");
        return false;
    }
    sides[SIDE_OLD] = (struct runs){ paths, first };
    sides[SIDE_NEW] = (struct runs){ paths + first + separators, count - first - separators };
    return true;
}

static bool read_options(const struct call *call, struct diff_options *options)
{
    *options = (struct diff_options){
        .style = call_table_style(call),
        .gate = { .is_on = call_has(call, "fail-above"),
                  .is_strict = call_has(call, "strict"),
                  .share_percent = 2,
                  .counters = call_values(call, "counter") },
        .sort = call_value(call, "sort", "change"),
    };
    if (call_has(call, "output"))
        options->style = (struct table_style){ .format = options->style.format };
    if (!options->gate.is_on && (options->gate.is_strict || options->gate.counters)) {
        complain("--%s is for the gate, so it needs --fail-above.", options->gate.is_strict ? "strict" : "counter");
        return false;
    }
    int64_t top = 0;
    bool is_valid = call_percent(call, "fail-above", &options->gate.above_percent) &&
                    call_percent(call, "min-share", &options->gate.share_percent) &&
                    call_integer(call, "top", 1, INT32_MAX, &top);
    options->top = (uint64_t)top;
    return is_valid;
}

/* Returns false after complaining. */
static enum metric read_metric(const struct call *call)
{
    const char *name = call_value(call, "metric", "");
    for (enum metric choice = METRIC_TOTAL; choice < METRIC_CHOICES; choice++)
        if (!strcmp(name, metric_name(choice)))
            return choice;
    return METRIC_DEFAULT;
}

/* A misspelt counter would otherwise pass any gate. Returns false after complaining. */
static bool has_counters(const struct comparison *comparison, const char *const *patterns)
{
    for (; patterns && *patterns; patterns++) {
        if (!comparison_has_counter(comparison, *patterns)) {
            complain("no run has a counter that matches --counter '%s' and passes the filters.\n"
                     "See the counters with lapse report --view counters.",
                     *patterns);
            return false;
        }
    }
    return true;
}

/* What is kept of the runs. */
struct gathered_runs {
    struct comparison *comparison;
    struct function_comparison *functions;
    struct paired_tree *tree; /* NULL unless the output is a page */
};

/* A run that recorded nothing would pass any gate, so with a gate it is refused. */
static bool add_run(const struct call *call, const struct gathered_runs *runs, enum side side, const char *path)
{
    struct comparison *comparison = runs->comparison;
    struct selection selection;
    if (!selection_open(&selection, call, &path, 1))
        return false;
    GError *error = NULL;
    uint64_t ended_before = comparison->ended, samples_before = comparison->samples;
    bool is_added = comparison_add(comparison, side, &selection, &error) &&
                    function_comparison_add(runs->functions, side, &selection, &error) &&
                    (!runs->tree || paired_tree_add(runs->tree, side, &selection, &error));
    if (!is_added)
        complain_of(error);
    selection_close(&selection);
    bool has_counter = comparison->samples > samples_before && (call_has(call, "counter") || call_has(call, "name"));
    if (is_added && comparison->ended == ended_before && !has_counter && call_has(call, "fail-above")) {
        complain("%s has no finished scope or range to compare, so --fail-above cannot judge it.\n"
                 "See what it holds with lapse info.",
                 path);
        return false;
    }
    return is_added;
}

/* Returns the exit status. */
static int write_output(const struct call *call, const struct gathered_runs *runs, const struct diff_options *options)
{
    size_t count;
    const char *const *operands = call_operands(call, &count);
    GError *error = NULL;
    struct output_file *file = output_file_create(call_value(call, "output", "-"), operands, count, &error);
    if (!file)
        return complain_of(error);
    g_autoptr(GString) title = g_string_new("lapse diff");
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(title, " %s", operands[i]);
    call_append_filters(call, true, title);
    struct page page = { viewer_script, viewer_style, title->str, .most_bytes = PAGE_DEFAULT_BYTES };
    FILE *out = output_file_stream(file);
    bool fails = runs->tree ? page_write_comparison(&page, runs->comparison, options, runs->tree, out)
                            : diff_write(out, runs->comparison, options);
    if (!output_file_commit(file, &error))
        return complain_of(error);
    return fails ? EXIT_GATE_FAILED : EXIT_OK;
}

static int run_diff(const struct call *call)
{
    struct runs sides[SIDES];
    struct diff_options options;
    if (!split_sides(call, sides) || !read_options(call, &options))
        return EXIT_UNUSABLE;

    bool is_page = !strcmp(call_value(call, "format", ""), "html");
    if (is_page && !call_has(call, "output") && isatty(STDOUT_FILENO))
        return complain("--format html writes a page for a browser, which a terminal can't show.\nAdd -o PAGE.html.");
    if (g_str_has_suffix(call_value(call, "output", ""), ".lapse"))
        return complain("-o names the file to write, and would replace a trace.\nGive another name.");

    struct comparison *comparison = comparison_new(read_metric(call));
    struct gathered_runs runs = { comparison, function_comparison_new(),
                                  is_page ? paired_tree_new(comparison->model) : NULL };
    bool is_whole = true;
    for (enum side side = SIDE_OLD; side < SIDES; side++)
        for (size_t i = 0; is_whole && i < sides[side].count; i++)
            is_whole = add_run(call, &runs, side, sides[side].paths[i]);
    int status = EXIT_UNUSABLE;
    g_autoptr(GArray) changes = function_comparison_judge(runs.functions);
    options.functions = changes;
    if (is_whole && has_counters(comparison, options.gate.counters))
        status = write_output(call, &runs, &options);
    g_clear_pointer(&runs.tree, paired_tree_free);
    function_comparison_free(runs.functions);
    comparison_free(comparison);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "compare runs, and fail CI on a regression",
    .operands = "OLD... [" SEPARATOR "] NEW...",
    .description =
        "Ranks the names that got slower or faster, appeared or went, and says whether that is from more calls "
        "or from slower ones. Each trace is one run. With more than two, put '" SEPARATOR "' between the old "
        "and the new. A run that crashed, hung or lost events fails the gate.",
    .flags = flags,
    .examples = examples,
    .takes_filters = true,
    .run = run_diff,
};
