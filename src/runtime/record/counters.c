/* Counters. */
#include "runtime/record/counters.h"

#include "runtime/os/memory.h"
#include "runtime/record/note.h"

enum { FIRST_SHARES = 512 };

void lapse_shares_reset(struct lapse_lane *lane)
{
    for (struct lapse_share *share = lane->shares; share; share = share->next) {
        share->is_used = share->is_set_here = false;
        share->sum = share->value = 0;
    }
    lane->has_untracked_counter = false;
}

LAPSE_INLINE struct lapse_share *find_share(const struct lapse_lane *lane, uint32_t label)
{
    return label < lane->share_capacity ? lane->shares_by_label[label] : NULL;
}

static bool grow_index(struct lapse_lane *lane, uint32_t label)
{
    uint32_t capacity = FIRST_SHARES;
    while (capacity <= label)
        capacity *= 2;
    struct lapse_share **index = lapse_os_map(capacity * sizeof(void *));
    if (!index)
        return false;
    for (struct lapse_share *share = lane->shares; share; share = share->next)
        index[share->label] = share;
    lapse_os_unmap(lane->shares_by_label, lane->share_capacity * sizeof(void *));
    lane->shares_by_label = index;
    lane->share_capacity = capacity;
    return true;
}

/* Sites that use one name share one counter, whose time is kept with the label that has that name and no site. */
static struct lapse_share *add_share(struct lapse_lane *lane, uint32_t label)
{
    const struct lapse_definition *site = lapse_label_definition(label);
    if (!site || (label >= lane->share_capacity && !grow_index(lane, label)))
        return NULL;
    struct lapse_definition *counter =
        lapse_label_definition(lapse_record_label(site->domain, site->name.key.text, site->name.key.bytes, NULL, 0, 0));
    struct lapse_share *share = counter ? lapse_os_keep(sizeof *share) : NULL;
    if (share) {
        *share = (struct lapse_share){ .latest_set_ticks = &counter->set_ticks, .label = label, .next = lane->shares };
        lane->shares = lane->shares_by_label[label] = share;
    }
    return share;
}

/* A delta that is not finite would spoil the total for good, so readers leave it out. */
LAPSE_INLINE void change_share(struct lapse_share *share, uint64_t ticks, double amount, bool is_delta)
{
    if (is_delta && LAPSE_UNLIKELY(!__builtin_isfinite(amount)))
        return;
    share->is_used = true;
    if (!is_delta) {
        atomic_store_explicit(share->latest_set_ticks, ticks, memory_order_relaxed);
        share->set_ticks = ticks;
        share->is_set_here = true;
        share->value = amount;
        share->sum = 0;
        return;
    }
    uint64_t latest = atomic_load_explicit(share->latest_set_ticks, memory_order_relaxed);
    if (LAPSE_UNLIKELY(latest != share->set_ticks)) {
        share->set_ticks = latest;
        share->is_set_here = false;
        share->sum = 0;
    }
    share->sum += amount;
}

void lapse_record_counter_event(const struct lapse_event *note, double amount, bool is_delta)
{
    struct lapse_naming naming = note_naming(note);
    struct lapse_lane *lane = lane_open(naming.label);
    if (!lane)
        return;
    uint32_t label = naming.label & LAPSE_LABEL_ID;
    struct lapse_share *share = naming.name ? NULL : find_share(lane, label);
    if (!share && !naming.name)
        share = add_share(lane, label);
    uint8_t *out = note_put_event(lane, note, &naming, is_delta ? LAPSE_RECORD_ADD : LAPSE_RECORD_SET);
    lane_commit(lane, lapse_put_bytes(out, &amount, sizeof amount));
    lane->finished++;
    if (share)
        change_share(share, lane->ticks, amount, is_delta);
    else
        lane->has_untracked_counter = true;
    lane_close(lane);
}

LAPSE_NOINLINE static void count_slowly(struct lapse_lane *taken, lapse_label label, double amount, bool is_delta)
{
    lane_give_back(taken);
    lapse_record_counter_event(&(struct lapse_event){ .label = label }, amount, is_delta);
}

/* Writing the bytes out is a good part of the cost, and most amounts are small whole numbers. */
LAPSE_INLINE uint8_t *put_change(uint8_t *out, uint32_t label, uint32_t dt, double amount, bool is_delta)
{
    if (LAPSE_LIKELY(__builtin_fabs(amount) < INT32_MAX) && LAPSE_LIKELY(amount == (int32_t)amount)) {
        out = lapse_put_number(lapse_put_code(out, is_delta ? LAPSE_RECORD_ADD_WHOLE : LAPSE_RECORD_SET_WHOLE), dt);
        return lapse_put_signed(lapse_put_number(out, label), (int32_t)amount);
    }
    uint32_t record = label << 16 | dt << 3 | (is_delta ? LAPSE_SHORT_ADD : LAPSE_SHORT_SET);
    return lapse_put_bytes(lapse_put_bytes(out, &record, sizeof record), &amount, sizeof amount);
}

LAPSE_INLINE void count(lapse_label label, double amount, bool is_delta)
{
    struct lapse_lane *lane = lane_take();
    struct lapse_share *share = lane_is_fast(lane) && label_is_short(label) ? find_share(lane, label) : NULL;
    uint64_t now = share ? lapse_os_counter() : 0;
    uint64_t dt = now - lane->ticks;
    if (LAPSE_UNLIKELY(!share || dt >= LAPSE_SHORT_COUNTER_TICKS)) {
        count_slowly(lane, label, amount, is_delta);
        return;
    }
    lane->ticks = now;
    lane->finished++;
    lane_commit(lane, put_change(lane->at, label, (uint32_t)dt, amount, is_delta));
    change_share(share, now, amount, is_delta);
    lane_give_back(lane);
}

void lapse_record_counter_set(lapse_label label, double value)
{
    count(label, value, false);
}

void lapse_record_counter_add(lapse_label label, double delta)
{
    count(label, delta, true);
}
