/* The handle table: the state behind locks, resource names and forwarded ranges, which programs make without limit
 * and may use after destroying them.
 *
 * A handle is a slot's index and generation, so one that is stale or made up matches nothing. It fits in a pointer,
 * except on bare metal, and its top bit is never set. Memory follows the most handles that are open at once. No call
 * takes a lock. */
#ifndef LAPSE_SUPPORT_HANDLE_H
#define LAPSE_SUPPORT_HANDLE_H

#include "runtime/support/domain.h"

enum lapse_handle_kind { LAPSE_HANDLE_RANGE, LAPSE_HANDLE_RESOURCE, LAPSE_HANDLE_LOCK };

/* What a handle refers to. */
struct lapse_handle_target {
    enum lapse_handle_kind kind;
    lapse_label label;
    uint32_t resource_type;
    uint64_t id;                 /* what the recorder knows it by */
    struct lapse_domain *domain; /* this and `tool` are for forwarding, which the injection library never does */
    struct lapse_tool_handle tool;
};

struct lapse_handle_slot {
    uint32_t generation; /* odd while in use */
    struct lapse_handle_target target;
    struct lapse_lock_user *lock_users; /* passes to the slot's next owner, for reuse */
};

/* Returns a handle to a copy of `target`, or 0 if memory has run out. */
uint64_t lapse_handle_open(const struct lapse_handle_target *target);

/* Returns NULL unless `handle` is open and of that kind. */
struct lapse_handle_slot *lapse_handle_find(uint64_t handle, enum lapse_handle_kind kind);

/* Copies the target out and returns true, if `handle` was open. Of threads that race to close it, only one succeeds. */
bool lapse_handle_close(uint64_t handle, enum lapse_handle_kind kind, struct lapse_handle_target *target);

#endif
