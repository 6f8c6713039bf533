/* The page's first passes. */
#include "tool/output/page/overview.h"

#include "tool/analyze/causes/typical.h"

enum { KEPT_SLOWEST = 32 /* of each name, since a chart has more spikes than a list has rows */ };

struct gathering {
    struct overview *overview;
    struct survey *survey;
};

static void visit_begin(void *context, struct instance *instance)
{
    tree_begin(((struct gathering *)context)->overview->tree, instance);
}

static void note_start(struct overview *overview, const struct instance *call)
{
    struct call_starts *starts = ARRAY_ITEM(overview->starts, struct call_starts, call->name);
    bool is_first = summary_row(overview->summary, call->name)->durations.count == 1;
    starts->first_ns = is_first ? call->start_ns : MIN(starts->first_ns, call->start_ns);
    starts->last_ns = is_first ? call->start_ns : MAX(starts->last_ns, call->start_ns);
}

static void visit_end(void *context, struct instance *instance)
{
    const struct gathering *gathering = context;
    struct overview *overview = gathering->overview;
    summary_add(overview->summary, instance);
    slowest_add(overview->slowest, instance);
    survey_add(gathering->survey, TIMING_CALL, instance);
    tree_end(overview->tree, instance);
    overview->has_usage |= (instance->flags & INSTANCE_HAS_USAGE) != 0;
    if (instance_has_ended(instance)) {
        note_start(overview, instance);
    } else if (!(instance->flags & (INSTANCE_LOST | INSTANCE_ABANDONED))) {
        struct unended open = {
            instance->start_ns, instance->end_ns, instance->name,
            instance->thread,   instance->depth,  instance_nests(instance) ? OPEN_SCOPE : OPEN_RANGE
        };
        g_array_append_val(overview->unended, open);
    }
}

static void visit_mark(void *context, const struct point *mark)
{
    ++*ARRAY_ITEM(((struct gathering *)context)->overview->marks, uint64_t, mark->name);
}

static void visit_lock(void *context, const struct lock_time *lock)
{
    struct overview *overview = ((struct gathering *)context)->overview;
    overview->has_waits |= lock->phase != LOCK_HOLD;
    struct unended open = { lock->start.time_ns, lock->end_ns, lock->start.name, lock->start.thread,
                            .kind = lock->phase == LOCK_HOLD ? OPEN_HOLD : OPEN_WAIT };
    if (lock->is_open)
        g_array_append_val(overview->unended, open);
}

static int most_time_first(gconstpointer left, gconstpointer right, gpointer summary)
{
    return COMPARE(summary_row(summary, *(const uint32_t *)right)->total_ns,
                   summary_row(summary, *(const uint32_t *)left)->total_ns);
}

static void rank_names(struct overview *overview, const struct model *model)
{
    for (uint32_t name = 0; name < model->names->len; name++)
        if (summary_row(overview->summary, name))
            g_array_append_val(overview->ranking, name);
    g_array_sort_with_data(overview->ranking, most_time_first, overview->summary);
}

static int64_t length_of(const struct instance *call)
{
    return call->end_ns - call->start_ns;
}

static int most_excess_first(gconstpointer left, gconstpointer right)
{
    const struct slow_call *a = *(struct slow_call *const *)left;
    const struct slow_call *b = *(struct slow_call *const *)right;
    return COMPARE(length_of(&b->instance) - b->typical_ns, length_of(&a->instance) - a->typical_ns);
}

/* Chooses among the calls that took a tenth longer than is typical. */
static void choose_calls(struct overview *overview, const struct survey *survey, size_t most)
{
    for (guint rank = 0; rank < overview->ranking->len; rank++) {
        uint32_t name = g_array_index(overview->ranking, uint32_t, rank);
        const GPtrArray *calls = slowest_calls(overview->slowest, name);
        for (guint i = 0; calls && i < calls->len; i++) {
            struct slow_call *call = calls->pdata[i];
            const struct peers *peers = survey_peers(survey, peer_class_of(TIMING_CALL, &call->instance), name);
            call->typical_ns = peers ? peers_typical_ns(peers) : 0;
            if (peers && length_of(&call->instance) - call->typical_ns > call->typical_ns / 10)
                g_ptr_array_add(overview->explained, call);
        }
    }
    g_ptr_array_sort(overview->explained, most_excess_first);
    g_ptr_array_set_size(overview->explained, (int)MIN(overview->explained->len, most));
}

struct overview *overview_of(struct selection *selection, size_t most_explained, GError **error)
{
    const struct model *model = trace_model(selection->trace);
    struct overview *overview = g_new(struct overview, 1);
    *overview = (struct overview){
        .summary = summary_new(),
        .slowest = slowest_new(KEPT_SLOWEST, true),
        .explained = g_ptr_array_new(),
        .tree = tree_new(model, &(struct tree_options){ .has_intervals = true, .has_ranges = true }),
        .ranking = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
        .marks = g_array_new(FALSE, TRUE, sizeof(uint64_t)),
        .starts = g_array_new(FALSE, TRUE, sizeof(struct call_starts)),
        .unended = g_array_new(FALSE, FALSE, sizeof(struct unended)),
    };
    g_autoptr(call_survey) survey = survey_new();
    struct visitor visitor = {
        .context = &(struct gathering){ overview, survey },
        .begin = visit_begin,
        .end = visit_end,
        .mark = visit_mark,
        .lock = visit_lock,
        .ignores_attributes = true,
        .reads_from_start = true,
    };
    bool is_done = walk(selection, &visitor, error);
    if (is_done) {
        tree_finish(overview->tree);
        rank_names(overview, model);
        choose_calls(overview, survey, most_explained);
        const GPtrArray *calls[REPORTED_TIMINGS] = { [TIMING_CALL] = overview->explained };
        is_done = !overview->explained->len || slow_calls_explain_each(calls, survey, selection, error);
    }
    if (!is_done)
        g_clear_pointer(&overview, overview_free);
    return overview;
}

void overview_free(struct overview *overview)
{
    summary_free(overview->summary);
    slowest_free(overview->slowest);
    g_ptr_array_unref(overview->explained);
    tree_free(overview->tree);
    g_array_unref(overview->ranking);
    g_array_unref(overview->marks);
    g_array_unref(overview->starts);
    g_array_unref(overview->unended);
    g_free(overview);
}

bool overview_refers_to(const struct overview *overview, const struct instance *call)
{
    const GPtrArray *calls = slowest_calls(overview->slowest, call->name);
    for (guint i = calls ? calls->len : 0; i-- > 0;) {
        const struct slow_call *slow = calls->pdata[i];
        if (length_of(call) < length_of(&slow->instance))
            return false;
        if (call->start_ns == slow->instance.start_ns && call->end_ns == slow->instance.end_ns &&
            call->thread == slow->instance.thread)
            return i < LISTED_SLOWEST || slow->causes;
    }
    return false;
}
