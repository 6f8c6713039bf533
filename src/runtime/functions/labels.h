/* A label for each function's address. Its name comes from `lapse record` (run/function_names.h), so the selection,
 * a crash and a snapshot treat a function like any other scope. */
#ifndef LAPSE_FUNCTIONS_LABELS_H
#define LAPSE_FUNCTIONS_LABELS_H

#include "runtime/record/events.h"

#include <stdatomic.h>

/* A word of the cache is an address above a short label, or above LAPSE_FUNCTION_IGNORED. An instrumented function is
 * longer than 16 bytes, so no two within 4 MiB of code share a word. */
enum { LAPSE_CACHED_FUNCTIONS = 1 << 18, LAPSE_FUNCTION_IGNORED = LAPSE_SHORT_LABELS - 1 };
extern LAPSE_HIDDEN _Atomic uint64_t lapse_function_cache[LAPSE_CACHED_FUNCTIONS];

LAPSE_INLINE _Atomic uint64_t *function_cache_word(uintptr_t function)
{
    return &lapse_function_cache[function / 16 % LAPSE_CACHED_FUNCTIONS];
}

/* The label, or LAPSE_FUNCTION_IGNORED, or some larger number if it is not in the cache. It is never 0.
 * Acquire, paired with the release that fills the word: whoever sees a label sees its definition. */
LAPSE_INLINE uint64_t function_cached_label(uintptr_t function)
{
    return atomic_load_explicit(function_cache_word(function), memory_order_acquire) ^
           (uint64_t)function * LAPSE_SHORT_LABELS;
}

/* For one that is not in the cache. Returns 0 if it is not to be recorded. It keeps errno. */
lapse_label lapse_function_label(uintptr_t function);

#endif
