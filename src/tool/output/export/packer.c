/* Blocks pass through a ring of jobs, so they are written in order, and memory stays bounded. */
#include "tool/output/export/packer.h"

#include "format/block.h"
#include "tool/read/memory.h"
#include "tool/read/native/storage/columns.h"
#include "tool/read/native/storage/workers.h"

#include <string.h>

enum { JOBS_A_THREAD = 3, ZSTD_LEVEL = 3, LEAST_COLUMN_BYTES = 1024 };

struct pack_job {
    struct block_job job;
    struct block block; /* with no file if its content is already here */
    uint64_t stream;
    enum load_result result;
    GError *error;
    bool is_pending;
    struct compressor compressor;
    struct buffer content;
    const struct buffer *stored;
};

struct packer {
    FILE *out;
    uint64_t id;
    uint64_t written_blocks;
    uint64_t unsound_blocks;
    GError *error;
    struct workers *workers;
    size_t job_count;
    size_t next_job;
    struct pack_job *jobs;
};

void append_entry(GByteArray *entries, enum lapse_entry_type type, const struct lapse_wire_value *values, size_t count)
{
    guint used = entries->len;
    g_byte_array_set_size(entries, used + (guint)lapse_entry_bytes(values, count));
    lapse_put_entry(entries->data + used, type, values, count);
}

const struct buffer *block_compress(struct compressor *compressor, struct lapse_block *header,
                                    const struct buffer *content)
{
    struct buffer *stored = &compressor->stored;
    if (!compressor->zstd)
        compressor->zstd = memory_require(ZSTD_createCCtx());
    if (header->kind == LAPSE_BLOCK_EVENTS && content->length >= LEAST_COLUMN_BYTES &&
        columns_encode(compressor->zstd, content, &compressor->scratch, stored)) {
        header->codec = stored->length < content->length ? LAPSE_CODEC_COLUMNS : LAPSE_CODEC_PLAIN;
    } else {
        uint8_t *bytes = buffer_reset(stored, content->length);
        stored->length =
            ZSTD_compressCCtx(compressor->zstd, bytes, content->length, content->bytes, content->length, ZSTD_LEVEL);
        header->codec = ZSTD_isError(stored->length) ? LAPSE_CODEC_PLAIN : LAPSE_CODEC_ZSTD;
    }
    return header->codec == LAPSE_CODEC_PLAIN ? content : stored;
}

void compressor_clear(struct compressor *compressor)
{
    g_clear_pointer(&compressor->zstd, ZSTD_freeCCtx);
    buffer_clear(&compressor->scratch);
    buffer_clear(&compressor->stored);
}

/* A block that is compressed already, or of an unknown kind, is stored as it was. */
static void run_job(struct block_job *started, G_GNUC_UNUSED struct loader *loader)
{
    struct pack_job *job = (struct pack_job *)started;
    struct lapse_block *header = &job->block.header;
    job->result = job->block.file ? block_load_stored(&job->block, &job->content, &job->error) : LOAD_SOUND;
    if (job->result != LOAD_SOUND)
        return;
    header->stream = job->stream;
    bool is_plain = header->codec == LAPSE_CODEC_PLAIN && block_kind_is_known(header);
    job->stored = is_plain ? block_compress(&job->compressor, header, &job->content) : &job->content;
    lapse_block_seal(header, job->stored->bytes, (uint32_t)job->stored->length);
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
    packer->out = out;
    packer->id = random_id();
    packer->workers = workers_new();
    packer->job_count = (size_t)workers_thread_count() * JOBS_A_THREAD;
    packer->jobs = g_new0(struct pack_job, packer->job_count);
    g_autoptr(GByteArray) opening = g_byte_array_new();
    APPEND_ENTRY(opening, LAPSE_ENTRY_PACK, ENTRY_NUMBER(packer->id));
    write_trace_block(packer, g_byte_array_append(opening, entries->data, entries->len));
    return packer;
}

/* The oldest job, once what it held has been written. */
static struct pack_job *take_job(struct packer *packer)
{
    struct pack_job *job = &packer->jobs[packer->next_job++ % packer->job_count];
    if (!job->is_pending)
        return job;
    workers_wait(packer->workers, &job->job);
    job->is_pending = false;
    packer->unsound_blocks += job->result == LOAD_UNSOUND;
    if (job->result == LOAD_SOUND)
        write_block(packer, &job->block.header, job->stored->bytes);
    if (!packer->error)
        packer->error = g_steal_pointer(&job->error);
    g_clear_error(&job->error);
    return job;
}

static void start_job(struct packer *packer, struct pack_job *job)
{
    job->is_pending = true;
    job->job.run = run_job;
    workers_submit(packer->workers, &job->job);
}

void packer_add(struct packer *packer, const struct lapse_block *header, const void *content)
{
    struct pack_job *job = take_job(packer);
    job->block = (struct block){ .header = *header };
    job->stream = header->stream;
    memcpy(buffer_reset(&job->content, header->length), content, header->length);
    start_job(packer, job);
}

void packer_copy(struct packer *packer, const struct block *block, uint64_t stream)
{
    struct pack_job *job = take_job(packer);
    job->block = *block;
    job->stream = stream;
    start_job(packer, job);
}

static void clear_job(struct pack_job *job)
{
    compressor_clear(&job->compressor);
    buffer_clear(&job->content);
}

bool packer_finish(struct packer *packer, const uint64_t problems[PROBLEM_KINDS], GError **error)
{
    for (size_t i = 0; i < packer->job_count; i++)
        take_job(packer);
    workers_free(packer->workers);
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
    g_free(packer->jobs);
    g_free(packer);
    return !failure;
}

static void pack_stream(struct packer *packer, const struct stream *stream, void (*progress)(double), double all_blocks)
{
    g_autoptr(GPtrArray) blocks = g_ptr_array_new();
    for (guint i = 0; i < stream->blocks->len; i++) {
        struct block *block = stream_block(stream, i);
        if (!block_kind_is_known(&block->header) || (block->header.kind != LAPSE_BLOCK_EVENTS && block->header.length))
            g_ptr_array_add(blocks, block);
    }
    for (guint i = 0; i < stream->lanes->len; i++)
        for (size_t j = 0; j < stream_lane(stream, i)->block_count; j++)
            g_ptr_array_add(blocks, (void *)&stream_lane(stream, i)->blocks[j]);
    for (guint i = 0; i < blocks->len && !packer->error && !ferror(packer->out); i++) {
        packer_copy(packer, blocks->pdata[i], stream->id);
        if (progress)
            progress((double)packer->next_job / all_blocks);
    }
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
    for (guint i = 0; i < catalog->streams->len; i++)
        pack_stream(packer, catalog->streams->pdata[i], progress, all_blocks);
    for (guint i = 0; i < catalog->unknown_streams->len; i++)
        pack_stream(packer, catalog->unknown_streams->pdata[i], NULL, all_blocks);
    if (progress)
        progress(1);
    return packer_finish(packer, catalog->problems, error);
}
