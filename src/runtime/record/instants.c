/* Events that are whole in one record: marks, intervals, names and mistakes. */
#include "runtime/record/note.h"
#include "runtime/record/threads.h"

static void finish(struct lapse_lane *lane, uint8_t *end)
{
    lane_commit(lane, end);
    lane->finished++;
    lane_close(lane);
}

void lapse_record_mark(const struct lapse_event *note)
{
    struct lapse_naming naming = note_naming(note);
    struct lapse_lane *lane = lane_open(naming.label);
    if (lane)
        finish(lane, note_put_event(lane, note, &naming, LAPSE_RECORD_MARK));
}

void lapse_record_interval(const struct lapse_event *note, lapse_label track, uint64_t start_ns, uint64_t end_ns)
{
    struct lapse_naming naming = note_naming(note);
    struct lapse_lane *lane = lane_open(naming.label);
    if (!lane)
        return;
    if (end_ns < start_ns) {
        lane->mistakes |= 1U << LAPSE_MISTAKE_BAD_ATTRIBUTE;
        end_ns = start_ns;
    }
    uint8_t *out = note_put_event(lane, note, &naming, LAPSE_RECORD_INTERVAL);
    uint64_t now_ns = lapse_os_clock_is_counter() ? lapse_os_monotonic_ns() : lane->ticks - lane->skew_ticks;
    out = lapse_put_signed(lapse_put_number(out, track & LAPSE_LABEL_ID), (int64_t)(now_ns - start_ns));
    lane->block_flags |= LAPSE_BLOCK_PAST;
    finish(lane, lapse_put_number(out, end_ns - start_ns));
}

/* Names are written during a pause and outside the capture range too, since later events need them. */
static struct lapse_lane *open_for_a_name(void)
{
    struct lapse_lane *lane = lapse_lane_enter(lane_take());
    if (!lane || (lane->mode != LAPSE_MODE_OFF && lapse_lane_make_room(lane)))
        return lane;
    lane_give_back(lane);
    return NULL;
}

void lapse_record_resource(const struct lapse_event *name, uint32_t nvtx_type, uint64_t id, bool released)
{
    struct lapse_naming naming = note_naming(name);
    if (naming.label & LAPSE_LABEL_EXCLUDED)
        return;
    struct lapse_lane *lane = naming.label ? open_for_a_name() : NULL;
    if (!lane) {
        lapse_state_drop();
        return;
    }
    uint8_t *out = note_put_event(lane, name, &naming, LAPSE_RECORD_RESOURCE);
    finish(lane, lapse_put_number(lapse_put_number(lapse_put_number(out, nvtx_type), id), released));
}

void lapse_record_thread_name(uint64_t kernel_id, const char *name, size_t name_bytes)
{
    uint32_t thread_id = kernel_id ? (uint32_t)kernel_id : lapse_os_thread_id();
    bool is_cut = name_bytes > LAPSE_THREAD_NAME_BYTES;
    name_bytes = is_cut ? LAPSE_THREAD_NAME_BYTES : name_bytes;
    name = name ? name : "";
    struct lapse_lane *lane = open_for_a_name();
    struct lapse_os_shield shield;
    if (lapse_state_lock(&shield)) {
        lapse_threads_name(thread_id, name, name_bytes);
        lapse_state_unlock(&shield);
    }
    if (!lane)
        return;
    uint8_t *out = lapse_put_number(lane_stamp(lane, lane->at, LAPSE_RECORD_THREAD_NAME), thread_id);
    lane_commit(lane, lapse_put_text(out, name, name_bytes));
    lane->mistakes |= (uint32_t)is_cut << LAPSE_MISTAKE_CUT_TO_LIMIT;
    lane_close(lane);
}

void lapse_record_mistake(enum lapse_mistake mistake)
{
    if (!(__atomic_load_n(&lapse_gate, __ATOMIC_RELAXED) & LAPSE_GATE_RECORD))
        return;
    struct lapse_lane *lane = lapse_lane_enter(lane_take());
    if (!lane)
        return;
    lane->mistakes |= 1U << mistake;
    lapse_lane_leave(lane);
}
