/* The tree of paths that were active lately, with figures for each of the last few periods. */
#ifndef LAPSE_ANALYZE_LIVE_PATHS_H
#define LAPSE_ANALYZE_LIVE_PATHS_H

#include "tool/analyze/distribution.h"
#include "tool/read/native/follow/visitor.h"

enum { LIVE_PERIODS = 5, RECENT_PATH_BITS = 10 };

/* These are scaled up for what was skipped. The times leave out those of a path's children. */
struct live_sums {
    double calls;
    double self_ns;
    double read_ns;   /* the part of its time that readings have covered */
    double waited_ns; /* and of that, the part off the CPU */
};

struct live_path {
    struct live_path *parent;
    uint32_t name;
    enum followed_kind kind; /* only a scope has a parent or children */
    bool is_recursive;       /* an ancestor has its name */
    bool is_pending;
    uint32_t users;                      /* children and open calls */
    uint32_t index;                      /* in the tree's `all` */
    struct live_sums pending;            /* of the thread that is being read, not yet scaled */
    struct live_sums recent;             /* since the last refresh */
    struct live_sums sums[LIVE_PERIODS]; /* the current period first */
    struct distribution durations[LIVE_PERIODS];
};

struct live_tree {
    GPtrArray *all; /* parents come before their children */
    GHashTable *index;
    struct live_path *recent[1 << RECENT_PATH_BITS]; /* by hash. It saves most calls a search of the index */
};

void live_tree_init(struct live_tree *tree);
void live_tree_clear(struct live_tree *tree);

struct live_path *live_tree_find_or_add(struct live_tree *tree, struct live_path *parent, uint32_t name,
                                        enum followed_kind kind);

static inline guint live_path_hash(const struct live_path *parent, uint32_t name, enum followed_kind kind)
{
    return number_hash(number_key((uintptr_t)parent + ((uint64_t)name << 34) + kind));
}

static inline struct live_path *live_tree_child(struct live_tree *tree, struct live_path *parent, uint32_t name,
                                                enum followed_kind kind)
{
    struct live_path **recent = &tree->recent[live_path_hash(parent, name, kind) >> (32 - RECENT_PATH_BITS)];
    if (G_UNLIKELY(!*recent || (*recent)->parent != parent || (*recent)->name != name || (*recent)->kind != kind))
        *recent = live_tree_find_or_add(tree, parent, name, kind);
    return *recent;
}

/* Starts a new period, keeps the `kept` before it, and forgets the paths that are idle in all of them. */
void live_tree_move_on(struct live_tree *tree, unsigned kept);

static inline void live_sums_add(struct live_sums *sums, const struct live_sums *more, double call_weight,
                                 double time_weight)
{
    sums->calls += more->calls * call_weight;
    sums->self_ns += more->self_ns * time_weight;
    sums->read_ns += more->read_ns * time_weight;
    sums->waited_ns += more->waited_ns * time_weight;
}

#endif
