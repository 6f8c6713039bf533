/* The strings that callers pass: their lengths, and short-lived room to convert or terminate them. */
#ifndef LAPSE_ANNOTATE_TEXT_H
#define LAPSE_ANNOTATE_TEXT_H

#include "format/format.h"
#include "format/utf8.h"
#include "runtime/os/memory.h"

#include <lapse/base.h>

static inline size_t lapse_text_bytes(const char *text)
{
    return text ? __builtin_strlen(text) : 0;
}

static inline size_t lapse_value_text_bytes(const struct lapse_value *value)
{
    return value->as.string && value->string_bytes ? value->string_bytes : lapse_text_bytes(value->as.string);
}

/* Room on the stack, or in a mapping when that is too small. Bare metal has only the first. Each is used once. */
struct lapse_scratch {
    void *mapped;
    size_t mapped_bytes;
    _Alignas(8) char local[__STDC_HOSTED__ ? 512 : 128];
};

static inline void lapse_scratch_release(struct lapse_scratch *scratch)
{
    if (__STDC_HOSTED__ && scratch->mapped)
        lapse_os_unmap(scratch->mapped, scratch->mapped_bytes);
}

/* Declares one that lasts until its block ends. */
#define LAPSE_SCRATCH(name)                                                    \
    __attribute__((cleanup(lapse_scratch_release))) struct lapse_scratch name; \
    (name).mapped = NULL

/* Returns NULL if there is not that much room. */
static inline void *lapse_scratch_reserve(struct lapse_scratch *scratch, size_t bytes)
{
    if (bytes <= sizeof scratch->local)
        return scratch->local;
    if (!__STDC_HOSTED__)
        return NULL;
    scratch->mapped_bytes = bytes;
    scratch->mapped = lapse_os_map(bytes);
    return scratch->mapped;
}

/* `wide` as terminated UTF-8, cut short only if there is no room; or NULL for NULL. */
const char *lapse_scratch_narrow(struct lapse_scratch *scratch, const wchar_t *wide);

#endif
