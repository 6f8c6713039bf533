/* Who is listening, for the entry points. */
#ifndef LAPSE_ANNOTATE_GATE_H
#define LAPSE_ANNOTATE_GATE_H

#include "runtime/nvtx/forward/forward.h"

/* Constant on bare metal, so that the calls it guards are compiled out even without optimisation. */
#define LAPSE_FORWARDS(gate) (__STDC_HOSTED__ && ((gate)&LAPSE_GATE_FORWARD))

/* The gate as it is, perhaps with LAPSE_GATE_UNRESOLVED. */
static inline uint32_t lapse_gate_peek(void)
{
    return __atomic_load_n(&lapse_gate, __ATOMIC_RELAXED);
}

/* The gate, resolved. */
static inline uint32_t lapse_listeners(void)
{
    uint32_t gate = lapse_gate_peek();
    return LAPSE_UNLIKELY(gate & LAPSE_GATE_UNRESOLVED) ? lapse_gate_resolve() : gate;
}

#endif
