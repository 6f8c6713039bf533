#include "tool/output/diff_functions.h"

static void write_change(struct table *table, const struct function_change *change)
{
    double old_ns = change->self_ns[SIDE_OLD], growth_ns = change->self_ns[SIDE_NEW] - old_ns;
    table_text(table, change->name);
    table_text(table, change->module);
    table_text(table, verdict_name(change->verdict));
    table_duration(table, growth_ns);
    if (old_ns)
        table_percent(table, 100 * growth_ns / old_ns);
    else
        table_null(table);
    for (enum side side = SIDE_OLD; side < SIDES; side++) {
        table_duration(table, change->self_ns[side]);
        table_duration(table, change->total_ns[side]);
        table_real(table, change->self_samples[side]);
    }
    table_duration(table, change->noise_ns);
}

void diff_write_functions(struct report *report, const GArray *changes, uint64_t top)
{
    static const struct column columns[] = {
        { "name", "Function", 0 },       { "module", "Module", 2 },       { "verdict", "Verdict", 0 },
        { "change_ns", NULL, 0 },        { "change_percent", "%", 0 },    { "old_self_cpu_ns", "Old self", 0 },
        { "old_total_cpu_ns", NULL, 0 }, { "old_self_samples", NULL, 0 }, { "new_self_cpu_ns", "New self", 0 },
        { "new_total_cpu_ns", NULL, 0 }, { "new_self_samples", NULL, 0 }, { "noise_ns", "Noise", 1 },
    };
    bool is_for_people = style_is_for_people(&report->options->style);
    struct table *table = is_for_people ? NULL : report_table(report, "functions", columns, G_N_ELEMENTS(columns));
    guint changed = 0, listed = 0;
    for (guint i = 0; i < changes->len; i++) {
        const struct function_change *change = &g_array_index(changes, struct function_change, i);
        changed += change->verdict > VERDICT_NOISE;
        if ((is_for_people && change->verdict <= VERDICT_NOISE) || (top && listed++ >= top))
            continue;
        table = table ? table : report_table(report, "functions", columns, G_N_ELEMENTS(columns));
        write_change(table, change);
    }
    if (table)
        table_end(table);
    if (is_for_people)
        report_part(report, NULL);
    report_line(report, "%u of %u sampled functions changed beyond the noise, by estimates of their own CPU time.",
                changed, changes->len);
}
