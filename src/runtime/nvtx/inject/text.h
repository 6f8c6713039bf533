/* The program's strings, narrow or wide and perhaps NULL, as the recorder takes them. */
#ifndef LAPSE_NVTX_INJECT_TEXT_H
#define LAPSE_NVTX_INJECT_TEXT_H

#include "runtime/nvtx/inject/scratch.h"

#include <string.h>

static inline size_t lapse_inject_length(const char *text)
{
    return text ? strlen(text) : 0;
}

/* The result lies in `*scratch`, and lasts until the next conversion there. */
static inline const char *lapse_inject_narrow(struct lapse_scratch **scratch, const wchar_t *wide)
{
    if (!lapse_scratch_borrow(scratch))
        return "";
    lapse_utf8_from_wide((*scratch)->narrowed, sizeof(*scratch)->narrowed, wide);
    return (*scratch)->narrowed;
}

#endif
