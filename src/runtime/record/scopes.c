/* Scopes of every kind, on one stack for each thread. A frame's tag says which end is its own. */
#include "runtime/record/note.h"
#include "runtime/record/slots.h"
#include "runtime/record/threads.h"

LAPSE_INLINE bool can_begin_fast(const struct lapse_lane *lane, lapse_label label)
{
    return LAPSE_LIKELY(lane_is_fast(lane) && label_is_short(label) && lane->top != lane->ceiling);
}

/* A short begin at `out`, after any attributes, unless the last record was long ago. The frame is filled first, so that
 * little follows the reading of the clock. */
LAPSE_INLINE bool put_short_begin(struct lapse_lane *lane, uint8_t *out, lapse_label label, uint64_t tag,
                                  enum lapse_frame_flag kind)
{
    struct lapse_frame *frame = lane->top + 1;
    frame->tag = tag;
    frame->label = label;
    frame->flags = kind;
    frame->kept = out == lane->at ? (struct lapse_kept){ 0 } : lane_keep(lane, out);
    uint64_t now = lapse_os_counter();
    uint64_t dt = now - lane->ticks;
    if (LAPSE_UNLIKELY(dt >= LAPSE_SHORT_SCOPE_TICKS))
        return false;
    lane->ticks = frame->ticks = now;
    lane->top = frame;
    uint32_t record = label << 16 | (uint32_t)dt << 2 | LAPSE_SHORT_BEGIN;
    lane_commit(lane, lapse_put_bytes(out, &record, sizeof record));
    return true;
}

LAPSE_INLINE bool begin_fast(struct lapse_lane *lane, lapse_label label, uint64_t tag, enum lapse_frame_flag kind)
{
    return can_begin_fast(lane, label) && put_short_begin(lane, lane->at, label, tag, kind);
}

LAPSE_INLINE void put_short_end(struct lapse_lane *lane, uint64_t now)
{
    uint16_t record = (uint16_t)((now - lane->ticks) << 2 | LAPSE_SHORT_END);
    lane->ticks = now;
    lane->finished++;
    lane_commit(lane, lapse_put_bytes(lane->at, &record, sizeof record));
}

/* The end of the innermost scope, if nothing is unusual. */
LAPSE_INLINE bool end_fast(struct lapse_lane *lane, uint64_t tag, enum lapse_frame_flag kind)
{
    if (LAPSE_UNLIKELY(!lane_is_fast(lane) || lane->top->tag != tag || lane->top->flags != kind))
        return false;
    uint64_t now = lapse_os_counter();
    if (LAPSE_UNLIKELY(now - lane->ticks >= LAPSE_SHORT_SCOPE_TICKS))
        return false;
    lane->top--;
    put_short_end(lane, now);
    return true;
}

LAPSE_INLINE void put_begin(struct lapse_lane *lane, const struct lapse_event *note, const struct lapse_naming *naming,
                            uint64_t tag, uint32_t flags)
{
    uint8_t *out = note_put(lane, note, naming);
    uint32_t label = naming->label & LAPSE_LABEL_ID;
    struct lapse_frame *frame = lane->top + 1;
    *frame = (struct lapse_frame){ .tag = tag, .label = label, .flags = flags, .kept = lane_keep(lane, out) };
    bool is_turn = (flags & LAPSE_FRAME_KIND) == LAPSE_FRAME_TURN;
    uint64_t now = lapse_os_ticks();
    uint64_t dt = now - lane->ticks;
    if (!is_turn && dt < LAPSE_SHORT_SCOPE_TICKS && label_is_short(label) && !lane->skew_ticks) {
        uint32_t record = label << 16 | (uint32_t)dt << 2 | LAPSE_SHORT_BEGIN;
        out = lapse_put_bytes(out, &record, sizeof record);
        lane->ticks = now;
    } else {
        out = lane_stamp_at(lane, out, is_turn ? LAPSE_RECORD_NEAR_SPAN_ENTER : LAPSE_RECORD_BEGIN, now, true);
        out = lapse_put_number(out, label);
        out = is_turn ? slot_put_id(lane, out, slot_wire_id(tag)) : out;
    }
    frame->ticks = lane->ticks;
    lane->top = frame;
    lane_commit(lane, out);
}

/* Adds a frame, hidden if its begin is not written. A NULL note asks for that. Returns false past the limit of depth.
 */
static bool begin_carefully(struct lapse_lane *lane, const struct lapse_event *note, const struct lapse_naming *naming,
                            uint64_t tag, uint32_t flags)
{
    if (lane->excess_frames || (lane->top == lane->ceiling && !lapse_threads_grow_stack(lane))) {
        if (note && lapse_lane_wants(lane, naming->label))
            lapse_state_drop();
        lane->excess_frames += flags != LAPSE_FRAME_TOKEN;
        lapse_lane_reconsider(lane);
        return false;
    }
    if (note && lapse_lane_trigger(lane, naming->label))
        flags |= LAPSE_FRAME_TRIGGER;
    if (note && lapse_lane_admits(lane, naming->label)) {
        put_begin(lane, note, naming, tag, flags);
    } else {
        *++lane->top = (struct lapse_frame){ .tag = tag, .flags = flags | LAPSE_FRAME_HIDDEN };
        lane->hidden_frames++;
    }
    return true;
}

/* Returns the token, or for a push its level. Token scopes get their tag here. */
LAPSE_INLINE uint64_t begin(struct lapse_lane *lane, const struct lapse_event *note, const struct lapse_naming *naming,
                            uint64_t tag, enum lapse_frame_flag kind)
{
    bool is_usual = lane_is_fast(lane) && note && label_is_plain(naming->label) && lane->top != lane->ceiling;
    if (!is_usual && !(lane = lapse_lane_enter(lane))) {
        if (note && !(naming->label & LAPSE_LABEL_EXCLUDED))
            lapse_state_drop();
        return 0;
    }
    uint64_t result = kind == LAPSE_FRAME_TOKEN ? tag = ++lane->last_token : 0;
    if (kind == LAPSE_FRAME_PUSH)
        result = lane->levels[tag]++;
    if (LAPSE_LIKELY(is_usual))
        put_begin(lane, note, naming, tag, kind);
    else if (!begin_carefully(lane, note, naming, tag, kind) && kind == LAPSE_FRAME_TOKEN)
        result = 0;
    lane_close(lane);
    return result;
}

LAPSE_NOINLINE static uint64_t begin_slowly(struct lapse_lane *taken, lapse_label label, uint64_t tag,
                                            enum lapse_frame_flag kind)
{
    static const struct lapse_event plain;
    return begin(taken, &plain, &(struct lapse_naming){ .label = label }, tag, kind);
}

LAPSE_NOINLINE static uint64_t begin_noted(const struct lapse_event *note, uint64_t tag, enum lapse_frame_flag kind)
{
    struct lapse_naming naming = note ? note_naming(note) : (struct lapse_naming){ 0 };
    return begin(lane_take(), note, &naming, tag, kind);
}

static struct lapse_frame *find_frame(const struct lapse_lane *lane, uint64_t tag, enum lapse_frame_flag kind)
{
    for (struct lapse_frame *frame = lane->top; frame > lane->frames; frame--)
        if (frame->tag == tag && (frame->flags & LAPSE_FRAME_KIND) == kind)
            return frame;
    return NULL;
}

/* As a reader counts, from the top and without hidden frames. */
static uint64_t position_of(const struct lapse_lane *lane, const struct lapse_frame *frame)
{
    uint64_t position = 0;
    while (frame < lane->top)
        position += !((++frame)->flags & LAPSE_FRAME_HIDDEN);
    return position;
}

static void remove_frame(struct lapse_lane *lane, struct lapse_frame *frame, enum lapse_record_kind code, uint64_t now)
{
    uint64_t position = position_of(lane, frame);
    if (frame->flags & LAPSE_FRAME_HIDDEN) {
        lane->hidden_frames--;
    } else if (code == LAPSE_RECORD_END && !position && now - lane->ticks < LAPSE_SHORT_SCOPE_TICKS &&
               !lane->skew_ticks) {
        put_short_end(lane, now);
    } else {
        lane_commit(lane, lapse_put_number(lane_stamp_at(lane, lane->at, code, now, false), position));
        lane->finished += code == LAPSE_RECORD_END;
    }
    if (frame->flags & LAPSE_FRAME_TRIGGER)
        lapse_lane_untrigger(lane);
    memmove(frame, frame + 1, (size_t)(lane->top-- - frame) * sizeof *frame);
}

/* Token scopes above one that ends were jumped over, and will never end. */
static void abandon_above(struct lapse_lane *lane, const struct lapse_frame *ending, uint64_t now)
{
    for (struct lapse_frame *frame = lane->top; frame > ending; frame--) {
        if ((frame->flags & LAPSE_FRAME_KIND) != LAPSE_FRAME_TOKEN)
            continue;
        remove_frame(lane, frame, LAPSE_RECORD_ABANDON, now);
        if (lane->block)
            lapse_lane_make_room(lane);
    }
}

/* Returns the level for a pop, or -1 if nothing matches. */
LAPSE_NOINLINE static int end_slowly(struct lapse_lane *taken, uint64_t tag, enum lapse_frame_flag kind)
{
    struct lapse_lane *lane = lapse_lane_enter(taken);
    if (!lane)
        return 0;
    uint64_t now = lapse_os_ticks();
    bool is_pop = kind == LAPSE_FRAME_PUSH;
    int level = !is_pop ? 0 : lane->levels[tag] ? (int)--lane->levels[tag] : -1;
    struct lapse_frame *frame = NULL;
    if (level >= 0 && kind != LAPSE_FRAME_TOKEN && lane->excess_frames) {
        lane->excess_frames--;
        lapse_lane_reconsider(lane);
    } else if (level >= 0 && (frame = find_frame(lane, tag, kind))) {
        if (kind == LAPSE_FRAME_TOKEN)
            abandon_above(lane, frame, now);
        remove_frame(lane, frame, LAPSE_RECORD_END, now);
    } else if (lapse_lane_wants(lane, 0)) {
        lane->mistakes |= 1U << (kind == LAPSE_FRAME_TURN ? LAPSE_MISTAKE_SPAN_MISUSE : LAPSE_MISTAKE_UNMATCHED_END);
    }
    lapse_lane_leave(lane);
    return level;
}

/* Returns true only if the end is the lane's last record. */
LAPSE_INLINE bool end(uint64_t tag, enum lapse_frame_flag kind)
{
    struct lapse_lane *lane = lane_take();
    bool is_fast = end_fast(lane, tag, kind);
    if (LAPSE_LIKELY(is_fast))
        lane_give_back(lane);
    else
        end_slowly(lane, tag, kind);
    return is_fast;
}

LAPSE_INLINE uint64_t begin_token(lapse_label label)
{
    struct lapse_lane *lane = lane_take();
    uint64_t token = lane->last_token + 1;
    if (LAPSE_UNLIKELY(!begin_fast(lane, label, token, LAPSE_FRAME_TOKEN)))
        return begin_slowly(lane, label, 0, LAPSE_FRAME_TOKEN);
    lane->last_token = token;
    lane_give_back(lane);
    return token;
}

uint64_t lapse_record_scope_begin(lapse_label label)
{
    return begin_token(label);
}

uint64_t lapse_record_scope_begin_event(const struct lapse_event *note)
{
    return begin_noted(note, 0, LAPSE_FRAME_TOKEN);
}

LAPSE_NOINLINE static uint64_t begin_any_named(lapse_label site, const char *name, size_t name_bytes)
{
    lapse_label label = site && name ? label_find_renamed(site, name, name_bytes) : 0;
    if (LAPSE_LIKELY(label))
        return lapse_record_scope_begin(label);
    return lapse_record_scope_begin_event(
        &(struct lapse_event){ .label = site, .name = name, .name_bytes = name_bytes });
}

uint64_t lapse_record_scope_begin_named(lapse_label site, const char *name, size_t name_bytes)
{
    lapse_label label = label_glance(site, name, name_bytes);
    return LAPSE_LIKELY(label) ? begin_token(label) : begin_any_named(site, name, name_bytes);
}

void lapse_record_scope_end(uint64_t token)
{
    if (LAPSE_LIKELY(token))
        end(token, LAPSE_FRAME_TOKEN);
}

/* With kind 0, it is the innermost scope. */
static void amend(uint64_t tag, enum lapse_frame_flag kind, const struct lapse_field *fields, size_t count)
{
    struct lapse_lane *lane = lapse_lane_enter(lane_take());
    if (!lane)
        return;
    struct lapse_frame *frame = kind ? find_frame(lane, tag, kind) : lane->top;
    if (frame && frame > lane->frames && !(frame->flags & LAPSE_FRAME_HIDDEN) && lapse_lane_make_room(lane)) {
        struct lapse_event note = { .fields = fields, .field_count = count };
        uint8_t *out = lane_stamp(lane, note_put(lane, &note, &(struct lapse_naming){ 0 }), LAPSE_RECORD_AMEND);
        lane_commit(lane, lapse_put_number(out, position_of(lane, frame)));
        frame->flags |= LAPSE_FRAME_AMENDED;
    }
    lane_close(lane);
}

void lapse_record_scope_amend(uint64_t token, const struct lapse_field *fields, size_t count)
{
    amend(token, token ? LAPSE_FRAME_TOKEN : 0, fields, count);
}

void lapse_record_push_amend(uint32_t domain, const struct lapse_field *fields, size_t count)
{
    if (count)
        amend(domain, LAPSE_FRAME_PUSH, fields, count);
}

static uint64_t key_tag(const struct lapse_event *note)
{
    struct lapse_name_key key = name_key(note->label, note->name, note->name ? note->name_bytes : 0);
    return name_hash(&key);
}

void lapse_record_keyed_begin(const struct lapse_event *note)
{
    begin_noted(note, key_tag(note), LAPSE_FRAME_KEYED);
}

void lapse_record_keyed_end(const struct lapse_event *note)
{
    end(key_tag(note), LAPSE_FRAME_KEYED);
}

LAPSE_INLINE int count_push(struct lapse_lane *lane, uint32_t domain)
{
    uint32_t level = lane->levels[domain]++;
    lane_give_back(lane);
    return (int)level;
}

LAPSE_INLINE int push(uint32_t domain, lapse_label label)
{
    struct lapse_lane *lane = lane_take();
    if (LAPSE_UNLIKELY(!begin_fast(lane, label, domain, LAPSE_FRAME_PUSH)))
        return (int)begin_slowly(lane, label, domain, LAPSE_FRAME_PUSH);
    return count_push(lane, domain);
}

int lapse_record_push(uint32_t domain, lapse_label label)
{
    return push(domain, label);
}

LAPSE_NOINLINE static int push_painted_slowly(uint32_t domain, lapse_label label, struct lapse_style paint,
                                              struct lapse_value payload)
{
    struct lapse_event note = note_of_paint(label, paint, payload);
    return (int)begin_noted(&note, domain, LAPSE_FRAME_PUSH);
}

int lapse_record_push_styled(uint32_t domain, lapse_label label, struct lapse_style paint, struct lapse_value payload)
{
    const struct lapse_event note = note_of_paint(label, paint, payload);
    struct lapse_lane *lane = lane_take();
    if (LAPSE_LIKELY(can_begin_fast(lane, label) &&
                     put_short_begin(lane, note_put_plain(lane->at, &note), label, domain, LAPSE_FRAME_PUSH)))
        return count_push(lane, domain);
    lane_give_back(lane);
    return push_painted_slowly(domain, label, paint, payload);
}

int lapse_record_push_event(uint32_t domain, const struct lapse_event *note)
{
    lapse_label label = note && note_is_plain(note) && !note->has_color == !note->color ? note_label(note) : 0;
    if (!label)
        return (int)begin_noted(note, domain, LAPSE_FRAME_PUSH);
    return lapse_record_push_styled(domain, label, (struct lapse_style){ note->category, note->color },
                                    (struct lapse_value){ .type = note->payload.type, .as = note->payload.as });
}

LAPSE_NOINLINE static int push_any_named(uint32_t domain, lapse_label site, const char *name, size_t name_bytes)
{
    lapse_label label = site && name ? label_find_renamed(site, name, name_bytes) : 0;
    if (LAPSE_LIKELY(label))
        return lapse_record_push(domain, label);
    return lapse_record_push_event(domain,
                                   &(struct lapse_event){ .label = site, .name = name, .name_bytes = name_bytes });
}

int lapse_record_push_named(uint32_t domain, lapse_label site, const char *name, size_t name_bytes)
{
    lapse_label label = label_glance(site, name, name_bytes);
    return LAPSE_LIKELY(label) ? push(domain, label) : push_any_named(domain, site, name, name_bytes);
}

int lapse_record_pop(uint32_t domain)
{
    struct lapse_lane *lane = lane_take();
    if (LAPSE_UNLIKELY(!end_fast(lane, domain, LAPSE_FRAME_PUSH)))
        return end_slowly(lane, domain, LAPSE_FRAME_PUSH);
    uint32_t level = --lane->levels[domain];
    lane_give_back(lane);
    return (int)level;
}

LAPSE_INLINE void enter(uint64_t id, lapse_label label, bool is_at_once)
{
    struct lapse_lane *lane = lane_take();
    uint8_t *out = can_begin_fast(lane, label) ? lane_stamp_next(lane, LAPSE_RECORD_NEAR_SPAN_ENTER, is_at_once) : NULL;
    if (LAPSE_UNLIKELY(!out)) {
        begin_slowly(lane, label, id, LAPSE_FRAME_TURN);
        return;
    }
    *++lane->top = (struct lapse_frame){ .ticks = lane->ticks, .tag = id, .label = label, .flags = LAPSE_FRAME_TURN };
    lane_commit(lane, slot_put_id(lane, lapse_put_number(out, label), slot_wire_id(id)));
    lane_give_back(lane);
}

void lapse_record_span_enter(uint64_t id, lapse_label label)
{
    enter(id, label, false);
}

/* A span whose creation was not written has left no time to take. */
void lapse_record_span_enter_at_once(uint64_t id, lapse_label label)
{
    if (LAPSE_LIKELY(slot_wire_id(id)))
        enter(id, label, true);
    else
        lapse_record_span_enter(id, label);
}

bool lapse_record_span_exit(uint64_t id)
{
    return end(id, LAPSE_FRAME_TURN);
}
