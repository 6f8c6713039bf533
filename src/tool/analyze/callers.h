/* Who calls whom: the call tree's edges, merged by their two names. */
#ifndef LAPSE_ANALYZE_CALLERS_H
#define LAPSE_ANALYZE_CALLERS_H

#include "tool/analyze/tree.h"

/* The calls between a name and one other. Its time counts recursion once, so a name's callers add up to its total. */
struct call_link {
    uint32_t name;
    uint32_t other;
    uint64_t count;
    uint64_t open;
    int64_t total_ns;
};

enum link_direction { LINKS_TO_CALLERS, LINKS_TO_CALLEES };

/* Of struct call_link, for a merged tree: by name, and for each name the longest first. */
GArray *call_links_of(const struct tree *tree, enum link_direction direction);

/* The index of the first link of that name, if it has any. */
guint call_links_find(const GArray *links, uint32_t name);

#endif
