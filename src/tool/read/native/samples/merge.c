/* Before each recorded event, gives out the earlier samples of its thread. So a scope has the samples from its start up
 * to, but not at, its end. A run of scopes is divided at each sample. Whatever is left follows the last event. */
#include "tool/read/native/samples/merge.h"

#include "tool/read/keys.h"
#include "tool/read/native/deferred/merge.h"

enum { MERGED_EVENTS = 1024 };

/* The samples of one sampled_thread that this pass has yet to give out. */
struct pending_samples {
    const struct sampled_thread *sampled;
    struct record_reader queue;
    int64_t next_ns; /* the time of the first, or INT64_MAX */
    uint32_t thread; /* the model's latest with its kernel id, or NO_ID. It lasts from pass to pass */
};

struct sample_merger {
    struct source source;
    struct source *recorded;
    struct model *model;
    struct collected_samples *samples;
    struct pending_samples *pending; /* for each sampled_thread */
    GHashTable *pending_by_tid;      /* by the model's process and the kernel id */
    GPtrArray *pending_by_thread;    /* by the model's thread; NULL if it has no samples */

    /* The pass. */
    bool has_started;
    bool has_recorded_ended;
    const struct event *rest; /* of the recorded batch */
    size_t rest_count;
    uint32_t next_edge;    /* if the first of that is a run of scopes */
    uint32_t next_pending; /* to empty, once the recorded events have ended */

    struct event events[MERGED_EVENTS];
    size_t count;
};

/* Returns false if it is too far from the start of the trace. */
static bool time_of(const struct sampled_program *program, uint64_t monotonic_ns, int64_t *time_ns)
{
    const struct stream *stream = program->stream;
    return stream_time_of_monotonic(stream, monotonic_ns + stream->first_sync.namespace_ns, time_ns);
}

/* Moves on to the first sample that the recording was to keep. */
static void find_next(struct sample_merger *merger, struct pending_samples *pending)
{
    const struct sampled_program *program = pending->sampled->program;
    const struct gap_list *pauses = &model_process(merger->model, program->stream->process)->pauses;
    for (const struct sorted_event *next; (next = record_reader_peek(&pending->queue));
         record_reader_step(&pending->queue)) {
        if (!time_of(program, (uint64_t)next->start_ns, &pending->next_ns) || pending->next_ns < 0)
            merger->model->problems[PROBLEM_LOST_SAMPLES] += (uint64_t)next->amount;
        else if (!gaps_meet(pauses, pending->next_ns, pending->next_ns + 1))
            return;
    }
    pending->next_ns = INT64_MAX;
}

static void give_out_sample(struct sample_merger *merger, struct pending_samples *pending, uint32_t thread)
{
    struct model *model = merger->model;
    const struct sorted_event *next = record_reader_peek(&pending->queue);
    merger->events[merger->count++] = (struct event){ pending->next_ns,
                                                      EVENT_SAMPLE,
                                                      .label = NO_ID,
                                                      .thread = thread,
                                                      .position = (uint32_t)next->amount,
                                                      .id = next->label,
                                                      .sampler = pending->sampled->program->sampler };
    if (stack_at(model->call_stacks, next->label)->is_cut)
        model->problems[PROBLEM_CUT_STACKS] += (uint64_t)next->amount;
    record_reader_step(&pending->queue);
    find_next(merger, pending);
}

/* Catches up with the threads that the model has gained. */
static void learn_threads(struct sample_merger *merger)
{
    for (uint32_t id = merger->pending_by_thread->len; id < merger->model->threads->len; id++) {
        const struct thread *thread = model_thread(merger->model, id);
        void *key = number_key(key_of_pair(thread->process, (uint32_t)thread->tid));
        struct pending_samples *pending = g_hash_table_lookup(merger->pending_by_tid, key);
        if (pending)
            pending->thread = id;
        g_ptr_array_add(merger->pending_by_thread, pending);
    }
}

/* The kernel names a main thread after its program, which is no name of the thread's own. */
static void add_thread(struct sample_merger *merger, struct pending_samples *pending)
{
    const struct sampled_thread *sampled = pending->sampled;
    pending->thread = model_add_thread(merger->model, sampled->program->stream->process);
    struct thread *thread = model_thread(merger->model, pending->thread);
    thread->tid = sampled->tid;
    thread->is_main = (uint64_t)sampled->tid == sampled->program->pid;
    thread->name = thread->is_main && g_str_has_prefix(sampled->program->name, sampled->name) ? "" : sampled->name;
    /* It has no recorded events, so it says nothing of the time that all threads' events cover. */
    thread->first_ns = 3 * LONGEST_NS;
    learn_threads(merger);
}

/* Gives out the edges of the first recorded event, a run, that are no later than `limit_ns`. Returns whether it could.
 */
static bool give_out_edges(struct sample_merger *merger, int64_t limit_ns)
{
    struct event run = *merger->rest;
    uint32_t end = merger->next_edge;
    for (uint32_t high = run.position; end < high;) {
        uint32_t middle = end + (high - end) / 2;
        if (run.time_ns + run.edges[middle].offset_ns <= limit_ns)
            end = middle + 1;
        else
            high = middle;
    }
    if (end == merger->next_edge)
        return false;
    run.edges += merger->next_edge;
    run.position = end - merger->next_edge;
    merger->events[merger->count++] = run;
    merger->next_edge = end;
    return true;
}

static bool is_out_of_order(const struct event *event)
{
    return event->kind == EVENT_INTERVAL || event->kind == EVENT_RANGE_DISCARD ||
           (event->kind != EVENT_BEGIN && event->flags & EVENT_RESTATED);
}

/* Gives out one event: the next recorded one, a part of it, or a sample that precedes it. */
static void take_recorded(struct sample_merger *merger)
{
    const struct event *event = merger->rest;
    struct pending_samples *pending = merger->pending_by_thread->pdata[event->thread];
    if (pending && event->kind == EVENT_SCOPES) {
        if (!give_out_edges(merger, pending->next_ns))
            give_out_sample(merger, pending, event->thread);
        if (merger->next_edge < event->position)
            return;
    } else if (pending && pending->next_ns < event->time_ns && !is_out_of_order(event)) {
        give_out_sample(merger, pending, event->thread);
        return;
    } else {
        merger->events[merger->count++] = *event;
    }
    merger->next_edge = 0;
    merger->rest++;
    merger->rest_count--;
}

static void take_leftover(struct sample_merger *merger)
{
    struct pending_samples *pending = &merger->pending[merger->next_pending];
    if (pending->next_ns == INT64_MAX) {
        merger->next_pending++;
        return;
    }
    if (pending->thread == NO_ID)
        add_thread(merger, pending);
    give_out_sample(merger, pending, pending->thread);
}

/* This follows the first read of the recorded events, which may move the start of the trace. */
static void start_pass(struct sample_merger *merger)
{
    merger->has_started = true;
    for (guint i = 0; i < merger->samples->threads->len; i++) {
        record_reader_open(&merger->pending[i].queue, &merger->samples->sorter.records, i);
        find_next(merger, &merger->pending[i]);
    }
}

static size_t merger_read(struct source *source, const struct event **events, GError **error)
{
    struct sample_merger *merger = (struct sample_merger *)source;
    GError **failure = &merger->samples->sorter.error;
    if (!merger->rest_count && !merger->has_recorded_ended && !*failure) {
        merger->rest_count = merger->recorded->read(merger->recorded, &merger->rest, failure);
        merger->has_recorded_ended = !merger->rest_count;
        learn_threads(merger);
    }
    if (!merger->has_started)
        start_pass(merger);
    for (merger->count = 0; merger->count < MERGED_EVENTS && !*failure;) {
        if (merger->rest_count)
            take_recorded(merger);
        else if (merger->has_recorded_ended && merger->next_pending < merger->samples->threads->len)
            take_leftover(merger);
        else
            break;
    }
    if (*failure)
        g_propagate_error(error, g_error_copy(*failure));
    *events = merger->events;
    return *failure ? 0 : merger->count;
}

static void end_pass(struct sample_merger *merger)
{
    for (guint i = 0; i < merger->samples->threads->len; i++)
        record_reader_close(&merger->pending[i].queue);
    merger->has_started = merger->has_recorded_ended = false;
    merger->rest_count = merger->next_edge = merger->next_pending = 0;
}

static void merger_rewind(struct source *source, int64_t from_ns, int64_t to_ns)
{
    struct sample_merger *merger = (struct sample_merger *)source;
    end_pass(merger);
    merger->recorded->rewind(merger->recorded, from_ns, to_ns);
}

static double merger_progress(const struct source *source)
{
    const struct source *recorded = ((const struct sample_merger *)source)->recorded;
    return recorded->progress(recorded);
}

static void merger_close(struct source *source)
{
    struct sample_merger *merger = (struct sample_merger *)source;
    end_pass(merger);
    merger->recorded->close(merger->recorded);
    g_hash_table_unref(merger->pending_by_tid);
    g_ptr_array_unref(merger->pending_by_thread);
    g_free(merger->pending);
    g_free(merger);
}

/* A sample is a sign of life. A capture range that ever opened has left a pause before that. */
static void describe_processes(const struct collected_samples *samples, struct catalog *catalog)
{
    int64_t earliest_ns = 0;
    for (guint i = 0; i < samples->programs->len; i++) {
        const struct sampled_program *program = samples->programs->pdata[i];
        struct process *process = model_process(catalog->model, program->stream->process);
        int64_t time_ns;
        if (time_of(program, program->first_ns, &time_ns))
            earliest_ns = MIN(earliest_ns, time_ns);
        if (time_of(program, program->last_ns, &time_ns))
            process->last_ns = MAX(process->last_ns, time_ns);
        if (program->awaits_capture && !gaps_count(&process->pauses))
            gaps_add(&process->pauses, INT64_MIN, INT64_MAX);
    }
    move_start_back(catalog, -earliest_ns);
}

struct source *merge_samples(struct source *events, struct collected_samples *samples, struct catalog *catalog)
{
    if (!samples->threads || !samples->threads->len)
        return events;
    describe_processes(samples, catalog);
    struct sample_merger *merger = g_new0(struct sample_merger, 1);
    merger->source = (struct source){ merger_rewind, merger_read, merger_progress, merger_close };
    merger->recorded = events;
    merger->model = catalog->model;
    merger->samples = samples;
    merger->pending = g_new0(struct pending_samples, samples->threads->len + 1);
    merger->pending_by_tid = number_table_new(NULL);
    merger->pending_by_thread = g_ptr_array_new();
    for (guint i = 0; i < samples->threads->len; i++) {
        const struct sampled_thread *sampled = &g_array_index(samples->threads, struct sampled_thread, i);
        const struct sampled_program *program = sampled->program;
        merger->pending[i] = (struct pending_samples){ .sampled = sampled, .thread = NO_ID };
        g_hash_table_insert(merger->pending_by_tid,
                            number_key(key_of_pair(program->stream->process, (uint32_t)sampled->tid)),
                            &merger->pending[i]);
    }
    return &merger->source;
}
