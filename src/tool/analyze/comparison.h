/* Compares the runs of an old and a new side, name by name and as a whole, and judges each change against the noise.
 * docs/diff.md gives the method. Memory follows the runs times the names and paths, not the events. */
#ifndef LAPSE_ANALYZE_COMPARISON_H
#define LAPSE_ANALYZE_COMPARISON_H

#include "tool/analyze/timing.h"

enum side { SIDE_OLD, SIDE_NEW, SIDES };

/* What a row is about. The first four are those of `enum timing`. */
enum row_kind {
    ROW_CALLS = TIMING_CALL,
    ROW_SPAN_LIVES = TIMING_SPAN_LIFE,
    ROW_LOCK_WAITS = TIMING_LOCK_WAIT,
    ROW_FLOWS = TIMING_FLOW,
    ROW_COUNTER,
    ROW_WHOLE_RUN,
};

/* A figure that can be judged. --metric chooses among the first METRIC_CHOICES. */
enum metric {
    METRIC_TOTAL,
    METRIC_SELF,
    METRIC_CPU,
    METRIC_MEAN,
    METRIC_MEDIAN,
    METRIC_P90,
    METRIC_P99,
    METRIC_COUNT,
    METRIC_TYPICAL_CALL,
    METRIC_ELAPSED, /* of the whole run */
    METRIC_PEAK,    /* of a counter */
    METRIC_DEFAULT, /* the total and the typical call, and the whole run too */
    METRIC_CHOICES = METRIC_TYPICAL_CALL,
};

/* Such as "total" or "typical call". */
static inline const char *metric_name(enum metric metric)
{
    static const char *const names[] = { "total", "self",  "cpu",          "mean",    "median", "p90",
                                         "p99",   "count", "typical call", "elapsed", "peak" };
    LAPSE_ASSERT(metric < G_N_ELEMENTS(names));
    return names[metric];
}

/* VERDICT_NOISE means that the figure changed, but by no more than chance explains. */
enum verdict { VERDICT_SAME, VERDICT_NOISE, VERDICT_SLOWER, VERDICT_FASTER, VERDICT_APPEARED, VERDICT_WENT };

static inline const char *verdict_name(enum verdict verdict)
{
    return (const char *const[]){ "same", "noise", "slower", "faster", "appeared", "went" }[verdict];
}

struct gate {
    bool is_on;
    bool is_strict;              /* what is undecided fails too */
    double above_percent;        /* of the old figure */
    double share_percent;        /* of the old run */
    const char *const *counters; /* patterns for the counters that can fail, ending with NULL; or NULL */
};

enum { MOST_PATH_NAMES = 16 };

/* A row. The figures are means over a side's runs. */
struct change {
    enum row_kind kind;
    uint32_t name; /* in the comparison's own model; NO_ID for the whole run */
    bool has_turns;
    double count[SIDES];
    double total_ns[SIDES];
    double steady_ns[SIDES];
    double noise_ns; /* how far chance could move `steady_ns` from one side to the other */

    enum verdict verdict;
    enum metric metric;  /* the figure that the verdict is about */
    bool is_steady;      /* `value` is that figure's steady estimate, which differs from what a report shows */
    double value[SIDES]; /* of that figure */
    double impact_ns;    /* what its change comes to, over all the calls */
    int calls;           /* 1 for more calls, -1 for fewer, or 0 */
    int call_time;       /* 1 for slower calls, -1 for faster, or 0 */
    /* The innermost names of the path in which most of the change lies, outermost first. */
    uint32_t path[MOST_PATH_NAMES];
    uint32_t path_length;

    bool matters;      /* its impact is at least the gate's share of the run */
    bool fails;        /* the gate */
    bool is_undecided; /* it is over the gate's threshold, but within the noise */
};

/* Why a run's figures cannot be set against the others'. */
struct objection {
    const char *trace;
    char *reason; /* such as "was killed by signal 11 (Segmentation fault)" */
};

/* How the amounts of work on the two sides compare. */
enum workload {
    WORKLOAD_AS_RECORDED,
    WORKLOAD_RING,         /* a ring has overwritten some calls, so counts mean nothing */
    WORKLOAD_MORE_IN_TIME, /* every name has more calls, in no more time */
    WORKLOAD_LESS_IN_TIME, /* every name has fewer calls, in no less time */
};

struct judgement {
    GArray *changes;    /* of struct change */
    GArray *objections; /* of struct objection. With a gate, any one fails it */
    enum workload workload;
    bool may_be_drift; /* a side has one run, and most of it slowed together, as it would on a slower machine */
    bool fails;
};

struct comparison {
    struct model *model; /* the names of all runs, and the sum of their problems */
    enum metric metric;
    unsigned runs[SIDES];
    uint64_t ended;   /* the timings, in all runs, that passed the filters and ended */
    uint64_t samples; /* of counters, likewise */
    struct measurements *measurements;
};

struct comparison *comparison_new(enum metric metric);
void comparison_free(struct comparison *comparison);

/* Adds one run, and leaves its trace open. The old side's come first. The selection's title must outlive the
 * comparison. Returns false with `error` set. */
bool comparison_add(struct comparison *comparison, enum side side, struct selection *selection, GError **error);

/* Whether any run has a counter that matches the pattern. */
bool comparison_has_counter(const struct comparison *comparison, const char *pattern);

/* Each side must have a run. */
struct judgement comparison_judge(const struct comparison *comparison, const struct gate *gate);
void judgement_clear(struct judgement *judgement);

#endif
