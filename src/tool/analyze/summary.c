/* The summary's rows, in an array by name. */
#include "tool/analyze/summary.h"

#include <string.h>

struct summary {
    struct summary_row *rows;
    size_t row_count;
};

struct summary *summary_new(void)
{
    return g_new0(struct summary, 1);
}

void summary_free(struct summary *summary)
{
    if (!summary)
        return;
    for (size_t name = 0; name < summary->row_count; name++)
        distribution_clear(&summary->rows[name].durations);
    g_free(summary->rows);
    g_free(summary);
}

static __attribute__((noinline)) void make_row(struct summary *summary, uint32_t name)
{
    size_t count = (size_t)name + name / 2 + 16;
    summary->rows = g_renew(struct summary_row, summary->rows, count);
    memset(summary->rows + summary->row_count, 0, (count - summary->row_count) * sizeof *summary->rows);
    summary->row_count = count;
}

static inline void count_instance(void *context, struct instance *instance)
{
    struct summary *summary = context;
    if (G_UNLIKELY(instance->name >= summary->row_count))
        make_row(summary, instance->name);
    summary_row_add(&summary->rows[instance->name], instance);
}

static void count_many(void *context, const struct scope_times *scopes, size_t count)
{
    struct summary *summary = context;
    for (const struct scope_times *scope = scopes; scope < scopes + count; scope++) {
        if (G_UNLIKELY(scope->name >= summary->row_count))
            make_row(summary, scope->name);
        struct summary_row *row = &summary->rows[scope->name];
        row->total_ns = add_durations(row->total_ns, scope->length_ns);
        row->self_ns = add_durations(row->self_ns, scope->self_ns);
        distribution_add(&row->durations, scope->length_ns);
    }
}

void summary_add(struct summary *summary, const struct instance *instance)
{
    count_instance(summary, (struct instance *)instance);
}

struct summary *summary_of(struct selection *selection, GError **error)
{
    struct summary *summary = summary_new();
    struct visitor visitor = {
        .context = summary, .end = count_instance, .end_many = count_many, .ignores_attributes = true
    };
    if (!walk(selection, &visitor, error))
        g_clear_pointer(&summary, summary_free);
    return summary;
}

const struct summary_row *summary_row(const struct summary *summary, uint32_t name)
{
    if (name >= summary->row_count)
        return NULL;
    const struct summary_row *row = &summary->rows[name];
    return row->durations.count || row->open ? row : NULL;
}
