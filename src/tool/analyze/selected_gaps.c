#include "tool/analyze/selected_gaps.h"

struct gap_visit {
    const struct selection *selection;
    void (*visit)(void *context, const struct selected_gap *gap);
    void *context;
};

static void visit_list(const struct gap_visit *visit, const struct gap_list *gaps, struct selected_gap selected)
{
    const struct filter *filter = &visit->selection->filter;
    if (!gaps_count(gaps) ||
        !patterns_match_process(filter->processes, trace_model(visit->selection->trace), selected.process))
        return;
    for (size_t i = 0; i < gaps_count(gaps) && gaps_at(gaps, i).start_ns < filter->to_ns; i++) {
        selected.start_ns = gaps_at(gaps, i).start_ns;
        selected.end_ns = gaps_at(gaps, i).end_ns;
        /* A scope that the window clips must not seem to have begun in the pause. */
        if (!selected.is_loss && selected.end_ns > filter->from_ns)
            selected.start_ns = MAX(selected.start_ns, filter->from_ns);
        if (!selected.is_loss || selected.end_ns > filter->from_ns)
            visit->visit(visit->context, &selected);
    }
}

void selection_visit_gaps(const struct selection *selection,
                          void (*visit)(void *context, const struct selected_gap *gap), void *context)
{
    const struct model *model = trace_model(selection->trace);
    const struct gap_visit each = { selection, visit, context };
    for (uint32_t id = 0; id < model->processes->len; id++) {
        visit_list(&each, &model_process(model, id)->pauses, (struct selected_gap){ id, NO_ID, .is_loss = false });
        visit_list(&each, &model_process(model, id)->losses, (struct selected_gap){ id, NO_ID, .is_loss = true });
    }
    for (uint32_t id = 0; id < model->threads->len; id++) {
        const struct thread *thread = model_thread(model, id);
        visit_list(&each, &thread->losses, (struct selected_gap){ thread->process, id, .is_loss = true });
    }
}
