/* The calls of <lapse/report_usd.h> that read this process's recording. The lapse program leaves this out, as it does
 * running.c.
 *
 * OpenUSD's collections take events out of its collector. Here the recording keeps them, since it may be the user's
 * trace, so each collection reads it all and passes over what earlier ones gave:
 *
 *     a thread's events finish in the same order in every reading, so a count says how far it has been given
 *     those with the caller's own times are sorted in among them, so each of these is remembered
 *     a ring forgets its first events, so there the time of the last collection decides */
#include "tool/library/open_report.h"
#include "tool/output/views/usd.h"
#include "tool/read/native/catalog/catalog.h"

#include <lapse/collector.h>
#include <lapse/recording.h>

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* How many events have been given, and how many this reading has met. */
struct progress {
    uint64_t given;
    uint64_t met;
};

static struct {
    pthread_mutex_t lock; /* a fork waits for it, so that the child has all this whole, and GLib's locks free */
    uint64_t recording;   /* which one the rest is about: the time of its first clock sync */
    int64_t until_ns;     /* when it was last collected */
    GHashTable *progress; /* by a text that describes a thread, or one of its timed events */
} collected = { .lock = PTHREAD_MUTEX_INITIALIZER };

struct collected_thread {
    const char *name; /* NULL until it is met */
    struct progress *progress;
    int64_t last_end_ns; /* of its scopes so far, on the trace's clock */
};

struct collection {
    const struct model *model;
    const struct stream *stream; /* a recording is one stream */
    int64_t now_ns;
    bool is_ring;
    GArray *threads; /* of struct collected_thread, by id */
    GArray *events;  /* of struct lapse_usd_event. The type of a begin stays unknown until its end is given */
    GStringChunk *texts;
};

/* Takes over `key`. */
static struct progress *progress_of(char *key)
{
    struct progress *progress = g_hash_table_lookup(collected.progress, key);
    if (progress)
        g_free(key);
    else
        g_hash_table_insert(collected.progress, key, progress = g_new0(struct progress, 1));
    return progress;
}

static struct collected_thread *thread_of(struct collection *collection, uint32_t id)
{
    struct collected_thread *thread = ARRAY_ITEM(collection->threads, struct collected_thread, id);
    if (thread->name)
        return thread;
    g_autoptr(GString) name = usd_thread_name(collection->model, id);
    /* The kernel may give a new thread the id of one that has ended. */
    int64_t tid = model_thread(collection->model, id)->tid;
    uint64_t earlier = progress_of(g_strdup_printf("threads %" G_GINT64_FORMAT, tid))->met++;
    thread->progress = progress_of(g_strdup_printf("thread %" G_GINT64_FORMAT " %" G_GUINT64_FORMAT, tid, earlier));
    if (earlier)
        g_string_append_printf(name, " #%" G_GUINT64_FORMAT, earlier + 1);
    thread->name = g_string_chunk_insert(collection->texts, name->str);
    return thread;
}

/* Undoes the reader's conversion, so that a time which the program gave is the same in every reading. */
static int64_t monotonic_ns(const struct collection *collection, int64_t time_ns)
{
    const struct stream *stream = collection->stream;
    int64_t drifted_ns = time_ns - stream->timebase.first_ns;
    int64_t since_ns = drifted_ns;
    for (int round = 0; stream->monotonic_drift != 0 && round < 6; round++)
        since_ns = drifted_ns - (int64_t)((double)since_ns * stream->monotonic_drift);
    return (int64_t)(stream->first_monotonic_ns + (uint64_t)since_ns);
}

static struct lapse_usd_event event_at(struct collection *collection, const struct point *at, enum lapse_usd_type type)
{
    return (struct lapse_usd_event){
        .type = type,
        .thread = thread_of(collection, at->thread)->name,
        .key = model_name(collection->model, at->name)->text,
        .category = at->attributes && at->attributes->category ? at->attributes->category : "",
        .time_ns = monotonic_ns(collection, at->time_ns),
        .start_ns = monotonic_ns(collection, at->time_ns),
    };
}

/* Call it once for each event, when that finishes. */
static bool is_new(struct collection *collection, const struct point *at, const struct lapse_usd_event *event)
{
    const char *file = model_label(collection->model, at->label)->file;
    struct progress *progress = thread_of(collection, at->thread)->progress;
    if (g_str_equal(file, LAPSE_FILE_OF_TIMED_EVENTS) || g_str_equal(file, LAPSE_FILE_OF_TIMESPANS))
        progress = progress_of(g_strdup_printf("%s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s", event->thread,
                                               event->start_ns, event->time_ns, event->key));
    else if (collection->is_ring)
        return event->time_ns > collected.until_ns && event->time_ns <= collection->now_ns;
    bool is_given = ++progress->met <= progress->given;
    progress->given += !is_given;
    return !is_given;
}

/* Scopes that were begun by key, which have no source file, are a begin and an end, as they are in OpenUSD. */
static void begin_scope(void *context, struct instance *instance)
{
    struct collection *collection = context;
    const char *file = model_label(collection->model, instance->label)->file;
    if (instance->kind != INSTANCE_SCOPE || (*file && !g_str_equal(file, LAPSE_FILE_OF_TIMED_EVENTS)))
        return;
    struct point at = instance_start(instance);
    struct lapse_usd_event begin = event_at(collection, &at, LAPSE_USD_UNKNOWN);
    instance->user[0] = g_array_append_val(collection->events, begin)->len;
}

/* Data belongs to the scope that its time is in, so it gets a time between the last child's end and the scope's. */
static void add_data(struct collection *collection, struct lapse_usd_event event, const struct instance *scope)
{
    const struct attributes *attributes = scope->attributes;
    int64_t alone_since_ns = MAX(scope->start_ns, thread_of(collection, scope->thread)->last_end_ns);
    event.time_ns -= MAX(scope->end_ns - alone_since_ns, 0) / 2;
    event.type = LAPSE_USD_DATA;
    for (uint32_t i = 0; attributes && i < attributes->field_count; i++) {
        event.key = attributes->fields[i].key;
        event.value = attributes->fields[i].value;
        if (event.value.type == LAPSE_TYPE_STRING)
            event.value.as.string = g_string_chunk_insert(collection->texts, event.value.as.string);
        g_array_append_val(collection->events, event);
    }
}

static void end_scope(void *context, struct instance *instance)
{
    struct collection *collection = context;
    guint begin_number = (guint)instance->user[0]; /* from 1, or 0 for a timespan */
    struct point at = instance_start(instance);
    struct lapse_usd_event event = event_at(collection, &at, begin_number ? LAPSE_USD_END : LAPSE_USD_TIMESPAN);
    event.time_ns = monotonic_ns(collection, instance->end_ns);
    bool is_of_thread = instance->kind != INSTANCE_RANGE && instance_track(instance) == NO_ID;
    if (is_of_thread && instance_has_ended(instance) && is_new(collection, &at, &event)) {
        if (begin_number)
            g_array_index(collection->events, struct lapse_usd_event, begin_number - 1).type = LAPSE_USD_BEGIN;
        add_data(collection, event, instance);
        g_array_append_val(collection->events, event);
    } else if (begin_number && begin_number == collection->events->len) {
        g_array_set_size(collection->events, begin_number - 1);
    }
    thread_of(collection, instance->thread)->last_end_ns = instance->end_ns;
}

static void add_point(struct collection *collection, const struct point *at, enum lapse_usd_type type, double amount)
{
    struct lapse_usd_event event = event_at(collection, at, type);
    event.value = (struct lapse_value){ .type = LAPSE_TYPE_F64, .as.f64 = amount };
    if (is_new(collection, at, &event))
        g_array_append_val(collection->events, event);
}

static void add_mark(void *collection, const struct point *mark)
{
    add_point(collection, mark, LAPSE_USD_MARKER, 0);
}

static void add_sample(void *collection, const struct counter_sample *sample)
{
    enum lapse_usd_type type = sample->is_delta ? LAPSE_USD_COUNTER_DELTA : LAPSE_USD_COUNTER_VALUE;
    if (!sample->is_restated)
        add_point(collection, &sample->at, type, sample->amount);
}

/* Starts afresh if the recording is another, as after a clear or a fork. */
static void start_reading(const struct stream *stream)
{
    if (!collected.progress)
        collected.progress = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    if (collected.recording != stream->first_sync.monotonic_ns) {
        g_hash_table_remove_all(collected.progress);
        collected.recording = stream->first_sync.monotonic_ns;
        collected.until_ns = INT64_MIN;
    }
    GHashTableIter each;
    g_hash_table_iter_init(&each, collected.progress);
    for (struct progress *progress; g_hash_table_iter_next(&each, NULL, (void **)&progress);)
        progress->met = 0;
}

static int gather(struct collection *collection, struct lapse_report *report)
{
    struct report_options unused;
    int result = library_select(report, NULL, &unused);
    if (result == 0)
        result = library_prepare(report);
    if (result < 0)
        return result;
    collection->model = trace_model(report->selection.trace);
    const GPtrArray *streams = trace_catalog(report->selection.trace)->streams;
    if (!streams->len)
        return 0;
    collection->stream = streams->pdata[0];
    collection->is_ring = model_process(collection->model, collection->stream->process)->ring_bytes != 0;
    start_reading(collection->stream);
    struct visitor visitor = {
        .context = collection, .begin = begin_scope, .end = end_scope, .mark = add_mark, .counter = add_sample
    };
    GError *error = NULL;
    bool is_read = walk(&report->selection, &visitor, &error);
    collected.until_ns = collection->now_ns;
    return is_read ? 0 : library_fail_with(EIO, error);
}

static void lock(void)
{
    pthread_mutex_lock(&collected.lock);
}

static void unlock(void)
{
    pthread_mutex_unlock(&collected.lock);
}

__attribute__((constructor)) static void make_forks_wait(void)
{
    pthread_atfork(lock, unlock, unlock);
}

/* The visits are made without the lock, since they are the caller's code, which may collect or fork. */
int lapse_usd_collect(lapse_usd_visitor *visit, void *context)
{
    lock();
    GArray *events = g_array_new(false, false, sizeof(struct lapse_usd_event));
    struct collection collection = { .now_ns = (int64_t)lapse_now(),
                                     .threads = g_array_new(false, true, sizeof(struct collected_thread)),
                                     .events = events,
                                     .texts = g_string_chunk_new(4096) };
    struct lapse_report *report;
    int result = lapse_report_open_recording(&report);
    if (result == 0)
        result = gather(&collection, report);
    unlock();
    for (guint i = 0; i < events->len; i++)
        if (g_array_index(events, struct lapse_usd_event, i).type != LAPSE_USD_UNKNOWN)
            visit(context, &g_array_index(events, struct lapse_usd_event, i));
    lock();
    lapse_report_close(report);
    g_array_unref(collection.threads);
    g_array_unref(events);
    g_string_chunk_free(collection.texts);
    unlock();
    return result == -ENOENT ? 0 : result;
}

static void print_global_report(void)
{
    struct lapse_report *report;
    struct lapse_report_options options = LAPSE_REPORT_OPTIONS(.format = "usd");
    if (lapse_report_open_recording(&report) || lapse_report_write(report, &options, stdout))
        fprintf(stderr, "lapse: PXR_ENABLE_GLOBAL_TRACE: %s\n", lapse_report_error());
    lapse_report_close(report);
}

void lapse_usd_trace_globally(void)
{
    lapse_recording_enable();
    atexit(print_global_report);
}
