/* The summary's rows, in an array by name for each timing. */
#include "tool/analyze/summary.h"

#include <string.h>

struct summary_rows {
    struct summary_row *rows;
    size_t count;
};

struct summary {
    struct timing_sink sink;
    struct summary_rows timings[REPORTED_TIMINGS];
};

static __attribute__((noinline)) void make_row(struct summary_rows *rows, uint32_t name)
{
    size_t count = (size_t)name + name / 2 + 16;
    rows->rows = g_renew(struct summary_row, rows->rows, count);
    memset(rows->rows + rows->count, 0, (count - rows->count) * sizeof *rows->rows);
    rows->count = count;
}

static inline struct summary_row *row_of(struct summary *summary, enum timing timing, uint32_t name)
{
    struct summary_rows *rows = &summary->timings[timing];
    if (G_UNLIKELY(name >= rows->count))
        make_row(rows, name);
    return &rows->rows[name];
}

static void count_timing(void *summary, enum timing timing, const struct instance *instance)
{
    summary_row_add(row_of(summary, timing, instance->name), instance);
}

static void count_call(void *summary, struct instance *instance)
{
    summary_row_add(row_of(summary, TIMING_CALL, instance->name), instance);
}

static void count_many(void *summary, const struct scope_times *scopes, size_t count, bool has_usage)
{
    /* A copy, which can stay in registers. */
    struct summary_rows *kept = &((struct summary *)summary)->timings[TIMING_CALL], calls = *kept;
    for (const struct scope_times *scope = scopes; scope < scopes + count; scope++) {
        if (G_UNLIKELY(scope->name >= calls.count)) {
            make_row(kept, scope->name);
            calls = *kept;
        }
        struct summary_row *row = &calls.rows[scope->name];
        row->total_ns = add_durations(row->total_ns, scope->length_ns);
        row->self_ns = add_durations(row->self_ns, scope->self_ns);
        distribution_add(&row->durations, scope->length_ns);
    }
    for (const struct scope_times *scope = scopes; has_usage && scope < scopes + count; scope++)
        usage_sum_add_running(&calls.rows[scope->name].usage, scope->length_ns);
}

struct summary *summary_new(void)
{
    struct summary *summary = g_new0(struct summary, 1);
    summary->sink.add = count_timing;
    return summary;
}

void summary_free(struct summary *summary)
{
    if (!summary)
        return;
    for (struct summary_rows *rows = summary->timings; rows < summary->timings + REPORTED_TIMINGS; rows++) {
        for (size_t name = 0; name < rows->count; name++)
            distribution_clear(&rows->rows[name].durations);
        g_free(rows->rows);
    }
    g_free(summary);
}

void summary_add_timing(struct summary *summary, enum timing timing, const struct instance *instance)
{
    LAPSE_ASSERT(timing < REPORTED_TIMINGS);
    count_timing(summary, timing, instance);
}

struct summary *summary_of(struct selection *selection, GError **error)
{
    struct summary *summary = summary_new();
    struct visitor visitor = {
        .context = summary,
        .end = count_call,
        .end_many = count_many,
        .span = visit_span_life,
        .lock = visit_lock_wait,
        .ignores_attributes = true,
    };
    if (!walk(selection, &visitor, error))
        g_clear_pointer(&summary, summary_free);
    return summary;
}

const struct summary_row *summary_timing_row(const struct summary *summary, enum timing timing, uint32_t name)
{
    if (name >= summary->timings[timing].count)
        return NULL;
    const struct summary_row *row = &summary->timings[timing].rows[name];
    return row->durations.count || row->open ? row : NULL;
}
