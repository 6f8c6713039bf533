/* What the views that draw one name's durations share. */
#ifndef LAPSE_OUTPUT_VIEWS_CHARTS_H
#define LAPSE_OUTPUT_VIEWS_CHARTS_H

#include "tool/analyze/summary.h"
#include "tool/output/report.h"

/* Whether the name has durations of that timing to draw. Span lives that only repeat their turns have none. */
bool has_chart(const struct summary *summary, enum timing timing, uint32_t name);

/* What its durations are those of, such as "calls", "turns" or "span lives". */
const char *chart_kind(const struct summary *summary, enum timing timing, uint32_t name);

/* Starts a part for people with a line such as "query: 20 calls, median 1.00 ms, p99 3.00 ms". */
void report_chart_title(struct report *report, const struct summary *summary, enum timing timing, uint32_t name);

/* Tells people why there is no chart. */
void report_no_charts(struct report *report);

/* A cell with a bar for `value`, which is longest at `most`. The rest of the row takes `other_columns`. */
void table_bar(struct table *table, const struct table_style *style, int other_columns, double value, double most);

#endif
