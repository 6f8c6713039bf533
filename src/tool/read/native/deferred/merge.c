/* Before each live event, gives out the deferred events of its thread that precede it. */
#include "tool/read/native/deferred/merge.h"

#include "tool/read/keys.h"
#include "tool/read/native/deferred/collect.h"
#include "tool/read/native/deferred/nesting.h"

enum { MERGED_EVENTS = 512, MERGED_ATTRIBUTE_BYTES = 256 << 10 };

struct merged_thread {
    struct record_reader queue;
    struct deferred_nesting nesting;
    uint32_t process;
    bool has_deferred;
};

struct merger {
    struct source source;
    struct source *join;
    struct catalog *catalog;
    struct deferred_events deferred;
    bool is_collected;
    int64_t shift_ns; /* by which the trace's times have moved since they were collected */

    /* The pass. `threads` is NULL until its first read. */
    int64_t from_ns;
    int64_t to_ns;
    struct merged_thread *threads;
    uint32_t thread_count;
    uint32_t next_thread;     /* to finish, once the join has ended */
    const struct event *live; /* what is left of the join's batch */
    size_t live_count;
    uint32_t next_edge; /* if the first of that is a run of scopes */
    bool has_join_ended;

    struct event events[MERGED_EVENTS];
    size_t count;
    GPtrArray *attributes; /* of the deferred ones among them */
    size_t attribute_bytes;
};

static struct event *give_out(struct merger *merger, struct merged_thread *thread, enum event_kind kind,
                              int64_t time_ns)
{
    struct model *model = merger->catalog->model;
    struct process *process = model_process(model, thread->process);
    process->last_ns = MAX(process->last_ns, time_ns);
    model->end_ns = MAX(model->end_ns, time_ns);
    struct event *event = &merger->events[merger->count++];
    *event = (struct event){ time_ns, kind, .thread = (uint32_t)(thread - merger->threads) };
    return event;
}

/* A scope that would outlive the deferred one that it begins in can't nest, and stays an interval. */
static void take_from_queue(struct merger *merger, struct merged_thread *thread)
{
    const struct sorted_event *next = record_reader_peek(&thread->queue);
    struct event *event = give_out(merger, thread, next->kind, next->start_ns + merger->shift_ns);
    event->label = next->label;
    event->value = next->amount;
    int64_t end_ns = next->end_ns + merger->shift_ns;
    if (next->kind == EVENT_BEGIN && end_ns <= nesting_next_end_ns(&thread->nesting) &&
        nesting_depth(&thread->nesting) < LAPSE_MAX_DEPTH) {
        nesting_begin_deferred(&thread->nesting, end_ns);
    } else if (next->kind == EVENT_BEGIN || next->kind == EVENT_INTERVAL) {
        event->kind = EVENT_INTERVAL;
        event->id = NO_ID;
        event->duration_ns = next->end_ns - next->start_ns;
        merger->catalog->model->problems[PROBLEM_OVERLAPPING_SCOPES] += next->kind == EVENT_BEGIN;
    }
    if ((event->attributes = sorted_event_attributes(next)))
        g_ptr_array_add(merger->attributes, (void *)event->attributes);
    merger->attribute_bytes += next->attributes_bytes;
    record_reader_step(&thread->queue);
}

/* What a live event does to its thread's stack, which decides its place among deferred events of the same time. */
enum live_effect { LIVE_BEGINS, LIVE_ENDS, LIVE_PASSES };

/* Gives out the thread's next deferred event or end, unless a live event at `time_ns` goes first. Ties are settled so
 * that scopes nest, and an instant at a scope's edge is inside it. Returns whether it gave one. */
static bool advance(struct merger *merger, struct merged_thread *thread, int64_t time_ns, enum live_effect effect)
{
    const struct sorted_event *next = record_reader_peek(&thread->queue);
    int64_t start_ns = next ? next->start_ns + merger->shift_ns : INT64_MAX;
    int64_t end_ns = nesting_next_end_ns(&thread->nesting);
    if (start_ns < end_ns || (next && start_ns == end_ns && next->start_ns == next->end_ns)) {
        bool is_in_ending_scope = next->start_ns == next->end_ns && effect == LIVE_ENDS;
        bool is_due = start_ns < time_ns || (start_ns == time_ns && (effect != LIVE_ENDS || is_in_ending_scope));
        if (is_due)
            take_from_queue(merger, thread);
        return is_due;
    }
    bool wins_tie = effect == LIVE_BEGINS || (effect == LIVE_ENDS && !thread->nesting.live_on_top);
    if (!nesting_depth(&thread->nesting) || end_ns > time_ns || (end_ns == time_ns && !wins_tie))
        return false;
    give_out(merger, thread, EVENT_END, end_ns)->position = nesting_end_deferred(&thread->nesting);
    return true;
}

static bool finish_thread(struct merger *merger, struct merged_thread *thread)
{
    return advance(merger, thread, INT64_MAX, LIVE_BEGINS);
}

static bool is_scope_end(const struct event *event)
{
    return event->kind == EVENT_END || event->kind == EVENT_ABANDON || event->kind == EVENT_DISCARD;
}

/* Gives out one deferred event that must precede a live one, if there is any. */
static bool make_way_for(struct merger *merger, struct merged_thread *thread, const struct event *live)
{
    if (live->kind == EVENT_THREAD_END)
        return finish_thread(merger, thread);
    if (live->kind == EVENT_INTERVAL || (live->kind != EVENT_BEGIN && live->flags & EVENT_RESTATED))
        return false; /* it is out of order */
    uint32_t samples = merger->deferred.sample_threads[thread->process];
    if (live->kind >= EVENT_COUNTER_SET && samples != NO_ID &&
        advance(merger, &merger->threads[samples], live->time_ns, LIVE_PASSES))
        return true;
    return advance(merger, thread, live->time_ns,
                   live->kind == EVENT_BEGIN ? LIVE_BEGINS
                   : is_scope_end(live)      ? LIVE_ENDS
                                             : LIVE_PASSES);
}

static void renumber(struct deferred_nesting *nesting, struct event *live)
{
    if (live->kind == EVENT_BEGIN)
        nesting->live_on_top++;
    else if (is_scope_end(live) || live->kind == EVENT_AMEND)
        live->position = nesting_find_live(nesting, live->position, is_scope_end(live));
    else if (live->kind == EVENT_THREAD_END)
        nesting_clear(nesting);
}

/* Gives out the next live event, or something that precedes it. On a thread with deferred events, a run of scopes is
 * taken apart. */
static void take_live(struct merger *merger)
{
    struct event live = *merger->live;
    struct merged_thread *thread = live.thread < merger->thread_count ? &merger->threads[live.thread] : NULL;
    bool has_deferred = thread && thread->has_deferred;
    uint32_t edge_count = has_deferred && live.kind == EVENT_SCOPES ? live.position : 0;
    if (edge_count)
        live = event_of_edge(merger->live, merger->next_edge);
    if (!(live.flags & EVENT_DEFERRED)) {
        if (thread && make_way_for(merger, thread, &live))
            return;
        if (has_deferred)
            renumber(&thread->nesting, &live);
        merger->events[merger->count++] = live;
    }
    if (++merger->next_edge >= edge_count) {
        merger->next_edge = 0;
        merger->live++;
        merger->live_count--;
    }
}

void move_start_back(struct catalog *catalog, int64_t shift_ns)
{
    struct model *model = catalog->model;
    for (guint i = 0; i < catalog->streams->len; i++)
        ((struct stream *)catalog->streams->pdata[i])->timebase.first_ns += shift_ns;
    g_autoptr(GArray) shifts_ns = g_array_new(false, true, sizeof(int64_t));
    for (guint i = 0; i < catalog->streams->len; i++)
        *ARRAY_ITEM(shifts_ns, int64_t, ((const struct stream *)catalog->streams->pdata[i])->process) = shift_ns;
    model_shift_times(model, shifts_ns, 1);
    model->wall_ns = MAX(model->wall_ns - shift_ns, 0);
}

static void start_pass(struct merger *merger)
{
    struct model *model = merger->catalog->model;
    if (!merger->is_collected) {
        merger->is_collected = true;
        deferred_collect(&merger->deferred, merger->join, model);
        merger->shift_ns = -merger->deferred.earliest_ns;
        move_start_back(merger->catalog, merger->shift_ns);
    }
    for (int problem = 0; problem < PROBLEM_KINDS; problem++)
        model->problems[problem] += merger->deferred.problems[problem];
    merger->thread_count = model->threads->len;
    merger->threads = g_new0(struct merged_thread, merger->thread_count + 1);
    for (uint32_t i = 0; i < merger->thread_count; i++) {
        struct merged_thread *thread = &merger->threads[i];
        record_reader_open(&thread->queue, &merger->deferred.sorter.records, i);
        thread->process = model_thread(model, i)->process;
        thread->has_deferred = record_reader_peek(&thread->queue) != NULL;
    }
    merger->join->rewind(merger->join, merger->from_ns, merger->to_ns);
}

/* Returns false at the end, or if the events so far must be read before the join's batch is replaced. */
static bool step(struct merger *merger, GError **error)
{
    if (merger->live_count) {
        take_live(merger);
    } else if (!merger->has_join_ended) {
        if (merger->count)
            return false;
        merger->live_count = merger->join->read(merger->join, &merger->live, error);
        merger->has_join_ended = !merger->live_count;
    } else if (merger->next_thread < merger->thread_count) {
        merger->next_thread += !finish_thread(merger, &merger->threads[merger->next_thread]);
    } else {
        return false;
    }
    return true;
}

static size_t merger_read(struct source *source, const struct event **events, GError **error)
{
    struct merger *merger = (struct merger *)source;
    if (!merger->threads)
        start_pass(merger);
    g_ptr_array_set_size(merger->attributes, 0);
    merger->count = merger->attribute_bytes = 0;
    GError **failure = &merger->deferred.sorter.error;
    while (!*failure && merger->count < MERGED_EVENTS && merger->attribute_bytes < MERGED_ATTRIBUTE_BYTES &&
           step(merger, failure))
        continue;
    if (*failure)
        g_propagate_error(error, g_error_copy(*failure));
    *events = merger->events;
    return *failure ? 0 : merger->count;
}

static void merger_rewind(struct source *source, int64_t from_ns, int64_t to_ns)
{
    struct merger *merger = (struct merger *)source;
    for (uint32_t i = 0; i < merger->thread_count; i++) {
        record_reader_close(&merger->threads[i].queue);
        nesting_clear(&merger->threads[i].nesting);
    }
    g_clear_pointer(&merger->threads, g_free);
    merger->live_count = merger->thread_count = merger->next_thread = merger->next_edge = 0;
    merger->has_join_ended = false;
    merger->from_ns = from_ns;
    merger->to_ns = to_ns;
}

static double merger_progress(const struct source *source)
{
    const struct merger *merger = (const struct merger *)source;
    return merger->threads ? merger->join->progress(merger->join) : 0;
}

static void merger_close(struct source *source)
{
    struct merger *merger = (struct merger *)source;
    merger_rewind(source, 0, 0);
    merger->join->close(merger->join);
    deferred_clear(&merger->deferred);
    g_ptr_array_unref(merger->attributes);
    g_free(merger);
}

struct source *merge_deferred(struct source *join, struct catalog *catalog)
{
    if (!catalog_defers(catalog))
        return join;
    struct merger *merger = g_new0(struct merger, 1);
    merger->source = (struct source){ merger_rewind, merger_read, merger_progress, merger_close };
    merger->join = join;
    merger->catalog = catalog;
    merger->attributes = g_ptr_array_new_with_free_func(g_free);
    return &merger->source;
}
