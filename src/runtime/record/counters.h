/* A lane's share of a counter: what a checkpoint must say for the total to be right without the earlier blocks. */
#ifndef LAPSE_RECORD_COUNTERS_H
#define LAPSE_RECORD_COUNTERS_H

#include "runtime/record/lane.h"

struct lapse_share {
    _Atomic uint64_t *latest_set_ticks; /* of any lane, and any label with this name */
    uint64_t set_ticks;                 /* of the set that `sum` follows */
    double value;
    double sum;
    bool is_set_here;
    bool is_used;
    uint32_t label;
    struct lapse_share *next;
};

/* Forgets the shares, for a new era. */
void lapse_shares_reset(struct lapse_lane *lane);

#endif
