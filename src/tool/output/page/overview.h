/* What the page knows before it makes its timeline: the figures of each name, and why its slowest calls were slow. */
#ifndef LAPSE_OUTPUT_PAGE_OVERVIEW_H
#define LAPSE_OUTPUT_PAGE_OVERVIEW_H

#include "tool/analyze/slowest.h"
#include "tool/analyze/summary.h"
#include "tool/analyze/tree.h"

enum { LISTED_SLOWEST = 10 /* of each name */ };

/* As `Open` in viewer/src/data.ts. */
enum open_kind { OPEN_SCOPE, OPEN_RANGE, OPEN_HOLD, OPEN_WAIT };

/* Something that had not ended when its process did. */
struct unended {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t name;
    uint32_t thread;
    uint32_t depth;
    enum open_kind kind;
};

/* When a name's calls began. */
struct call_starts {
    int64_t first_ns;
    int64_t last_ns;
};

struct overview {
    struct summary *summary;
    struct slowest *slowest; /* of each name, without attributes */
    GPtrArray *explained;    /* those of its calls that have causes, the most excess first */
    struct tree *tree;       /* merged over all threads, with ranges and intervals */
    GArray *ranking;         /* of the uint32_t names that have a row in the summary, the most time first */
    GArray *marks;           /* of uint64_t, by name; it ends at the last name that has any */
    GArray *starts;          /* of struct call_starts, by name, for those that have a call that ended */
    GArray *unended;
    bool has_usage;
    bool has_waits;
};

/* Makes up to three passes, and explains at most `most_explained` calls. Returns NULL with `error` set. */
struct overview *overview_of(struct selection *selection, size_t most_explained, GError **error);
void overview_free(struct overview *overview);

/* Whether the page lists or explains this call, which must then be an event of its own in the timeline. */
bool overview_refers_to(const struct overview *overview, const struct instance *call);

#endif
