/* Each segment has a file. A flush appends a small block to it, and once the segment is full, a file with all of it in
 * one compressed block takes its place. A ring removes the oldest files. */
#include "tool/sample/writer.h"

#include "format/block.h"
#include "runtime/os/clock.h"
#include "runtime/os/process.h"
#include "runtime/run/launchers.h"
#include "tool/output/export/packer.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

/* The open segment may take this fraction of a ring, and so may the compact copy that is about to replace it. */
enum { RING_PARTS = 8 };

struct sample_writer {
    char *folder;
    uint64_t stream;
    struct segment_origin origin; /* its `earlier_samples` counts those of the open segment too */
    GStringChunk *texts;          /* of the origin */
    struct compressor compressor;
    GError *error;

    /* The open segment. */
    struct segment *segment;
    uint32_t number;
    uint64_t segment_samples; /* with those that it counts as lost */
    int file;                 /* -1 before the first flush */
    uint64_t file_bytes;
    uint64_t blocks;
    uint64_t flushed_samples; /* how many of `segment_samples` are in the file */
    bool has_failed;          /* an append did, so no later one could be read */

    GQueue kept_sizes; /* in a ring, the bytes of each earlier segment's file, oldest first */
    uint64_t kept_bytes;
};

struct sample_writer *sample_writer_new(const char *folder, const char *run_id, const struct sampling_method *method,
                                        uint64_t ring_bytes)
{
    char host[LAPSE_OS_HOST_NAME_BYTES], boot_id[LAPSE_OS_BOOT_ID_BYTES];
    lapse_os_host_name(host);
    lapse_os_boot_id(boot_id);
    struct lapse_os_clock_sync now = lapse_os_clock_sync();
    GStringChunk *texts = g_string_chunk_new(256);
    struct sample_writer *writer = g_new(struct sample_writer, 1);
    *writer = (struct sample_writer){
        .folder = g_strdup(folder),
        .stream = random_id(),
        .origin = { .method = { g_string_chunk_insert(texts, method->name), method->period_ns,
                                g_string_chunk_insert(texts, method->note ? method->note : ""),
                                method->awaits_capture },
                    .host = g_string_chunk_insert(texts, host),
                    .boot_id = g_string_chunk_insert(texts, boot_id),
                    .run_id = g_string_chunk_insert(texts, run_id),
                    .rank = lapse_run_rank(),
                    .ring_bytes = ring_bytes,
                    .monotonic_ns = now.monotonic_ns,
                    .wall_ns = now.wall_ns },
        .texts = texts,
        .file = -1,
    };
    writer->segment = segment_new(&writer->origin);
    return writer;
}

static char *segment_path(const struct sample_writer *writer, uint32_t number)
{
    return g_strdup_printf("%s/samples-%016" G_GINT64_MODIFIER "x-%u" LAPSE_STREAM_SUFFIX, writer->folder,
                           writer->stream, number);
}

static void note_failure(struct sample_writer *writer)
{
    if (!writer->error)
        g_set_error(&writer->error, TRACE_ERROR, TRACE_UNUSABLE, "cannot write samples to %s: %s.", writer->folder,
                    g_strerror(errno));
}

/* Turns `bytes` from the content of a block of the open segment into the whole block. */
static void seal(struct sample_writer *writer, GByteArray *bytes, uint64_t sequence, uint32_t flags)
{
    struct lapse_block header = { .kind = LAPSE_BLOCK_SAMPLES,
                                  .stream = writer->stream,
                                  .length = bytes->len,
                                  .flags = flags,
                                  .lane = writer->number,
                                  .sequence = sequence };
    struct buffer content = { .bytes = bytes->data, .length = bytes->len };
    const struct buffer *stored = block_compress(&writer->compressor, &header, &content);
    if (stored != &content)
        g_byte_array_append(g_byte_array_set_size(bytes, 0), stored->bytes, (guint)stored->length);
    lapse_block_seal(&header, bytes->data, bytes->len);
    g_byte_array_prepend(bytes, (const guint8 *)&header, sizeof header);
}

/* The lock tells readers that a block at the end may be unfinished. */
static bool open_file(struct sample_writer *writer)
{
    g_autofree char *path = segment_path(writer, writer->number);
    writer->file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (writer->file >= 0)
        flock(writer->file, LOCK_SH);
    return writer->file >= 0;
}

static void append_new(struct sample_writer *writer)
{
    if (writer->has_failed)
        return;
    g_autoptr(GByteArray) block = g_byte_array_new();
    segment_encode_new(writer->segment, block);
    if (!block->len)
        return;
    seal(writer, block, writer->blocks++, 0);
    writer->has_failed =
        (writer->file < 0 && !open_file(writer)) || !write_whole(writer->file, block->data, block->len);
    if (!writer->has_failed) {
        writer->file_bytes += block->len;
        writer->flushed_samples = writer->segment_samples;
    } else if (writer->file >= 0 && ftruncate(writer->file, (off_t)writer->file_bytes) != 0) {
        note_failure(writer);
    }
}

/* The temporary file has a name that is no trace file's, so no reader meets it half written. */
static bool compact(struct sample_writer *writer)
{
    g_autoptr(GByteArray) block = g_byte_array_new();
    segment_encode_all(writer->segment, block);
    seal(writer, block, 0, LAPSE_BLOCK_COMPLETE);
    g_autofree char *path = segment_path(writer, writer->number);
    g_autofree char *temporary = g_strconcat(path, ".new", NULL);
    int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    bool is_written = file >= 0 && write_whole(file, block->data, block->len);
    if (file >= 0 && close(file) == 0 && is_written && rename(temporary, path) == 0) {
        writer->file_bytes = block->len;
        return true;
    }
    int error = errno;
    unlink(temporary);
    errno = error;
    return false;
}

static void trim_ring(struct sample_writer *writer)
{
    uint64_t room = writer->origin.ring_bytes - 2 * (writer->origin.ring_bytes / RING_PARTS);
    g_queue_push_tail(&writer->kept_sizes, GSIZE_TO_POINTER(writer->file_bytes));
    writer->kept_bytes += writer->file_bytes;
    while (writer->kept_bytes > room && writer->kept_sizes.length > 1) {
        g_autofree char *path = segment_path(writer, writer->number + 1 - writer->kept_sizes.length);
        unlink(path);
        writer->kept_bytes -= GPOINTER_TO_SIZE(g_queue_pop_head(&writer->kept_sizes));
    }
}

/* Returns how many of the segment's samples could not be written. */
static uint64_t close_segment(struct sample_writer *writer)
{
    uint64_t unwritten = 0;
    if (!compact(writer)) {
        int error = errno;
        append_new(writer);
        unwritten = writer->segment_samples - writer->flushed_samples;
        errno = error;
        if (writer->has_failed)
            note_failure(writer);
    }
    if (writer->file >= 0)
        close(writer->file);
    if (writer->origin.ring_bytes)
        trim_ring(writer);
    g_clear_pointer(&writer->segment, segment_free);
    return unwritten;
}

static void start_another_if_full(struct sample_writer *writer)
{
    uint64_t bytes = segment_bytes(writer->segment);
    uint64_t ring_bytes = writer->origin.ring_bytes;
    if (bytes < FULL_SEGMENT_BYTES && (!ring_bytes || MAX(bytes, writer->file_bytes) < ring_bytes / RING_PARTS))
        return;
    uint64_t unwritten = close_segment(writer);
    writer->segment = segment_new(&writer->origin);
    writer->number++;
    writer->file = -1;
    writer->file_bytes = writer->blocks = writer->flushed_samples = 0;
    writer->has_failed = false;
    if ((writer->segment_samples = unwritten))
        segment_add_lost(writer->segment, unwritten);
}

void sample_writer_add(struct sample_writer *writer, const struct taken_sample *sample)
{
    start_another_if_full(writer);
    segment_add(writer->segment, sample);
    writer->segment_samples += sample->weight;
    writer->origin.earlier_samples += sample->weight;
}

void sample_writer_add_lost(struct sample_writer *writer, uint64_t count)
{
    if (!count)
        return;
    start_another_if_full(writer);
    segment_add_lost(writer->segment, count);
    writer->segment_samples += count;
}

void sample_writer_flush(struct sample_writer *writer)
{
    append_new(writer);
}

bool sample_writer_close(struct sample_writer *writer, GError **error)
{
    close_segment(writer);
    bool is_whole = !writer->error;
    if (!is_whole)
        g_propagate_error(error, writer->error);
    g_queue_clear(&writer->kept_sizes);
    compressor_clear(&writer->compressor);
    g_string_chunk_free(writer->texts);
    g_free(writer->folder);
    g_free(writer);
    return is_whole;
}
