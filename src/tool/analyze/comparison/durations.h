/* The durations behind a row of a comparison. */
#ifndef LAPSE_ANALYZE_COMPARISON_DURATIONS_H
#define LAPSE_ANALYZE_COMPARISON_DURATIONS_H

#include "tool/analyze/comparison.h"

/* Adds those of every run to its side's. A counter and the whole run have none. */
void comparison_add_durations(const struct comparison *comparison, const struct change *change,
                              struct distribution sides[SIDES]);

#endif
