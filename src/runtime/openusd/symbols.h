/* Knows the collector's symbols by their mangled names. These start with a namespace that differs in each release, as
 * in _ZN35pxrInternal_v0_25_11__pxrReserved__14TraceCollector10SetEnabledEb. */
#ifndef LAPSE_OPENUSD_SYMBOLS_H
#define LAPSE_OPENUSD_SYMBOLS_H

#include "runtime/openusd/abi.h"
#include "runtime/os/elf.h"

/* One build of OpenUSD's collector, as it is loaded. */
struct usd_build {
    char prefix[128]; /* of each of its symbols: "_ZN" and the namespace */
    size_t prefix_bytes;
    atomic_int *is_enabled; /* TraceCollector::_isEnabled, where the loader has bound it */
    struct usd_functions functions;
    const char *obstacle; /* why it can't be hooked, or NULL */
};

/* Returns whether the object holds the collector's code, and if so describes it. */
bool lapse_usd_find_build(const struct lapse_elf *elf, struct usd_build *build);

/* Whether the object has symbols of that build, and isn't bound to another copy of it. */
bool lapse_usd_uses_build(const struct lapse_elf *elf, const struct usd_build *build);

/* The member of `functions` that stands for the build's symbol of that name, or NULL. */
void *lapse_usd_function_named(const struct usd_build *build, const char *name, const struct usd_functions *functions);

#endif
