/* Measures one run at a time, in one walk, or two if it has flows. */
#include "tool/analyze/comparison/runs.h"

#include <math.h>
#include <string.h>

/* A counter in one process. Its level follows only the samples that pass the filters. */
struct counter_level {
    uint64_t key; /* its process and subject */
    double level;
    double peak;
    bool has_sample;
};

/* A visitor. An instance's `user[0]` is its path, and `user[1]` the time of the calls that have ended inside it. */
struct measurer {
    struct timing_sink sink;
    struct comparison *comparison;
    const struct model *model;
    struct measured_run *run;
    GArray *own_names;  /* by the trace's id: one more than the comparison's, or 0 */
    GArray *sequences;  /* of struct sequence, by path */
    GHashTable *levels; /* of struct counter_level */
    struct pace *pace;
    int64_t first_ns;
    int64_t last_ns;
    bool has_usage; /* some call has */
};

static void free_run(void *item)
{
    struct measured_run *run = item;
    for (guint id = 0; id < run->subjects->len; id++)
        distribution_clear(&g_array_index(run->subjects, struct subject_figures, id).row.durations);
    g_array_unref(run->subjects);
    g_array_unref(run->paths);
    g_free(run);
}

struct comparison *comparison_new(enum metric metric)
{
    struct comparison *comparison = g_new(struct comparison, 1);
    *comparison = (struct comparison){ model_new(), metric, .measurements = g_new(struct measurements, 1) };
    *comparison->measurements = (struct measurements){
        .runs = g_ptr_array_new_with_free_func(free_run),
        .subjects = g_ptr_array_new(),
        .paths = g_ptr_array_new(),
        .subjects_by_key = keyed_table_new(g_free),
        .paths_by_key = keyed_table_new(g_free),
    };
    return comparison;
}

void comparison_free(struct comparison *comparison)
{
    struct measurements *measurements = comparison->measurements;
    g_ptr_array_unref(measurements->runs);
    g_ptr_array_unref(measurements->subjects);
    g_ptr_array_unref(measurements->paths);
    g_hash_table_unref(measurements->subjects_by_key);
    g_hash_table_unref(measurements->paths_by_key);
    g_free(measurements);
    model_free(comparison->model);
    g_free(comparison);
}

static uint32_t own_name(struct measurer *measurer, uint32_t id)
{
    uint32_t *known = ARRAY_ITEM(measurer->own_names, uint32_t, id);
    if (!*known) {
        struct model *own = measurer->comparison->model;
        const struct name *name = model_name(measurer->model, id);
        const char *domain = model_domain(measurer->model, name->domain);
        *known = 1 + model_add_name(own, model_add_domain(own, domain, strlen(domain)), name->text, strlen(name->text));
    }
    return *known - 1;
}

/* `name` is the comparison's own. */
static struct compared_subject *find_subject(struct measurements *measurements, enum row_kind kind, uint32_t name)
{
    uint64_t key = key_of_pair(kind, name);
    struct compared_subject *subject = keyed_table_ensure(measurements->subjects_by_key, key, sizeof *subject);
    if (g_hash_table_size(measurements->subjects_by_key) > measurements->subjects->len) {
        *subject = (struct compared_subject){ key, measurements->subjects->len, kind, name,
                                              .repeats_a_turn = kind == ROW_SPAN_LIVES };
        g_ptr_array_add(measurements->subjects, subject);
    }
    return subject;
}

/* Only calls have a parent. A path with none is told apart by its timing. */
static struct compared_path *find_path(struct measurer *measurer, struct compared_path *parent, enum timing timing,
                                       const struct instance *instance)
{
    struct measurements *measurements = measurer->comparison->measurements;
    uint32_t name = own_name(measurer, instance->name);
    uint64_t key = key_of_pair(parent ? parent->id : NO_ID - timing, name);
    struct compared_path *path = g_hash_table_lookup(measurements->paths_by_key, &key);
    if (path)
        return path;
    path = g_new(struct compared_path, 1);
    *path = (struct compared_path){
        .key = key,
        .id = measurements->paths->len,
        .subject = find_subject(measurements, (enum row_kind)timing, name)->id,
        .parent = parent,
        .next_sibling = parent ? parent->first_child : NULL,
        .is_recursive = parent && instance->flags & INSTANCE_RECURSIVE,
    };
    if (parent)
        parent->first_child = path;
    g_hash_table_add(measurements->paths_by_key, path);
    g_ptr_array_add(measurements->paths, path);
    return path;
}

static struct compared_path *path_of(const struct instance *call)
{
    return (struct compared_path *)(uintptr_t)call->user[0];
}

/* The time that paths count: a call's length, or with --metric cpu its CPU time. One that has no such time counts as
 * the calls that have ended inside it. */
static int64_t counted_time_ns(const struct measurer *measurer, const struct instance *call)
{
    bool counts_cpu = measurer->comparison->metric == METRIC_CPU;
    if (!instance_has_ended(call) || (counts_cpu && !(call->flags & INSTANCE_HAS_USAGE)))
        return (int64_t)call->user[1];
    return counts_cpu ? instance_usage(call, USAGE_WHOLE).of[USAGE_CPU] : call->end_ns - call->start_ns;
}

/* The self time leaves out what a filter hides, but the length has in it what a ring has overwritten. */
static int64_t own_time_ns(const struct measurer *measurer, const struct instance *instance)
{
    int64_t inside_ns = (int64_t)instance->user[1];
    uint32_t process = model_thread(measurer->model, instance->thread)->process;
    enum metric metric = measurer->comparison->metric;
    if (metric == METRIC_SELF ||
        (metric != METRIC_CPU && inside_ns && model_process(measurer->model, process)->ring_bytes))
        return instance->self_ns;
    return MAX(counted_time_ns(measurer, instance) - inside_ns, 0);
}

static void count_on_path(struct measurer *measurer, const struct compared_path *path, const struct instance *instance)
{
    struct subject_figures *figures = ARRAY_ITEM(measurer->run->subjects, struct subject_figures, path->subject);
    summary_row_add(&figures->row, instance);
    measurer->has_usage |= (instance->flags & INSTANCE_HAS_USAGE) != 0;
    if (instance->flags & INSTANCE_OPEN)
        figures->longest_open_ns = MAX(figures->longest_open_ns, instance->end_ns - instance->start_ns);
    if (!instance_has_ended(instance))
        return;
    sequence_add(ARRAY_ITEM(measurer->sequences, struct sequence, path->id), (double)own_time_ns(measurer, instance));
    pace_add(measurer->pace, instance->end_ns);
    measurer->first_ns = MIN(measurer->first_ns, instance->start_ns);
    measurer->last_ns = MAX(measurer->last_ns, instance->end_ns);
    measurer->comparison->ended++;
}

static void begin_call(void *measurer, struct instance *call)
{
    struct compared_path *parent = call->parent && instance_nests(call) ? path_of(call->parent) : NULL;
    call->user[0] = (uintptr_t)find_path(measurer, parent, TIMING_CALL, call);
}

static void end_call(void *measurer, struct instance *call)
{
    count_on_path(measurer, path_of(call), call);
    if (call->parent && instance_nests(call))
        call->parent->user[1] =
            (uint64_t)add_durations((int64_t)call->parent->user[1], counted_time_ns(measurer, call));
}

static void add_timing(void *measurer, enum timing timing, const struct instance *instance)
{
    count_on_path(measurer, find_path(measurer, NULL, timing, instance), instance);
}

static void add_sample(void *context, const struct counter_sample *sample)
{
    struct measurer *measurer = context;
    if (sample->is_restated || !isfinite(sample->amount))
        return;
    struct compared_subject *subject =
        find_subject(measurer->comparison->measurements, ROW_COUNTER, own_name(measurer, sample->at.name));
    uint64_t key = key_of_pair(model_thread(measurer->model, sample->at.thread)->process, subject->id);
    struct counter_level *counter = keyed_table_ensure(measurer->levels, key, sizeof *counter);
    counter->level = sample->is_delta ? counter->level + sample->amount : sample->amount;
    counter->peak = counter->has_sample ? MAX(counter->peak, counter->level) : counter->level;
    counter->has_sample = true;
    subject->has_deltas |= sample->is_delta;
    ARRAY_ITEM(measurer->run->subjects, struct subject_figures, subject->id)->samples++;
    measurer->comparison->samples++;
}

/* A visitor of flows makes the walk read the trace twice, so only a trace that has some gets one. */
static bool walk_run(struct measurer *measurer, struct selection *selection, GError **error)
{
    struct visitor visitor = {
        .context = measurer,
        .begin = begin_call,
        .end = end_call,
        .counter = add_sample,
        .span = visit_span_life,
        .lock = visit_lock_wait,
        .ignores_attributes = true,
    };
    /* Only calls have CPU time. */
    bool counts_cpu = measurer->comparison->metric == METRIC_CPU;
    if (counts_cpu) {
        visitor.span = NULL;
        visitor.lock = NULL;
    }
    uint64_t ended_before = measurer->comparison->ended;
    if (!walk(selection, &visitor, error))
        return false;
    if (counts_cpu && !measurer->has_usage && measurer->comparison->ended > ended_before) {
        g_set_error(error, TRACE_ERROR, 0,
                    "--metric cpu needs readings of CPU time, and the calls in %s have none.\n"
                    "Record it again without --no-usage, or compare by the wall clock with another --metric.",
                    selection->title);
        return false;
    }
    visitor = (struct visitor){ .context = measurer, .flow = visit_flow, .ignores_attributes = true };
    return !selection->has_flows || counts_cpu || walk(selection, &visitor, error);
}

static void conclude_subjects(struct measurer *measurer)
{
    const struct measurements *measurements = measurer->comparison->measurements;
    struct measured_run *run = measurer->run;
    for (uint32_t id = 0; id < measurements->subjects->len; id++) {
        struct compared_subject *subject = g_ptr_array_index(measurements->subjects, id);
        const struct summary_row *row = &subject_in(run, id)->row;
        subject->has_turns |= row->turns > 0;
        if (subject->repeats_a_turn) {
            const struct compared_subject *turns = g_hash_table_lookup(
                measurements->subjects_by_key, &(uint64_t){ key_of_pair(ROW_CALLS, subject->name) });
            subject->repeats_a_turn = turns && lives_repeat_turns(row, &subject_in(run, turns->id)->row);
        }
    }
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, measurer->levels);
    for (void *item; g_hash_table_iter_next(&iterator, &item, NULL);) {
        const struct counter_level *counter = item;
        g_array_index(run->subjects, struct subject_figures, (uint32_t)counter->key).peak += counter->peak;
    }
}

/* With no filter, the run is all of the trace. With one, it lasts from the first call that passes to the last. */
static void conclude_run(struct measurer *measurer, bool is_filtered)
{
    struct measured_run *run = measurer->run;
    for (uint32_t id = 0; id < measurer->sequences->len; id++) {
        const struct sequence *sequence = &g_array_index(measurer->sequences, struct sequence, id);
        if (sequence->count)
            *ARRAY_ITEM(run->paths, struct path_figures, id) =
                (struct path_figures){ sequence->count, sequence_steady_mean(sequence) };
    }
    double start_ns = is_filtered ? (double)measurer->first_ns : 0;
    double end_ns = (double)(is_filtered ? measurer->last_ns : model_length_ns(measurer->model));
    run->elapsed_ns = MAX(end_ns - start_ns, 0);
    run->has_batches = measurer->pace->count >= BATCHES;
    if (run->has_batches)
        pace_batches(measurer->pace, start_ns, run->batches_ns);
}

static void clear_sequence(void *sequence)
{
    sequence_clear(sequence);
}

bool comparison_add(struct comparison *comparison, enum side side, struct selection *selection, GError **error)
{
    LAPSE_ASSERT(side == SIDE_NEW || !comparison->runs[SIDE_NEW]);
    struct measured_run *run = g_new(struct measured_run, 1);
    *run = (struct measured_run){
        .title = selection->title,
        .side = side,
        .subjects = g_array_new(false, true, sizeof(struct subject_figures)),
        .paths = g_array_new(false, true, sizeof(struct path_figures)),
    };
    g_ptr_array_add(comparison->measurements->runs, run);
    comparison->runs[side]++;
    comparison->measurements->is_filtered = !filter_keeps_all(&selection->filter);

    g_autoptr(GArray) own_names = g_array_new(false, true, sizeof(uint32_t));
    g_autoptr(GArray) sequences = g_array_new(false, true, sizeof(struct sequence));
    g_autoptr(GHashTable) levels = keyed_table_new(g_free);
    g_autofree struct pace *pace = g_new0(struct pace, 1);
    g_array_set_clear_func(sequences, clear_sequence);
    const struct model *model = trace_model(selection->trace);
    struct measurer measurer = {
        { add_timing }, comparison, model, run, own_names, sequences, levels, pace, INT64_MAX, INT64_MIN, false,
    };
    if (!walk_run(&measurer, selection, error))
        return false;
    conclude_subjects(&measurer);
    conclude_run(&measurer, comparison->measurements->is_filtered);
    run->ending = ending_of(model, &selection->filter);
    for (int problem = 0; problem < PROBLEM_KINDS; problem++)
        comparison->model->problems[problem] += model->problems[problem];
    return true;
}

bool comparison_has_counter(const struct comparison *comparison, const char *pattern)
{
    for (uint32_t id = 0; id < comparison->measurements->subjects->len; id++) {
        const struct compared_subject *subject = subject_at(comparison->measurements, id);
        if (subject->kind == ROW_COUNTER &&
            patterns_match_name((const char *const[]){ pattern, NULL }, comparison->model, subject->name))
            return true;
    }
    return false;
}
