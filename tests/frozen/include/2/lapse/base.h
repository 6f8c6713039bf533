/* What every Lapse header builds on: the gate, call sites and typed values. Include one of the others instead. */
#ifndef LAPSE_BASE_H
#define LAPSE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LAPSE_API __attribute__((visibility("default")))

/* For calls on an event's path: skips the procedure linkage table where the compiler can. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__linux__)
#define LAPSE_EVENT_API LAPSE_API __attribute__((noplt))
#else
#define LAPSE_EVENT_API LAPSE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Who is listening. Zero means nobody, and costs one load to find out. Only Lapse writes it. */
LAPSE_API extern uint32_t lapse_gate;

enum lapse_gate_bit {
    LAPSE_GATE_RECORD = 1,       /* a recording is on */
    LAPSE_GATE_FORWARD = 2,      /* an NVTX tool is attached */
    LAPSE_GATE_PAUSED = 8,       /* a recording is disabled: pushes, pops and lock steps must still be matched */
    LAPSE_GATE_UNRESOLVED = 128, /* the environment has not been read yet */
    LAPSE_GATE_LAYERS = 0xFFFF00 /* a bit for each span layer that has been added */
};

/* Reads the environment if that is still to do, and returns the gate. */
LAPSE_API uint32_t lapse_gate_resolve(void);

/* Whether any of the `listeners` bits is set, once the gate is resolved. */
static inline bool lapse_gate_has(uint32_t listeners)
{
    uint32_t gate = __atomic_load_n(&lapse_gate, __ATOMIC_RELAXED);
    if (__builtin_expect(!(gate & (listeners | LAPSE_GATE_UNRESOLVED)), 1))
        return false;
    return !(gate & LAPSE_GATE_UNRESOLVED) || (lapse_gate_resolve() & listeners);
}

/* Whether a scope, mark or counter would reach anyone. */
static inline bool lapse_is_listening(void)
{
    return lapse_gate_has(LAPSE_GATE_RECORD | LAPSE_GATE_FORWARD);
}

/* Explains any error that a call of Lapse returns. */
LAPSE_API const char *lapse_strerror(int error);

enum lapse_type {
    LAPSE_TYPE_NONE,
    LAPSE_TYPE_I64,
    LAPSE_TYPE_U64,
    LAPSE_TYPE_F64,
    LAPSE_TYPE_I32,
    LAPSE_TYPE_U32,
    LAPSE_TYPE_F32,
    LAPSE_TYPE_BOOL,
    LAPSE_TYPE_STRING
};

/* A value that keeps its type. The layout is fixed: new types take new numbers. */
struct lapse_value {
    uint32_t type;         /* an `enum lapse_type` */
    uint32_t string_bytes; /* the length of `as.string`, or 0 to have it measured */
    union {
        int64_t i64;  /* I64 and I32 */
        uint64_t u64; /* U64, U32 and BOOL */
        double f64;   /* F64 and F32 */
        const char *string;
    } as;
};

/* A named value on a scope, mark or span. Both strings are copied during the call that takes it. */
struct lapse_field {
    const char *key;
    struct lapse_value value;
};

#ifdef __cplusplus
}
#endif

#endif
