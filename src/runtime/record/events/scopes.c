/* Scopes of every kind. Each call tries a fast path of scopes.h, and otherwise starts again on a slow one that copes
 * with anything. */
#include "runtime/record/events/scopes.h"

#include "runtime/record/events/excluded.h"
#include "runtime/record/lane/capture.h"

static const struct lapse_event no_attributes;

LAPSE_INLINE void put_enter(struct lapse_writer *writer, uint8_t *out, uint64_t dt, uint32_t label, uint64_t span)
{
    WRITER_PUT(writer, out, LAPSE_RECORD_NEAR_SPAN_ENTER, dt, lapse_wire_number(label),
               writer_id_step(writer, slot_recorded_id(span)));
}

/* Gives the top frame its time, and writes its record at `offset`. */
static void put_begin(struct lapse_lane *lane, size_t offset, uint64_t now)
{
    struct lapse_writer *writer = &lane->writer;
    struct lapse_frame *frame = lane->stack.top;
    uint8_t *out = writer_content(writer) + offset;
    uint64_t dt = lane_reach(lane, &out, now, LAPSE_MOMENT_AFTER, ~frame->label);
    if (frame->flags & LAPSE_FRAME_HAS_ATTRIBUTES)
        frame->attributes.offset = writer->length;
    frame->ticks = writer->ticks;
    if (dt < LAPSE_SHORT_SCOPE_TICKS && label_is_short(frame->label))
        writer_put_short_begin(writer, (size_t)(out - writer_content(writer)), dt, frame->label);
    else
        WRITER_PUT(writer, out, LAPSE_RECORD_BEGIN, dt, lapse_wire_number(frame->label));
}

LAPSE_HOT LAPSE_NOINLINE static uint64_t begin_after_long_gap(struct lapse_lane *lane, uint64_t result, uint64_t now,
                                                              size_t offset)
{
    put_begin(lane, offset, now);
    lane_close(lane);
    return result;
}

LAPSE_HOT LAPSE_NOINLINE uint64_t lapse_lane_begin_after_gap(struct lapse_lane *lane, uint64_t result, uint64_t now,
                                                             size_t offset)
{
    struct lapse_writer *writer = &lane->writer;
    uint64_t dt = now - writer->ticks;
    if (!writer_is_medium_gap(writer, dt, now))
        return begin_after_long_gap(lane, result, now, offset);
    struct lapse_frame *frame = lane->stack.top;
    frame->ticks = writer->ticks = now;
    writer_put_medium_begin(writer, offset, dt, frame->label);
    lane_give_back(lane);
    return result;
}

LAPSE_INLINE uint64_t reach_end(struct lapse_lane *lane, const struct lapse_frame *frame, uint64_t now)
{
    return lane_reach(lane, &(uint8_t *){ writer_next(&lane->writer) }, now, LAPSE_MOMENT_BEFORE, frame->label);
}

LAPSE_INLINE void put_end(struct lapse_writer *writer, uint64_t dt, uint64_t position)
{
    WRITER_PUT(writer, writer_next(writer), LAPSE_RECORD_END, dt, lapse_wire_number(position));
}

LAPSE_HOT LAPSE_NOINLINE int lapse_lane_end_after_long_gap(struct lapse_lane *lane, int result, uint64_t now)
{
    put_end(&lane->writer, reach_end(lane, lane->stack.top + 1, now), 0);
    lane_close(lane);
    return result;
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
        struct lapse_extent attributes = writer_pending(&lane->writer, out);
        struct lapse_frame *frame = push_frame(lane, label, tag, attributes.bytes);
        if (held_is_wanted(lane, name->text)) {
            lapse_held_put_scope(lane, out);
        } else if (tag_kind(tag) == LAPSE_TAG_TURN) {
            uint64_t dt = lane_reach_now(lane, &out, label);
            frame->attributes.offset = lane->writer.length;
            put_enter(&lane->writer, out, dt, label, tag_value(tag));
            frame->ticks = lane->writer.ticks;
        } else {
            put_begin(lane, attributes.offset + attributes.bytes, writer_now(&lane->writer));
        }
    } else {
        *++stack->top = (struct lapse_frame){ .tag = tag };
        stack->hidden_count++;
        flags |= LAPSE_FRAME_HIDDEN;
    }
    stack->top->flags |= flags;
    stack->top->tag |= flags ? LAPSE_TAG_SLOW : 0;
    return true;
}

bool lapse_lane_add_frame(struct lapse_lane *lane, lapse_label label, uint64_t tag)
{
    struct lapse_event_name name = label_name(label);
    return add_frame(lane, &no_attributes, &name, tag);
}

/* Returns the token, or for a push its level. A token scope that has no anchor gets a number here. */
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
        result = tag = tag ? tag : ++lane->stack.last_token;
    else if (kind == LAPSE_TAG_PUSH)
        result = lane->stack.levels[tag_value(tag)]++;
    if (!add_frame(lane, event, name, tag) && kind == LAPSE_TAG_TOKEN)
        result = 0;
    lane_close(lane);
    return result;
}

LAPSE_NOINLINE static uint64_t begin_label(struct lapse_lane *taken, lapse_label label, uint64_t tag)
{
    struct lapse_event_name name = label_name(label);
    return begin_any(taken, &no_attributes, &name, tag);
}

LAPSE_NOINLINE static uint64_t begin_held_or_any(struct lapse_lane *taken, lapse_label label, uint64_t tag)
{
    if (!label_is_short(label) || !can_hold_fast(taken) || tag_kind(tag) == LAPSE_TAG_TURN)
        return begin_label(taken, label, tag);
    tag = tag ? tag : ++taken->stack.last_token;
    return hold_fast(taken, label, tag, tag);
}

LAPSE_NOINLINE static int push_held_or_any(struct lapse_lane *taken, lapse_label label, uint32_t domain)
{
    if (!label_is_short(label) || !can_hold_fast(taken))
        return (int)begin_label(taken, label, LAPSE_TAG_PUSH | domain);
    return (int)hold_fast(taken, label, LAPSE_TAG_PUSH | domain, taken->stack.levels[domain]++);
}

LAPSE_NOINLINE uint64_t lapse_lane_begin_slowly(struct lapse_lane *taken, lapse_label label, uint64_t tag)
{
    if (!tag || !can_hide_fast(taken, label))
        return begin_held_or_any(taken, label, tag);
    hide_fast(taken, tag);
    return tag;
}

LAPSE_NOINLINE int lapse_lane_push_slowly(struct lapse_lane *taken, lapse_label label, uint32_t domain)
{
    if (!can_hide_fast(taken, label))
        return push_held_or_any(taken, label, domain);
    int level = (int)taken->stack.levels[domain]++;
    hide_fast(taken, LAPSE_TAG_PUSH | domain);
    return level;
}

LAPSE_NOINLINE static uint64_t begin_event(const struct lapse_event *event, uint64_t tag)
{
    struct lapse_event_name name = event ? event_name(event) : (struct lapse_event_name){ 0 };
    return begin_any(lane_take(), event, &name, tag);
}

static void remove_frame(struct lapse_lane *lane, struct lapse_frame *frame, bool is_abandoned, uint64_t now)
{
    struct lapse_writer *writer = &lane->writer;
    uint64_t position = frame->flags & LAPSE_FRAME_HIDDEN ? 0 : lapse_scope_stack_position(&lane->stack, frame);
    bool is_unwritten = frame->flags & LAPSE_FRAME_HIDDEN ||
                        (held_is_any(lane) && !position && !is_abandoned && lapse_held_take_back(lane, 0, now));
    if (!is_unwritten) {
        uint64_t dt = reach_end(lane, frame, now);
        if (is_abandoned)
            WRITER_PUT(writer, writer_next(writer), LAPSE_RECORD_ABANDON, dt, lapse_wire_number(position));
        else if (dt < LAPSE_SHORT_SCOPE_TICKS && !position)
            writer_put_short_end(writer, writer->length, dt);
        else
            put_end(writer, dt, position);
    }
    if (frame->flags & LAPSE_FRAME_CAPTURES)
        lapse_lane_close_capture(lane);
    lapse_scope_stack_remove(&lane->stack, frame);
}

void lapse_lane_leave_frame(struct lapse_lane *lane, struct lapse_frame *frame, uint64_t now)
{
    remove_frame(lane, frame, !anchor_is_function(frame->tag), now);
    if (lane->writer.block)
        lapse_lane_make_room(lane);
}

/* A token scope above one that ends was jumped over and will never end, unless it is only suspended. */
static void abandon_above(struct lapse_lane *lane, const struct lapse_frame *ending, uintptr_t stack_pointer,
                          uint64_t now)
{
    for (struct lapse_frame *frame = lane->stack.top; frame > ending; frame--)
        if (tag_kind(frame->tag) == LAPSE_TAG_TOKEN &&
            !lapse_anchor_may_resume(tag_value(frame->tag), tag_value(ending->tag), stack_pointer,
                                     lane->thread.is_main))
            lapse_lane_leave_frame(lane, frame, now);
}

/* Comes before a begin, so that the new scope is no child of one that a jump has left. */
static void abandon_skipped(struct lapse_scope_home home)
{
    struct lapse_lane *lane = lane_take();
    if (!lane->stack.top || !anchor_is_skipped(lane->stack.top->tag & ~LAPSE_TAG_SLOW, home)) {
        lane_give_back(lane);
    } else if ((lane = lapse_lane_enter(lane))) {
        while (lane->stack.top > lane->stack.frames &&
               anchor_is_skipped(lane->stack.top->tag & ~LAPSE_TAG_SLOW, home) &&
               (!lane->writer.block || lapse_lane_make_room(lane)))
            lapse_lane_leave_frame(lane, lane->stack.top, writer_now(&lane->writer));
        lapse_lane_leave(lane);
    }
}

LAPSE_NOINLINE static int end_any(struct lapse_lane *taken, uint64_t tag)
{
    if (!tag)
        lane_give_back(taken);
    struct lapse_lane *lane = tag ? lapse_lane_enter(taken) : NULL;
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
            abandon_above(lane, frame, (uintptr_t)__builtin_dwarf_cfa(), now);
        remove_frame(lane, frame, false, now);
    } else if (lane_is_recording(lane)) {
        lane->writer.mistakes |=
            1U << (kind == LAPSE_TAG_TURN ? LAPSE_MISTAKE_SPAN_MISUSE : LAPSE_MISTAKE_UNMATCHED_END);
    }
    lapse_lane_leave(lane);
    return level;
}

LAPSE_NOINLINE static int end_held_or_any(struct lapse_lane *taken, uint64_t tag)
{
    if (!held_can_be_fast(taken) || taken->stack.top->tag != tag || !lapse_held_take_back_top(taken))
        return end_any(taken, tag);
    int level = tag_kind(tag) == LAPSE_TAG_PUSH ? (int)--taken->stack.levels[tag_value(tag)] : 0;
    lane_give_back(taken);
    return level;
}

LAPSE_NOINLINE void lapse_lane_end_slowly(struct lapse_lane *taken, uint64_t tag)
{
    if (can_end_hidden_fast(taken, tag))
        end_hidden_fast(taken);
    else
        end_held_or_any(taken, tag);
}

LAPSE_NOINLINE int lapse_lane_pop_slowly(struct lapse_lane *taken, uint32_t domain)
{
    if (!can_end_hidden_fast(taken, LAPSE_TAG_PUSH | domain))
        return end_held_or_any(taken, LAPSE_TAG_PUSH | domain);
    int level = (int)--taken->stack.levels[domain];
    end_hidden_fast(taken);
    return level;
}

/* Returns true only if the end is the lane's last record. */
LAPSE_INLINE bool end(uint64_t tag)
{
    struct lapse_lane *lane = lane_take();
    return LAPSE_LIKELY(can_end_fast(lane, tag)) ? end_fast(lane, lane->writer.length, true)
                                                 : (lapse_lane_end_slowly(lane, tag), false);
}

/* Scopes that are ended by token. */

uint64_t lapse_record_scope_begin(lapse_label label)
{
    struct lapse_lane *lane = lane_take();
    if (LAPSE_UNLIKELY(!label_is_short(label)) || !can_begin_fast(lane))
        return lapse_lane_begin_slowly(lane, label, LAPSE_TAG_TOKEN);
    uint64_t token = ++lane->stack.last_token;
    return begin_fast(lane, lane->writer.length, label, token, 0, token);
}

uint64_t lapse_record_scope_begin_event(const struct lapse_event *event, struct lapse_scope_home home)
{
    LAPSE_ASSERT((uint64_t)home.anchor < LAPSE_TAG_NUMBERED);
    abandon_skipped(home);
    return begin_event(event, home.anchor);
}

LAPSE_NOINLINE static uint64_t begin_anchored_slowly(struct lapse_lane *taken, struct lapse_scope_home home,
                                                     lapse_label label)
{
    if (can_hold_fast(taken) && !anchor_is_skipped(taken->stack.top->tag & ~LAPSE_TAG_SLOW, home))
        return hold_fast(taken, label, home.anchor, home.anchor);
    lane_give_back(taken);
    return lapse_record_scope_begin_event(&(struct lapse_event){ .label = label }, home);
}

LAPSE_HOT LAPSE_NOINLINE uint64_t lapse_lane_begin_at_home(struct lapse_lane *taken, struct lapse_scope_home home,
                                                           lapse_label label)
{
    size_t length = writer_length(&taken->writer);
    if (can_begin_fast(taken) && LAPSE_LIKELY(!anchor_is_skipped(taken->stack.top->tag, home)))
        return begin_fast(taken, length, label, home.anchor, 0, home.anchor);
    return begin_anchored_slowly(taken, home, label);
}

LAPSE_NOINLINE static uint64_t begin_any_named(lapse_label site, const char *name, size_t name_bytes,
                                               struct lapse_scope_home home)
{
    lapse_label label = site && name ? label_find_run_time(site, name, name_bytes) : 0;
    if (LAPSE_LIKELY(label_is_short(label)))
        return home.anchor ? lapse_lane_begin_at_home(lane_take(), home, label) : lapse_record_scope_begin(label);
    if (label_is_ignored(label))
        return 0;
    return lapse_record_scope_begin_event(
        &(struct lapse_event){ .label = site, .name = name, .name_bytes = name_bytes }, home);
}

uint64_t lapse_record_scope_begin_named(lapse_label site, const char *name, size_t name_bytes,
                                        struct lapse_scope_home home)
{
    lapse_label label = label_find_in_one_probe(site, name, name_bytes);
    if (LAPSE_UNLIKELY(!label_is_short(label)))
        return label_is_ignored(label) ? 0 : begin_any_named(site, name, name_bytes, home);
    return LAPSE_LIKELY(home.anchor) ? lapse_lane_begin_at_home(lane_take(), home, label)
                                     : lapse_record_scope_begin(label);
}

void lapse_record_scope_end(uint64_t token)
{
    end(token);
}

/* With tag 0, it is the innermost scope. */
static void amend(uint64_t tag, const struct lapse_event *changes)
{
    struct lapse_lane *lane = lapse_lane_enter(lane_take());
    if (!lane)
        return;
    struct lapse_frame *frame = tag ? lapse_scope_stack_find(&lane->stack, tag) : lane->stack.top;
    if (frame && frame > lane->stack.frames && !(frame->flags & LAPSE_FRAME_HIDDEN) && lapse_lane_make_room(lane)) {
        PUT_EVENT(lane, changes, NULL, LAPSE_RECORD_AMEND,
                  lapse_wire_number(lapse_scope_stack_position(&lane->stack, frame)));
        frame->flags |= LAPSE_FRAME_AMENDED;
    }
    lane_close(lane);
}

void lapse_record_scope_amend(uint64_t token, const struct lapse_field *fields, size_t count)
{
    amend(token, &(struct lapse_event){ .fields = fields, .field_count = count });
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

LAPSE_NOINLINE int lapse_record_push(uint32_t domain, lapse_label label)
{
    return record_push(domain, label);
}

LAPSE_NOINLINE static int push_styled_slowly(uint32_t domain, lapse_label label, struct lapse_style style,
                                             struct lapse_value payload)
{
    if (label_is_ignored(label))
        return lapse_lane_push_slowly(lane_take(), label, domain);
    struct lapse_event event = event_of_style(label, style, payload);
    return (int)begin_event(&event, LAPSE_TAG_PUSH | domain);
}

int lapse_record_push_styled(uint32_t domain, lapse_label label, struct lapse_style style, struct lapse_value payload)
{
    const struct lapse_event event = event_of_style(label, style, payload);
    struct lapse_lane *lane = lane_take();
    if (LAPSE_UNLIKELY(!label_is_short(label)) || !can_begin_fast(lane)) {
        lane_give_back(lane);
        return push_styled_slowly(domain, label, style, payload);
    }
    uint8_t *start = writer_next(&lane->writer);
    uint32_t bytes = (uint32_t)(put_fixed_attributes(start, &event) - start);
    return (int)begin_fast(lane, lane->writer.length, label, LAPSE_TAG_PUSH | domain, bytes,
                           lane->stack.levels[domain]++);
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
        return lapse_record_push(domain, label);
    return (int)begin_event(&(struct lapse_event){ .label = site, .name = name, .name_bytes = name_bytes },
                            LAPSE_TAG_PUSH | domain);
}

int lapse_record_push_named(uint32_t domain, lapse_label site, const char *name, size_t name_bytes)
{
    lapse_label label = label_find_in_one_probe(site, name, name_bytes);
    return LAPSE_LIKELY(label) ? lapse_record_push(domain, label) : push_any_named(domain, site, name, name_bytes);
}

LAPSE_NOINLINE int lapse_record_push_new_string(uint32_t domain, lapse_label site, const char *name)
{
    size_t bytes = strlen(name);
    lapse_label label = site ? label_find_run_time(site, name, bytes) : 0;
    struct lapse_lane *lane = lane_take();
    if (label && lane->stack.top)
        remember_name(lane, name, label);
    lane_give_back(lane);
    return label ? lapse_record_push(domain, label) : push_any_named(domain, site, name, bytes);
}

int lapse_record_pop(uint32_t domain)
{
    return record_pop(domain);
}

void lapse_record_push_amend(uint32_t domain, const struct lapse_event *changes)
{
    if (changes->field_count || changes->category || changes->has_color)
        amend(LAPSE_TAG_PUSH | domain, changes);
}

/* Turns of spans. */

/* With `is_at_once`, it takes the time of the lane's last record. */
LAPSE_INLINE void enter(uint64_t id, lapse_label label, bool is_at_once)
{
    struct lapse_lane *lane = lane_take();
    struct lapse_writer *writer = &lane->writer;
    uint64_t dt = 0;
    if (LAPSE_UNLIKELY(!label_is_plain(label)) || !can_begin_fast(lane) ||
        (!is_at_once && !writer_advance_fast(writer, LAPSE_SHORT_SCOPE_TICKS, &dt))) {
        lapse_lane_begin_slowly(lane, label, LAPSE_TAG_TURN | id);
        return;
    }
    push_frame(lane, label, LAPSE_TAG_TURN | id, 0)->ticks = writer->ticks;
    put_enter(writer, writer_next(writer), dt, label, id);
    lane_give_back(lane);
}

void lapse_record_span_enter(uint64_t id, lapse_label label)
{
    enter(id, label, false);
}

/* A span whose creation was not written has left no time to take. */
void lapse_record_span_enter_at_once(uint64_t id, lapse_label label)
{
    if (LAPSE_LIKELY(slot_recorded_id(id)))
        enter(id, label, true);
    else
        lapse_record_span_enter(id, label);
}

bool lapse_record_span_exit(uint64_t id)
{
    return end(LAPSE_TAG_TURN | id);
}
