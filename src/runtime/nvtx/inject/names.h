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
    _Atomic uint32_t domain;
    _Atomic lapse_label label; /* 0 in a slot that was never handed out */
};

#pragma GCC visibility push(hidden)
extern struct lapse_array lapse_inject_domains; /* by the recorder's id */
extern struct lapse_array lapse_inject_strings;
extern _Atomic lapse_label lapse_inject_global_unnamed;
#pragma GCC visibility pop

/* For any handle. A bad one is counted: a destroyed domain still gets its events, and an unknown one's are global. */
struct lapse_event_domain lapse_inject_domain_slow(nvtx_domain handle);

/* For a live domain that has been used before. Any other handle gives a result whose `unnamed` is 0. */
static inline struct lapse_event_domain lapse_inject_domain_fast(nvtx_domain handle)
{
    struct lapse_event_domain target = { 0 };
    if (handle) {
        uintptr_t id = (uintptr_t)handle - LAPSE_DOMAIN_TAG;
        struct lapse_domain_slot *slot = lapse_array_find(&lapse_inject_domains, id, sizeof *slot);
        if (slot && atomic_load_explicit(&slot->users, memory_order_relaxed))
            target =
                (struct lapse_event_domain){ (uint32_t)id, atomic_load_explicit(&slot->unnamed, memory_order_acquire) };
    } else {
        target.unnamed = atomic_load_explicit(&lapse_inject_global_unnamed, memory_order_acquire);
    }
    return target;
}

static inline struct lapse_event_domain lapse_inject_domain(nvtx_domain handle)
{
    struct lapse_event_domain target = lapse_inject_domain_fast(handle);
    return LAPSE_LIKELY(target.unnamed != 0) ? target : lapse_inject_domain_slow(handle);
}

/* The string's label and the domain that it was registered in, or 0 for a bad handle. */
static inline lapse_label lapse_inject_string(nvtx_string handle, uint32_t *domain)
{
    struct lapse_string_slot *slot =
        lapse_array_find(&lapse_inject_strings, (uintptr_t)handle - LAPSE_STRING_TAG, sizeof *slot);
    if (!slot)
        return 0;
    /* Acquire, paired with the release in add_string(). */
    lapse_label label = atomic_load_explicit(&slot->label, memory_order_acquire);
    *domain = atomic_load_explicit(&slot->domain, memory_order_relaxed);
    return label;
}

/* NULL names are empty. Neither returns NULL: when memory has run out, the handle is a bad one. */
nvtx_domain lapse_inject_create_domain(const char *name);
nvtx_string lapse_inject_register(nvtx_domain domain, const char *text);

/* A domain stays alive until it has been destroyed as often as it was created. */
void lapse_inject_destroy_domain(nvtx_domain handle);

#endif
