/* Scopes of every kind. Each call tries a fast path, which needs no stack frame and calls nothing, and otherwise starts
 * again on a slow one that copes with anything. */
#include "runtime/record/events/attributes.h"

LAPSE_INLINE bool can_begin_fast(const struct lapse_lane *lane, lapse_label label)
{
    return LAPSE_LIKELY(lane_can_start_fast(lane) && label_is_short(label) && lane->stack.top != lane->stack.ceiling);
}

/* Fills in the frame above the top one, for a scope whose attributes end at `out`. */
LAPSE_INLINE struct lapse_frame *prepare_frame(struct lapse_lane *lane, const uint8_t *out, uint32_t label,
                                               uint64_t tag)
{
    struct lapse_frame *frame = lane->stack.top + 1;
    struct lapse_extent attributes = writer_pending(&lane->writer, out);
    frame->tag = tag;
    frame->label = label;
    frame->flags = attributes.bytes ? LAPSE_FRAME_HAS_ATTRIBUTES : 0;
    if (attributes.bytes)
        frame->attributes = attributes;
    return frame;
}

/* Makes that frame the top one, at the lane's time, and writes its record. */
LAPSE_INLINE void put_begin(struct lapse_lane *lane, struct lapse_frame *frame, uint8_t *out, uint32_t label,
                            uint64_t tag, uint64_t dt)
{
    struct lapse_writer *writer = &lane->writer;
    struct lapse_block *block = writer->block;
    frame->ticks = writer->ticks;
    lane->stack.top = frame;
    if (tag_kind(tag) == LAPSE_TAG_TURN)
        WRITER_PUT(writer, out, LAPSE_RECORD_NEAR_SPAN_ENTER, dt, lapse_wire_number(label),
                   writer_id_step(writer, slot_recorded_id(tag_value(tag))));
    else if (LAPSE_LIKELY(dt < LAPSE_SHORT_SCOPE_TICKS && label_is_short(label)))
        writer_commit_in(writer, block, lapse_put_short_begin(out, dt, label));
    else
        WRITER_PUT(writer, out, LAPSE_RECORD_BEGIN, dt, lapse_wire_number(label));
}

/* `kind` is the tag's, given apart so that it is a constant. The frame is filled first, so that little follows the
 * reading of the clock. */
LAPSE_INLINE bool begin_fast_at(struct lapse_lane *lane, uint8_t *out, lapse_label label, uint64_t kind, uint64_t value)
{
    struct lapse_frame *frame = prepare_frame(lane, out, label, kind | value);
    uint64_t dt;
    if (!writer_advance_fast(&lane->writer, LAPSE_SHORT_SCOPE_TICKS, &dt))
        return false;
    put_begin(lane, frame, out, label, kind == LAPSE_TAG_TURN ? kind | value : kind, dt);
    return true;
}

LAPSE_INLINE bool begin_fast(struct lapse_lane *lane, lapse_label label, uint64_t kind, uint64_t value)
{
    return can_begin_fast(lane, label) && begin_fast_at(lane, writer_next(&lane->writer), label, kind, value);
}

LAPSE_INLINE void put_end(struct lapse_writer *writer, uint64_t dt, uint64_t position)
{
    struct lapse_block *block = writer->block;
    uint8_t *out = writer_next(writer);
    if (LAPSE_LIKELY(dt < LAPSE_SHORT_SCOPE_TICKS && !position)) {
        writer->finished++;
        writer_commit_in(writer, block, lapse_put_short_end(out, dt));
    } else {
        WRITER_PUT(writer, out, LAPSE_RECORD_END, dt, lapse_wire_number(position));
    }
}

/* The end of the innermost scope, if nothing is unusual. */
LAPSE_INLINE bool end_fast(struct lapse_lane *lane, uint64_t tag)
{
    struct lapse_frame *top = lane->stack.top;
    uint64_t dt;
    if (!lane_can_end_fast(lane) || LAPSE_UNLIKELY(top->tag != tag) ||
        !writer_advance_fast(&lane->writer, LAPSE_SHORT_SCOPE_TICKS, &dt))
        return false;
    lane->stack.top = top - 1;
    put_end(&lane->writer, dt, 0);
    return true;
}

/* Adds a frame, which is hidden if its begin is not written; a NULL event asks for that. Returns false past the limit
 * of depth. */
static bool add_frame(struct lapse_lane *lane, const struct lapse_event *event, const struct lapse_event_name *name,
                      uint64_t tag)
{
    struct lapse_scope_stack *stack = &lane->stack;
    if (stack->excess_count || (stack->top == stack->ceiling && !lapse_scope_stack_grow(stack))) {
        if (event && lane_wants(lane, name->label))
            lapse_state_drop();
        /* A token scope gets no token instead, and so no end. */
        stack->excess_count += tag_kind(tag) != LAPSE_TAG_TOKEN;
        lapse_lane_set_limits(lane);
        return false;
    }
    uint32_t flags = event && lapse_lane_open_capture(lane, name->label) ? LAPSE_FRAME_CAPTURES : 0;
    if (event && lapse_lane_admits(lane, name->label)) {
        uint32_t label = name->label & LAPSE_LABEL_ID;
        uint8_t *out = put_attributes(lane, event, name);
        struct lapse_frame *frame = prepare_frame(lane, out, label, tag);
        put_begin(lane, frame, out, label, tag, lane_advance(lane));
    } else {
        *++stack->top = (struct lapse_frame){ .tag = tag };
        stack->hidden_count++;
        flags |= LAPSE_FRAME_HIDDEN;
    }
    stack->top->flags |= flags;
    stack->top->tag |= flags ? LAPSE_TAG_SLOW : 0;
    return true;
}

/* Returns the token, or for a push its level. A token scope gets the value of its tag here. */
LAPSE_NOINLINE static uint64_t begin_any(struct lapse_lane *taken, const struct lapse_event *event,
                                         const struct lapse_event_name *name, uint64_t tag)
{
    struct lapse_lane *lane = lane_can_start_fast(taken) ? taken : lapse_lane_enter(taken);
    if (!lane) {
        if (event)
            lapse_lane_drop(NULL, name->label);
        return 0;
    }
    uint64_t kind = tag_kind(tag), result = 0;
    if (kind == LAPSE_TAG_TOKEN)
        result = tag = ++lane->stack.last_token;
    else if (kind == LAPSE_TAG_PUSH)
        result = lane->stack.levels[tag_value(tag)]++;
    if (!add_frame(lane, event, name, tag) && kind == LAPSE_TAG_TOKEN)
        result = 0;
    lane_close(lane);
    return result;
}

LAPSE_NOINLINE static uint64_t begin_label_slowly(struct lapse_lane *taken, lapse_label label, uint64_t tag)
{
    static const struct lapse_event no_attributes;
    return begin_any(taken, &no_attributes, &(struct lapse_event_name){ .label = label }, tag);
}

LAPSE_NOINLINE static uint64_t begin_event(const struct lapse_event *event, uint64_t tag)
{
    struct lapse_event_name name = event ? event_name(event) : (struct lapse_event_name){ 0 };
    return begin_any(lane_take(), event, &name, tag);
}

static void remove_frame(struct lapse_lane *lane, struct lapse_frame *frame, bool is_abandoned, uint64_t now)
{
    struct lapse_writer *writer = &lane->writer;
    if (!(frame->flags & LAPSE_FRAME_HIDDEN)) {
        uint64_t position = lapse_scope_stack_position(&lane->stack, frame);
        uint64_t dt = lane_advance_to(lane, now, false);
        if (is_abandoned)
            WRITER_PUT(writer, writer_next(writer), LAPSE_RECORD_ABANDON, dt, lapse_wire_number(position));
        else
            put_end(writer, dt, position);
    }
    if (frame->flags & LAPSE_FRAME_CAPTURES)
        lapse_lane_close_capture(lane);
    lapse_scope_stack_remove(&lane->stack, frame);
}

/* Token scopes above one that ends were jumped over, and will never end. */
static void abandon_above(struct lapse_lane *lane, const struct lapse_frame *ending, uint64_t now)
{
    for (struct lapse_frame *frame = lane->stack.top; frame > ending; frame--) {
        if (tag_kind(frame->tag) != LAPSE_TAG_TOKEN)
            continue;
        remove_frame(lane, frame, true, now);
        if (lane->writer.block)
            lapse_lane_make_room(lane);
    }
}

/* Returns the level for a pop, or -1 if nothing matches. */
LAPSE_NOINLINE static int end_slowly(struct lapse_lane *taken, uint64_t tag)
{
    struct lapse_lane *lane = lapse_lane_enter(taken);
    if (!lane)
        return 0;
    struct lapse_scope_stack *stack = &lane->stack;
    uint64_t now = writer_now(&lane->writer), kind = tag_kind(tag);
    uint32_t *pushes =
        kind == LAPSE_TAG_PUSH && tag_value(tag) < LAPSE_MAX_DOMAINS ? &stack->levels[tag_value(tag)] : NULL;
    int level = !pushes ? 0 : *pushes ? (int)--*pushes : -1;
    struct lapse_frame *frame = NULL;
    if (level >= 0 && kind != LAPSE_TAG_TOKEN && stack->excess_count) {
        stack->excess_count--;
        lapse_lane_set_limits(lane);
    } else if (level >= 0 && (frame = lapse_scope_stack_find(stack, tag))) {
        if (kind == LAPSE_TAG_TOKEN)
            abandon_above(lane, frame, now);
        remove_frame(lane, frame, false, now);
    } else if (lane_is_recording(lane)) {
        lane->writer.mistakes |=
            1U << (kind == LAPSE_TAG_TURN ? LAPSE_MISTAKE_SPAN_MISUSE : LAPSE_MISTAKE_UNMATCHED_END);
    }
    lapse_lane_leave(lane);
    return level;
}

/* Returns true only if the end is the lane's last record. */
LAPSE_INLINE bool end(uint64_t tag)
{
    struct lapse_lane *lane = lane_take();
    bool is_fast = end_fast(lane, tag);
    if (LAPSE_LIKELY(is_fast))
        lane_give_back(lane);
    else
        end_slowly(lane, tag);
    return is_fast;
}

/* Scopes that are ended by token. */

LAPSE_INLINE uint64_t begin_token(lapse_label label)
{
    struct lapse_lane *lane = lane_take();
    uint64_t token = lane->stack.last_token + 1;
    if (LAPSE_UNLIKELY(!begin_fast(lane, label, LAPSE_TAG_TOKEN, token)))
        return begin_label_slowly(lane, label, LAPSE_TAG_TOKEN);
    lane->stack.last_token = token;
    lane_give_back(lane);
    return token;
}

uint64_t lapse_record_scope_begin(lapse_label label)
{
    return begin_token(label);
}

uint64_t lapse_record_scope_begin_event(const struct lapse_event *event)
{
    return begin_event(event, LAPSE_TAG_TOKEN);
}

LAPSE_NOINLINE static uint64_t begin_any_named(lapse_label site, const char *name, size_t name_bytes)
{
    lapse_label label = site && name ? label_find_run_time(site, name, name_bytes) : 0;
    if (LAPSE_LIKELY(label))
        return begin_token(label);
    return begin_event(&(struct lapse_event){ .label = site, .name = name, .name_bytes = name_bytes }, LAPSE_TAG_TOKEN);
}

uint64_t lapse_record_scope_begin_named(lapse_label site, const char *name, size_t name_bytes)
{
    lapse_label label = label_find_in_one_probe(site, name, name_bytes);
    return LAPSE_LIKELY(label) ? begin_token(label) : begin_any_named(site, name, name_bytes);
}

void lapse_record_scope_end(uint64_t token)
{
    if (LAPSE_LIKELY(token))
        end(token);
}

/* With tag 0, it is the innermost scope. */
static void amend(uint64_t tag, const struct lapse_field *fields, size_t count)
{
    struct lapse_lane *lane = lapse_lane_enter(lane_take());
    if (!lane)
        return;
    struct lapse_frame *frame = tag ? lapse_scope_stack_find(&lane->stack, tag) : lane->stack.top;
    if (frame && frame > lane->stack.frames && !(frame->flags & LAPSE_FRAME_HIDDEN) && lapse_lane_make_room(lane)) {
        struct lapse_event changes = { .fields = fields, .field_count = count };
        PUT_EVENT(lane, &changes, NULL, LAPSE_RECORD_AMEND,
                  lapse_wire_number(lapse_scope_stack_position(&lane->stack, frame)));
        frame->flags |= LAPSE_FRAME_AMENDED;
    }
    lane_close(lane);
}

void lapse_record_scope_amend(uint64_t token, const struct lapse_field *fields, size_t count)
{
    amend(token, fields, count);
}

/* Scopes that are ended by name. */

static uint64_t keyed_tag(const struct lapse_event *event)
{
    struct lapse_name_key key = name_key(event->label, event->name, event->name ? event->name_bytes : 0);
    return LAPSE_TAG_KEYED | name_hash(&key) >> 4;
}

void lapse_record_keyed_begin(const struct lapse_event *event)
{
    begin_event(event, keyed_tag(event));
}

void lapse_record_keyed_end(const struct lapse_event *event)
{
    end(keyed_tag(event));
}

/* Scopes that are ended by domain. */

LAPSE_INLINE int finish_push(struct lapse_lane *lane, uint32_t domain)
{
    uint32_t level = lane->stack.levels[domain]++;
    lane_give_back(lane);
    return (int)level;
}

LAPSE_INLINE int push(uint32_t domain, lapse_label label)
{
    struct lapse_lane *lane = lane_take();
    if (LAPSE_UNLIKELY(!begin_fast(lane, label, LAPSE_TAG_PUSH, domain)))
        return (int)begin_label_slowly(lane, label, LAPSE_TAG_PUSH | domain);
    return finish_push(lane, domain);
}

int lapse_record_push(uint32_t domain, lapse_label label)
{
    return push(domain, label);
}

LAPSE_NOINLINE static int push_styled_slowly(uint32_t domain, lapse_label label, struct lapse_style style,
                                             struct lapse_value payload)
{
    struct lapse_event event = event_of_style(label, style, payload);
    return (int)begin_event(&event, LAPSE_TAG_PUSH | domain);
}

int lapse_record_push_styled(uint32_t domain, lapse_label label, struct lapse_style style, struct lapse_value payload)
{
    const struct lapse_event event = event_of_style(label, style, payload);
    struct lapse_lane *lane = lane_take();
    if (LAPSE_LIKELY(can_begin_fast(lane, label) &&
                     begin_fast_at(lane, put_fixed_attributes(writer_next(&lane->writer), &event), label,
                                   LAPSE_TAG_PUSH, domain)))
        return finish_push(lane, domain);
    lane_give_back(lane);
    return push_styled_slowly(domain, label, style, payload);
}

int lapse_record_push_event(uint32_t domain, const struct lapse_event *event)
{
    bool fits_style = event && has_only_fixed_attributes(event) && !event->has_color == !event->color;
    lapse_label label = fits_style ? event_label(event) : 0;
    if (!label)
        return (int)begin_event(event, LAPSE_TAG_PUSH | domain);
    return lapse_record_push_styled(domain, label, (struct lapse_style){ event->category, event->color },
                                    (struct lapse_value){ .type = event->payload.type, .as = event->payload.as });
}

LAPSE_NOINLINE static int push_any_named(uint32_t domain, lapse_label site, const char *name, size_t name_bytes)
{
    lapse_label label = site && name ? label_find_run_time(site, name, name_bytes) : 0;
    if (LAPSE_LIKELY(label))
        return push(domain, label);
    return (int)begin_event(&(struct lapse_event){ .label = site, .name = name, .name_bytes = name_bytes },
                            LAPSE_TAG_PUSH | domain);
}

int lapse_record_push_named(uint32_t domain, lapse_label site, const char *name, size_t name_bytes)
{
    lapse_label label = label_find_in_one_probe(site, name, name_bytes);
    return LAPSE_LIKELY(label) ? push(domain, label) : push_any_named(domain, site, name, name_bytes);
}

int lapse_record_pop(uint32_t domain)
{
    struct lapse_lane *lane = lane_take();
    if (LAPSE_UNLIKELY(!end_fast(lane, LAPSE_TAG_PUSH | domain)))
        return end_slowly(lane, LAPSE_TAG_PUSH | domain);
    uint32_t level = --lane->stack.levels[domain];
    lane_give_back(lane);
    return (int)level;
}

void lapse_record_push_amend(uint32_t domain, const struct lapse_field *fields, size_t count)
{
    if (count)
        amend(LAPSE_TAG_PUSH | domain, fields, count);
}

/* Turns of spans. */

void lapse_record_span_enter(uint64_t id, lapse_label label)
{
    struct lapse_lane *lane = lane_take();
    if (LAPSE_LIKELY(begin_fast(lane, label, LAPSE_TAG_TURN, id)))
        lane_give_back(lane);
    else
        begin_label_slowly(lane, label, LAPSE_TAG_TURN | id);
}

void lapse_record_span_enter_at_once(uint64_t id, lapse_label label)
{
    struct lapse_lane *lane = lane_take();
    /* A span whose creation was not written has left no time to take. */
    if (LAPSE_UNLIKELY(!slot_recorded_id(id) || !can_begin_fast(lane, label))) {
        begin_label_slowly(lane, label, LAPSE_TAG_TURN | id);
        return;
    }
    uint8_t *out = writer_next(&lane->writer);
    put_begin(lane, prepare_frame(lane, out, label, LAPSE_TAG_TURN | id), out, label, LAPSE_TAG_TURN | id, 0);
    lane_give_back(lane);
}

bool lapse_record_span_exit(uint64_t id)
{
    return end(LAPSE_TAG_TURN | id);
}
