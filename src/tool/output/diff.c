/* JSON lists every row, and CSV every name's calls. Text lists the rows that changed, then what bears on trusting them,
 * and the gate's decision. */
#include "tool/output/diff.h"

#include "tool/output/diff_functions.h"
#include "tool/output/paths.h"
#include "tool/output/report.h"
#include "tool/output/text.h"

#include <math.h>
#include <string.h>

enum { NAMES_IN_A_SENTENCE = 5 };

struct diff {
    struct report *report;
    const struct comparison *comparison;
    const struct diff_options *options;
    struct judgement judgement;
};

typedef bool change_test(const struct change *change);

/* People see only the figure that the verdict is about, so that a row's words and numbers agree. */
static const struct column columns[] = {
    NAME_COLUMNS("Name"),
    { "verdict", "Verdict", 0 },
    { "change_ns", NULL, 0 },
    { "change_percent", NULL, 0 },
    { "old_total_ns", NULL, 0 },
    { "new_total_ns", NULL, 0 },
    { NULL, "Figure", 0 },
    { NULL, "%", 0 },
    { NULL, "Old", 1 },
    { NULL, "New", 1 },
    { "old_count", "Old calls", 3 },
    { "new_count", "New calls", 3 },
    { "cause", "Cause", 0 },
    { "old_steady_ns", NULL, 0 },
    { "new_steady_ns", NULL, 0 },
    { "noise_ns", NULL, 0 },
    { "fails", NULL, 0 },
    { "undecided", NULL, 0 },
    { "kind", NULL, 0 },
    { "figure", NULL, 0 },
    { "figure_percent", NULL, 0 },
    { "old_figure", NULL, 0 },
    { "new_figure", NULL, 0 },
    { "path", "Mostly in", 2 },
};

/* Infinite for what was zero before. */
static double percent_of(const double values[SIDES])
{
    double change = values[SIDE_NEW] - values[SIDE_OLD];
    return change == 0 ? 0 : 100 * change / fabs(values[SIDE_OLD]);
}

static bool is_real(const struct change *change)
{
    return change->verdict > VERDICT_NOISE;
}

static int compare_names(const struct model *model, const struct change *a, const struct change *b)
{
    if (a->kind != b->kind)
        return COMPARE(a->kind, b->kind);
    if (a->name == b->name)
        return 0;
    const struct name *first = model_name(model, a->name), *second = model_name(model, b->name);
    int order = strcmp(model_domain(model, first->domain), model_domain(model, second->domain));
    return order ? order : strcmp(first->text, second->text);
}

static double size_of(const struct diff *diff, const struct change *change)
{
    return fabs(strcmp(diff->options->sort, "percent") ? change->impact_ns : percent_of(change->value));
}

/* Failures come first, then real changes, so that --top never hides them behind noise. Within each, the whole run
 * comes after the names that explain it. */
static int compare_changes(const void *left, const void *right, void *context)
{
    const struct diff *diff = context;
    const struct change *a = left, *b = right;
    if (strcmp(diff->options->sort, "name") != 0) {
        if (a->fails != b->fails)
            return b->fails - a->fails;
        if (is_real(a) != is_real(b))
            return is_real(b) - is_real(a);
        if (a->kind != ROW_WHOLE_RUN && b->kind != ROW_WHOLE_RUN && size_of(diff, a) != size_of(diff, b))
            return size_of(diff, a) < size_of(diff, b) ? 1 : -1;
    }
    return compare_names(diff->comparison->model, a, b);
}

static const char *kind_of(const struct change *change)
{
    if (change->kind >= ROW_COUNTER)
        return change->kind == ROW_COUNTER ? "counter" : "whole run";
    return change->has_turns ? "turns" : timing_words((enum timing)change->kind)->many;
}

/* Such as "parse", "request (span lives)" or "(whole run)". */
static void append_title(GString *out, const struct model *model, const struct change *change)
{
    if (change->kind != ROW_WHOLE_RUN)
        append_name(out, model, change->name);
    if (change->kind != ROW_CALLS || change->has_turns)
        g_string_append_printf(out, "%s(%s)", change->kind == ROW_WHOLE_RUN ? "" : " ", kind_of(change));
}

static const char *verdict_of(const struct change *change)
{
    if (change->kind == ROW_COUNTER && (change->verdict == VERDICT_SLOWER || change->verdict == VERDICT_FASTER))
        return change->verdict == VERDICT_SLOWER ? "higher" : "lower";
    return verdict_name(change->verdict);
}

static const char *cause_of(const struct change *change)
{
    static const char *const causes[3][3] = {
        { "fewer, faster calls", "fewer calls", "fewer, slower calls" },
        { "faster calls", "", "slower calls" },
        { "more, faster calls", "more calls", "more, slower calls" },
    };
    return causes[change->calls + 1][change->call_time + 1];
}

static void write_amount(struct table *table, double amount)
{
    if (amount == floor(amount) && fabs(amount) < 0x1p53)
        table_integer(table, (int64_t)amount);
    else
        table_real(table, fabs(amount) < 1 ? amount : round(amount * 100) / 100);
}

/* These two write a null for a number that is not finite. */
static void write_percent(struct table *table, double percent)
{
    if (isfinite(percent))
        table_percent(table, percent);
    else
        table_null(table);
}

static void write_time(struct table *table, const struct change *change, double time_ns)
{
    if (isfinite(time_ns) && change->kind != ROW_COUNTER)
        table_duration(table, time_ns);
    else
        table_null(table);
}

struct change_words change_words(const struct change *change)
{
    struct change_words words = { kind_of(change), verdict_of(change), cause_of(change),
                                  .is_time = change->metric != METRIC_COUNT && change->metric != METRIC_PEAK };
    bool is_index = change->kind == ROW_WHOLE_RUN && change->metric == METRIC_TYPICAL_CALL;
    g_snprintf(words.figure, sizeof words.figure, "%s%s", change->is_steady ? "steady " : "",
               is_index ? "same calls" : metric_name(change->metric));
    return words;
}

/* Four cells. */
static void write_figure(struct table *table, const struct change *change)
{
    struct change_words words = change_words(change);
    table_text(table, words.figure);
    write_percent(table, percent_of(change->value));
    for (enum side side = SIDE_OLD; side < SIDES; side++) {
        if (!words.is_time)
            write_amount(table, change->value[side]);
        else
            table_duration(table, change->value[side]);
    }
}

/* Text leaves out a path that is only the row's own name. */
static void write_path(struct table *table, const struct model *model, const struct change *change)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(json_writer) json = json_new(JSON_SPACED);
    describe_path(model, change->path, change->path_length, text, json);
    table_json(table, json, change->path_length > 1 ? text->str : "");
}

static void write_row(struct table *table, const struct model *model, const struct change *change)
{
    const struct name *name = change->kind == ROW_WHOLE_RUN ? NULL : model_name(model, change->name);
    g_autoptr(GString) title = g_string_new(NULL);
    append_title(title, model, change);
    table_text(table, name ? model_domain(model, name->domain) : NULL);
    table_text(table, name ? name->text : NULL);
    table_text(table, title->str);
    table_text(table, verdict_of(change));
    write_time(table, change, change->total_ns[SIDE_NEW] - change->total_ns[SIDE_OLD]);
    write_percent(table, change->kind == ROW_COUNTER ? NAN : percent_of(change->total_ns));
    write_time(table, change, change->total_ns[SIDE_OLD]);
    write_time(table, change, change->total_ns[SIDE_NEW]);
    write_figure(table, change);
    for (enum side side = SIDE_OLD; side < SIDES; side++) {
        if (name)
            write_amount(table, round(change->count[side] * 100) / 100);
        else
            table_null(table);
    }
    table_text(table, cause_of(change));
    write_time(table, change, round(change->steady_ns[SIDE_OLD]));
    write_time(table, change, round(change->steady_ns[SIDE_NEW]));
    write_time(table, change, round(change->noise_ns));
    table_boolean(table, change->fails);
    table_boolean(table, change->is_undecided);
    table_text(table, kind_of(change));
    write_figure(table, change);
    write_path(table, model, change);
}

static bool is_listed(const struct change *change)
{
    return is_real(change) || *cause_of(change) || (change->verdict == VERDICT_NOISE && change->matters);
}

static bool is_of_calls(const struct change *change)
{
    return change->kind == ROW_CALLS;
}

static bool is_other(const struct change *change)
{
    return change->kind != ROW_CALLS;
}

static bool is_named(const struct change *change)
{
    return change->kind != ROW_WHOLE_RUN;
}

static bool is_changed_name(const struct change *change)
{
    return is_named(change) && is_real(change);
}

static bool has_vanished(const struct change *change)
{
    return change->verdict == VERDICT_WENT && change->matters;
}

static bool is_failure(const struct change *change)
{
    return change->fails;
}

static bool is_undecided(const struct change *change)
{
    return change->is_undecided;
}

static unsigned count_those(const struct diff *diff, change_test *test)
{
    unsigned count = 0;
    for (unsigned i = 0; i < diff->judgement.changes->len; i++)
        count += test(&g_array_index(diff->judgement.changes, struct change, i));
    return count;
}

static void write_table(const struct diff *diff, const char *key, change_test *test)
{
    struct table *table = report_table(diff->report, key, columns, G_N_ELEMENTS(columns));
    uint64_t room = diff->options->top ? diff->options->top : UINT64_MAX;
    for (unsigned i = 0; i < diff->judgement.changes->len && room; i++) {
        const struct change *change = &g_array_index(diff->judgement.changes, struct change, i);
        if (test(change)) {
            write_row(table, diff->comparison->model, change);
            room--;
        }
    }
    table_end(table);
}

static void append_escaped(GString *out, const struct diff *diff, const char *text)
{
    (diff->options->style.format == TABLE_MARKDOWN ? append_markdown : append_for_terminal)(out, text);
}

static void append_those(GString *out, const struct diff *diff, change_test *test)
{
    g_autoptr(GString) title = g_string_new(NULL);
    unsigned count = 0;
    for (unsigned i = 0; i < diff->judgement.changes->len; i++) {
        const struct change *change = &g_array_index(diff->judgement.changes, struct change, i);
        if (!test(change) || count++ >= NAMES_IN_A_SENTENCE)
            continue;
        append_title(g_string_truncate(title, 0), diff->comparison->model, change);
        append_escaped(g_string_append(out, count > 1 ? ", " : ""), diff, title->str);
    }
    if (count > NAMES_IN_A_SENTENCE)
        g_string_append_printf(out, " and %u more", count - NAMES_IN_A_SENTENCE);
}

/* Starts a line with `text`. In Markdown each is a paragraph. */
static GString *begin_line(GString *out, const struct diff *diff, const char *text)
{
    if (out->len)
        g_string_append(out, diff->options->style.format == TABLE_MARKDOWN ? "\n\n" : "\n");
    return g_string_append(out, text);
}

static void append_notes(GString *out, const struct diff *diff)
{
    static const char *const workloads[] = {
        [WORKLOAD_RING] = "A ring has overwritten some calls, so totals are compared for equal numbers of calls.",
        [WORKLOAD_MORE_IN_TIME] =
            "The new side made more calls in no more time, so totals are compared for equal work.",
        [WORKLOAD_LESS_IN_TIME] = "The new side made fewer calls in no less time: it is slower, or had less to do.",
    };
    const struct judgement *judgement = &diff->judgement;
    const unsigned *runs = diff->comparison->runs;
    if (judgement->workload != WORKLOAD_AS_RECORDED)
        begin_line(out, diff, workloads[judgement->workload]);
    if (count_those(diff, has_vanished)) {
        append_those(begin_line(out, diff, "Vanished, and so not judged: "), diff, has_vanished);
        g_string_append(out, ". Check that the new side still does that work.");
    }
    if (judgement->may_be_drift)
        begin_line(out, diff,
                   "Most of the run slowed together. One run on a side can't tell that from the machine's drift: "
                   "more runs, taken in turns, would.");
    else if (count_those(diff, is_failure) && MIN(runs[SIDE_OLD], runs[SIDE_NEW]) == 1)
        begin_line(out, diff, "One run on a side can't measure the machine's drift, so the noise leaves it out.");
}

static void append_objections(GString *out, const struct diff *diff)
{
    const GArray *objections = diff->judgement.objections;
    for (guint i = 0; i < objections->len; i++) {
        const struct objection *objection = &g_array_index(objections, struct objection, i);
        g_autofree char *text = g_strdup_printf("%s %s.", objection->trace, objection->reason);
        append_escaped(begin_line(out, diff, diff->judgement.fails ? "FAILED, not comparable: " : "Not comparable: "),
                       diff, text);
    }
}

static void append_decision(GString *out, const struct diff *diff)
{
    if (count_those(diff, is_failure)) {
        append_real(begin_line(out, diff, "FAILED, slower by more than "), diff->options->gate.above_percent);
        append_those(g_string_append(out, "%: "), diff, is_failure);
        g_string_append(out, ".");
    } else if (!diff->judgement.fails) {
        begin_line(out, diff, "Passed: no name that matters is clearly slower by more than ");
        append_real(out, diff->options->gate.above_percent);
        g_string_append(out, "%.");
    }
    if (count_those(diff, is_undecided)) {
        append_those(begin_line(out, diff, "Over that, but perhaps by chance: "), diff, is_undecided);
        g_string_append(out, ". More runs on each side would tell.");
    }
}

static void append_conclusion(GString *text, const struct diff *diff)
{
    unsigned names = count_those(diff, is_named);
    const unsigned *runs = diff->comparison->runs;
    append_notes(text, diff);
    if (names || !diff->options->functions)
        g_string_append_printf(begin_line(text, diff, ""),
                               "%u of %u name%s changed beyond the noise, from %u old run%s to %u new.",
                               count_those(diff, is_changed_name), names, names == 1 ? "" : "s", runs[SIDE_OLD],
                               runs[SIDE_OLD] == 1 ? "" : "s", runs[SIDE_NEW]);
    if (diff->options->gate.is_on)
        append_decision(text, diff);
    append_objections(text, diff);
}

static void write_for_people(const struct diff *diff, const GString *text)
{
    if (diff->options->functions)
        diff_write_functions(diff->report, diff->options->functions, diff->options->top);
    if (count_those(diff, is_listed))
        write_table(diff, "scopes", is_listed);
    if (text->len)
        fprintf(diff->report->out, "%s%s\n", diff->report->parts ? "\n" : "", text->str);
}

static void write_json(const struct diff *diff)
{
    static const struct column objection_columns[] = { { "trace", NULL, 0 }, { "reason", NULL, 0 } };
    const struct judgement *judgement = &diff->judgement;
    json_writer *json = report_part(diff->report, "failed");
    json_boolean(json, NULL, judgement->fails);
    json_integer(json, "old_runs", diff->comparison->runs[SIDE_OLD]);
    json_integer(json, "new_runs", diff->comparison->runs[SIDE_NEW]);
    json_boolean(json, "may_be_drift", judgement->may_be_drift);
    struct table *table =
        report_table(diff->report, "incomparable", objection_columns, G_N_ELEMENTS(objection_columns));
    for (guint i = 0; i < judgement->objections->len; i++) {
        table_text(table, g_array_index(judgement->objections, struct objection, i).trace);
        table_text(table, g_array_index(judgement->objections, struct objection, i).reason);
    }
    table_end(table);
    write_table(diff, "scopes", is_of_calls);
    write_table(diff, "others", is_other);
    if (diff->options->functions)
        diff_write_functions(diff->report, diff->options->functions, diff->options->top);
    report_end(diff->report);
}

struct judgement diff_judge(const struct comparison *comparison, const struct diff_options *options,
                            GString *conclusion)
{
    struct diff diff = { NULL, comparison, options, comparison_judge(comparison, &options->gate) };
    g_array_sort_with_data(diff.judgement.changes, compare_changes, &diff);
    append_conclusion(conclusion, &diff);
    return diff.judgement;
}

bool diff_write(FILE *out, const struct comparison *comparison, const struct diff_options *options)
{
    struct report report = { out, .model = comparison->model,
                             .options = &(struct report_options){ .style = options->style } };
    g_autoptr(GString) conclusion = g_string_new(NULL);
    struct diff diff = { &report, comparison, options, diff_judge(comparison, options, conclusion) };
    if (style_is_for_people(&options->style))
        write_for_people(&diff, conclusion);
    else if (options->style.format == TABLE_JSON)
        write_json(&diff);
    else if (options->functions && !count_those(&diff, is_of_calls))
        diff_write_functions(&report, options->functions, options->top);
    else
        write_table(&diff, "scopes", is_of_calls);
    bool fails = diff.judgement.fails;
    judgement_clear(&diff.judgement);
    return fails;
}
