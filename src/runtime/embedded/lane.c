/* Writes records. Room is made beforehand for the longest that each could be.
 * A block's checkpoint restates only the open scopes, since ranges and counters would need tables. So no block carries
 * the flag that says that its checkpoint is complete. */
#include "runtime/embedded/lane.h"

#include "runtime/embedded/buffer.h"

#define CHECKPOINT_BYTES LAPSE_MOST_BYTES(CHECKPOINT, 0, UINT64_MAX, LAPSE_MAX_OPEN_SCOPES)
#define SWITCH_BYTES LAPSE_MOST_BYTES(THREAD, 0, LAPSE_MAX_CONTEXTS, UINT32_MAX, LAPSE_CONTEXT_NAME_BYTES)
#define THREAD_BYTES (SWITCH_BYTES + LAPSE_CONTEXT_NAME_BYTES)
#define OPEN_SCOPE_BYTES LAPSE_MOST_BYTES(OPEN_SCOPE, 0, UINT64_MAX, LAPSE_MAX_LABELS, 0)
#define STALL_BYTES LAPSE_MOST_BYTES(STALL, UINT64_MAX, UINT64_MAX)
#define NAME_HEADER_BYTES LAPSE_MOST_BYTES(NAME, 0, LAPSE_TEXT_BYTES)
#define END_BYTES LAPSE_MOST_BYTES(END, UINT64_MAX, LAPSE_MAX_OPEN_SCOPES)

/* The tier's longest event. */
#ifdef LAPSE_TIER_HEAP
#define RECORD_BYTES LAPSE_MOST_BYTES(INTERVAL, UINT64_MAX, LAPSE_MAX_LABELS, LAPSE_MAX_LABELS, UINT64_MAX, UINT64_MAX)
#else
#define RECORD_BYTES LAPSE_MOST_BYTES(SET, UINT64_MAX, LAPSE_MAX_LABELS, UINT64_MAX)
#endif

/* What a new block always holds, with the longest event. Attributes may have the rest, which even in the smallest block
 * is enough for the longest name. */
#define FIXED_BYTES \
    (sizeof(struct lapse_block) + CHECKPOINT_BYTES + THREAD_BYTES + SWITCH_BYTES + STALL_BYTES + RECORD_BYTES)

/* A bit for each coded kind that finishes an event. All of those are below 32. */
#define FINISHING_BIT(name, number, meaning, flags, ...) | (((flags)&LAPSE_FINISHES ? 1U : 0U) << (number) % 32)
#define FINISHING_KINDS (0 LAPSE_CODED_KINDS(FINISHING_BIT))

static struct lapse_embedded *const state = &lapse_embedded;

LAPSE_INLINE bool has_room(size_t bytes)
{
    return (size_t)(state->at - (uint8_t *)state->events) + bytes <= state->port.block_bytes;
}

/* Moves the lane's time to the present, and returns the step. */
static uint64_t advance(void)
{
    uint64_t before = state->lane_ticks;
    lapse_embedded_read_clock();
    state->lane_ticks = state->now_ticks;
    return state->lane_ticks - before;
}

/* An empty name keeps the one that the block has already given. */
static void put_thread(unsigned index)
{
    struct lapse_context *context = &state->contexts[index];
    struct lapse_wire_value name = { .number = context->is_named_in_block ? 0 : context->name_bytes,
                                     .text = context->name };
    LAPSE_BUFFER_PUT(LAPSE_RECORD_THREAD, 0, lapse_wire_number(index + 1), lapse_wire_number(context->id), name);
    context->is_named_in_block = true;
    state->lane_context = index;
}

LAPSE_INLINE void switch_to_caller(void)
{
    if (state->lane_context != state->context)
        put_thread(state->context);
}

/* Restates a context's scopes, outermost first, while `room_bytes` stay free. */
static void restate(unsigned context, size_t room_bytes)
{
    struct lapse_open_scope *end = state->scopes + state->scope_count;
    uint32_t depth = 0;
    for (const struct lapse_open_scope *scope = state->scopes; scope < end; scope++)
        depth += scope->context == context && scope->label;
    bool is_caller = context == state->context;
    if (!depth && !is_caller)
        return;

    bool fits = is_caller || has_room(room_bytes + CHECKPOINT_BYTES + THREAD_BYTES);
    if (fits) {
        LAPSE_BUFFER_PUT(LAPSE_RECORD_CHECKPOINT, 0, lapse_wire_number(state->finished), lapse_wire_number(depth));
        put_thread(context);
    }
    for (struct lapse_open_scope *scope = state->scopes; scope < end; scope++) {
        if (scope->context != context || !scope->label)
            continue;
        const uint8_t *attributes = scope->attributes;
        fits = fits && (attributes || !scope->attribute_bytes) &&
               has_room(room_bytes + scope->attribute_bytes + OPEN_SCOPE_BYTES);
        scope->attributes = fits ? state->at : NULL;
        if (fits) {
            lapse_buffer_put_bytes(attributes, scope->attribute_bytes);
            LAPSE_BUFFER_PUT(LAPSE_RECORD_OPEN_SCOPE, 0, lapse_wire_number(state->lane_ticks - scope->begin_ticks),
                             lapse_wire_number(scope->label), lapse_wire_number(0));
        }
    }
}

void lapse_lane_open_block(size_t room_bytes)
{
    /* However much is open, a quarter of each block is for events. */
    if (room_bytes < state->port.block_bytes / 4)
        room_bytes = state->port.block_bytes / 4;
    room_bytes += SWITCH_BYTES + STALL_BYTES;

    lapse_buffer_take_events();
    for (unsigned i = 0; i < state->context_count; i++)
        state->contexts[i].is_named_in_block = false;
    restate(state->context, room_bytes);
    for (unsigned i = 0; i < state->context_count; i++)
        if (i != state->context)
            restate(i, room_bytes);
    switch_to_caller();
    state->has_new_events = false;
}

void lapse_lane_next_block(size_t room_bytes)
{
    lapse_embedded_read_clock();
    uint64_t start_ticks = state->now_ticks;
    lapse_buffer_send_events();
    lapse_lane_open_block(room_bytes);
    uint64_t dt = advance();
    LAPSE_BUFFER_PUT(LAPSE_RECORD_STALL, dt, lapse_wire_number(state->lane_ticks - start_ticks));
}

/* Makes room, writes the attributes, and returns the record's `dt`. */
LAPSE_INLINE uint64_t prepare(enum lapse_record_kind kind, const struct lapse_event *event,
                              struct lapse_open_scope *scope)
{
    /* An end needs less room than its begin reserved, so a block is seldom sent in the innermost scope's time. */
    size_t bytes = kind == LAPSE_RECORD_END ? END_BYTES : RECORD_BYTES;
    size_t name_bytes = 0;
    size_t attribute_room = state->port.block_bytes - FIXED_BYTES;
    if (event) {
        if (event->name) {
            name_bytes = lapse_embedded_fit(event->name, event->name_bytes);
            bytes += NAME_HEADER_BYTES + name_bytes;
            attribute_room -= NAME_HEADER_BYTES + name_bytes;
        }
        bytes += lapse_lane_attributes(event, attribute_room, false);
    }
    if (!has_room(bytes + (state->lane_context != state->context ? THREAD_BYTES : 0)))
        lapse_lane_next_block(bytes);
    switch_to_caller();

    const uint8_t *attributes = state->at;
    if (event) {
        if (event->name)
            LAPSE_BUFFER_PUT(LAPSE_RECORD_NAME, 0, lapse_wire_text(event->name, name_bytes));
        (void)lapse_lane_attributes(event, attribute_room, true);
    }
    uint64_t dt = advance();
    if (scope) {
        scope->begin_ticks = state->lane_ticks;
        scope->attributes = attributes;
        scope->attribute_bytes = (uint16_t)(state->at - attributes);
    }
    state->has_new_events = true;
    return dt;
}

#ifdef LAPSE_TIER_HEAP
uint64_t lapse_lane_prepare(enum lapse_record_kind kind, const struct lapse_event *event)
{
    return prepare(kind, event, NULL);
}
#endif

void lapse_lane_record(enum lapse_record_kind kind, const struct lapse_event *event, uint32_t value,
                       struct lapse_open_scope *scope)
{
    uint64_t dt = prepare(kind, event, scope);
    lapse_buffer_put_code(kind);
    lapse_buffer_put_number(dt);
    lapse_buffer_put_word(value);
    state->finished += FINISHING_KINDS >> kind & 1;
}

void lapse_lane_rename(unsigned context)
{
    if (!has_room(THREAD_BYTES))
        lapse_lane_next_block(0);
    state->contexts[context].is_named_in_block = false;
    put_thread(context);
    state->has_new_events = true;
}
