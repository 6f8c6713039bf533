#include "tool/output/usage.h"

enum {
    PAGE_FAULT_NS = 1000, /* about what one takes */
    /* A part matters if it is this long, a twentieth of its row, and a hundredth of the longest row. */
    LEAST_NOTABLE_NS = 1000000,
};

void usage_survey_add(struct usage_survey *survey, const struct usage_figures *row)
{
    survey->longest_ns = MAX(survey->longest_ns, row->total_ns);
    survey->has_any |= row->has_cpu;
    for (int part = USAGE_BLOCKED; part < USAGE_PARTS && row->has_cpu; part++) {
        int64_t length_ns = row->usage.of[part];
        /* Faults are a share of the CPU time, so they are stretched as it is, and a crowded machine hides none. */
        if (part == USAGE_PAGE_FAULTS) {
            double cpu_ns = (double)MAX(row->usage.of[USAGE_CPU], 1);
            double runnable_ns = cpu_ns + (double)row->usage.of[USAGE_PREEMPTED];
            length_ns = (int64_t)MIN(MIN((double)length_ns * PAGE_FAULT_NS / cpu_ns, 1) * runnable_ns, 0x1p62);
        }
        if (length_ns < MAX(row->total_ns / 20, LEAST_NOTABLE_NS))
            continue;
        if (row->has_parts)
            survey->notable_ns[part] = MAX(survey->notable_ns[part], length_ns);
        else
            survey->has_only_cpu = true;
    }
}

void usage_columns(struct column columns[USAGE_COLUMNS], const struct usage_survey *survey,
                   const struct table_style *style)
{
    static const char *const titles[] = { "CPU", "Blocked", "Preempted", "Recorder", "Faults" };
    bool has_keys = survey->has_any || style->format == TABLE_JSON, has_waits = survey->has_only_cpu;
    for (int part = USAGE_PARTS; part-- > 0;) {
        bool matters = part == USAGE_CPU ? has_waits : survey->notable_ns[part] > survey->longest_ns / 100;
        matters |= survey->sort && g_str_has_prefix(usage_key(part), survey->sort);
        has_waits |= matters && part != USAGE_PAGE_FAULTS;
        columns[part] =
            (struct column){ has_keys ? usage_key(part) : NULL, matters ? titles[part] : NULL, part ? 2 : 3 };
    }
    columns[USAGE_PARTS] = (struct column){ has_keys ? "self_cpu_ns" : NULL, NULL, 0 };
}

static void table_part(struct table *table, int64_t amount, bool is_known, bool is_time, uint64_t iterations)
{
    if (!is_known)
        table_null(table);
    else if (iterations > 1)
        (is_time ? table_duration : table_real)(table, (double)amount / (double)iterations);
    else
        (is_time ? table_nanoseconds : table_integer)(table, amount);
}

void table_usage(struct table *table, const struct usage_figures *row, uint64_t iterations)
{
    for (int part = 0; part < USAGE_PARTS; part++)
        table_part(table, row->usage.of[part], usage_figures_know(row, part), part != USAGE_PAGE_FAULTS, iterations);
    table_part(table, row->self_cpu_ns, row->has_cpu, true, iterations);
}
