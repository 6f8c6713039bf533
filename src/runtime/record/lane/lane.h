/* A lane is one thread's place to write, with all that it has open. Each part names the module that owns it.
 *
 * A call takes the thread's lane by putting `lapse_busy_lane` in its place, so a signal handler that interrupts it
 * finds nothing to write in, and counts its event as dropped. Neither that lane nor `lapse_no_lane` is ever fast. */
#ifndef LAPSE_RECORD_LANE_LANE_H
#define LAPSE_RECORD_LANE_LANE_H

#include "runtime/record/lane/meter.h"
#include "runtime/record/lane/slots.h"
#include "runtime/record/lane/stack.h"
#include "runtime/record/lane/subtotals.h"
#include "runtime/record/state.h"
#include "runtime/record/stream/captures.h"

/* lane/entry.c: the recorder's state, as the thread last saw it. */
struct lapse_lane_settings {
    struct lapse_fast_limits *limits;
    const atomic_uint *current_version;
    unsigned version;
    enum lapse_mode mode;
    uint32_t generation;
    uint32_t attach_delay;           /* events to drop before trying again to get a chunk */
    struct lapse_captures *captures; /* NULL unless the recording waits for a capture range */
    struct lapse_capture_holder *capture_holder;
    uint64_t min_duration_ns; /* 0 if calls of any length are kept */
    bool checks_every_label;  /* the options leave out a label that the fast paths would take */
};

/* lane/chunk.c. A chunk is a live block of events, mapped from the stream's file. */
struct lapse_chunk {
    struct lapse_block *block;
    uint64_t offset; /* in the file */
    uint32_t bytes;  /* with the header */
    struct lapse_chunk *next;
};

struct lapse_lane_chunks {
    struct lapse_stream *stream; /* or NULL. Changes under the recorder's lock */
    struct lapse_chunk *first;   /* in a ring, the oldest; and there the list changes under the recorder's lock */
    struct lapse_chunk *last;
    struct lapse_chunk *current;
    struct lapse_chunk *unused; /* structs that map nothing */
    uint32_t count;
    uint64_t bytes;        /* of them all */
    uint32_t growth_bytes; /* in a ring: the most that its chunks have had to exceed the usual size by */
    uint32_t lane_number;
    uint64_t sequence;   /* of the next block */
    uint8_t *checkpoint; /* room in which to put one together */
};

/* lane/threads.c. It changes under the recorder's lock. */
enum { LAPSE_THREAD_NAME_BYTES = 255 };

struct lapse_thread_name {
    bool is_given; /* by the program, rather than taken from the kernel */
    uint8_t bytes;
    char text[LAPSE_THREAD_NAME_BYTES];
};

struct lapse_lane_thread {
    uint64_t number; /* in the stream */
    uint32_t kernel_id;
    uint32_t forks; /* as the recorder counted them when the thread took the lane */
    bool is_main;
    bool is_immortal; /* `kernel_id` can't tell whether it has ended, so the lane is never passed on */
    bool has_ended;
    bool shares_ring; /* it came after others had ended, so it takes a chunk from the ring rather than add one */
    struct lapse_thread_name name; /* changes under the lane's lock */
};

/* events/names.h: the names that terminated strings were last found to be, by a hash of their addresses. */
enum { LAPSE_RECENT_NAMES = 256 };

/* events/locks.c: an id for each of the thread's waits and holds whose start was recorded, oldest first. */
enum { LAPSE_FOLLOWED_LOCKS = 32 };

struct lapse_followed_locks {
    uint32_t count;
    uint64_t ids[LAPSE_FOLLOWED_LOCKS];
};

/* lane/usage.c */
struct lapse_lane_usage {
    struct lapse_used owed; /* read from the meter, and not yet written */
    double ticks_per_ns;
    uint64_t timed_ticks; /* one moment on both clocks, from which that rate is next measured */
    uint64_t timed_ns;
    uint64_t unread_ticks; /* the start of a gap whose record could not take its reading, or 0 */
    uint64_t totals_ticks; /* when a reading is next to give the kernel's totals */
    uint64_t left_ticks;   /* the clock, with no skew, when the thread last switched to another fiber */
    bool is_on;
    bool has_begun;      /* it has had its first reading */
    bool has_totals;     /* the meter has just been read */
    bool is_refused;     /* the last reading was */
    uint8_t patience;    /* readings until `watches` is cleared; 0 if it is clear */
    uint8_t sleeps;      /* short ones, modulo 256 */
    uint8_t search;      /* how many more gaps to read, wherever they are */
    uint8_t watches[32]; /* by the hash of a place: how many more of its gaps to read */
};

/* lane/held.c: the begins that may still be taken back. */
struct lapse_held {
    uint32_t first, next; /* they count on for ever, and are equal if there is none */
    uint32_t length;      /* the writer's, when it last held or took back */
    uint32_t take_backs;
    uint32_t fast_limit; /* as in `struct lapse_fast_limits`, but no announcement zeroes it */
    uint64_t min_ticks;  /* a little under the recording's least duration, or 0 while the clock's rate is unknown */
    uint32_t count_block_count;
    bool is_out_of_room; /* for those blocks */
    struct lapse_held_memory *memory;
};

struct lapse_lane {
    struct lapse_writer writer;
    struct lapse_lane_settings settings;
    struct lapse_scope_stack stack;
    struct lapse_subtotals subtotals;
    struct lapse_slot_sweep slots;
    uint64_t last_flow_id; /* events/flows.c */
    struct lapse_lane_usage usage;
    struct lapse_lane_chunks chunks;
    struct lapse_lane_thread thread;
    struct lapse_followed_locks locks;
    struct lapse_held held;
    struct lapse_thrown_switch unwritten_switch; /* lane/entry.c */
    const struct lapse_name *recent_names[LAPSE_RECENT_NAMES];

    /* Held while the lane moves to another block, and never across a write. Only a snapshot, or a thread that names
     * this one, ever contends for it. Take the recorder's lock first, if both are needed. */
    atomic_uint lock;
    struct lapse_lane *next; /* in the recorder's list */
};

extern LAPSE_HIDDEN LAPSE_THREAD_LOCAL struct lapse_lane *lapse_own_lane;
extern LAPSE_HIDDEN struct lapse_fast_limits lapse_no_limits; /* always 0 */
extern LAPSE_HIDDEN const struct lapse_lane lapse_no_lane, lapse_busy_lane;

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
    LAPSE_OS_TSAN_RELEASE(lane);
    atomic_signal_fence(memory_order_seq_cst);
    __atomic_store_n(&lapse_own_lane, lane, __ATOMIC_RELAXED);
}

/* Whether nothing has been announced, and the process has not forked, since the lane last looked. */
LAPSE_INLINE bool lane_is_up_to_date(const struct lapse_lane *lane)
{
    const struct lapse_lane_settings *settings = &lane->settings;
    return LAPSE_LIKELY(settings->version == atomic_load_explicit(settings->current_version, memory_order_relaxed));
}

/* Whether the mode and the capture range let anything new be recorded. */
LAPSE_INLINE bool lane_is_recording(const struct lapse_lane *lane)
{
    const struct lapse_captures *captures = lane->settings.captures;
    return lane->settings.mode == LAPSE_MODE_ON &&
           (!captures || atomic_load_explicit(&captures->open, memory_order_relaxed));
}

/* Keeps a switch, if there was one, until the lane is between records. */
LAPSE_INLINE void lane_keep_switch(struct lapse_lane *lane, struct lapse_thrown_switch thrown)
{
    if (thrown.number)
        lane->unwritten_switch = thrown;
}

/* A relaxed load and a comparison, which compilers never make one instruction of. */
LAPSE_INLINE bool is_below_limit(size_t length, const _Atomic uint32_t *limit)
{
#if defined(__x86_64__) && defined(__GCC_ASM_FLAG_OUTPUTS__)
    bool is_below;
    __asm__ volatile("cmp{l %2, %k1| %k1, %2}" : "=@ccb"(is_below) : "r"(length), "m"(*(const uint32_t *)limit));
    return is_below;
#else
    return length < atomic_load_explicit(limit, memory_order_relaxed);
#endif
}

/* Whether an end may take its fast path: the lane is up to date, has room, and uses the processor's counter. */
LAPSE_INLINE bool lane_can_end_fast(const struct lapse_lane *lane)
{
    return LAPSE_LIKELY(is_below_limit(writer_length(&lane->writer), &lane->settings.limits->end));
}

/* The same for anything new, which must also be wanted. Another process may close the capture range at any moment, so
 * a recording that has one looks each time. */
LAPSE_INLINE bool lane_can_start_fast(const struct lapse_lane *lane)
{
    return LAPSE_LIKELY(is_below_limit(writer_length(&lane->writer), &lane->settings.limits->start)) ||
           (lane_can_end_fast(lane) && lane_is_recording(lane));
}

/* Sets the fast limits, after a change in anything that they depend on. */
void lapse_lane_set_limits(struct lapse_lane *lane);

/* Takes the kernel's name for the calling thread, unless the program has named it. Returns whether that is new.
 * Needs the lane's lock. */
bool lapse_lane_refresh_name(struct lapse_lane_thread *thread);

/* Has the stream check the clock if that is due, and takes its skew. Needs the recorder's lock. */
void lapse_lane_follow_clock(struct lapse_lane *lane);

/* Does that, or allows for a clock that has stepped back, and returns the time to use instead of `ticks`.
 * With `may_move` that is later, so that the work is not counted in what is about to begin. */
uint64_t lapse_lane_settle_time(struct lapse_lane *lane, uint64_t ticks, bool may_move);

/* Moves the lane's time to `ticks`, which is from writer_now(), and returns the step. A reading that is due is left to
 * the next record, so whatever begins or ends a scope uses lane_reach() instead. */
LAPSE_INLINE uint64_t lane_advance_to(struct lapse_lane *lane, uint64_t ticks, bool may_move)
{
    if (LAPSE_UNLIKELY(ticks >= lane->writer.due_ticks) && !lane->usage.unread_ticks)
        lane->usage.unread_ticks = lane->writer.ticks;
    if (!writer_accepts_time(&lane->writer, ticks))
        ticks = lapse_lane_settle_time(lane, ticks, may_move);
    uint64_t dt = ticks - lane->writer.ticks;
    lane->writer.ticks = ticks;
    return dt;
}

LAPSE_INLINE uint64_t lane_advance(struct lapse_lane *lane)
{
    return lane_advance_to(lane, writer_now(&lane->writer), true);
}

#endif
