/* Creates a stream's file, and adds blocks to it. A failed write leaves only padding behind. */
#include "runtime/record/stream.h"

#include "format/block.h"
#include "runtime/os/memory.h"
#include "runtime/os/process.h"
#include "runtime/record/definitions.h"
#include "runtime/record/state.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    STATUS_BYTES = 2 * LAPSE_BLOCK_ALIGNMENT,
    RING_CHUNKS = 32,
    MOST_RING_CHUNKS = 4096,
    LEAST_RING_CHUNK_BYTES = 4 << 10,
    USUAL_RING_CHUNK_BYTES = 64 << 10,
    MOST_RING_CHUNK_BYTES = 8 << 20,
};

/* strerror() may allocate, to translate. */
static const char *explain(int error)
{
    switch (-error) {
    case ENOSPC:
    case EDQUOT:
        return "the disk is full";
    case EFBIG:
        return "the file size limit is reached";
    case ENOENT:
        return "it has been deleted";
    case EMFILE:
    case ENFILE:
    case EBADF:
        return "there is no file descriptor for it";
    case EACCES:
    case EPERM:
    case EROFS:
        return "permission is denied";
    case ENOMEM:
        return "memory has run out";
    default:
        return "the system refused";
    }
}

static void warn_of_loss(struct lapse_stream *stream, int error)
{
    if (!stream->has_warned && stream == lapse_recorder.stream)
        lapse_os_warn("can't add to %s: %s. The program runs on, and the trace counts the events that it loses.",
                      *stream->path ? stream->path : "the recording in memory", explain(error));
    stream->has_warned = true;
}

int lapse_stream_descriptor(struct lapse_stream *stream)
{
    int descriptor = lapse_os_file_check(&stream->file, *stream->path ? stream->path : NULL);
    stream->is_deleted |= descriptor == -ENOENT;
    return stream->file.descriptor >= 0 ? stream->file.descriptor : descriptor;
}

/* A deleted file would fill the disk unseen. */
static int descriptor_for_writing(struct lapse_stream *stream)
{
    int descriptor = lapse_stream_descriptor(stream);
    return stream->is_deleted ? -ENOENT : descriptor;
}

static uint64_t aligned(uint64_t bytes)
{
    return (bytes + LAPSE_BLOCK_ALIGNMENT - 1) & ~(uint64_t)(LAPSE_BLOCK_ALIGNMENT - 1);
}

static uint64_t reserve(struct lapse_stream *stream, uint64_t bytes)
{
    return __atomic_fetch_add(stream->end, aligned(bytes), __ATOMIC_RELAXED);
}

static void unreserve(struct lapse_stream *stream, uint64_t offset, uint64_t bytes)
{
    uint64_t end = offset + aligned(bytes);
    __atomic_compare_exchange_n(stream->end, &end, offset, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static int write_header(int descriptor, struct lapse_block header, uint64_t offset)
{
    uint64_t written = 0;
    header.magic = LAPSE_BLOCK_MAGIC;
    header.version = LAPSE_FORMAT_VERSION;
    header.header_crc = lapse_block_header_crc(&header);
    return lapse_os_write_at(descriptor, &(struct iovec){ &header, sizeof header }, 1, offset, &written);
}

static struct lapse_status *status_of(const struct lapse_stream *stream)
{
    return (struct lapse_status *)(stream->status_block + 1);
}

/* The zeros claim the space: without it, a full disk would be a SIGBUS at some later store. */
static int add_live(struct lapse_stream *stream, enum lapse_block_kind kind, uint32_t bytes, struct lapse_block **block)
{
    int descriptor = descriptor_for_writing(stream);
    if (descriptor < 0)
        return descriptor;
    uint64_t offset = reserve(stream, bytes);
    int error = lapse_os_write_zeros_at(descriptor, bytes, offset);
    if (error) {
        unreserve(stream, offset, bytes);
        return error;
    }
    struct lapse_block header = { .kind = kind, .live = 1, .stream = stream->id, .size = bytes - sizeof header };
    error = write_header(descriptor, header, offset);
    if (!error && !(*block = lapse_os_file_map(descriptor, offset, bytes)))
        error = -errno;
    if (!error && stream->status_block)
        status_of(stream)->least_file_bytes = offset + bytes;
    return error;
}

struct lapse_block *lapse_stream_add_live(struct lapse_stream *stream, enum lapse_block_kind kind, uint32_t bytes)
{
    struct lapse_block *block = NULL;
    int error = add_live(stream, kind, bytes, &block);
    if (error)
        warn_of_loss(stream, error);
    return block;
}

static int write_sealed(struct lapse_stream *stream, int descriptor, struct lapse_block *header, const void *content)
{
    header->live = 0;
    lapse_block_seal(header, content, header->length);
    uint64_t bytes = sizeof *header + header->length;
    uint64_t offset = reserve(stream, bytes);
    uint64_t written = 0;
    struct iovec parts[] = { { header, sizeof *header }, { (void *)content, header->length } };
    int error = lapse_os_write_at(descriptor, parts, 2, offset, &written);
    if (error && written >= sizeof *header)
        write_header(descriptor, (struct lapse_block){ .size = (uint32_t)(written - sizeof *header) }, offset);
    else if (error && lapse_os_write_zeros_at(descriptor, (size_t)written, offset) == 0)
        unreserve(stream, offset, bytes);
    return error;
}

void lapse_stream_append(struct lapse_stream *stream, struct lapse_block header, const void *content)
{
    int result = descriptor_for_writing(stream);
    if (result >= 0) {
        stream->appends++;
        lapse_state_release();
        result = write_sealed(stream, result, &header, content);
        lapse_state_reacquire();
        stream->appends--;
    }
    if (result < 0)
        warn_of_loss(stream, result);
}

static int open_own_file(struct lapse_stream *stream, const struct lapse_destination *destination)
{
    char name[64];
    snprintf(name, sizeof name, "%" PRIu32 "-%016" PRIx64 LAPSE_STREAM_SUFFIX, lapse_recorder.process_id, stream->id);
    int result = lapse_path_join(stream->path, destination->path, name);
    if (!result)
        result = lapse_os_file_open(&stream->file, stream->path, O_CREAT | O_EXCL);
    if (result >= 0)
        flock(result, LOCK_SH);
    return result;
}

/* For a process that has dropped its privileges or run out of descriptors. It borrows the destination's. */
static bool use_run_file(struct lapse_stream *stream, struct lapse_destination *destination)
{
    if (!destination->control || lapse_path_join(stream->path, destination->path, LAPSE_RUN_FILE) < 0 ||
        lapse_os_file_check(&destination->run_file, stream->path) < 0)
        return false;
    stream->file = destination->run_file;
    stream->end = &destination->control->run_file_end;
    stream->is_in_run_file = destination->is_control_in_use = true;
    return true;
}

static int open_file(struct lapse_stream *stream, struct lapse_destination *destination)
{
    if (!*destination->path)
        return lapse_os_file_open(&stream->file, NULL, 0);
    int result = open_own_file(stream, destination);
    if (result == -ENOENT && lapse_destination_restore(destination) == 0)
        result = open_own_file(stream, destination);
    return result < 0 && use_run_file(stream, destination) ? 0 : result;
}

static int add_status(struct lapse_stream *stream)
{
    int error = add_live(stream, LAPSE_BLOCK_STATUS, STATUS_BYTES, &stream->status_block);
    if (!error)
        stream->status_block->length = sizeof(struct lapse_status);
    return error;
}

static uint64_t clamp(uint64_t value, uint64_t least, uint64_t most)
{
    return value < least ? least : value > most ? most : value;
}

/* Small chunks share the ring fairly between threads, but each is a mapping, of which a process may have few. */
static void plan_ring(struct lapse_stream *stream, uint64_t ring_bytes)
{
    uint64_t largest = clamp(ring_bytes / MOST_RING_CHUNKS, USUAL_RING_CHUNK_BYTES, MOST_RING_CHUNK_BYTES);
    uint64_t chunk_bytes = clamp(ring_bytes / RING_CHUNKS, LEAST_RING_CHUNK_BYTES, largest);
    stream->ring_bytes = ring_bytes;
    stream->ring_chunk_bytes = (uint32_t)(chunk_bytes - chunk_bytes % LAPSE_BLOCK_ALIGNMENT);
    stream->ring_chunks_left = ring_bytes / stream->ring_chunk_bytes;
}

static void delete_content(struct lapse_stream *stream)
{
    int descriptor = lapse_stream_descriptor(stream);
    if (stream->is_in_run_file || stream->is_deleted)
        return;
    /* An idle thread may keep the file mapped for long, so its memory is given back now. */
    if (*stream->path)
        unlink(stream->path);
    else if (descriptor >= 0 && !stream->snapshots)
        fallocate(descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0,
                  (off_t)__atomic_load_n(stream->end, __ATOMIC_RELAXED));
}

int lapse_stream_create(void)
{
    struct lapse_destination *destination = lapse_recorder.destination;
    struct lapse_stream *stream = lapse_os_map(sizeof *stream);
    if (!stream)
        return -ENOMEM;
    /* Small ids are left to ports, which have no randomness. */
    stream->id = lapse_os_random() | UINT64_C(1) << 63;
    stream->users = 1;
    stream->end = &stream->own_end;
    stream->file.descriptor = -1;
    plan_ring(stream, destination->ring_bytes);
    struct lapse_os_sample first = lapse_os_sample();
    int error = open_file(stream, destination);
    if (error >= 0 && (error = add_status(stream)) < 0)
        delete_content(stream);
    if (error < 0) {
        lapse_stream_release(stream);
        return error;
    }
    lapse_recorder.stream = stream;
    lapse_state_count_drops_in(status_of(stream));
    lapse_stream_introduce(stream, first);
    return 0;
}

struct lapse_stream *lapse_stream_current(void)
{
    struct lapse_recorder *recorder = &lapse_recorder;
    if (recorder->stream || !recorder->destination || recorder->streamless_era == recorder->era)
        return recorder->stream;
    int error = lapse_stream_create();
    if (error) {
        recorder->streamless_era = recorder->era;
        lapse_os_warn("can't record into %s: %s. The program runs on unrecorded.",
                      *recorder->destination->path ? recorder->destination->path : "memory", explain(error));
    }
    return recorder->stream;
}

void lapse_stream_retire(bool discard)
{
    struct lapse_stream *stream = lapse_recorder.stream;
    lapse_recorder.stream = NULL;
    lapse_state_count_drops_in(NULL);
    if (!stream)
        return;
    if (discard)
        delete_content(stream);
    /* Idle threads keep their chunks mapped, and that would keep the lock. */
    int descriptor = stream->is_in_run_file ? -1 : lapse_stream_descriptor(stream);
    if (descriptor >= 0)
        flock(descriptor, LOCK_UN);
    lapse_stream_release(stream);
}

void lapse_stream_release(struct lapse_stream *stream)
{
    if (--stream->users)
        return;
    lapse_os_file_unmap(stream->status_block, STATUS_BYTES);
    lapse_os_file_unmap(stream->definitions, stream->definitions_bytes);
    if (!stream->is_in_run_file)
        lapse_os_file_close(&stream->file);
    lapse_os_unmap(stream, sizeof *stream);
}
