/* A reason why a call took longer than a typical one of its name. output/causes.h puts it into words. */
#ifndef LAPSE_ANALYZE_CAUSES_CAUSE_H
#define LAPSE_ANALYZE_CAUSES_CAUSE_H

#include "tool/read/model.h"

enum cause_kind {
    /* The ways in which a scope can spend its own time. */
    CAUSE_ON_CPU, /* as a cause: the same calls were slower */
    CAUSE_BLOCKED,
    CAUSE_PREEMPTED,
    CAUSE_RECORDER,
    CAUSE_LOCK,
    CAUSE_OFF_CPU,    /* an imported file tells no more than that */
    CAUSE_UNDIVIDED,  /* on the CPU, in a range or past the size of a profile, where calls are not told apart */
    CAUSE_UNMEASURED, /* the thread has no readings */
    CAUSE_UNSEEN,     /* in a gap, or in a scope that outlived the call */
    CAUSE_IDLE,       /* between the turns of a span */
    SPENT_KINDS,
    /* Those that only a comparison shows. */
    CAUSE_MORE_CALLS = SPENT_KINDS,
    CAUSE_PAGE_FAULTS,
    CAUSE_SOME_FAULTS, /* on the CPU, with too many faults to clear them and too few to blame them */
    EXCESS_KINDS,
    CAUSE_TOO_SHORT = EXCESS_KINDS, /* for the readings to tell */
    CAUSE_NONE,                     /* the call is about typical, or has none to be compared with */
};

/* In a cause that stands for several calls, the figures are their sums. */
struct cause {
    enum cause_kind kind;
    uint32_t node; /* its scope in the profile that was compared */
    uint64_t slow_calls;
    double excess_ns;
    double crowded_ns; /* the part of extra work that was spent waiting for a core, as in a typical call */
    double calls;      /* of its scope */
    double typical_calls;
    double page_faults; /* more than in a typical call */
    uint32_t lock;      /* with CAUSE_LOCK: the name of the lock with the most of the excess; otherwise NO_ID */
    double lock_ns;     /* and that part */
    /* From cause_resolve(). The paths are of uint32_t names, outermost first. */
    GArray *path;        /* from the call itself down to the scope */
    GArray *holder_path; /* NULL unless the lock's holder is known */
    uint32_t holder;     /* the thread that kept the call waiting longest */
    bool has_other_holders;
    bool is_wait; /* what was slow is itself a wait for a lock, so the path is only that lock's name */
};

static inline int64_t cause_excess_ns(const struct cause *cause)
{
    return cause->excess_ns < (double)INT64_MAX ? (int64_t)(cause->excess_ns + 0.5) : INT64_MAX;
}

static inline void cause_clear(void *item)
{
    struct cause *cause = item;
    g_clear_pointer(&cause->path, g_array_unref);
    g_clear_pointer(&cause->holder_path, g_array_unref);
}

/* An empty array of `struct cause`, which clears its items. */
static inline GArray *causes_new(void)
{
    GArray *causes = g_array_new(false, true, sizeof(struct cause));
    g_array_set_clear_func(causes, cause_clear);
    return causes;
}

#endif
