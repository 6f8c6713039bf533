/* Writes records. Room is made beforehand for the longest that each could be.
 * No block is marked complete, as checkpoints restate only scopes: ranges and counters would need tables. */
#include "runtime/embedded/lane.h"

#include "runtime/embedded/buffer.h"

enum {
    CHECKPOINT_BYTES = 1 + LAPSE_MAX_NUMBER_BYTES + 2,
    SWITCH_BYTES = 1 + 1 + 1 + 5 + 1,
    THREAD_BYTES = SWITCH_BYTES + LAPSE_CONTEXT_NAME_BYTES,
    OPEN_SCOPE_BYTES = 1 + LAPSE_MAX_NUMBER_BYTES + 4 + 1,
    STALL_BYTES = 1 + 2 * LAPSE_MAX_NUMBER_BYTES,
    NAME_HEADER_BYTES = 1 + 3,
    END_BYTES = 1 + LAPSE_MAX_NUMBER_BYTES + 2,
#ifdef LAPSE_TIER_HEAP
    RECORD_BYTES = 1 + LAPSE_MAX_NUMBER_BYTES + 4 + 24, /* an interval */
#else
    RECORD_BYTES = 1 + LAPSE_MAX_NUMBER_BYTES + 4 + 8, /* a counter */
#endif
    /* What a new block always holds, with the longest record. Attributes may have the rest. */
    FIXED_BYTES =
        sizeof(struct lapse_block) + CHECKPOINT_BYTES + THREAD_BYTES + SWITCH_BYTES + STALL_BYTES + RECORD_BYTES,
};
_Static_assert(FIXED_BYTES + NAME_HEADER_BYTES + LAPSE_TEXT_BYTES <= 256, "the longest name fits the smallest block");

#define BIT(code) (1U << LAPSE_RECORD_##code)
enum {
    FINISHED_CODES =
        BIT(END) | BIT(MARK) | BIT(SET) | BIT(ADD) | BIT(RANGE_END) | BIT(INTERVAL) | BIT(LOCK) | BIT(RESOURCE),
};

static struct lapse_embedded *const state = &lapse_embedded;

static bool has_room(size_t bytes)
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
    lapse_buffer_put_code(LAPSE_RECORD_THREAD);
    lapse_buffer_put_word(0);
    lapse_buffer_put_word(index + 1);
    lapse_buffer_put_word(context->id);
    lapse_buffer_put_text(context->name, context->is_named_in_block ? 0 : context->name_bytes);
    context->is_named_in_block = true;
    state->lane_context = index;
}

static void switch_to_caller(void)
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
        lapse_buffer_put_code(LAPSE_RECORD_CHECKPOINT);
        lapse_buffer_put_number(state->finished);
        lapse_buffer_put_word(depth);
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
            lapse_buffer_put_code(LAPSE_RECORD_OPEN_SCOPE);
            lapse_buffer_put_number(state->lane_ticks - scope->begin_ticks);
            lapse_buffer_put_word(scope->label);
            lapse_buffer_put_word(0);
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

void lapse_lane_turn(size_t room_bytes)
{
    lapse_embedded_read_clock();
    uint64_t start_ticks = state->now_ticks;
    lapse_buffer_send_events();
    lapse_lane_open_block(room_bytes);
    lapse_buffer_put_code(LAPSE_RECORD_STALL);
    lapse_buffer_put_number(advance());
    lapse_buffer_put_number(state->lane_ticks - start_ticks);
}

void lapse_lane_record(enum lapse_record_kind code, const struct lapse_event *note, uint32_t value,
                       struct lapse_open_scope *scope)
{
    /* An end asks for less than a begin did, so the block seldom turns inside the innermost scope. */
    size_t bytes = code == LAPSE_RECORD_END ? END_BYTES : RECORD_BYTES;
    size_t name_bytes = 0;
    size_t attribute_room = state->port.block_bytes - FIXED_BYTES;
    if (note) {
        if (note->name) {
            name_bytes = lapse_embedded_fit(note->name, note->name_bytes);
            bytes += NAME_HEADER_BYTES + name_bytes;
            attribute_room -= NAME_HEADER_BYTES + name_bytes;
        }
        bytes += lapse_lane_attributes(note, attribute_room, false);
    }
    if (!has_room(bytes + (state->lane_context != state->context ? THREAD_BYTES : 0)))
        lapse_lane_turn(bytes);
    switch_to_caller();

    const uint8_t *attributes = state->at;
    if (note) {
        if (note->name) {
            lapse_buffer_put_code(LAPSE_RECORD_NAME);
            lapse_buffer_put_text(note->name, name_bytes);
        }
        (void)lapse_lane_attributes(note, attribute_room, true);
    }
    uint64_t dt = advance();
    if (scope) {
        scope->begin_ticks = state->lane_ticks;
        scope->attributes = attributes;
        scope->attribute_bytes = (uint16_t)(state->at - attributes);
    }
    lapse_buffer_put_code(code);
    lapse_buffer_put_number(dt);
    lapse_buffer_put_word(value);
    state->finished += (uint32_t)FINISHED_CODES >> code & 1;
    state->has_new_events = true;
}

void lapse_lane_rename(unsigned context)
{
    if (!has_room(THREAD_BYTES))
        lapse_lane_turn(0);
    state->contexts[context].is_named_in_block = false;
    put_thread(context);
    state->has_new_events = true;
}
