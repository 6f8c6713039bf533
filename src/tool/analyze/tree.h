/* The call tree: scopes and span turns, merged by the path of names that leads to them. What doesn't nest is in it only
 * as leaves, if asked for. Memory follows the number of paths, and nothing here recurses, so a tree may be of any
 * depth. */
#ifndef LAPSE_ANALYZE_TREE_H
#define LAPSE_ANALYZE_TREE_H

#include "tool/analyze/walk.h"

enum tree_grouping { TREE_MERGED, TREE_BY_THREAD, TREE_BY_PROCESS, TREE_BY_RANK };

struct tree_node;

/* Zero always means the default. */
struct tree_options {
    enum tree_grouping grouping; /* what has a root of its own */
    bool folds_recursion;        /* merges a call into the enclosing one of the same name, and leaves a stub */
    bool has_intervals;          /* adds a thread's own finished intervals, as leaves of the scope that holds them */
    bool has_ranges;       /* adds ranges, and intervals on named tracks, as leaves of the scope that they began in */
    bool has_samples;      /* goes on below each scope, and beside the outermost, into the functions sampled there */
    bool folds_self_calls; /* of sampled functions, even without `folds_recursion` */
    /* If not NULL, tree_of() passes on each counter sample with its node, which is NULL for a restated one. */
    void (*on_counter)(void *context, const struct counter_sample *sample, uint32_t process,
                       const struct tree_node *node);
    void *context;
};

enum tree_flag {
    TREE_FOLDED = 1, /* recursive calls were merged into it: they add to its count and self time, but not its total */
    TREE_STUB = 2,   /* it has no figures, and stands where calls were folded away from */
    TREE_RANGE = 4,  /* it holds ranges, which may overlap anything, and so add nothing to the weight of its parent */
    /* It is a function. Its times are estimates of CPU time, which are a part of its scope's self time. */
    TREE_SAMPLED = 8,
};

struct tree_node {
    struct tree_node *parent;      /* NULL for a root */
    struct tree_node *first_child; /* in the order in which they were first seen, until tree_sort() */
    struct tree_node *next_sibling;
    uint32_t name;  /* a name's id. A root has that of its thread or (first) process, or NO_ID if merged */
    uint32_t depth; /* 0 for a root */
    uint32_t flags;
    uint64_t count; /* the instances that ended. Only those add to the times */
    uint64_t open;
    uint64_t clipped;
    int64_t samples;  /* with TREE_SAMPLED: those behind its total */
    int64_t total_ns; /* a root's is its weight */
    int64_t self_ns;
    int64_t open_ns; /* these two are of the open instances, up to where they were last seen */
    int64_t open_self_ns;
    int64_t intervals_ns; /* of the intervals among its children, which take nothing from `self_ns` */
    int64_t weight_ns;    /* the total, or that of the children if more, as under a scope that never ended */
    int64_t first_ns;     /* the earliest start and the latest end. A root has its children's */
    int64_t last_ns;
    struct tree_node *last_child; /* this and the rest are tree.c's own */
    struct tree_node *recent_child;
    const struct tree_node *counted; /* while inverting: the last node that was added to the total */
    bool is_a_place;                 /* a caller has put figures of its own here, so it stays even with none */
};

struct tree;

/* A whole pass. Returns NULL with `error` set. */
struct tree *tree_of(struct selection *selection, const struct tree_options *options, GError **error);
void tree_free(struct tree *tree);

/* For a visitor that wants a tree among other things. Pass on every begin and end; they use the instance's `user[0]`.
 */
struct tree *tree_new(const struct model *model, const struct tree_options *options);
void tree_begin(struct tree *tree, struct instance *instance);
void tree_end(struct tree *tree, const struct instance *instance);
void tree_finish(struct tree *tree);

/* The node of `scope`, or with none the thread's root. */
const struct tree_node *tree_node_inside(struct tree *tree, const struct instance *scope, uint32_t thread);

/* Of struct tree_node, in the order of their ids. A merged tree always has exactly one. */
const GPtrArray *tree_roots(const struct tree *tree);

/* The node after `node` when parents come before their children, or NULL at the end of its root. Without `descends`
 * it passes over the node's own children. */
const struct tree_node *tree_next(const struct tree_node *node, bool descends);

/* Orders siblings. `compare` is given two `struct tree_node **` and `data`; equal ones keep their order. */
void tree_sort(struct tree *tree, GCompareDataFunc compare, void *data);

/* The inverted tree, to `depth` levels (0 for all): under a root are all names, and under each of those its
 * callers, then theirs. Every node holds the figures of the name at the top, for the calls that came that way, and
 * weighs its self time. Its total leaves out the calls that ran inside another that came that way. Returns NULL with
 * `error` set if the result would be too large. */
struct tree *tree_bottom_up(const struct tree *tree, uint32_t depth, GError **error);

#endif
