#include "tool/output/views/function_list.h"

struct function_order {
    const struct sample_profile *profile;
    bool is_by_total;
    bool is_by_name;
};

static gint compare_functions(gconstpointer left, gconstpointer right, void *context)
{
    const struct function_order *order = context;
    uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    const struct function_figures *figures = order->profile->functions;
    int by_self = COMPARE(figures[b].self.samples, figures[a].self.samples);
    int by_total = COMPARE(figures[b].total.samples, figures[a].total.samples);
    if (!order->is_by_name && (by_self || by_total))
        return (order->is_by_total && by_total) || !by_self ? by_total : by_self;
    const struct call_stacks *all = order->profile->call_stacks;
    int by_name = strcmp(function_at(all, a)->name, function_at(all, b)->name);
    return by_name ? by_name : strcmp(function_at(all, a)->module, function_at(all, b)->module);
}

bool function_list_open(struct function_list *list, struct selection *selection, const struct report_options *options,
                        bool has_details, GError **error)
{
    const struct model *model = trace_model(selection->trace);
    const struct filter filter = selection->filter;
    *list = (struct function_list){ .is_chosen = filter.names && patterns_match_any_function(filter.names, model) };
    /* The other functions' samples still count, so that the shares stay what they are. */
    if (list->is_chosen)
        selection->filter.names = NULL;
    list->profile = sample_profile_of(selection, has_details, error);
    selection->filter.names = filter.names;
    if (!list->profile)
        return false;
    list->ids = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t id = 0; id < list->profile->function_count; id++)
        if (list->profile->functions[id].total.samples &&
            (!list->is_chosen || patterns_match_function(filter.names, model, id)) &&
            !(filter.excluded_names && patterns_match_function(filter.excluded_names, model, id)))
            g_array_append_val(list->ids, id);
    struct function_order order = { list->profile, !g_strcmp0(options->sort, "total"),
                                    !g_strcmp0(options->sort, "name") };
    g_array_sort_with_data(list->ids, compare_functions, &order);
    list->all = list->ids->len;
    if (options->top && options->top < list->all)
        g_array_set_size(list->ids, (guint)options->top);
    return true;
}

void function_list_close(struct function_list *list)
{
    g_array_unref(list->ids);
    sample_profile_free(list->profile);
}
