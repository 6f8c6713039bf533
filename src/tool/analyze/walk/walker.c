/* Evaluates the filters once for each label, thread and category, and answers for each event from that. */
#include "tool/analyze/walk/walker.h"

static bool category_passes(struct walker *walker, const struct attributes *attributes)
{
    const char *category = attributes && attributes->category ? attributes->category : "";
    unsigned verdict = GPOINTER_TO_UINT(g_hash_table_lookup(walker->categories, category));
    if (!verdict) {
        verdict = 1 + patterns_match(walker->selection->filter.categories, category);
        g_hash_table_insert(walker->categories, (void *)category, GUINT_TO_POINTER(verdict));
    }
    return verdict == 2;
}

bool walker_passes_filters(struct walker *walker, const struct event *event, const struct attributes *attributes)
{
    const struct filter *filter = &walker->selection->filter;
    const struct walked_thread *thread = &walker->threads[event->thread];
    const struct label_facts *label = &walker->labels[event->label];
    return label->passes && thread->passes &&
           (thread->inside_count || ((!filter->inside || label->is_inside) && walker_has_chosen(walker))) &&
           (!filter->categories || category_passes(walker, attributes));
}

int64_t walker_last_ns(const struct walker *walker, uint32_t thread)
{
    const struct walked_thread *state = &walker->threads[thread];
    int64_t last_ns = walker->is_cut_off ? 0 : model_process(walker->model, state->process)->last_ns;
    return state->has_reached_window ? MAX(last_ns, state->cursor_ns) : last_ns;
}

/* Makes room to append to an array of `count` items, whose capacity is the next power of two. */
static void *make_room(void *items, size_t count, size_t item_bytes)
{
    return count & (count - 1) ? items : g_realloc_n(items, count ? 2 * count : 1, item_bytes);
}

void walker_learn_definitions(struct walker *walker)
{
    const struct model *model = walker->model;
    const struct filter *filter = &walker->selection->filter;
    for (; walker->label_count < model->labels->len; walker->label_count++) {
        uint32_t name = model_label(model, walker->label_count)->name;
        walker->labels = make_room(walker->labels, walker->label_count, sizeof *walker->labels);
        walker->labels[walker->label_count] = (struct label_facts){
            .name = name,
            .passes = filter_passes_name(filter, model, name),
            .is_inside = filter->inside && patterns_match_name(filter->inside, model, name),
        };
    }
    for (; walker->thread_count < model->threads->len; walker->thread_count++) {
        uint32_t process = model_thread(model, walker->thread_count)->process;
        bool process_passes = patterns_match_process(filter->processes, model, process);
        walker->threads = make_room(walker->threads, walker->thread_count, sizeof *walker->threads);
        walker->threads[walker->thread_count] = (struct walked_thread){
            .cursor_ns = MAX(walker->from_ns, 0),
            .process = process,
            .passes = process_passes && patterns_match_thread(filter->threads, model, walker->thread_count),
            .process_passes = process_passes,
            .pauses = &model_process(model, process)->pauses,
            .losses = &model_thread(model, walker->thread_count)->losses,
        };
    }
}
