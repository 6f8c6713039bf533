/* A lane is one thread's place to write: its chunk, and what it has open.
 *
 * A call takes the thread's lane by putting `lapse_busy_lane` in its place, so a signal handler that interrupts it
 * finds nothing to write in, and counts its event as dropped. Neither that lane nor a new thread's is ever fast.
 *
 * A chunk has slack past its limit. What opens something makes room first and then reads the clock; what closes
 * something reads the clock, writes into the slack, and makes room afterwards. So a turnover is outside the scope. */
#ifndef LAPSE_RECORD_LANE_H
#define LAPSE_RECORD_LANE_H

#include "format/encode.h"
#include "runtime/os/clock.h"
#include "runtime/record/labels.h"

/* Where the attributes of something open lie in the current chunk, for the next checkpoint to copy. */
struct lapse_kept {
    uint32_t offset;
    uint32_t bytes;
};
#define LAPSE_KEPT_LOST UINT32_MAX /* as `bytes`: a checkpoint had no room for them */

enum lapse_frame_flag {
    /* What the tag is. */
    LAPSE_FRAME_TOKEN = 1,
    LAPSE_FRAME_PUSH = 2,  /* the domain */
    LAPSE_FRAME_KEYED = 3, /* a hash of the name */
    LAPSE_FRAME_TURN = 4,  /* the span's id */
    LAPSE_FRAME_KIND = 7,

    LAPSE_FRAME_HIDDEN = 8,   /* the stream doesn't have its begin, so it gets no end */
    LAPSE_FRAME_TRIGGER = 16, /* it holds the capture range open */
    LAPSE_FRAME_AMENDED = 32, /* it has more attributes than are kept */
};

/* An open scope. */
struct lapse_frame {
    uint64_t ticks;
    uint64_t tag;
    uint32_t label;
    uint32_t flags;
    struct lapse_kept kept;
};

enum { LAPSE_THREAD_NAME_BYTES = 255, LAPSE_RECENT_KEYS = 64, LAPSE_FOLLOWED_LOCKS = 32 };

struct lapse_thread_name {
    uint8_t bytes;
    char text[LAPSE_THREAD_NAME_BYTES];
};

/* A field's key, as it last was at some address. */
struct lapse_recent_key {
    const char *address;
    uint64_t head; /* as in a name's key, but with the terminator */
    uint64_t tail;
    uint32_t bytes;
    lapse_label label;
};

struct lapse_lane {
    uint8_t *at;         /* where the next record goes */
    uint8_t *fast_limit; /* `limit`, or NULL while every event must take the slow way */
    uint64_t ticks;      /* of the last record */
    const atomic_uint *watch;
    unsigned epoch;    /* the lane is up to date while `*watch` is this */
    uint32_t mistakes; /* a bit for each kind that is still to be written */
    struct lapse_block *block;
    struct lapse_frame *top; /* the first frame is a blank one, so there always is one */
    struct lapse_frame *ceiling;
    uint64_t last_token;
    uint64_t finished;
    uint32_t *levels; /* the open pushes of each domain */

    struct lapse_frame *frames;
    uint32_t hidden_frames;
    uint64_t excess_frames; /* begun past the limit of depth */
    uint8_t *limit;
    uint64_t sample_ticks;
    uint64_t skew_ticks; /* how far the clock has stepped back */
    enum lapse_mode mode;
    uint32_t era;
    atomic_uint *open_captures; /* NULL unless the recording waits for a capture range */

    /* record/counters.h */
    struct lapse_share **shares_by_label;
    uint32_t share_capacity;
    struct lapse_share *shares;
    bool has_untracked_counter;

    /* record/slots.h */
    struct lapse_slot_page *slot_pages;
    struct lapse_slot_page *slot_page;
    struct lapse_slot *next_slot;
    struct lapse_slot *slots_end;
    int64_t slot_credit;
    uint64_t near_id; /* the last in this block */

    /* record/chunk.h. From here on, fields change only under the recorder's lock, but for the next two. */
    uint32_t block_flags;
    uint32_t attach_delay;
    struct lapse_stream *stream;
    struct lapse_chunk *oldest_chunk;
    struct lapse_chunk *chunk;
    uint32_t chunk_count;
    uint32_t number;
    uint64_t sequence;
    uint64_t thread_number;

    /* record/threads.h */
    struct lapse_lane *next;
    uint32_t forks;
    uint32_t thread_id;
    bool is_pinned;
    bool is_vacant;
    bool is_extra; /* made though a ring had a dead thread's lane to offer */
    bool is_named;
    struct lapse_thread_name name;

    /* These are the thread's own again. */
    struct lapse_recent_key recent_keys[LAPSE_RECENT_KEYS]; /* record/note.c */
    uint64_t locks[LAPSE_FOLLOWED_LOCKS]; /* record/locks.c: an id for each recorded wait or hold, oldest first */
    uint32_t lock_count;
};

extern LAPSE_HIDDEN LAPSE_THREAD_LOCAL struct lapse_lane *lapse_own_lane;
extern LAPSE_HIDDEN const struct lapse_lane lapse_busy_lane;

/* The fences keep the lane's changes between these two, as the thread's own signal handlers see them. */
LAPSE_INLINE struct lapse_lane *lane_take(void)
{
    struct lapse_lane *lane = __atomic_load_n(&lapse_own_lane, __ATOMIC_RELAXED);
    __atomic_store_n(&lapse_own_lane, (struct lapse_lane *)&lapse_busy_lane, __ATOMIC_RELAXED);
    atomic_signal_fence(memory_order_seq_cst);
    return lane;
}

LAPSE_INLINE void lane_give_back(struct lapse_lane *lane)
{
    LAPSE_OS_BEQUEATH(lane);
    atomic_signal_fence(memory_order_seq_cst);
    __atomic_store_n(&lapse_own_lane, lane, __ATOMIC_RELAXED);
}

/* Whether the lane is up to date, records everything by the processor's counter, and has room. */
LAPSE_INLINE bool lane_is_fast(const struct lapse_lane *lane)
{
    return LAPSE_LIKELY((uintptr_t)lane->at < (uintptr_t)lane->fast_limit) &&
           LAPSE_LIKELY(lane->epoch == atomic_load_explicit(lane->watch, memory_order_relaxed));
}

/* Brings a lane that was taken up to date, or finds the thread one. With NULL there is nothing to give back. */
struct lapse_lane *lapse_lane_enter(struct lapse_lane *taken);

/* Does what has fallen due, and gives the lane back. */
void lapse_lane_leave(struct lapse_lane *lane);

/* Whether the recording wants something new with this label. */
bool lapse_lane_wants(const struct lapse_lane *lane, lapse_label label);

/* Makes room for a record. Returns false if the lane has no chunk, and can't get one. */
bool lapse_lane_make_room(struct lapse_lane *lane);

/* Both of those. An event that is wanted, but can't be written, is counted as dropped. */
bool lapse_lane_admits(struct lapse_lane *lane, lapse_label label);

/* Sets `fast_limit`, after a change in what that depends on. */
void lapse_lane_reconsider(struct lapse_lane *lane);

/* Opens the capture range if that is what `label` does, and returns whether it did. */
bool lapse_lane_trigger(struct lapse_lane *lane, lapse_label label);
void lapse_lane_untrigger(struct lapse_lane *lane);

struct lapse_lane *lapse_lane_open_slowly(struct lapse_lane *taken, lapse_label label);

/* The lane, ready for an event with this label; or NULL if that is not to be written. */
LAPSE_INLINE struct lapse_lane *lane_open(lapse_label label)
{
    struct lapse_lane *lane = lane_take();
    return LAPSE_LIKELY(lane_is_fast(lane) && label_is_plain(label)) ? lane : lapse_lane_open_slowly(lane, label);
}

/* Takes a sample, or allows for a clock that has stepped back. Returns the time to use. */
uint64_t lapse_lane_mend_time(struct lapse_lane *lane, uint64_t ticks, bool may_move);

/* Starts a record with its code and time. `clock_ticks` is what the clock said; if `may_move`, later will do too. */
LAPSE_INLINE uint8_t *lane_stamp_at(struct lapse_lane *lane, uint8_t *out, enum lapse_record_kind code,
                                    uint64_t clock_ticks, bool may_move)
{
    uint64_t ticks = clock_ticks + lane->skew_ticks;
    if (LAPSE_UNLIKELY(ticks < lane->ticks || ticks >= lane->sample_ticks))
        ticks = lapse_lane_mend_time(lane, ticks, may_move);
    out = lapse_put_number(lapse_put_code(out, code), ticks - lane->ticks);
    lane->ticks = ticks;
    return out;
}

/* The same for a lane that is fast, unless the last record was long ago: then it returns NULL, having done nothing. */
LAPSE_INLINE uint8_t *lane_stamp_fast(struct lapse_lane *lane, uint8_t *out, enum lapse_record_kind code)
{
    uint64_t now = lapse_os_counter();
    uint64_t dt = now - lane->ticks;
    if (LAPSE_UNLIKELY(dt >= LAPSE_SHORT_SCOPE_TICKS))
        return NULL;
    lane->ticks = now;
    return lapse_put_number(lapse_put_code(out, code), dt);
}

LAPSE_INLINE uint8_t *lane_stamp(struct lapse_lane *lane, uint8_t *out, enum lapse_record_kind code)
{
    return lane_stamp_at(lane, out, code, lapse_os_ticks(), true);
}

/* Starts a record at the time of the last one. */
LAPSE_INLINE uint8_t *lane_stamp_same(const struct lapse_lane *lane, enum lapse_record_kind code)
{
    return lapse_put_number(lapse_put_code(lane->at, code), 0);
}

/* lane_stamp_same() if the record follows at once on the last, and otherwise lane_stamp_fast(). */
LAPSE_INLINE uint8_t *lane_stamp_next(struct lapse_lane *lane, enum lapse_record_kind code, bool is_at_once)
{
    return is_at_once ? lane_stamp_same(lane, code) : lane_stamp_fast(lane, lane->at, code);
}

LAPSE_INLINE uint8_t *lane_content(const struct lapse_lane *lane)
{
    return (uint8_t *)(lane->block + 1);
}

/* The attributes that have been written from the lane's place up to `end`. */
LAPSE_INLINE struct lapse_kept lane_keep(const struct lapse_lane *lane, const uint8_t *end)
{
    return (struct lapse_kept){ (uint32_t)(lane->at - lane_content(lane)), (uint32_t)(end - lane->at) };
}

LAPSE_INLINE void lane_commit(struct lapse_lane *lane, uint8_t *end)
{
    struct lapse_block *block = lane->block;
    lane->at = end;
    /* Release, paired with the acquire in a snapshot and the kernel's in a read: whoever sees the new length sees the
     * whole record. Dying before this loses this record alone. */
    __atomic_store_n(&block->length, (uint32_t)(end - (uint8_t *)(block + 1)), __ATOMIC_RELEASE);
}

/* Gives the lane back after an event that leaves any turnover to the next. */
LAPSE_INLINE void lane_close(struct lapse_lane *lane)
{
    if (LAPSE_UNLIKELY(lane->mistakes))
        lapse_lane_leave(lane);
    else
        lane_give_back(lane);
}

#endif
