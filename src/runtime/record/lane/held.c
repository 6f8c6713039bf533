#include "runtime/record/lane/held.h"

#include "format/held.h"
#include "runtime/os/memory.h"
#include "runtime/record/lane/usage.h"
#include "runtime/record/stream/stream.h"

#include <string.h>

enum { MOST_HELD = 1024, COUNT_BLOCK_BYTES = 4096, BLOCK_COUNTS = 500, MOST_COUNT_BLOCKS = 512 };

struct held_record {
    uint64_t ticks;
    uint64_t earlier_ticks; /* the lane's time before it */
    uint64_t id;            /* 0 for a scope */
    uint32_t offset;        /* of its attributes */
    uint32_t counted_label; /* 0 for a span, whose turns are the calls */
};

/* A live block of definitions with one `short calls` entry. The counts change in place, and so survive a crash. */
struct count_block {
    struct lapse_block header;
    uint8_t entry_opening[8];
    uint64_t counts[BLOCK_COUNTS];
};
_Static_assert(sizeof(struct count_block) <= COUNT_BLOCK_BYTES, "it fits");

/* Few of its pages are ever touched. */
struct lapse_held_memory {
    struct count_block *count_blocks[MOST_COUNT_BLOCKS]; /* by label */
    struct held_record records[MOST_HELD];               /* a circle */
};

static struct held_record *record_at(const struct lapse_held *held, uint32_t index)
{
    return &held->memory->records[index % MOST_HELD];
}

/* Release, paired with a reader's acquire: whoever sees the length sees the records. */
LAPSE_INLINE void publish(struct lapse_lane *lane)
{
    lane->held.length = lane->writer.length;
    __atomic_store_n(&lane->writer.block->last_ticks, lapse_held_word(lane->held.take_backs, lane->held.length),
                     __ATOMIC_RELEASE);
}

LAPSE_INLINE void commit_oldest(struct lapse_lane *lane)
{
    struct lapse_held *held = &lane->held;
    uint32_t length = ++held->first == held->next ? held->length : record_at(held, held->first)->offset;
    __atomic_store_n(&lane->writer.block->length, length, __ATOMIC_RELEASE);
}

/* Whoever writes another record commits the held ones with it. */
static void forget_committed(struct lapse_lane *lane)
{
    if (lane->held.length != lane->writer.length)
        lane->held.first = lane->held.next;
}

/* The record lies from writer_next() up to `length`, and has moved the lane's time by `dt`. */
LAPSE_INLINE void add_record(struct lapse_lane *lane, uint32_t length, uint64_t dt, uint64_t id, uint32_t counted_label)
{
    struct lapse_held *held = &lane->held;
    struct lapse_writer *writer = &lane->writer;
    forget_committed(lane);
    if (LAPSE_UNLIKELY(held->next - held->first == MOST_HELD))
        commit_oldest(lane);
    *record_at(held, held->next++) =
        (struct held_record){ writer->ticks, writer->ticks - dt, id, writer->length, counted_label };
    writer->length = length;
    publish(lane);
}

/* The same for one that ends at `end`, which may be the first of its lane or block. */
static void hold(struct lapse_lane *lane, const uint8_t *end, uint64_t dt, uint64_t id, uint32_t counted_label)
{
    struct lapse_held *held = &lane->held;
    struct lapse_writer *writer = &lane->writer;
    if (!held->memory && !(held->memory = lapse_os_map(sizeof *held->memory))) {
        writer_commit(writer, end);
        return;
    }
    add_record(lane, (uint32_t)(end - writer_content(writer)), dt, id, counted_label);
    if (!(writer->block_flags & LAPSE_BLOCK_HOLDS)) {
        writer->block_flags |= LAPSE_BLOCK_HOLDS;
        __atomic_fetch_or(&writer->block->flags, LAPSE_BLOCK_HOLDS, __ATOMIC_RELEASE);
    }
}

/* Ids are written whole, since a step from the last id would have to be taken back too. */
void lapse_held_put_scope(struct lapse_lane *lane, uint8_t *out)
{
    struct lapse_frame *frame = lane->stack.top;
    struct lapse_wire_value label = lapse_wire_number(frame->label);
    uint64_t dt = lane_reach_now(lane, &out, frame->label);
    if (frame->flags & LAPSE_FRAME_HAS_ATTRIBUTES)
        frame->attributes.offset = lane->writer.length;
    frame->ticks = lane->writer.ticks;
    if (tag_kind(frame->tag) == LAPSE_TAG_TURN)
        out = LAPSE_PUT_RECORD(out, LAPSE_RECORD_SPAN_ENTER, dt, label,
                               lapse_wire_number(slot_recorded_id(tag_value(frame->tag))));
    else
        out = LAPSE_PUT_RECORD(out, LAPSE_RECORD_BEGIN, dt, label);
    hold(lane, out, dt, 0, frame->label);
}

/* If the clock has stepped back, that mistake waits for the next event that takes a slow path. */
LAPSE_NOINLINE static void begin_after_long_gap(struct lapse_lane *lane)
{
    lapse_held_put_scope(lane, writer_next(&lane->writer));
    lane_give_back(lane);
}

/* The lane's time stays still while calls are taken back, so a short record would seldom do. */
LAPSE_HOT void lapse_held_begin_fast(struct lapse_lane *lane)
{
    struct lapse_writer *writer = &lane->writer;
    uint64_t now = writer_now_fast(writer), dt = now - writer->ticks;
    if (!writer_is_medium_gap(writer, dt, now) || LAPSE_UNLIKELY(!(writer->block_flags & LAPSE_BLOCK_HOLDS))) {
        begin_after_long_gap(lane);
        return;
    }
    struct lapse_frame *frame = lane->stack.top;
    uint32_t label = frame->label;
    frame->ticks = writer->ticks = now;
    lapse_put_medium_begin(writer_next(writer), dt, label);
    add_record(lane, writer->length + LAPSE_MEDIUM_BEGIN_BYTES, dt, 0, label);
    lane_give_back(lane);
}

void lapse_held_put_slot(struct lapse_lane *lane, uint8_t *out, struct lapse_range_slot *slot, uint64_t parent)
{
    bool is_span = atomic_load_explicit(&slot->flags, memory_order_relaxed) & LAPSE_SLOT_SPAN;
    struct lapse_wire_value label = lapse_wire_number(slot->label), id = lapse_wire_number(slot->last_id);
    uint64_t dt = lane_reach_now(lane, &out, slot->label);
    slot->attributes.offset = lane->writer.length;
    slot->ticks = lane->writer.ticks;
    slot->parent = slot_recorded_id(parent);
    if (is_span)
        out = LAPSE_PUT_RECORD(out, LAPSE_RECORD_SPAN_NEW, dt, label, id, lapse_wire_number(slot->parent));
    else
        out = LAPSE_PUT_RECORD(out, LAPSE_RECORD_RANGE_START, dt, label, id);
    hold(lane, out, dt, slot->last_id, is_span ? 0 : slot->label);
}

/* A number in exactly that many bytes. */
static uint8_t *put_padded(uint8_t *out, size_t number, int bytes)
{
    for (; bytes--; number >>= 7)
        *out++ = (uint8_t)((number & 0x7F) | (bytes ? 0x80 : 0));
    return out;
}

LAPSE_NOINLINE static struct count_block *add_count_block(struct lapse_lane *lane, uint32_t first_label)
{
    if (lane->held.is_out_of_room || lapse_state_is_locked())
        return NULL;
    struct lapse_os_uninterrupted saved;
    lapse_os_uninterrupted_begin(&saved);
    struct count_block *block = (struct count_block *)lapse_stream_file_add_live(
        &lane->chunks.stream->file, LAPSE_BLOCK_DEFINITIONS, COUNT_BLOCK_BYTES, NULL);
    lapse_os_uninterrupted_end(&saved);
    lane->held.is_out_of_room = !block;
    if (!block)
        return NULL;
    enum { LENGTH_BYTES = 2, LABEL_BYTES = 3 };
    block->entry_opening[0] = LAPSE_ENTRY_SHORT_CALLS;
    uint8_t *out =
        put_padded(block->entry_opening + 1, LABEL_BYTES + LENGTH_BYTES + sizeof block->counts, LENGTH_BYTES);
    put_padded(put_padded(out, first_label, LABEL_BYTES), sizeof block->counts, LENGTH_BYTES);
    block->header.lane = lane->chunks.lane_number + 1;
    block->header.sequence = lane->held.count_block_count++;
    __atomic_store_n(&block->header.length, sizeof *block - sizeof block->header, __ATOMIC_RELEASE);
    return block;
}

LAPSE_INLINE bool count_call(struct lapse_lane *lane, uint32_t label, bool may_add_block)
{
    if (label >= MOST_COUNT_BLOCKS * BLOCK_COUNTS)
        return false;
    struct count_block **block = &lane->held.memory->count_blocks[label / BLOCK_COUNTS];
    if (!*block && (!may_add_block || !(*block = add_count_block(lane, label - label % BLOCK_COUNTS))))
        return false;
    (*block)->counts[label % BLOCK_COUNTS]++;
    return true;
}

LAPSE_INLINE bool take_back(struct lapse_lane *lane, uint64_t id, uint64_t now, bool may_add_block)
{
    struct lapse_held *held = &lane->held;
    forget_committed(lane);
    const struct held_record *newest = record_at(held, held->next - 1);
    if (held->first == held->next || newest->id != id || now - newest->ticks >= held->min_ticks ||
        (newest->counted_label && !count_call(lane, newest->counted_label, may_add_block)))
        return false;
    held->next--;
    held->take_backs++;
    lane->writer.length = newest->offset;
    lane->writer.ticks = newest->earlier_ticks;
    publish(lane);
    /* Whoever sees a byte of the record overwritten also sees the new count of take-backs. */
    atomic_thread_fence(memory_order_release);
    /* While calls come and go this fast, no reader can copy what is held. So what will be kept must not stay there. */
    while (held->first != held->next && now - record_at(held, held->first)->ticks >= held->min_ticks)
        commit_oldest(lane);
    return true;
}

bool lapse_held_take_back(struct lapse_lane *lane, uint64_t id, uint64_t now)
{
    return take_back(lane, id, now, true);
}

LAPSE_HOT bool lapse_held_take_back_top(struct lapse_lane *lane)
{
    if (lane->held.first == lane->held.next || !take_back(lane, 0, writer_now_fast(&lane->writer), false))
        return false;
    lane->stack.top--;
    return true;
}

void lapse_held_commit(struct lapse_lane *lane)
{
    struct lapse_writer *writer = &lane->writer;
    if (!(writer->block_flags & LAPSE_BLOCK_HOLDS))
        return;
    lane->held.first = lane->held.next;
    writer_commit(writer, writer_next(writer));
    writer->block_flags &= ~(uint32_t)LAPSE_BLOCK_HOLDS;
    /* The flag is gone before `last_ticks` becomes a time again. */
    __atomic_fetch_and(&writer->block->flags, ~(uint32_t)LAPSE_BLOCK_HOLDS, __ATOMIC_SEQ_CST);
}

void lapse_held_detach(struct lapse_lane *lane, bool unmaps)
{
    struct lapse_held_memory *memory = lane->held.memory;
    for (size_t i = 0; lane->held.count_block_count && i < MOST_COUNT_BLOCKS; i++) {
        if (unmaps && memory->count_blocks[i])
            lapse_os_file_unmap(memory->count_blocks[i], COUNT_BLOCK_BYTES);
        memory->count_blocks[i] = NULL;
    }
    lane->held = (struct lapse_held){ .memory = memory };
}
