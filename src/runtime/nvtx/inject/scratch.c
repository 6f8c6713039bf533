/* The pool of scratch space: a few places that each hold one spare, taken and put back with an atomic exchange. */
#include "runtime/nvtx/inject/scratch.h"

#include "runtime/os/memory.h"
#include "runtime/record/events.h"

#include <pthread.h>
#include <stdatomic.h>

enum { PLACE_BITS = 6, PLACES = 1 << PLACE_BITS };

static struct {
    _Alignas(64) _Atomic(struct lapse_scratch *) spare;
} pool[PLACES];

/* Each thread starts at a place of its own, so that threads seldom share a cache line. */
static _Atomic(struct lapse_scratch *) *place(unsigned step)
{
    uint64_t home = (uint64_t)(uintptr_t)pthread_self() * UINT64_C(0x9E3779B97F4A7C15) >> (64 - PLACE_BITS);
    return &pool[(home + step) % PLACES].spare;
}

bool lapse_scratch_borrow(struct lapse_scratch **scratch)
{
    for (unsigned step = 0; !*scratch && step < PLACES; step++)
        if (atomic_load_explicit(place(step), memory_order_relaxed))
            *scratch = atomic_exchange(place(step), NULL);
    if (!*scratch)
        *scratch = lapse_os_map(sizeof **scratch);
    if (!*scratch)
        lapse_record_mistake(LAPSE_MISTAKE_CUT_TO_LIMIT);
    return *scratch != NULL;
}

void lapse_scratch_give_back(struct lapse_scratch *scratch)
{
    for (unsigned step = 0; step < PLACES; step++) {
        struct lapse_scratch *none = NULL;
        if (atomic_compare_exchange_strong(place(step), &none, scratch))
            return;
    }
    lapse_os_unmap(scratch, sizeof *scratch);
}
