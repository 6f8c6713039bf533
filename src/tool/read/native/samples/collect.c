#include "tool/read/native/samples/collect.h"

#include "tool/read/keys.h"
#include "tool/read/native/catalog/steps.h"
#include "tool/read/native/catalog/stream.h"
#include "tool/read/native/samples/segment_reader.h"

/* The reading of one sampler's stream. */
struct sampler_reading {
    struct catalog *catalog;
    struct collected_samples *samples;
    bool has_head;
    struct segment_head head; /* of its first segment */
    uint64_t weight;          /* of its samples so far, with those of the segments that are gone */
    GHashTable *programs;     /* the set of its sampled_programs */
};

static guint program_hash(gconstpointer key)
{
    const struct sampled_program *program = key;
    return number_hash(number_key(program->start_ns + program->pid + program->stream_id));
}

static gint compare_programs(const struct sampled_program *a, const struct sampled_program *b)
{
    if (a->pid != b->pid)
        return COMPARE(a->pid, b->pid);
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns) : COMPARE(a->stream_id, b->stream_id);
}

static gboolean program_equal(gconstpointer left, gconstpointer right)
{
    return !compare_programs(left, right);
}

static void free_program(void *program)
{
    g_hash_table_unref(((struct sampled_program *)program)->threads);
    g_free(program);
}

/* A ring drops segments on purpose. Otherwise what is missing was damaged. */
static void take_head(void *context, const struct segment_head *head)
{
    struct sampler_reading *reading = context;
    struct model *model = reading->catalog->model;
    if (head->earlier_samples > reading->weight) {
        model->problems[head->ring_bytes ? PROBLEM_OVERWRITTEN_SAMPLES : PROBLEM_LOST_SAMPLES] +=
            head->earlier_samples - reading->weight;
        reading->weight = head->earlier_samples;
    }
    if (!reading->has_head)
        reading->head = *head;
    reading->has_head = true;
    call_stacks_add_sampler(model->call_stacks, reading->head.sampler);
}

static struct sampled_program *program_of(struct sampler_reading *reading, const struct thread_row *row)
{
    struct sampled_program key = { .pid = row->pid, .start_ns = row->process_start_ns, .stream_id = row->stream };
    struct sampled_program *program = g_hash_table_lookup(reading->programs, &key);
    if (!program) {
        program = g_memdup2(&key, sizeof key);
        program->first_ns = program->last_ns = key.start_ns;
        program->sampler = call_stacks_add_sampler(reading->catalog->model->call_stacks, reading->head.sampler);
        program->threads = number_table_new(NULL);
        g_hash_table_add(reading->programs, program);
        g_ptr_array_add(reading->samples->programs, program);
    }
    program->name = row->program;
    program->command = row->command;
    return program;
}

static uint32_t take_thread(void *context, const struct thread_row *row)
{
    struct sampler_reading *reading = context;
    GArray *threads = reading->samples->threads;
    struct sampled_program *program = program_of(reading, row);
    guint found = GPOINTER_TO_UINT(g_hash_table_lookup(program->threads, number_key(row->tid)));
    if (!found) {
        found = g_array_set_size(threads, threads->len + 1)->len;
        g_hash_table_insert(program->threads, number_key(row->tid), GUINT_TO_POINTER(found));
    }
    g_array_index(threads, struct sampled_thread, found - 1) =
        (struct sampled_thread){ program, (int64_t)row->tid, row->name };
    return found - 1;
}

static void take_sample(void *context, uint32_t thread, uint64_t monotonic_ns, uint32_t stack, uint32_t weight)
{
    struct sampler_reading *reading = context;
    struct sampled_program *program = g_array_index(reading->samples->threads, struct sampled_thread, thread).program;
    monotonic_ns = MIN(monotonic_ns, INT64_MAX);
    program->first_ns = MIN(program->first_ns, monotonic_ns);
    program->last_ns = MAX(program->last_ns, monotonic_ns);
    reading->weight += weight;
    sorter_add(&reading->samples->sorter, &(struct event){ (int64_t)monotonic_ns, EVENT_SAMPLE, .label = stack,
                                                           .thread = thread, .value = weight });
}

/* Reads the segment whose first block is at `*index`, and moves that past its last. */
static bool read_segment(struct sampler_reading *reading, const struct stream *stream, guint *index, GError **error)
{
    struct catalog *catalog = reading->catalog;
    struct segment_reader *reader =
        segment_reader_new(catalog->model, &(struct sample_sink){ reading, take_head, take_thread, take_sample });
    const struct lapse_block *first = &stream_block(stream, *index)->header;
    bool goes_on = true;
    for (uint64_t sequence = 0; *index < stream->blocks->len; ++*index, sequence++) {
        const struct block *block = stream_block(stream, *index);
        if (block->header.kind != first->kind || block->header.lane != first->lane)
            break;
        if (!goes_on || first->kind != LAPSE_BLOCK_SAMPLES)
            continue;
        struct lapse_cursor content = block_peruse(&catalog->loader, block, error);
        bool is_malformed = content.at && (block->header.sequence != sequence || !segment_reader_take(reader, content));
        catalog->model->problems[PROBLEM_DAMAGED_BLOCKS] += !content.at || is_malformed;
        goes_on = content.at && !is_malformed && !(block->header.flags & LAPSE_BLOCK_COMPLETE);
    }
    segment_reader_free(reader);
    return !*error;
}

/* Streams are sorted by these. */
struct recorded_stream {
    const char *boot_id;
    const char *host;
    uint64_t pid;
    uint64_t first_ns;
    struct stream *stream;
};

static gint compare_pids(const struct recorded_stream *a, const struct recorded_stream *b)
{
    int order = g_strcmp0(a->boot_id, b->boot_id);
    order = order ? order : g_strcmp0(a->host, b->host);
    return order ? order : COMPARE(a->pid, b->pid);
}

static gint compare_places(gconstpointer left, gconstpointer right)
{
    const struct recorded_stream *a = left, *b = right;
    int order = compare_pids(a, b);
    return order ? order : COMPARE(a->first_ns, b->first_ns);
}

static GArray *place_streams(const struct catalog *catalog)
{
    GArray *places = g_array_new(false, false, sizeof(struct recorded_stream));
    for (guint i = 0; i < catalog->streams->len; i++) {
        struct stream *stream = catalog->streams->pdata[i];
        struct recorded_stream place = { stream->boot_id, stream->identity.host, (uint64_t)stream->identity.pid,
                                         stream->first_sync.monotonic_ns, stream };
        if (stream->has_syncs)
            g_array_append_val(places, place);
    }
    g_array_sort(places, compare_places);
    return places;
}

/* The stream that the program recorded itself, or NULL. `end_ns` is when its pid went to another sampled program.
 *
 * A program that got no sample is not in the trace, so a stream that began after the last sample may be the next
 * program's; then the names must agree. So must they if it began first, as when the sampler attached later. */
static struct stream *find_recording(const GArray *places, const struct segment_head *head,
                                     const struct sampled_program *program, uint64_t end_ns, bool is_first)
{
    const struct recorded_stream *all = (const struct recorded_stream *)places->data;
    struct recorded_stream key = { head->boot_id, head->host, program->pid, program->start_ns, NULL };
    guint next = 0;
    for (guint high = places->len; next < high;) {
        guint middle = next + (high - next) / 2;
        if (compare_places(&all[middle], &key) < 0)
            next = middle + 1;
        else
            high = middle;
    }
    if (next < places->len && !compare_pids(&all[next], &key) && all[next].first_ns < end_ns &&
        (all[next].first_ns <= program->last_ns || g_str_has_prefix(all[next].stream->identity.name, program->name)))
        return all[next].stream;
    struct stream *earlier = is_first && next && !compare_pids(&all[next - 1], &key) ? all[next - 1].stream : NULL;
    bool is_same = earlier && g_str_has_prefix(earlier->identity.name, program->name) &&
                   (!earlier->identity.finished || earlier->last_sync.monotonic_ns >= program->start_ns);
    return is_same ? earlier : NULL;
}

static struct stream *add_stand_in(struct sampler_reading *reading, const struct stream *sampler,
                                   const struct sampled_program *program)
{
    const struct segment_head *head = &reading->head;
    struct stream *stream = stream_new(0, sampler->path);
    stream->index = reading->catalog->streams->len;
    g_ptr_array_add(reading->catalog->streams, stream);
    stream->clock = LAPSE_CLOCK_MONOTONIC;
    stream->ticks_per_second = 1000000000;
    stream->boot_id = head->boot_id;
    stream->run_id = head->run_id;
    stream->has_birth = stream->has_syncs = true;
    stream->first_ticks = program->first_ns;
    stream->first_sync = stream->last_sync =
        (struct clock_sync){ program->first_ns, program->first_ns,
                             head->wall_ns ? head->wall_ns + program->first_ns - head->monotonic_ns : 0, 0 };
    stream->identity = (struct process){ .pid = (int64_t)program->pid,
                                         .rank = head->rank,
                                         .name = program->name,
                                         .command = program->command,
                                         .host = head->host,
                                         .clock = "monotonic",
                                         .input = sampler->identity.input,
                                         .finished = !sampler->running,
                                         .running = sampler->running,
                                         .is_only_sampled = true,
                                         .exit_status = -1 };
    return stream;
}

static gint compare_program_pointers(gconstpointer left, gconstpointer right)
{
    return compare_programs(*(struct sampled_program *const *)left, *(struct sampled_program *const *)right);
}

static void find_streams(struct sampler_reading *reading, const struct stream *sampler, const GArray *places)
{
    guint count;
    g_autofree struct sampled_program **programs =
        (struct sampled_program **)g_hash_table_get_keys_as_array(reading->programs, &count);
    qsort(programs, count, sizeof(void *), compare_program_pointers);
    for (guint i = 0; i < count; i++) {
        struct sampled_program *program = programs[i];
        uint64_t end_ns =
            i + 1 < count && programs[i + 1]->pid == program->pid ? programs[i + 1]->start_ns : UINT64_MAX;
        bool is_first = !i || programs[i - 1]->pid != program->pid;
        struct stream *stream = g_hash_table_lookup(reading->catalog->streams_by_id, number_key(program->stream_id));
        if (!program->stream_id || !stream || !stream->has_syncs)
            stream = find_recording(places, &reading->head, program, end_ns, is_first);
        program->stream = stream ? stream : add_stand_in(reading, sampler, program);
        program->awaits_capture = reading->head.awaits_capture && !reading->head.ring_bytes;
    }
}

static bool has_samples(const struct stream *stream)
{
    bool is_found = false;
    for (guint i = 0; i < stream->blocks->len && !is_found; i++)
        is_found = stream_block(stream, i)->header.kind == LAPSE_BLOCK_SAMPLES;
    return is_found;
}

bool samples_collect(struct collected_samples *samples, struct catalog *catalog, GError **error)
{
    samples->programs = g_ptr_array_new_with_free_func(free_program);
    samples->threads = g_array_new(false, true, sizeof(struct sampled_thread));
    g_autoptr(GArray) places = NULL;
    for (guint i = 0; i < catalog->unknown_streams->len; i++) {
        struct stream *stream = catalog->unknown_streams->pdata[i];
        if (!has_samples(stream))
            continue;
        if (!lanes_arrange(catalog, stream, error))
            return false;
        places = places ? places : place_streams(catalog);
        g_autoptr(GHashTable) programs = g_hash_table_new(program_hash, program_equal);
        struct sampler_reading reading = { .catalog = catalog, .samples = samples, .programs = programs };
        for (guint index = 0; index < stream->blocks->len;)
            if (!read_segment(&reading, stream, &index, error))
                return false;
        find_streams(&reading, stream, places);
    }
    sorter_finish(&samples->sorter);
    if (samples->sorter.error)
        g_propagate_error(error, g_error_copy(samples->sorter.error));
    return !samples->sorter.error;
}

void samples_clear(struct collected_samples *samples)
{
    sorter_clear(&samples->sorter);
    g_clear_pointer(&samples->programs, g_ptr_array_unref);
    g_clear_pointer(&samples->threads, g_array_unref);
}
