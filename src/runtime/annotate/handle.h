/* The state behind locks, resource names and forwarded ranges, which programs make without limit and may use too late.
 *
 * A handle is a slot's index and generation, so one that is stale or made up matches nothing. Its top bit is always
 * set, which tells it from the recorder's ids. Memory follows the most handles alive at once. No call takes a lock. */
#ifndef LAPSE_ANNOTATE_HANDLE_H
#define LAPSE_ANNOTATE_HANDLE_H

#include "runtime/annotate/domain.h"

#define LAPSE_HANDLE_BIT (UINT64_C(1) << 63)

enum lapse_handle_kind { LAPSE_HANDLE_RANGE, LAPSE_HANDLE_RESOURCE, LAPSE_HANDLE_LOCK };

struct lapse_handled {
    enum lapse_handle_kind kind;
    uint32_t detail; /* a resource's type, or a lock's label */
    uint64_t id;     /* what the recorder knows it by */
    struct lapse_domain *domain;
    struct lapse_tool_handle tool;
};

struct lapse_slot {
    uint32_t generation; /* odd while in use */
    struct lapse_handled object;
    struct lapse_lock_user *lock_users; /* passes to the slot's next owner, for reuse */
};

/* Returns a handle to a copy of `object`, or 0 if memory has run out. */
uint64_t lapse_handle_open(const struct lapse_handled *object);

/* Returns NULL unless `handle` is open and of that kind. */
struct lapse_slot *lapse_handle_find(uint64_t handle, enum lapse_handle_kind kind);

/* Copies the object out. Returns false, to all callers but one, as lapse_handle_find() returns NULL. */
bool lapse_handle_close(uint64_t handle, enum lapse_handle_kind kind, struct lapse_handled *object);

#endif
