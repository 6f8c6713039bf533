/* Filters by target and level, such as "db=debug,warn". <lapse/layer.h> gives their meaning.
 * Each call site is tested once, so a filter is kept as text and parsed each time. */
#ifndef LAPSE_ANNOTATE_SPAN_FILTER_H
#define LAPSE_ANNOTATE_SPAN_FILTER_H

#include <stdbool.h>
#include <stdint.h>

/* NULL, like a filter with nothing in it, accepts everything. */
bool lapse_filter_is_valid(const char *filter);
bool lapse_filter_accepts(const char *filter, const char *target, uint32_t level);

/* A copy that lasts as long as the process, or NULL. */
const char *lapse_filter_keep(const char *filter);

/* The filter in that environment variable, or NULL. One that is not valid is reported, and comes back as "". */
const char *lapse_filter_setting(const char *variable);

/* Reads LAPSE_FILTER, the filter of the whole process. Call it before the first call of the second. */
void lapse_span_filter_resolve(void);
bool lapse_span_filter_accepts(const char *target, uint32_t level);

#endif
