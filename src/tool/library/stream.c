/* The streams of <lapse/report_arrow.h>. A walk pushes its rows, and Arrow's consumer pulls them, so a table is read by
 * a thread of its own, which hands batches over through a short queue. */
#include "tool/library/open_report.h"
#include "tool/output/arrow/batches.h"
#include "tool/output/tables/pushdown.h"
#include "tool/output/tables/rows.h"
#include "tool/output/tables/view_rows.h"
#include "tool/output/text.h"
#include "tool/read/memory.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>

enum { MOST_QUEUED = 2 };

struct table_stream {
    struct lapse_report *report; /* a reference. Its lock guards `batches` and `has_ended` */
    struct selection selection;
    GPtrArray *filter_texts; /* what the selection's filter points to */
    struct batch_shape shape;
    int table;                     /* -1 for a view */
    struct row_filter *row_filter; /* NULL for a view */
    bool refuses_damage;
    GQueue batches;
    bool has_ended;
    GError *error; /* the reading thread's until `has_ended` */
    char *message;
    atomic_bool is_released;
    bool has_thread;
    pthread_t thread;
    /* The rest is the reading thread's own. */
    struct batch_maker *maker;
    bool has_turn;
    bool has_stopped;
};

/* Whoever waits for the turn would wait for ever if this stream's consumer were waiting for them. */
static bool must_wait(const struct table_stream *stream)
{
    return stream->table >= 0 && stream->batches.length >= MOST_QUEUED && !stream->is_released &&
           !(stream->has_turn && stream->report->waiting);
}

static void queue_batch(void *context, struct ArrowArray *batch)
{
    struct table_stream *stream = context;
    struct lapse_report *report = stream->report;
    g_mutex_lock(&report->lock);
    g_queue_push_tail(&stream->batches, batch);
    g_cond_broadcast(&report->changed);
    while (must_wait(stream))
        g_cond_wait(&report->changed, &report->lock);
    g_mutex_unlock(&report->lock);
}

static void take_rows(void *context, const struct table_rows *rows)
{
    struct table_stream *stream = context;
    stream->has_stopped |= stream->is_released;
    struct table_rows passed = row_filter_apply(stream->row_filter, rows);
    if (!stream->has_stopped && !batch_maker_add(stream->maker, &passed))
        stream->has_stopped = !memory_fail(&stream->error);
}

static bool check_damage(const struct table_stream *stream, GError **error)
{
    const uint64_t *problems = trace_model(stream->selection.trace)->problems;
    enum problem problem = problems[PROBLEM_CUT_FILES] ? PROBLEM_CUT_FILES : PROBLEM_DAMAGED_BLOCKS;
    if (!stream->refuses_damage || !problems[problem])
        return true;
    g_set_error(error, TRACE_ERROR, TRACE_UNUSABLE, "%s is damaged: %" G_GUINT64_FORMAT " %s.", stream->selection.title,
                problems[problem], problem_message(problem));
    return false;
}

static bool read_table(struct table_stream *stream, GError **error)
{
    uint32_t columns = 0;
    for (guint i = 0; i < stream->shape.places->len; i++)
        columns |= 1U << g_array_index(stream->shape.places, size_t, i);
    struct row_sink sink = { .context = stream, .take = take_rows, .stop = &stream->has_stopped };
    push_down(stream->table, columns, stream->row_filter, &sink, &stream->selection);
    return selection_prepare(&stream->selection, error) && rows_read(&stream->selection, &sink, error) &&
           !stream->has_stopped && check_damage(stream, error) &&
           (batch_maker_flush(stream->maker) || memory_fail(error));
}

static void *run_reader(void *context)
{
    struct table_stream *stream = context;
    struct lapse_report *report = stream->report;
    struct trace *own = inputs_open_again(&report->inputs);
    if ((stream->has_turn = !own))
        library_take_turn(report);
    else
        stream->selection.trace = own;
    stream->maker = batch_maker_new(&stream->shape, queue_batch, stream);
    g_autoptr(GError) error = NULL;
    if (!read_table(stream, &error) && !stream->error)
        stream->error = g_steal_pointer(&error);
    g_clear_pointer(&stream->maker, batch_maker_free);
    selection_release(&stream->selection);
    if (own)
        trace_close(own);
    else
        library_end_turn(report);
    g_mutex_lock(&report->lock);
    stream->has_ended = true;
    g_cond_broadcast(&report->changed);
    g_mutex_unlock(&report->lock);
    return NULL;
}

static void start_reader(struct table_stream *stream)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(&stream->thread, NULL, run_reader, stream);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    stream->has_thread = !code;
    if (code) {
        g_set_error(&stream->error, TRACE_ERROR, TRACE_OUT_OF_MEMORY, "cannot start a thread to read %s: %s.",
                    stream->selection.title, g_strerror(code));
        stream->has_ended = true;
    }
}

static int get_next(struct ArrowArrayStream *handle, struct ArrowArray *out)
{
    struct table_stream *stream = handle->private_data;
    struct lapse_report *report = stream->report;
    if (!stream->has_thread && !stream->has_ended)
        start_reader(stream);
    g_mutex_lock(&report->lock);
    while (!stream->batches.length && !stream->has_ended)
        g_cond_wait(&report->changed, &report->lock);
    g_autofree struct ArrowArray *batch = g_queue_pop_head(&stream->batches);
    bool is_reader_behind = !stream->has_ended && !stream->batches.length;
    g_cond_broadcast(&report->changed);
    g_mutex_unlock(&report->lock);
    *out = batch ? *batch : (struct ArrowArray){ 0 };
    if (batch && is_reader_behind)
        batch_restock(batch);
    if (batch || !stream->error)
        return 0;
    if (!stream->message) {
        GString *safe = g_string_new(NULL);
        append_message(safe, stream->error->message, "\n");
        stream->message = g_string_free(safe, false);
    }
    return g_error_matches(stream->error, TRACE_ERROR, TRACE_OUT_OF_MEMORY) ? ENOMEM : EIO;
}

static int get_schema(struct ArrowArrayStream *handle, struct ArrowSchema *out)
{
    batch_shape_export(&((struct table_stream *)handle->private_data)->shape, out);
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *handle)
{
    return ((struct table_stream *)handle->private_data)->message;
}

static void release(struct ArrowArrayStream *handle)
{
    struct table_stream *stream = handle->private_data;
    g_mutex_lock(&stream->report->lock);
    stream->is_released = true;
    g_cond_broadcast(&stream->report->changed);
    g_mutex_unlock(&stream->report->lock);
    if (stream->has_thread)
        pthread_join(stream->thread, NULL);
    g_queue_clear_full(&stream->batches, batch_free);
    g_clear_error(&stream->error);
    g_free(stream->message);
    batch_shape_clear(&stream->shape);
    g_clear_pointer(&stream->row_filter, row_filter_free);
    g_ptr_array_unref(stream->filter_texts);
    lapse_report_close(stream->report);
    g_free(stream);
    handle->release = NULL;
}

static const char *const *keep_list(GPtrArray *kept, const char *const *list)
{
    g_ptr_array_add(kept, g_strdupv((char **)list));
    return kept->pdata[kept->len - 1];
}

/* Points the filter at copies of its texts, and returns those. */
static GPtrArray *copy_texts(struct filter *filter)
{
    GPtrArray *kept = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    const char *const **lists[] = { &filter->names,     &filter->domains, &filter->categories,
                                    &filter->threads,   &filter->inside,  &filter->excluded_names,
                                    &filter->processes, &filter->renames, &filter->where };
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        *lists[i] = keep_list(kept, *lists[i]);
    filter->align = *keep_list(kept, (const char *const[]){ filter->align, NULL });
    return kept;
}

static int copy_request(struct lapse_report_table *known, const struct lapse_report_table *given)
{
    int result = library_copy_sized(known, sizeof *known, given, "LAPSE_REPORT_TABLE");
    if (result == 0 && known->flags & ~(uint32_t)LAPSE_REPORT_REFUSE_DAMAGE)
        return library_refuse_newer();
    if (result == 0 && known->trace_number >> (63 - ID_BITS))
        return library_fail(EINVAL, "the option trace_number must be below %d.", 1 << (63 - ID_BITS));
    if (result == 0 && known->conditions && !known->name)
        return library_fail(EINVAL, "the option conditions needs a table's name.");
    return result;
}

/* Returns the table's id, or fails. Either way, the caller frees what this made. */
static int shape_table(struct batch_shape *shape, struct row_filter **filter, const struct lapse_report_table *request)
{
    GError *error = NULL;
    int table = table_named(request->name, &error);
    bool is_shaped = table >= 0 && batch_shape_init(shape, &table_schemas[table], request, &error) &&
                     (*filter = row_filter_new(&table_schemas[table], request->conditions, &error));
    return is_shaped ? table : library_fail_with(EINVAL, error);
}

struct view_job {
    struct table_stream *stream;
    const struct report_options *options;
    struct view_rows rows;
};

static bool read_view(struct selection *selection, void *context, GError **error)
{
    struct view_job *job = context;
    return view_rows_read(&job->rows, selection, job->options, error) && check_damage(job->stream, error);
}

static int queue_rows(struct table_stream *stream, const struct view_rows *rows,
                      const struct lapse_report_table *request)
{
    GError *error = NULL;
    if (!batch_shape_init(&stream->shape, &rows->schema, request, &error))
        return library_fail_with(EINVAL, error);
    struct batch_maker *maker = batch_maker_new(&stream->shape, queue_batch, stream);
    struct table_rows all = { .table = &rows->schema,
                              .data = (const union datum *)rows->data->data,
                              .count = rows->data->len / MAX(rows->schema.column_count, 1) };
    bool is_made = (batch_maker_add(maker, &all) && batch_maker_flush(maker)) || memory_fail(&error);
    batch_maker_free(maker);
    stream->has_ended = true;
    return is_made ? 0 : library_fail_with(ENOMEM, error);
}

static int queue_view(struct table_stream *stream, struct report_options *options,
                      const struct lapse_report_table *request)
{
    GError *error = NULL;
    options->is_usd = false;
    if (!report_check(options, &error))
        return library_fail_with(EINVAL, error);
    struct view_job job = { .stream = stream, .options = options };
    int result = library_run(stream->report, &stream->selection, read_view, &job);
    result = result < 0 ? result : queue_rows(stream, &job.rows, request);
    view_rows_clear(&job.rows);
    return result;
}

int lapse_report_stream(struct lapse_report *report, const struct lapse_report_options *options,
                        const struct lapse_report_table *table, struct ArrowArrayStream *out)
{
    if (!out)
        return library_fail(EINVAL, "lapse_report_stream() needs a place for the stream.");
    *out = (struct ArrowArrayStream){ 0 };
    struct selection selection;
    struct report_options chosen;
    struct lapse_report_table request;
    int result = library_choose(report, options, &selection, &chosen);
    if (result < 0 || (result = copy_request(&request, table)) < 0)
        return result;
    struct table_stream *stream = g_new0(struct table_stream, 1);
    stream->report = g_atomic_rc_box_acquire(report);
    stream->selection = selection;
    stream->filter_texts = copy_texts(&stream->selection.filter);
    stream->refuses_damage = request.flags & LAPSE_REPORT_REFUSE_DAMAGE;
    stream->table = -1;
    *out = (struct ArrowArrayStream){ get_schema, get_next, get_last_error, release, stream };
    if (request.name)
        result = stream->table = shape_table(&stream->shape, &stream->row_filter, &request);
    else
        result = queue_view(stream, &chosen, &request);
    if (result < 0)
        release(out);
    return MIN(result, 0);
}

int lapse_report_table_schema(const struct lapse_report_table *table, struct ArrowSchema *out)
{
    struct lapse_report_table request;
    int result = copy_request(&request, table);
    if (result < 0)
        return result;
    if (!request.name || !out)
        return library_fail(EINVAL, "lapse_report_table_schema() needs a table's name, and a place for the schema.");
    struct batch_shape shape = { 0 };
    struct row_filter *filter = NULL;
    result = shape_table(&shape, &filter, &request);
    if (result >= 0)
        batch_shape_export(&shape, out);
    batch_shape_clear(&shape);
    g_clear_pointer(&filter, row_filter_free);
    return MIN(result, 0);
}

const char *lapse_report_table_name(size_t index)
{
    return index < TABLE_COUNT ? table_schemas[index].name : NULL;
}
