/* Calls that one pass picked, to be recognised in a later one by their thread, label and times. */
#ifndef LAPSE_ANALYZE_CAUSES_PICKS_H
#define LAPSE_ANALYZE_CAUSES_PICKS_H

#include "tool/analyze/timing.h"

struct call_identity {
    int64_t start_ns;
    int64_t end_ns;
    uint32_t label;
    uint32_t thread;
    uint16_t kind;
    uint8_t timing;
    bool is_outermost; /* if set, it is not taken for a recursive call with the very same times */
};

static inline struct call_identity identity_of(enum timing timing, const struct instance *instance)
{
    return (struct call_identity){
        instance->start_ns, instance->end_ns, instance->label, instance->thread, instance->kind, timing, false
    };
}

struct picks {
    GHashTable *starts;
    GArray *names;  /* for a `struct profile_request` */
    uint8_t *sieve; /* a bit for the hash of each start, which spares most calls a search */
};

struct picks picks_new(void);
void picks_clear(struct picks *picks);

void picks_add(struct picks *picks, const struct call_identity *call, uint32_t name, void *owner);

/* At a call's begin: whether it may be one of them. If so, picks_take() must follow at its end. */
bool picks_may_hold(struct picks *picks, const struct instance *call);

/* At an end: the owner of the pick that this is, only once; or NULL. */
void *picks_take(struct picks *picks, enum timing timing, const struct instance *instance);

#endif
