/* Blocks pass through a ring of jobs, so they are written in order, and memory stays bounded. */
#include "tool/output/export/packer.h"

#include "format/block.h"
#include "tool/read/native/columns.h"

#include <stdatomic.h>
#include <string.h>

enum { MOST_WORKERS = 8, JOBS_A_WORKER = 2, ZSTD_LEVEL = 3, LEAST_COLUMN_BYTES = 1024 };

struct job {
    struct block block; /* with no file if its content is already here */
    uint64_t stream;
    enum load_result result;
    GError *error;
    bool is_pending;
    GAsyncQueue *done;
    atomic_uint hand_overs;
    struct loader loader;
    ZSTD_CCtx *zstd;
    struct buffer content;
    struct buffer scratch;
    struct buffer stored;
};

struct packer {
    FILE *out;
    uint64_t id;
    uint64_t written_blocks;
    uint64_t unsound_blocks;
    GError *error;
    GThreadPool *workers;
    size_t job_count;
    size_t next_job;
    struct job jobs[MOST_WORKERS * JOBS_A_WORKER];
};

void append_entry(GByteArray *entries, enum lapse_entry_type type, const struct lapse_wire_value *values, size_t count)
{
    guint used = entries->len;
    g_byte_array_set_size(entries, used + (guint)lapse_entry_bytes(values, count));
    lapse_put_entry(entries->data + used, type, values, count);
}

static enum lapse_codec compress(struct job *job)
{
    const struct buffer *content = &job->content;
    if (job->block.header.kind == LAPSE_BLOCK_EVENTS && content->length >= LEAST_COLUMN_BYTES &&
        columns_encode(job->zstd, content, &job->scratch, &job->stored))
        return job->stored.length < content->length ? LAPSE_CODEC_COLUMNS : LAPSE_CODEC_PLAIN;
    uint8_t *stored = buffer_reset(&job->stored, content->length);
    job->stored.length =
        ZSTD_compressCCtx(job->zstd, stored, content->length, content->bytes, content->length, ZSTD_LEVEL);
    return ZSTD_isError(job->stored.length) ? LAPSE_CODEC_PLAIN : LAPSE_CODEC_ZSTD;
}

static const struct buffer *stored_of(const struct job *job)
{
    return job->block.header.codec == LAPSE_CODEC_PLAIN ? &job->content : &job->stored;
}

/* Called on both sides of each of GLib's queues, whose own ordering ThreadSanitizer can't see. */
static struct job *hand_over(struct job *job)
{
    atomic_fetch_add(&job->hand_overs, 1);
    return job;
}

static void run_job(void *item, G_GNUC_UNUSED void *unused)
{
    struct job *job = hand_over(item);
    struct lapse_block *header = &job->block.header;
    job->result = job->block.file ? block_load(&job->loader, &job->block, &job->content, &job->error) : LOAD_SOUND;
    if (job->result == LOAD_SOUND) {
        header->stream = job->stream;
        header->live = 0;
        header->codec = (uint8_t)compress(job);
        lapse_block_seal(header, stored_of(job)->bytes, (uint32_t)stored_of(job)->length);
    }
    GAsyncQueue *done = job->done;
    g_async_queue_push(done, hand_over(job));
}

static void write_block(struct packer *packer, const struct lapse_block *header, const void *stored)
{
    fwrite(header, sizeof *header, 1, packer->out);
    fwrite(stored, 1, header->size, packer->out);
    packer->written_blocks++;
}

/* It is plain, so that a recorder can tell the run without a decompressor. */
static void write_trace_block(struct packer *packer, const GByteArray *entries)
{
    struct lapse_block header = { .kind = LAPSE_BLOCK_TRACE,
                                  .length = entries->len,
                                  .sequence = packer->written_blocks > 0 };
    lapse_block_seal(&header, entries->data, entries->len);
    write_block(packer, &header, entries->data);
}

struct packer *packer_new(FILE *out, const GByteArray *entries)
{
    struct packer *packer = g_new0(struct packer, 1);
    int workers = (int)MIN(g_get_num_processors(), MOST_WORKERS);
    packer->out = out;
    packer->id = random_id();
    packer->workers = g_thread_pool_new(run_job, NULL, workers, false, NULL);
    packer->job_count = (size_t)workers * JOBS_A_WORKER;
    g_autoptr(GByteArray) opening = g_byte_array_new();
    APPEND_ENTRY(opening, LAPSE_ENTRY_PACK, ENTRY_NUMBER(packer->id));
    write_trace_block(packer, g_byte_array_append(opening, entries->data, entries->len));
    return packer;
}

/* The oldest job, once what it held has been written. */
static struct job *take_job(struct packer *packer)
{
    struct job *job = &packer->jobs[packer->next_job++ % packer->job_count];
    if (!job->is_pending)
        return job;
    hand_over(g_async_queue_pop(job->done));
    job->is_pending = false;
    packer->unsound_blocks += job->result == LOAD_UNSOUND;
    if (job->result == LOAD_SOUND)
        write_block(packer, &job->block.header, stored_of(job)->bytes);
    if (!packer->error)
        packer->error = g_steal_pointer(&job->error);
    g_clear_error(&job->error);
    return job;
}

static void start_job(struct packer *packer, struct job *job)
{
    if (!job->done) {
        job->done = g_async_queue_new();
        job->zstd = ZSTD_createCCtx();
    }
    job->is_pending = true;
    g_thread_pool_push(packer->workers, hand_over(job), NULL);
}

void packer_add(struct packer *packer, const struct lapse_block *header, const void *content)
{
    struct job *job = take_job(packer);
    job->block = (struct block){ .header = *header };
    job->stream = header->stream;
    memcpy(buffer_reset(&job->content, header->length), content, header->length);
    start_job(packer, job);
}

void packer_copy(struct packer *packer, const struct block *block, uint64_t stream)
{
    struct job *job = take_job(packer);
    job->block = *block;
    job->stream = stream;
    start_job(packer, job);
}

static void clear_job(struct job *job)
{
    g_clear_pointer(&job->done, g_async_queue_unref);
    ZSTD_freeCCtx(job->zstd);
    loader_clear(&job->loader);
    buffer_clear(&job->content);
    buffer_clear(&job->scratch);
    buffer_clear(&job->stored);
}

bool packer_finish(struct packer *packer, const uint64_t problems[PROBLEM_KINDS], GError **error)
{
    for (size_t i = 0; i < packer->job_count; i++)
        take_job(packer);
    g_thread_pool_free(packer->workers, false, true);
    for (size_t i = 0; i < packer->job_count; i++)
        clear_job(&packer->jobs[i]);
    g_autoptr(GByteArray) closing = g_byte_array_new();
    for (int problem = 0; problem < PROBLEM_KINDS; problem++) {
        uint64_t count = problems[problem] + (problem == PROBLEM_DAMAGED_BLOCKS ? packer->unsound_blocks : 0);
        if (count)
            APPEND_ENTRY(closing, LAPSE_ENTRY_PROBLEM, ENTRY_TEXT(problem_key(problem)), ENTRY_NUMBER(count));
    }
    APPEND_ENTRY(closing, LAPSE_ENTRY_PACK_END, ENTRY_NUMBER(packer->id), ENTRY_NUMBER(packer->written_blocks + 1));
    GError *failure = packer->error;
    if (failure)
        g_propagate_error(error, failure);
    else
        write_trace_block(packer, closing);
    g_free(packer);
    return !failure;
}

static GPtrArray *blocks_to_pack(const struct stream *stream)
{
    GPtrArray *blocks = g_ptr_array_new();
    for (guint i = 0; i < stream->blocks->len; i++)
        if (stream_block(stream, i)->header.kind != LAPSE_BLOCK_EVENTS && stream_block(stream, i)->header.length)
            g_ptr_array_add(blocks, stream_block(stream, i));
    for (guint i = 0; i < stream->lanes->len; i++)
        for (size_t j = 0; j < stream_lane(stream, i)->block_count; j++)
            g_ptr_array_add(blocks, (void *)&stream_lane(stream, i)->blocks[j]);
    return blocks;
}

bool pack_catalog(FILE *out, const struct catalog *catalog, void (*progress)(double), GError **error)
{
    g_autoptr(GByteArray) entries = g_byte_array_new();
    g_byte_array_append(entries, catalog->trace_entries->data, catalog->trace_entries->len);
    double all_blocks = 1;
    for (guint i = 0; i < catalog->streams->len; i++) {
        const struct stream *stream = catalog->streams->pdata[i];
        all_blocks += stream->blocks->len;
        if (stream->running)
            APPEND_ENTRY(entries, LAPSE_ENTRY_SNAPSHOT, ENTRY_NUMBER(stream->id),
                         ENTRY_NUMBER(stream->snapshot_wall_ns));
    }
    struct packer *packer = packer_new(out, entries);
    for (guint i = 0; i < catalog->streams->len; i++) {
        const struct stream *stream = catalog->streams->pdata[i];
        g_autoptr(GPtrArray) blocks = blocks_to_pack(stream);
        for (guint j = 0; j < blocks->len && !packer->error && !ferror(out); j++) {
            packer_copy(packer, blocks->pdata[j], stream->id);
            if (progress)
                progress((double)packer->next_job / all_blocks);
        }
    }
    if (progress)
        progress(1);
    return packer_finish(packer, catalog->problems, error);
}
