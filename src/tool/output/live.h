/* Writes a frame of `lapse top` as lines of text that are safe for a terminal. */
#ifndef LAPSE_OUTPUT_LIVE_H
#define LAPSE_OUTPUT_LIVE_H

#include "tool/analyze/filter.h"
#include "tool/analyze/live/frame.h"
#include "tool/output/layout.h"

/* In the order of their enums. */
#define LIVE_VIEW_NAMES "summary|tree|stacks"
#define LIVE_SORT_NAMES "time|self|rate|median|p99|cpu|wait|name"

enum live_sort {
    LIVE_BY_TIME,
    LIVE_BY_SELF,
    LIVE_BY_RATE,
    LIVE_BY_MEDIAN,
    LIVE_BY_P99,
    LIVE_BY_CPU,
    LIVE_BY_WAIT,
    LIVE_BY_NAME
};

struct live_choices {
    enum live_view view;
    enum live_sort sort;
    struct filter filter; /* of which names, excluded names and domains count */
    const char *search;   /* a row's name must hold this too; or NULL */
    size_t first_row;
    size_t most_rows;
    struct table_style style;
};

/* A line or more about the whole recording. `title` is its path. */
void live_write_status(FILE *out, const struct live_frame *frame, const char *title);

/* A line of titles and the chosen rows, or a line that says why there are none. Returns how many rows pass the filters.
 */
size_t live_write_table(FILE *out, const struct live_frame *frame, const struct live_choices *choices);

#endif
