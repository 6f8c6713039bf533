/* Room for converting text and decoding payloads during one call. It is too large for a thread's stack, and
 * thread-local storage of that size would keep the library from loading, so it is borrowed from a pool. */
#ifndef LAPSE_NVTX_INJECT_SCRATCH_H
#define LAPSE_NVTX_INJECT_SCRATCH_H

#include "format/utf8.h"
#include "runtime/nvtx/inject/payload.h"

struct lapse_scratch {
    struct lapse_payload payload;
    /* Longer than the recorder's limit, so that it is the recorder that cuts a text, and counts that. */
    char narrowed[LAPSE_MAX_TEXT_BYTES + 2 * LAPSE_MAX_UTF8_BYTES];
};

/* Fills `*scratch` if it is NULL. Returns false, and counts the loss, if memory has run out. */
bool lapse_scratch_borrow(struct lapse_scratch **scratch);
void lapse_scratch_give_back(struct lapse_scratch *scratch);

static inline void lapse_scratch_cleanup(struct lapse_scratch **scratch)
{
    if (*scratch)
        lapse_scratch_give_back(*scratch);
}

/* Declares a pointer that borrows nothing until it is needed, and gives back at the end of its block. */
#define LAPSE_SCRATCH(name) struct lapse_scratch *name __attribute__((cleanup(lapse_scratch_cleanup))) = NULL

#endif
