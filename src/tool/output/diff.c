/* JSON and CSV list every name. Text lists those that changed, then a count of the rest and the gate's decision. */
#include "tool/output/diff.h"

#include "tool/output/labels.h"
#include "tool/output/report.h"
#include "tool/output/text.h"

#include <math.h>
#include <string.h>

enum { NAMES_IN_A_SENTENCE = 5 };

struct diff {
    struct report *report;
    const struct comparison *comparison;
    const struct diff_options *options;
    GArray *changes;
};

static const struct column columns[] = {
    NAME_COLUMNS("Name"),
    { "verdict", "Verdict", 0 },
    { "change_ns", "Change", 0 },
    { "change_percent", "%", 0 },
    { "old_total_ns", "Old", 1 },
    { "new_total_ns", "New", 1 },
    { "old_count", "Old calls", 2 },
    { "new_count", "New calls", 2 },
    { "cause", "Cause", 0 },
    { "old_steady_ns", NULL, 0 },
    { "new_steady_ns", NULL, 0 },
    { "noise_ns", NULL, 0 },
    { "fails", NULL, 0 },
};

static double change_ns(const struct change *change)
{
    return change->total_ns[SIDE_NEW] - change->total_ns[SIDE_OLD];
}

/* Infinite for a name that took no time before. */
static double change_percent(const struct change *change)
{
    return change_ns(change) == 0 ? 0 : 100 * change_ns(change) / change->total_ns[SIDE_OLD];
}

static bool is_real(const struct change *change)
{
    return change->verdict > VERDICT_NOISE;
}

/* Failures come first, then real changes, so that --top never hides them behind noise. */
static int compare_changes(const void *left, const void *right, void *context)
{
    const struct diff *diff = context;
    const struct change *a = left, *b = right;
    if (strcmp(diff->options->sort, "name") != 0) {
        double (*size)(const struct change *) = strcmp(diff->options->sort, "percent") ? change_ns : change_percent;
        if (a->fails != b->fails)
            return b->fails - a->fails;
        if (is_real(a) != is_real(b))
            return is_real(b) - is_real(a);
        if (fabs(size(a)) != fabs(size(b)))
            return fabs(size(a)) < fabs(size(b)) ? 1 : -1;
    }
    const struct model *model = diff->comparison->model;
    const struct name *first = model_name(model, a->name), *second = model_name(model, b->name);
    int order = strcmp(model_domain(model, first->domain), model_domain(model, second->domain));
    return order ? order : strcmp(first->text, second->text);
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

static void write_count(struct table *table, double count)
{
    if (count == floor(count))
        table_integer(table, (int64_t)count);
    else
        table_real(table, round(count * 100) / 100);
}

static void write_row(struct table *table, const struct model *model, const struct change *change)
{
    static const char *const verdicts[] = { "same", "noise", "slower", "faster", "appeared", "went" };
    table_name(table, model, change->name);
    table_text(table, verdicts[change->verdict]);
    table_duration(table, change_ns(change));
    if (isfinite(change_percent(change)))
        table_percent(table, change_percent(change));
    else
        table_null(table);
    table_duration(table, change->total_ns[SIDE_OLD]);
    table_duration(table, change->total_ns[SIDE_NEW]);
    write_count(table, change->count[SIDE_OLD]);
    write_count(table, change->count[SIDE_NEW]);
    table_text(table, cause_of(change));
    table_duration(table, round(change->winsorized_ns[SIDE_OLD]));
    table_duration(table, round(change->winsorized_ns[SIDE_NEW]));
    table_duration(table, round(change->noise_ns));
    table_boolean(table, change->fails);
}

static bool is_listed(const struct change *change)
{
    return is_real(change) || *cause_of(change) || (change->verdict == VERDICT_NOISE && change->matters);
}

static bool is_failure(const struct change *change)
{
    return change->fails;
}

static bool is_doubtful(const struct change *change)
{
    return change->is_doubtful;
}

static unsigned count_those(const struct diff *diff, bool (*test)(const struct change *))
{
    unsigned count = 0;
    for (unsigned i = 0; i < diff->changes->len; i++)
        count += test(&g_array_index(diff->changes, struct change, i));
    return count;
}

static void write_table(const struct diff *diff)
{
    struct table *table = report_table(diff->report, "scopes", columns, G_N_ELEMENTS(columns));
    uint64_t room = diff->options->top ? diff->options->top : UINT64_MAX;
    for (unsigned i = 0; i < diff->changes->len && room; i++) {
        const struct change *change = &g_array_index(diff->changes, struct change, i);
        if (!style_is_for_people(&diff->options->style) || is_listed(change)) {
            write_row(table, diff->comparison->model, change);
            room--;
        }
    }
    table_end(table);
}

static void append_those(GString *out, const struct diff *diff, bool (*test)(const struct change *))
{
    g_autoptr(GString) name = g_string_new(NULL);
    unsigned count = 0;
    for (unsigned i = 0; i < diff->changes->len; i++) {
        const struct change *change = &g_array_index(diff->changes, struct change, i);
        if (!test(change) || count++ >= NAMES_IN_A_SENTENCE)
            continue;
        append_name(g_string_truncate(name, 0), diff->comparison->model, change->name);
        g_string_append(out, count > 1 ? ", " : "");
        (diff->options->style.format == TABLE_MARKDOWN ? append_markdown : append_for_terminal)(out, name->str);
    }
    if (count > NAMES_IN_A_SENTENCE)
        g_string_append_printf(out, " and %u more", count - NAMES_IN_A_SENTENCE);
}

static void append_decision(GString *out, const struct diff *diff)
{
    const char *new_line = diff->options->style.format == TABLE_MARKDOWN ? "\n" : "";
    bool fails = count_those(diff, is_failure);
    g_string_append_printf(out, "%s%s slower by more than ", new_line,
                           fails ? "FAILED," : "Passed: no name that matters is clearly");
    append_real(out, diff->options->gate.above_percent);
    g_string_append(out, fails ? "%: " : "%");
    append_those(out, diff, is_failure);
    g_string_append(out, ".\n");
    if (count_those(diff, is_doubtful)) {
        g_string_append_printf(out, "%sOver that, but perhaps by chance: ", new_line);
        append_those(out, diff, is_doubtful);
        g_string_append(out, ". More runs on each side would tell.\n");
    }
}

static void write_for_people(const struct diff *diff)
{
    unsigned listed = count_those(diff, is_listed), names = diff->changes->len;
    if (listed)
        write_table(diff);

    const unsigned *runs = diff->comparison->runs;
    g_autoptr(GString) text = g_string_new(listed ? "\n" : "");
    g_string_append_printf(text, "%u of %u name%s changed beyond the noise, from %u old run%s to %u new.\n",
                           count_those(diff, is_real), names, names == 1 ? "" : "s", runs[SIDE_OLD],
                           runs[SIDE_OLD] == 1 ? "" : "s", runs[SIDE_NEW]);
    if (diff->options->gate.is_on)
        append_decision(text, diff);
    fputs(text->str, diff->report->out);
}

static void write_json(const struct diff *diff)
{
    json_writer *json = report_part(diff->report, "failed");
    json_boolean(json, NULL, count_those(diff, is_failure));
    json_integer(json, "old_runs", diff->comparison->runs[SIDE_OLD]);
    json_integer(json, "new_runs", diff->comparison->runs[SIDE_NEW]);
    write_table(diff);
    report_end(diff->report);
}

bool diff_write(FILE *out, const struct comparison *comparison, const struct diff_options *options)
{
    g_autoptr(GArray) changes = comparison_judge(comparison, &options->gate);
    struct report report = { out, .model = comparison->model,
                             .options = &(struct report_options){ .style = options->style } };
    struct diff diff = { &report, comparison, options, changes };
    g_array_sort_with_data(changes, compare_changes, &diff);
    if (style_is_for_people(&options->style))
        write_for_people(&diff);
    else if (options->style.format == TABLE_JSON)
        write_json(&diff);
    else
        write_table(&diff);
    return count_those(&diff, is_failure);
}
