/* The filters apply in this order: --rename, --align, --last, and then those that choose. */
#include "tool/analyze/filters/prepare.h"

#include "tool/analyze/filters/prepared.h"

bool filter_check(const struct filter *filter, GError **error)
{
    g_autoptr(renamer) rules = renamer_parse(filter->renames, error);
    g_autoptr(conditions) all = rules ? conditions_parse(filter->where, error) : NULL;
    return all;
}

/* The trace's length is known once the end of each thread has been read, which a window past the end does. */
static bool resolve_last(struct selection *selection, GError **error)
{
    struct filter *filter = &selection->filter;
    const struct event *events;
    GError *failure = NULL;
    selection_rewind(selection, INT64_MAX - 1, INT64_MAX);
    while (selection_read(selection, &events, &failure))
        continue;
    if (failure) {
        g_propagate_error(error, failure);
        return false;
    }
    int64_t end_ns = MIN(model_length_ns(trace_model(selection->trace)), filter->to_ns);
    if (end_ns > filter->last_ns)
        filter->from_ns = MAX(filter->from_ns, end_ns - filter->last_ns);
    return true;
}

bool selection_prepare(struct selection *selection, GError **error)
{
    const struct filter *filter = &selection->filter;
    selection_release(selection);
    selection->is_walked = false;
    struct prepared_filters *prepared = selection->prepared = g_new0(struct prepared_filters, 1);
    if (filter->renames && !(prepared->rules = renamer_parse(filter->renames, error)))
        return false;
    if (filter->where && !(prepared->conditions = conditions_parse(filter->where, error)))
        return false;
    if (filter->renames || filter->align)
        prepared->rewrite = rewrite_new(selection->trace, prepared->rules);
    return (!filter->align || align_clocks(selection, error)) && (!filter->last_ns || resolve_last(selection, error)) &&
           (!filter_chooses_calls(filter) || judge_calls(selection, error));
}

void selection_release(struct selection *selection)
{
    distribution_clear(&selection->stalls);
    g_autofree struct prepared_filters *prepared = g_steal_pointer(&selection->prepared);
    if (!prepared)
        return;
    g_clear_pointer(&prepared->rewrite, rewrite_free);
    g_clear_pointer(&prepared->rules, renamer_free);
    g_clear_pointer(&prepared->conditions, conditions_free);
    g_clear_pointer(&prepared->verdicts, verdicts_free);
    g_clear_pointer(&prepared->alignment.marks, g_ptr_array_unref);
    g_clear_pointer(&prepared->alignment.unmarked, g_array_unref);
}
