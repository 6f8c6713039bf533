/* Puts records in a lane's current chunk. Only the lane's thread uses this.
 *
 * A chunk has slack past its limit. What opens something makes room first and then reads the clock; what closes
 * something reads the clock, writes into the slack, and makes room afterwards. So a turnover falls outside the scope.
 */
#ifndef LAPSE_RECORD_LANE_WRITER_H
#define LAPSE_RECORD_LANE_WRITER_H

#include "format/encode.h"
#include "runtime/os/clock.h"

/* What may follow a record that starts just below the limit: the rest of that event, with its attributes of fixed size;
 * and then an end or, if the thread exits, the records that pass its lane to another. A reading may come before the
 * event, the end and the turnover. */
enum { LAPSE_READING_BYTES = 96, LAPSE_SLACK_BYTES = 384 + 3 * LAPSE_READING_BYTES };

struct lapse_writer {
    uint32_t length; /* of the block's content. The copy in the file is never read back, since anyone may change that */
    uint32_t limit;  /* a record may start below this */
    struct lapse_block *block; /* NULL while the lane has no stream */
    uint64_t ticks;            /* of the last record */
    uint64_t skew_ticks;       /* added to the clock: the stream's skew, and `step_ticks` */
    uint64_t due_ticks;        /* usage.c: the earlier of `sync_ticks` and when the next reading is due */
    uint64_t quiet_ticks;      /* usage.c: a gap this long may need a reading sooner */
    uint64_t sync_ticks;       /* when the stream's next check of the clock is due */
    uint64_t finished;         /* records with LAPSE_FINISHES, in all of the lane's blocks */
    uint64_t near_id;          /* the last id that this block gave as a step */
    uint32_t block_flags;      /* what the block's header will say once it is full */
    uint32_t mistakes;         /* a bit for each `enum lapse_mistake` that is still to be written */
    uint64_t step_ticks;       /* makes up for the steps back that this thread alone has seen the clock take */
};

/* Where the attributes of something open lie in the current chunk, for the next checkpoint to copy. */
struct lapse_extent {
    uint32_t offset;
    uint32_t bytes;
};

LAPSE_INLINE uint8_t *writer_content(const struct lapse_writer *writer)
{
    return (uint8_t *)(writer->block + 1);
}

/* For fast paths. If a compiler knew that it had 32 bits, it would keep a copy in each width. */
LAPSE_INLINE size_t writer_length(const struct lapse_writer *writer)
{
    size_t length = writer->length;
    __asm__("" : "+r"(length));
    return length;
}

/* Where the next record goes. */
LAPSE_INLINE uint8_t *writer_next(const struct lapse_writer *writer)
{
    return writer_content(writer) + writer->length;
}

/* What has been put from there up to `end`, and not yet committed. */
LAPSE_INLINE struct lapse_extent writer_pending(const struct lapse_writer *writer, const uint8_t *end)
{
    return (struct lapse_extent){ writer->length, (uint32_t)(end - writer_next(writer)) };
}

/* Makes the records in the first `length` bytes count. `block` is the writer's: a caller that has loaded it saves
 * loading it again. */
LAPSE_INLINE void writer_commit_length(struct lapse_writer *writer, struct lapse_block *block, size_t length)
{
    writer->length = (uint32_t)length;
    LAPSE_ASSERT(length <= writer->limit + LAPSE_SLACK_BYTES);
    /* Release, paired with the acquire in a snapshot and the kernel's in a read: whoever sees the new length sees the
     * whole record. Dying before this loses this record alone. */
    __atomic_store_n(&block->length, (uint32_t)length, __ATOMIC_RELEASE);
}

LAPSE_INLINE void writer_commit_in(struct lapse_writer *writer, struct lapse_block *block, const uint8_t *end)
{
    writer_commit_length(writer, block, (size_t)(end - (uint8_t *)(block + 1)));
}

LAPSE_INLINE void writer_commit(struct lapse_writer *writer, const uint8_t *end)
{
    writer_commit_in(writer, writer->block, end);
}

/* Writes a record at `out`, which is writer_next() or the end of the record's attributes, and commits it. */
LAPSE_INLINE void writer_put(struct lapse_writer *writer, uint8_t *out, enum lapse_record_kind kind, uint64_t dt,
                             const struct lapse_wire_value *values, size_t count)
{
    struct lapse_block *block = writer->block;
    if (lapse_kind_has(kind, LAPSE_FINISHES))
        writer->finished++;
    writer_commit_in(writer, block, lapse_put_record(out, kind, dt, values, count));
}

#define WRITER_PUT(writer, out, kind, dt, ...) writer_put(writer, out, kind, dt, LAPSE_WIRE_VALUES(__VA_ARGS__))

/* The short and medium forms, at `offset` in the content. They work in offsets, since a compiler turns pointers back
 * into those with three more instructions. */

LAPSE_INLINE void writer_put_short_begin(struct lapse_writer *writer, size_t offset, uint64_t dt, uint32_t label)
{
    struct lapse_block *block = writer->block;
    lapse_put_short_begin((uint8_t *)(block + 1) + offset, dt, label);
    writer_commit_length(writer, block, offset + sizeof(uint32_t));
}

LAPSE_INLINE void writer_put_short_end(struct lapse_writer *writer, size_t offset, uint64_t dt)
{
    struct lapse_block *block = writer->block;
    writer->finished++;
    lapse_put_short_end((uint8_t *)(block + 1) + offset, dt);
    writer_commit_length(writer, block, offset + sizeof(uint16_t));
}

/* Whether a record can have that time, and needs no reading before it. */
LAPSE_INLINE bool writer_is_quiet(const struct lapse_writer *writer, uint64_t ticks)
{
    return LAPSE_LIKELY(ticks - writer->ticks < writer->quiet_ticks) && LAPSE_LIKELY(ticks < writer->due_ticks);
}

/* Whether a scope's begin or end takes the short form. Even a tight loop is read, to place its page faults. */
LAPSE_INLINE bool writer_is_short_gap(const struct lapse_writer *writer, uint64_t dt, uint64_t now)
{
    return LAPSE_LIKELY(dt < LAPSE_SHORT_SCOPE_TICKS) && LAPSE_LIKELY(now < writer->due_ticks);
}

LAPSE_INLINE bool writer_is_medium_gap(const struct lapse_writer *writer, uint64_t dt, uint64_t now)
{
    return LAPSE_LIKELY(dt < LAPSE_MEDIUM_TICKS) && writer_is_quiet(writer, now);
}

LAPSE_INLINE void writer_put_medium_begin(struct lapse_writer *writer, size_t offset, uint64_t dt, uint32_t label)
{
    struct lapse_block *block = writer->block;
    lapse_put_medium_begin((uint8_t *)(block + 1) + offset, dt, label);
    writer_commit_length(writer, block, offset + LAPSE_MEDIUM_BEGIN_BYTES);
}

LAPSE_INLINE void writer_put_medium_end(struct lapse_writer *writer, size_t offset, uint64_t dt)
{
    struct lapse_block *block = writer->block;
    writer->finished++;
    lapse_put_medium_end((uint8_t *)(block + 1) + offset, dt);
    writer_commit_length(writer, block, offset + LAPSE_MEDIUM_END_BYTES);
}

LAPSE_INLINE void writer_put_short_counter(struct lapse_writer *writer, size_t offset, uint64_t dt, uint32_t label,
                                           double amount, bool is_delta)
{
    struct lapse_block *block = writer->block;
    writer->finished++;
    lapse_put_short_counter((uint8_t *)(block + 1) + offset, dt, label, amount, is_delta);
    writer_commit_length(writer, block, offset + sizeof(uint32_t) + sizeof amount);
}

/* A range's or a span's id, as the step that a "near" record stores. One id often comes several times in a row, and
 * new ones are neighbours, so the step is short. */
LAPSE_INLINE struct lapse_wire_value writer_id_step(struct lapse_writer *writer, uint64_t id)
{
    uint64_t step = id - writer->near_id;
    writer->near_id = id;
    return lapse_wire_number(step);
}

/* The present, on the lane's time line. */
LAPSE_INLINE uint64_t writer_now(const struct lapse_writer *writer)
{
    return lapse_os_ticks() + writer->skew_ticks;
}

/* The same for a fast path, which knows that the clock is the processor's counter. */
LAPSE_INLINE uint64_t writer_now_fast(const struct lapse_writer *writer)
{
    return lapse_os_counter() + writer->skew_ticks;
}

/* Whether a record can have that time with no more ado: the clock has not stepped back, and no sync is due. */
LAPSE_INLINE bool writer_accepts_time(const struct lapse_writer *writer, uint64_t ticks)
{
    return LAPSE_LIKELY(ticks >= writer->ticks && ticks < writer->sync_ticks);
}

/* For fast paths: reads the processor's counter, moves the lane's time there, and gives the step as `*dt`. Returns
 * false, having changed nothing, if the time needs lane_reach(). Steps under `usual_ticks` skip even that
 * check, which the next long step or turnover then makes. */
LAPSE_INLINE bool writer_advance_fast(struct lapse_writer *writer, uint64_t usual_ticks, uint64_t *dt)
{
    uint64_t now = writer_now_fast(writer);
    *dt = now - writer->ticks;
    if (LAPSE_UNLIKELY(*dt >= usual_ticks) && !writer_is_quiet(writer, now))
        return false;
    writer->ticks = now;
    return true;
}

#endif
