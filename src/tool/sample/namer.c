#include "tool/sample/namer.h"

enum { MOST_WAITING_BYTES = 32 << 20 };

struct unnamed_sample {
    struct taken_sample sample; /* its `frame_count` counts places */
    struct sampled_process process;
};

struct sample_batch {
    GArray *samples;     /* of struct unnamed_sample */
    GArray *places;      /* of all of them, in order */
    GStringChunk *texts; /* of both */
    GPtrArray *binaries; /* to close afterwards */
    uint64_t lost;
    bool is_last;
};

struct namer {
    struct sample_writer *writer;
    GThread *thread;
    GAsyncQueue *batches;
    int waiting_bytes; /* atomic */
    struct sample_batch *open;
    uint64_t total_weight;
};

static struct sample_batch *batch_new(void)
{
    struct sample_batch *batch = g_new0(struct sample_batch, 1);
    batch->samples = g_array_new(false, false, sizeof(struct unnamed_sample));
    batch->places = g_array_new(false, false, sizeof(struct code_place));
    batch->texts = g_string_chunk_new(1024);
    batch->binaries = g_ptr_array_new_with_free_func((GDestroyNotify)binary_close);
    return batch;
}

static void batch_free(struct sample_batch *batch)
{
    g_array_unref(batch->samples);
    g_array_unref(batch->places);
    g_string_chunk_free(batch->texts);
    g_ptr_array_unref(batch->binaries);
    g_free(batch);
}

static int bytes_of(size_t samples, size_t places)
{
    return (int)(samples * sizeof(struct unnamed_sample) + places * sizeof(struct code_place));
}

/* `loose` has room for a frame for each place. */
static void name_places(GPtrArray *frames, const struct code_place *places, size_t count, struct stack_frame *loose)
{
    g_ptr_array_set_size(frames, 0);
    for (size_t i = 0; i < count; i++) {
        size_t levels = 1;
        struct stack_frame *named = &loose[i];
        if (places[i].name)
            *named = (struct stack_frame){ .function = places[i].name };
        else
            named = binary_name(places[i].binary, places[i].address, &levels);
        for (size_t level = 0; level < levels; level++)
            g_ptr_array_add(frames, &named[level]);
    }
}

static void write_batch(struct sample_writer *writer, const struct sample_batch *batch)
{
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    g_autoptr(GArray) loose = g_array_new(false, false, sizeof(struct stack_frame));
    for (size_t i = 0, first_place = 0; i < batch->samples->len; i++) {
        const struct unnamed_sample *unnamed = &g_array_index(batch->samples, struct unnamed_sample, i);
        struct taken_sample sample = unnamed->sample;
        g_array_set_size(loose, (guint)sample.frame_count);
        name_places(frames, sample.frame_count ? &g_array_index(batch->places, struct code_place, first_place) : NULL,
                    sample.frame_count, (struct stack_frame *)(void *)loose->data);
        first_place += sample.frame_count;
        sample.process = &unnamed->process;
        sample.frames = (struct stack_frame *const *)frames->pdata;
        sample.frame_count = frames->len;
        sample_writer_add(writer, &sample);
    }
    sample_writer_add_lost(writer, batch->lost);
    sample_writer_flush(writer);
}

static void *name_batches(void *argument)
{
    struct namer *namer = argument;
    for (bool is_last = false; !is_last;) {
        struct sample_batch *batch = g_async_queue_pop(namer->batches);
        write_batch(namer->writer, batch);
        g_atomic_int_add(&namer->waiting_bytes, -bytes_of(batch->samples->len, batch->places->len));
        is_last = batch->is_last;
        batch_free(batch);
    }
    return NULL;
}

struct namer *namer_start(struct sample_writer *writer)
{
    struct namer *namer = g_new(struct namer, 1);
    *namer = (struct namer){ .writer = writer, .batches = g_async_queue_new(), .open = batch_new() };
    namer->thread = g_thread_new("namer", name_batches, namer);
    return namer;
}

static const char *keep_text(struct sample_batch *batch, const char *text)
{
    return text ? g_string_chunk_insert_const(batch->texts, text) : NULL;
}

void namer_add(struct namer *namer, const struct taken_sample *sample, const struct code_place *places, size_t count)
{
    if (g_atomic_int_get(&namer->waiting_bytes) > MOST_WAITING_BYTES) {
        namer_add_lost(namer, sample->weight);
        return;
    }
    g_atomic_int_add(&namer->waiting_bytes, bytes_of(1, count));
    namer->total_weight += sample->weight;
    struct sample_batch *batch = namer->open;
    struct unnamed_sample unnamed = { *sample, *sample->process };
    unnamed.sample.frame_count = count;
    unnamed.sample.thread_name = keep_text(batch, sample->thread_name);
    unnamed.process.name = keep_text(batch, sample->process->name);
    unnamed.process.command = keep_text(batch, sample->process->command);
    g_array_append_val(batch->samples, unnamed);
    for (size_t i = 0; i < count; i++) {
        struct code_place place = { places[i].binary, places[i].address, keep_text(batch, places[i].name) };
        g_array_append_val(batch->places, place);
    }
}

void namer_add_lost(struct namer *namer, uint64_t count)
{
    namer->open->lost += count;
    namer->total_weight += count;
}

void namer_add_unwanted(struct namer *namer, uint64_t count)
{
    namer->total_weight += count;
}

void namer_close_binary(struct namer *namer, struct binary *binary)
{
    g_ptr_array_add(namer->open->binaries, binary);
}

void namer_submit(struct namer *namer)
{
    if (!namer->open->samples->len && !namer->open->lost && !namer->open->binaries->len)
        return;
    g_async_queue_push(namer->batches, namer->open);
    namer->open = batch_new();
}

uint64_t namer_finish(struct namer *namer)
{
    uint64_t total_weight = namer->total_weight;
    namer->open->is_last = true;
    g_async_queue_push(namer->batches, namer->open);
    g_thread_join(namer->thread);
    g_async_queue_unref(namer->batches);
    g_free(namer);
    return total_weight;
}
