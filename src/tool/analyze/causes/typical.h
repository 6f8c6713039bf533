/* What a typical call of a name is like. One pass surveys the durations and keeps a small random sample of the calls.
 * A second sums the profiles of those in the sample that are nearest to the median. */
#ifndef LAPSE_ANALYZE_CAUSES_TYPICAL_H
#define LAPSE_ANALYZE_CAUSES_TYPICAL_H

#include "tool/analyze/causes/compare.h"

/* Calls of one name are compared only within one of these. */
enum peer_class { PEERS_OUTERMOST, PEERS_RECURSIVE, PEERS_RANGE, PEERS_SPAN_LIFE, PEERS_LOCK_WAIT, PEER_CLASSES };

static inline enum peer_class peer_class_of(enum timing timing, const struct instance *instance)
{
    if (timing != TIMING_CALL)
        return timing == TIMING_SPAN_LIFE ? PEERS_SPAN_LIFE : PEERS_LOCK_WAIT;
    if (!instance_nests(instance))
        return PEERS_RANGE;
    return instance->flags & INSTANCE_RECURSIVE ? PEERS_RECURSIVE : PEERS_OUTERMOST;
}

/* The calls of one name and class that ended. */
struct peers {
    struct distribution durations;
    uint32_t name;
    uint16_t kind;       /* the `enum instance_kind` of the first */
    struct profile *sum; /* of their typical calls, from survey_profile(); NULL if there are none */
    /* The rest is typical.c's own. */
    bool is_needed;
    int64_t typical_ns;   /* if so */
    uint64_t sample_mask; /* a call is in the sample if its hash has none of these bits */
    GArray *sample;
    struct yardstick *yardstick;
};

struct survey {
    struct timing_sink sink; /* survey_add() */
    GArray *peers[PEER_CLASSES];
    GArray *totals;
    bool has_locks; /* after survey_profile() */
};

struct survey *survey_new(void);
void survey_free(struct survey *survey);
typedef struct survey call_survey;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(call_survey, survey_free)

/* For a visitor that wants a survey among other things. It leaves `user` alone. */
void survey_add(void *survey, enum timing timing, const struct instance *instance);

/* A visitor that does nothing else. */
struct visitor survey_visitor(struct survey *survey);

/* The filters that choose calls say which to explain, but not what is typical. If the selection has any, this makes a
 * survey without them in `*survey`, which must be NULL. */
bool survey_unchosen(struct survey **survey, const struct selection *selection, GError **error);

/* NULL if no such call ended. */
struct peers *survey_peers(const struct survey *survey, enum peer_class class, uint32_t name);

/* The median, once the survey is whole. */
static inline int64_t peers_typical_ns(const struct peers *peers)
{
    return peers->is_needed ? peers->typical_ns : distribution_percentile_ns(&peers->durations, 0.5);
}

/* Asks survey_profile() for their typical call. */
static inline void peers_need(struct peers *peers)
{
    peers->typical_ns = peers_typical_ns(peers);
    peers->is_needed = true;
}

/* The second pass. */
bool survey_profile(struct survey *survey, const struct selection *selection, GError **error);

/* After that: a new array of the call's causes, the largest first. It has at least one. `peers` may be NULL. */
GArray *peers_compare(const struct peers *peers, const struct profile *call);

#endif
