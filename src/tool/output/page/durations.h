/* Each name's durations over the run, for its chart. A name with too many calls has the longest of each stretch. */
#ifndef LAPSE_OUTPUT_PAGE_DURATIONS_H
#define LAPSE_OUTPUT_PAGE_DURATIONS_H

#include "tool/output/json.h"
#include "tool/output/page/overview.h"

struct duration_charts;

/* For the first `names` in the overview's ranking, or as many as fit. */
struct duration_charts *duration_charts_new(const struct overview *overview, uint32_t names, size_t allowance_bytes);
void duration_charts_free(struct duration_charts *charts);

/* The most that duration_charts_append() will write, less its key. */
size_t duration_charts_bytes(const struct duration_charts *charts);

/* Takes each call that ended, in a pass after the overview's. */
void duration_charts_add(struct duration_charts *charts, const struct instance *call);

/* Writes the member "charts". */
void duration_charts_append(const struct duration_charts *charts, json_writer *json);

#endif
