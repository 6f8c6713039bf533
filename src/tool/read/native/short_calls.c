/* A call's length is known only at its end. So a first pass numbers the calls as they begin and marks the short ones,
 * and later passes look those marks up. Every pass reads the whole trace, so that the numbers are the same. */
#include "tool/read/native/short_calls.h"

#include "tool/read/id_table.h"
#include "tool/read/keys.h"
#include "tool/read/ranks.h"

#include <string.h>

struct numbered_call {
    uint64_t number;
    int64_t start_ns;
    uint32_t label;
};

/* One that has ended stays as a hole, of weight 0, while any above it is open. */
struct numbered_stack {
    GArray *scopes; /* of struct numbered_call */
    struct ranks open;
    struct ranks kept;
};

/* A range or a span. */
struct numbered_range {
    struct id_entry entry;
    struct numbered_call call;
};

struct short_call_filter {
    struct source source;
    struct source *all;
    struct model *model;
    int64_t *limits_ns; /* by process */
    GArray *marks;      /* of uint8_t: a bit for each call, set if it is short */
    bool is_marked;

    /* The pass. */
    uint64_t call_count;
    GArray *stacks; /* of struct numbered_stack, by thread */
    struct id_table ranges;
    struct id_table spans;
    GArray *kept; /* the events of a batch */
};

/* The least limit of any copy of the library in the process, since events don't say which copy they are from. */
static int64_t limit_of(const GPtrArray *streams)
{
    int64_t limit_ns = INT64_MAX;
    for (guint i = 0; i < streams->len; i++) {
        const struct stream *stream = streams->pdata[i];
        limit_ns = MIN(limit_ns, stream->lacks_short_calls ? 0 : stream->min_duration_ns);
    }
    return limit_ns;
}

bool catalog_has_short_calls(const struct catalog *catalog)
{
    for (guint i = 0; i < catalog->processes->len; i++)
        if (limit_of(catalog->processes->pdata[i]))
            return true;
    return false;
}

static struct numbered_call number_call(struct short_call_filter *filter, const struct event *begin)
{
    return (struct numbered_call){ filter->call_count++, begin->time_ns, begin->label };
}

static bool is_kept(const struct short_call_filter *filter, const struct numbered_call *call)
{
    uint64_t index = call->number / 8;
    return index >= filter->marks->len || !(g_array_index(filter->marks, uint8_t, index) >> call->number % 8 & 1);
}

/* Only the first pass does anything here. */
static void judge(struct short_call_filter *filter, const struct numbered_call *call, const struct event *end,
                  int64_t end_ns)
{
    uint32_t process = model_thread(filter->model, end->thread)->process;
    if (filter->is_marked || end->flags & (EVENT_RESTATED | EVENT_CLIPPED) ||
        (__int128)end_ns - call->start_ns >= filter->limits_ns[process] || !filter->limits_ns[process])
        return;
    *ARRAY_ITEM(filter->marks, uint8_t, (guint)(call->number / 8)) |= (uint8_t)(1U << call->number % 8);
    if (end->kind != EVENT_SPAN_CLOSE)
        left_out_add_calls(&filter->model->left_out, process, call->label, 1);
}

static bool begin_scope(struct short_call_filter *filter, const struct event *event)
{
    struct numbered_stack *stack = ARRAY_ITEM(filter->stacks, struct numbered_stack, event->thread);
    struct numbered_call call = number_call(filter, event);
    if (!stack->scopes)
        stack->scopes = g_array_new(false, false, sizeof call);
    *ARRAY_ITEM(stack->scopes, struct numbered_call, stack->open.count) = call;
    ranks_append(&stack->open, 1);
    ranks_append(&stack->kept, is_kept(filter, &call));
    return is_kept(filter, &call);
}

/* For an event that has a position, which becomes one among the scopes that are kept. */
static bool follow_scope(struct short_call_filter *filter, struct event *event)
{
    struct numbered_stack *stack = ARRAY_ITEM(filter->stacks, struct numbered_stack, event->thread);
    uint32_t open_count = ranks_total(&stack->open, stack->open.count);
    LAPSE_ASSERT(event->position < open_count);
    uint32_t slot = ranks_find(&stack->open, open_count - 1 - event->position);
    const struct numbered_call *call = &g_array_index(stack->scopes, struct numbered_call, slot);
    bool was_kept = is_kept(filter, call);
    event->position = ranks_total(&stack->kept, stack->kept.count) - ranks_total(&stack->kept, slot + 1);
    if (event->kind == EVENT_AMEND)
        return was_kept;
    if (event->kind == EVENT_END)
        judge(filter, call, event, event->time_ns);
    ranks_subtract(&stack->open, slot, 1);
    ranks_subtract(&stack->kept, slot, was_kept);
    stack->kept.count = stack->open.count = open_count > 1 ? ranks_find(&stack->open, open_count - 2) + 1 : 0;
    return was_kept;
}

static bool start_range(struct short_call_filter *filter, struct id_table *table, const struct event *event)
{
    struct numbered_range *range = id_table_find(table, event->id);
    range = range ? range : id_table_add(table, event->id, sizeof *range);
    range->call = number_call(filter, event);
    return is_kept(filter, &range->call);
}

static bool follow_range(struct short_call_filter *filter, struct id_table *table, const struct event *event)
{
    struct numbered_range *range = id_table_find(table, event->id);
    if (!range)
        return true;
    bool was_kept = is_kept(filter, &range->call);
    if (event->kind == EVENT_RANGE_END || event->kind == EVENT_SPAN_CLOSE)
        judge(filter, &range->call, event, event->time_ns);
    if (event->kind != EVENT_SPAN_AMEND)
        id_table_remove(table, range);
    return was_kept;
}

/* Returns whether the event is kept. */
static bool follow(struct short_call_filter *filter, struct event *event)
{
    switch (event->kind) {
    case EVENT_BEGIN:
        return begin_scope(filter, event);
    case EVENT_END:
    case EVENT_ABANDON:
    case EVENT_DISCARD:
    case EVENT_AMEND:
        return follow_scope(filter, event);
    case EVENT_RANGE_START:
        return start_range(filter, &filter->ranges, event);
    case EVENT_RANGE_END:
    case EVENT_RANGE_DISCARD:
        return follow_range(filter, &filter->ranges, event);
    case EVENT_SPAN_NEW:
        return start_range(filter, &filter->spans, event);
    case EVENT_SPAN_AMEND:
    case EVENT_SPAN_CLOSE:
        return follow_range(filter, &filter->spans, event);
    case EVENT_INTERVAL: {
        struct numbered_call call = number_call(filter, event);
        judge(filter, &call, event, event->time_ns + event->duration_ns);
        return is_kept(filter, &call);
    }
    default:
        return true;
    }
}

static void pass_on(struct short_call_filter *filter, struct event event)
{
    if (follow(filter, &event) && filter->is_marked)
        g_array_append_val(filter->kept, event);
}

/* Returns false at the end. */
static bool read_batch(struct short_call_filter *filter, GError **error)
{
    const struct event *events;
    size_t count = filter->all->read(filter->all, &events, error);
    for (size_t i = 0; i < count; i++) {
        if (events[i].kind != EVENT_SCOPES)
            pass_on(filter, events[i]);
        for (uint32_t edge = 0; events[i].kind == EVENT_SCOPES && edge < events[i].position; edge++)
            pass_on(filter, event_of_edge(&events[i], edge));
    }
    return count;
}

static void clear_stack(void *item)
{
    struct numbered_stack *stack = item;
    g_clear_pointer(&stack->scopes, g_array_unref);
    g_free(stack->open.sums);
    g_free(stack->kept.sums);
}

static void forget_pass(struct short_call_filter *filter)
{
    filter->call_count = 0;
    g_array_set_size(filter->stacks, 0);
    id_table_clear(&filter->ranges, NULL, NULL);
    id_table_clear(&filter->spans, NULL, NULL);
}

static void filter_rewind(struct source *source, G_GNUC_UNUSED int64_t from_ns, G_GNUC_UNUSED int64_t to_ns)
{
    struct short_call_filter *filter = (struct short_call_filter *)source;
    forget_pass(filter);
    filter->all->rewind(filter->all, INT64_MIN, INT64_MAX);
}

static bool mark_short_calls(struct short_call_filter *filter, GError **error)
{
    uint64_t problems[PROBLEM_KINDS];
    memcpy(problems, filter->model->problems, sizeof problems);
    while (read_batch(filter, error))
        continue;
    memcpy(filter->model->problems, problems, sizeof problems);
    filter->is_marked = true;
    filter_rewind(&filter->source, INT64_MIN, INT64_MAX);
    return !*error;
}

static size_t filter_read(struct source *source, const struct event **events, GError **error)
{
    struct short_call_filter *filter = (struct short_call_filter *)source;
    if (!filter->is_marked && !mark_short_calls(filter, error))
        return 0;
    g_array_set_size(filter->kept, 0);
    while (!filter->kept->len && read_batch(filter, error))
        continue;
    *events = (const struct event *)filter->kept->data;
    return filter->kept->len;
}

static double filter_progress(const struct source *source)
{
    const struct source *all = ((const struct short_call_filter *)source)->all;
    return all->progress(all);
}

static void filter_close(struct source *source)
{
    struct short_call_filter *filter = (struct short_call_filter *)source;
    forget_pass(filter);
    filter->all->close(filter->all);
    g_free(filter->limits_ns);
    g_array_unref(filter->marks);
    g_array_unref(filter->stacks);
    g_array_unref(filter->kept);
    g_free(filter);
}

struct source *leave_out_short_calls(struct source *events, struct catalog *catalog)
{
    if (!catalog_has_short_calls(catalog))
        return events;
    struct short_call_filter *filter = g_new(struct short_call_filter, 1);
    *filter = (struct short_call_filter){
        .source = { filter_rewind, filter_read, filter_progress, filter_close },
        .all = events,
        .model = catalog->model,
        .limits_ns = g_new0(int64_t, catalog->model->processes->len),
        .marks = g_array_new(false, true, sizeof(uint8_t)),
        .stacks = g_array_new(false, true, sizeof(struct numbered_stack)),
        .kept = g_array_new(false, false, sizeof(struct event)),
    };
    g_array_set_clear_func(filter->stacks, clear_stack);
    for (guint i = 0; i < catalog->processes->len; i++) {
        const GPtrArray *streams = catalog->processes->pdata[i];
        filter->limits_ns[((const struct stream *)streams->pdata[0])->process] = limit_of(streams);
    }
    return &filter->source;
}
