/* Compares the runs of an old and a new side, name by name, and judges each change against the noise. */
#ifndef LAPSE_ANALYZE_COMPARISON_H
#define LAPSE_ANALYZE_COMPARISON_H

#include "tool/analyze/walk.h"

enum side { SIDE_OLD, SIDE_NEW, SIDES };

/* What happened to a name's total. VERDICT_NOISE means that it changed, but by no more than chance explains. */
enum verdict { VERDICT_SAME, VERDICT_NOISE, VERDICT_SLOWER, VERDICT_FASTER, VERDICT_APPEARED, VERDICT_WENT };

struct gate {
    bool is_on;
    double above_percent; /* of the name's old total */
    double share_percent; /* of the old run */
};

/* The figures are means over a side's runs. */
struct change {
    uint32_t name; /* in the comparison's own model */
    double count[SIDES];
    double total_ns[SIDES];
    double winsorized_ns[SIDES];
    double noise_ns; /* how far chance could move `winsorized_ns` from one side to the other */
    enum verdict verdict;
    int calls;        /* 1 for more calls, -1 for fewer, or 0 */
    int call_time;    /* 1 for slower calls, -1 for faster, or 0 */
    bool matters;     /* its total moved by at least the gate's share of the run */
    bool fails;       /* the gate */
    bool is_doubtful; /* it would fail the gate, if it were beyond the noise */
};

struct comparison {
    struct model *model; /* the names of all runs, and the sum of their problems */
    unsigned runs[SIDES];
    uint64_t ended;          /* the instances, in all runs, that passed the filters and ended */
    double length_ns[SIDES]; /* the mean over the runs, as struct winsorized_run has it */
    GArray *totals;          /* comparison.c's own */
};

struct comparison *comparison_new(void);
void comparison_free(struct comparison *comparison);

/* Adds one run, and leaves its trace open. Returns false with `error` set. */
bool comparison_add(struct comparison *comparison, enum side side, struct selection *selection, GError **error);

/* A struct change for each name. Each side must have a run. */
GArray *comparison_judge(const struct comparison *comparison, const struct gate *gate);

#endif
