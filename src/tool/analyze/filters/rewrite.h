/* The stage between the reader and the walk, for the filters that change events: it gives them the labels that --rename
 * makes, and moves them by what --align has found. All later code sees only the new names and times. */
#ifndef LAPSE_ANALYZE_FILTERS_REWRITE_H
#define LAPSE_ANALYZE_FILTERS_REWRITE_H

#include "tool/analyze/filters/renamer.h"
#include "tool/read/trace.h"

struct rewrite;

/* `rules` may be NULL, and must otherwise outlive the result. */
struct rewrite *rewrite_new(struct trace *trace, renamer *rules);
/* Gives the model back its own times. The new names stay in it, unused. */
void rewrite_free(struct rewrite *rewrite);

/* From now on, adds `shift_ns` to the times of the process, both in its events and in the model. */
void rewrite_shift(struct rewrite *rewrite, uint32_t process, int64_t shift_ns);

/* As trace_rewind() and trace_read(). */
void rewrite_rewind(struct rewrite *rewrite, int64_t from_ns, int64_t to_ns);
size_t rewrite_read(struct rewrite *rewrite, const struct event **events, GError **error);

#endif
