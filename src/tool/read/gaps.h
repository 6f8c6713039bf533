/* A gap is a stretch of time in which events may be missing. There is one rule for all of them, whatever their cause:
 * time in a gap is nobody's self time or idle time, and whatever lies across one is flagged as clipped.
 *
 * The model keeps two sorts. In a *pause*, nothing new was recorded, but what had begun got its true end: so it is
 * while a recording is disabled, or outside its capture range. In a *loss*, any event may be missing: it was dropped,
 * damaged, or overwritten by a ring. A reader adds each gap before it gives out an event that is later than its start.
 */
#ifndef LAPSE_READ_GAPS_H
#define LAPSE_READ_GAPS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct gap {
    int64_t start_ns;   /* INT64_MIN if nothing before it was kept */
    int64_t end_ns;     /* INT64_MAX if nothing after it was */
    uint64_t before_ns; /* the length of the earlier gaps of its list */
};

/* In time order, and apart from one another. Zero-initialise it. */
struct gap_list {
    GArray *items;    /* of struct gap; NULL while there are none */
    int64_t shift_ns; /* added to the times in `items`, so that changing it moves them all */
};

/* Merges it with those that it touches. This is quick if it is among the latest, or is in the list already. */
void gaps_add(struct gap_list *gaps, int64_t start_ns, int64_t end_ns);
/* Adds each of an array of `struct gap`, which it sorts first. */
void gaps_add_all(struct gap_list *gaps, GArray *more);
void gaps_clear(struct gap_list *gaps);

/* The first that ends after `time_ns`. If there is none, both its times are INT64_MAX. */
struct gap gaps_after(const struct gap_list *gaps, int64_t time_ns);
/* How much of that time lies in gaps. */
int64_t gaps_length_ns(const struct gap_list *gaps, int64_t from_ns, int64_t to_ns);

static inline size_t gaps_count(const struct gap_list *gaps)
{
    return gaps->items ? gaps->items->len : 0;
}

static inline int64_t gap_time_moved(int64_t time_ns, int64_t shift_ns)
{
    int64_t moved_ns;
    bool is_unbounded = time_ns == INT64_MIN || time_ns == INT64_MAX;
    return is_unbounded || __builtin_add_overflow(time_ns, shift_ns, &moved_ns) ? time_ns : moved_ns;
}

static inline struct gap gaps_at(const struct gap_list *gaps, size_t index)
{
    struct gap gap = g_array_index(gaps->items, struct gap, index);
    return (struct gap){ gap_time_moved(gap.start_ns, gaps->shift_ns), gap_time_moved(gap.end_ns, gaps->shift_ns),
                         gap.before_ns };
}

/* Where the time from `time_ns` on first meets a gap, or INT64_MAX. */
static inline int64_t gaps_next_ns(const struct gap_list *gaps, int64_t time_ns)
{
    int64_t start_ns = G_LIKELY(!gaps->items) ? INT64_MAX : gaps_after(gaps, time_ns).start_ns;
    return MAX(start_ns, time_ns);
}

/* Whether a gap lies within that time, rather than only touch it. */
static inline bool gaps_meet(const struct gap_list *gaps, int64_t from_ns, int64_t to_ns)
{
    return gaps_next_ns(gaps, from_ns) < to_ns;
}

#endif
