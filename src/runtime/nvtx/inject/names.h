/* The handles of domains and registered strings. A handle is a tagged index, never an address, so a destroyed or
 * made-up one is found out rather than followed. Equal names give equal handles. */
#ifndef LAPSE_NVTX_INJECT_NAMES_H
#define LAPSE_NVTX_INJECT_NAMES_H

#include "runtime/nvtx/abi.h"
#include "runtime/record/events.h"
#include "runtime/support/array.h"

#include <stdatomic.h>

enum { LAPSE_DOMAIN_TAG = 0x44 << 24, LAPSE_STRING_TAG = 0x53 << 24 };

/* Where an event goes: the recorder's domain, and the label there for events whose name is not registered. */
struct lapse_event_domain {
    uint32_t id;
    lapse_label unnamed;
};

struct lapse_domain_slot {
    _Atomic uint32_t users;
    _Atomic lapse_label unnamed; /* 0 until the domain has been created */
};

struct lapse_string_slot {
    _Atomic lapse_label label; /* 0 in a slot that was never handed out; the rest is set first, and never changes */
    uint32_t domain_id;
    nvtx_domain domain;            /* NULL for the global domain */
    const _Atomic uint32_t *users; /* the domain's */
};

extern LAPSE_HIDDEN struct lapse_array lapse_inject_domains; /* by the recorder's id */
extern LAPSE_HIDDEN struct lapse_array lapse_inject_strings;
extern LAPSE_HIDDEN _Atomic lapse_label lapse_inject_global_unnamed;

static inline struct lapse_domain_slot *lapse_inject_domain_slot(nvtx_domain handle)
{
    return lapse_array_find(&lapse_inject_domains, (uintptr_t)handle - LAPSE_DOMAIN_TAG,
                            sizeof(struct lapse_domain_slot));
}

struct lapse_event_domain lapse_inject_domain_slow(nvtx_domain handle);

/* Takes any handle. A bad one is counted: a destroyed domain still gets its events, and an unknown one's are global. */
static inline struct lapse_event_domain lapse_inject_domain(nvtx_domain handle)
{
    const struct lapse_domain_slot *slot = handle ? lapse_inject_domain_slot(handle) : NULL;
    if (LAPSE_LIKELY(slot && slot->users))
        return (struct lapse_event_domain){ (uint32_t)((uintptr_t)handle - LAPSE_DOMAIN_TAG), slot->unnamed };
    lapse_label unnamed = handle ? 0 : lapse_inject_global_unnamed;
    return LAPSE_LIKELY(unnamed) ? (struct lapse_event_domain){ 0, unnamed } : lapse_inject_domain_slow(handle);
}

/* Returns NULL for a bad handle. */
static inline const struct lapse_string_slot *lapse_inject_string(nvtx_string handle)
{
    const struct lapse_string_slot *slot =
        lapse_array_find(&lapse_inject_strings, (uintptr_t)handle - LAPSE_STRING_TAG, sizeof *slot);
    /* Acquire, paired with the release in add_string(). */
    return slot && atomic_load_explicit(&slot->label, memory_order_acquire) ? slot : NULL;
}

/* NULL names are empty. Neither returns NULL: when memory has run out, the handle is a bad one. */
nvtx_domain lapse_inject_create_domain(const char *name);
nvtx_string lapse_inject_register(nvtx_domain domain, const char *text);

/* A domain stays alive until it has been destroyed as often as it was created. */
void lapse_inject_destroy_domain(nvtx_domain handle);

#endif
