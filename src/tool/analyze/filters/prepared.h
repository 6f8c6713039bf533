/* What the filters that need more than a pattern have worked out, for the walk to use and for messages. */
#ifndef LAPSE_ANALYZE_FILTERS_PREPARED_H
#define LAPSE_ANALYZE_FILTERS_PREPARED_H

#include "tool/analyze/filters/conditions.h"
#include "tool/analyze/filters/rewrite.h"
#include "tool/analyze/filters/verdicts.h"
#include "tool/analyze/walk.h"

/* What --align found. A *clock* is the processes of one host in one input. */
struct alignment {
    GPtrArray *marks; /* the text of every mark's name */
    GArray *unmarked; /* of uint32_t: a process of each clock that lacks the mark, and so was not moved */
    uint32_t marked;  /* the clocks that have it */
    bool is_repeated; /* some process has it more than once */
};

/* A member is NULL unless its filter was given. */
struct prepared_filters {
    renamer *rules;
    conditions *conditions;
    struct rewrite *rewrite;
    struct verdicts *verdicts;
    struct alignment alignment;
};

/* The passes of selection_prepare(), in its order. */
bool align_clocks(struct selection *selection, GError **error);
bool judge_calls(struct selection *selection, GError **error);

/* As trace_rewind() and trace_read(), after --rename and --align. */
static inline void selection_rewind(const struct selection *selection, int64_t from_ns, int64_t to_ns)
{
    if (selection->prepared && selection->prepared->rewrite)
        rewrite_rewind(selection->prepared->rewrite, from_ns, to_ns);
    else
        trace_rewind(selection->trace, from_ns, to_ns);
}

static inline size_t selection_read(const struct selection *selection, const struct event **events, GError **error)
{
    if (selection->prepared && selection->prepared->rewrite)
        return rewrite_read(selection->prepared->rewrite, events, error);
    return trace_read(selection->trace, events, error);
}

#endif
