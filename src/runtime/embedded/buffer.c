/* Lays blocks out in the user's buffer, and hands them to the port. */
#include "runtime/embedded/buffer.h"

#include "format/block.h"

/* One block of definitions is repeated after this many of events, for a capture that starts late or loses bytes. */
enum { EVENT_BLOCKS_PER_REPEAT = 4 };

/* An entry's type and length. The length is filled in last, so it is always padded to two bytes. */
enum { ENTRY_HEADER_BYTES = 3 };

static struct lapse_embedded *const state = &lapse_embedded;

static struct lapse_status *status(void)
{
    return (struct lapse_status *)((struct lapse_block *)state->port.buffer + 1);
}

static struct lapse_block *slot_after(struct lapse_block *slot)
{
    uint8_t *buffer = state->port.buffer;
    size_t block_bytes = state->port.block_bytes;
    size_t next = slot ? (size_t)((uint8_t *)slot - buffer) + block_bytes : state->port.buffer_bytes;
    if (next + block_bytes > state->port.buffer_bytes)
        next = LAPSE_STATUS_BLOCK_BYTES;
    return (struct lapse_block *)(buffer + next);
}

static struct lapse_block *take_slot(enum lapse_block_kind kind, const struct lapse_block *previous)
{
    struct lapse_block *slot = state->newest;
    do
        slot = slot_after(slot);
    while (slot->kind == LAPSE_BLOCK_DEFINITIONS || slot == state->events);
    state->newest = slot;
    __builtin_memset(slot, 0, state->port.block_bytes);
    slot->kind = (uint8_t)kind;
    slot->stream = state->port.stream;
    if (previous)
        slot->sequence = previous->sequence + 1;
    return slot;
}

static void seal(struct lapse_block *block)
{
    lapse_block_seal(block, block + 1, block->length);
}

static void send(const struct lapse_block *block)
{
    if (state->port.write)
        state->port.write(block, sizeof *block + block->length);
}

LAPSE_INLINE void send_new_definitions(void)
{
    if (state->has_new_definitions)
        send(state->definitions);
    state->has_new_definitions = false;
}

LAPSE_INLINE void repeat_definitions(void)
{
    do
        state->resent = slot_after(state->resent);
    while (state->resent->kind != LAPSE_BLOCK_DEFINITIONS);
    send(state->resent);
}

static void send_status(void)
{
    lapse_buffer_commit();
    if (state->dropped)
        send(state->port.buffer);
}

void lapse_buffer_open(void)
{
    struct lapse_block *block = __builtin_memset(state->port.buffer, 0, state->port.buffer_bytes);
    block->kind = LAPSE_BLOCK_STATUS;
    block->stream = state->port.stream;
    block->length = sizeof(struct lapse_status);
    seal(block);
    state->event_slots = (state->port.buffer_bytes - LAPSE_STATUS_BLOCK_BYTES) / state->port.block_bytes;
}

void lapse_buffer_put_number(uint64_t number)
{
    state->at = lapse_put_number(state->at, number);
}

void lapse_buffer_put_word(uint32_t number)
{
    lapse_buffer_put_number(number);
}

void lapse_buffer_put_bytes(const void *bytes, size_t count)
{
    state->at = lapse_put_bytes(state->at, bytes, count);
}

void lapse_buffer_put_text(const char *text, size_t bytes)
{
    lapse_buffer_put_word((uint32_t)bytes);
    lapse_buffer_put_bytes(text, bytes);
}

void lapse_buffer_put_code(enum lapse_record_kind kind)
{
    state->at = lapse_put_code(state->at, kind);
}

static uint8_t *end_of(struct lapse_block *block)
{
    return (uint8_t *)(block + 1) + block->length;
}

bool lapse_buffer_open_entry(enum lapse_entry_type type, size_t bytes)
{
    struct lapse_block *block = state->definitions;
    if (!block || sizeof *block + block->length + ENTRY_HEADER_BYTES + bytes > state->port.block_bytes) {
        if (state->event_slots <= LAPSE_MIN_EVENT_SLOTS)
            return false;
        state->event_slots--;
        send_new_definitions();
        state->definitions = block = take_slot(LAPSE_BLOCK_DEFINITIONS, block);
    }
    *end_of(block) = (uint8_t)type;
    state->at = end_of(block) + ENTRY_HEADER_BYTES;
    return true;
}

void lapse_buffer_close_entry(void)
{
    struct lapse_block *block = state->definitions;
    uint8_t *header = end_of(block);
    size_t bytes = (size_t)(state->at - header) - ENTRY_HEADER_BYTES;
    header[1] = (uint8_t)(bytes | 0x80);
    header[2] = (uint8_t)(bytes >> 7);
    block->length += (uint32_t)(ENTRY_HEADER_BYTES + bytes);
    seal(block);
    state->has_new_definitions = true;
    state->at = end_of(state->events);
}

void lapse_buffer_take_events(void)
{
    struct lapse_block *block = take_slot(LAPSE_BLOCK_EVENTS, state->events);
    block->magic = LAPSE_BLOCK_MAGIC;
    block->version = LAPSE_FORMAT_VERSION;
    block->live = 1;
    block->size = (uint32_t)(state->port.block_bytes - sizeof *block);
    block->header_crc = lapse_block_header_crc(block);
    block->first_ticks = state->lane_ticks;
    state->events = block;
    state->at = (uint8_t *)(block + 1);
}

void lapse_buffer_send_events(void)
{
    struct lapse_block *block = state->events;
    send_status();
    block->last_ticks = state->lane_ticks;
    block->flags |= LAPSE_BLOCK_TIMED;
    seal(block);
    send_new_definitions();
    if (block->sequence % EVENT_BLOCKS_PER_REPEAT == EVENT_BLOCKS_PER_REPEAT - 1)
        repeat_definitions();
    send(block);
}

void lapse_buffer_send_definitions(void)
{
    const struct lapse_block *last = state->resent = state->definitions;
    do
        repeat_definitions();
    while (state->resent != last);
}

void lapse_buffer_commit(void)
{
    /* The reader is a debugger that has halted the processor, so only the compiler could put the length first. */
    __atomic_signal_fence(__ATOMIC_RELEASE);
    state->events->length = (uint32_t)(state->at - (uint8_t *)(state->events + 1));
    if ((uint32_t)status()->dropped_events != state->dropped) {
        status()->dropped_events = state->dropped;
        seal(state->port.buffer);
    }
}
