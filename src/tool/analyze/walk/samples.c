/* Samples: which scope each belongs to, and whether it passes the filters. They change no scope's figures. */
#include "tool/analyze/walk/walker.h"

enum { NAME_UNSEEN, NAME_OTHER, NAME_WANTED };

static bool is_wanted_function(struct walker *walker, uint32_t function)
{
    uint8_t *state = ARRAY_ITEM(walker->function_names, uint8_t, function);
    if (*state == NAME_UNSEEN)
        *state = patterns_match_function(walker->selection->filter.names, walker->model, function) ? NAME_WANTED
                                                                                                   : NAME_OTHER;
    return *state == NAME_WANTED;
}

static bool has_wanted_function(struct walker *walker, uint32_t stack)
{
    const struct call_stacks *all = walker->model->call_stacks;
    for (; stack != NO_STACK; stack = stack_at(all, stack)->callers)
        if (is_wanted_function(walker, stack_at(all, stack)->function))
            return true;
    return false;
}

/* The filters that choose calls keep the samples in those calls. --name also keeps those in a function of that name. */
static bool passes_filters(struct walker *walker, const struct stack_sample *sample, bool is_inside)
{
    const struct filter *filter = &walker->selection->filter;
    if (!walker->threads[sample->thread].passes || (filter->inside && !is_inside))
        return false;
    if (filter->domains || filter->categories || (filter_chooses_calls(filter) && !filter->inside))
        return sample->scope;
    return !filter->names || sample->scope || has_wanted_function(walker, sample->stack);
}

void walk_samples_visit(struct walker *walker, const struct event *event)
{
    struct walked_thread *thread = &walker->threads[event->thread];
    if (!walker->visitor.sample || walker->selection->ignores_samples || !window_holds(walker, event->time_ns))
        return;
    if (!thread->has_reached_window)
        walk_scopes_reach(walker, thread, walker->from_ns, false);
    /* Where the thread's events were lost, nobody knows which scopes were open. */
    bool knows_scopes = !gaps_meet(thread->losses, event->time_ns, event->time_ns + 1);
    struct stack_sample sample = {
        .time_ns = event->time_ns,
        .cpu_ns = event->position * sampler_at(walker->model->call_stacks, event->sampler)->period_ns,
        .weight = event->position,
        .stack = (uint32_t)event->id,
        .sampler = event->sampler,
        .thread = event->thread,
        .scope = knows_scopes ? thread->visible : NULL,
    };
    if (!walker->visitor.shows_hidden && !passes_filters(walker, &sample, knows_scopes && thread->inside_count))
        return;
    walker->selection->matched++;
    walker->visitor.sample(walker->visitor.context, &sample);
}
