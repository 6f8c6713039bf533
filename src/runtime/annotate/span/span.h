/* Live spans, and each thread's turns. A turn is one stay of a thread in a span, from an enter to its exit.
 *
 * A `lapse_span *` is a span's address with a generation in its spare bits. Spans are never unmapped or put to another
 * use, so a handle that has been closed is harmless: it no longer equals the span's own.
 *
 * A span that only goes to the recorder needs no reference count. Its turns carry all that their exits need, so a close
 * frees it at once. Any other has an extension, and lives until it is closed and its last turn has ended. */
#ifndef LAPSE_ANNOTATE_SPAN_SPAN_H
#define LAPSE_ANNOTATE_SPAN_SPAN_H

#include "runtime/annotate/span/nvtx.h"
#include "runtime/annotate/span/thread.h"

#define LAPSE_EXTENDED_LISTENERS (LAPSE_GATE_FORWARD | LAPSE_GATE_LAYERS)

#if UINTPTR_MAX > UINT32_MAX
#define LAPSE_GENERATION_STEP ((uintptr_t)1 << 48)
#define LAPSE_GENERATION_BITS (~(LAPSE_GENERATION_STEP - 1))
#else
#define LAPSE_GENERATION_STEP ((uintptr_t)1)
#define LAPSE_GENERATION_BITS ((uintptr_t)LAPSE_POOL_BYTES - 1)
#endif

struct lapse_span_extension {
    atomic_uint references; /* one until the close, and one for each turn */
    size_t bytes;
    lapse_span *handle;
    struct lapse_nvtx_span nvtx;
    _Alignas(16) char storage[]; /* the layers' */
};

struct lapse_live_span {
    struct lapse_pool_block block;
    uintptr_t generation;
    uint64_t id;
    lapse_label label;
    uint32_t listeners; /* gate bits, fixed when it is created */
    struct lapse_span_metadata *site;
    struct lapse_span_extension *extension; /* or NULL */
};
_Static_assert(sizeof(struct lapse_live_span) <= LAPSE_POOL_BYTES, "a span is one block of the first pool");

struct lapse_turn {
    lapse_span *span;
    uint64_t id;
    uint32_t listeners; /* those that were told of the enter, and so must be told of the exit */
    struct lapse_tool_handle range;
};

static inline struct lapse_live_span *lapse_span_of(const lapse_span *handle)
{
    return (struct lapse_live_span *)((uintptr_t)handle & ~LAPSE_GENERATION_BITS);
}

#endif
