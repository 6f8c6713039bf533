/* A thread's open scopes, of every kind. Only that thread uses this. */
#ifndef LAPSE_RECORD_LANE_STACK_H
#define LAPSE_RECORD_LANE_STACK_H

#include "runtime/record/lane/writer.h"

/* A frame's tag says which end is its own, so the fast path of an end needs one comparison:
 *
 *   bit 63       set if the end has more to do than write a record, and so must take the slow path
 *   bit 62       part of the value, for a turn
 *   bits 60, 61  the kind
 *   the rest     the value */
#define LAPSE_TAG_SLOW (UINT64_C(1) << 63)
#define LAPSE_TAG_TOKEN (UINT64_C(0) << 60) /* an anchor (anchor.h) or a serial number. It is the caller's token */
#define LAPSE_TAG_PUSH (UINT64_C(1) << 60)  /* the domain */
#define LAPSE_TAG_KEYED (UINT64_C(2) << 60) /* a hash of the name */
#define LAPSE_TAG_TURN (UINT64_C(3) << 60)  /* the span's id */
#define LAPSE_TAG_KIND (UINT64_C(3) << 60)
#define LAPSE_TAG_NUMBERED (UINT64_C(1) << 59) /* set in every serial number, and in no anchor */

enum lapse_frame_flag {
    LAPSE_FRAME_HIDDEN = 1,         /* the stream doesn't have its begin, so it gets no end */
    LAPSE_FRAME_CAPTURES = 2,       /* it holds the capture range open */
    LAPSE_FRAME_HAS_ATTRIBUTES = 4, /* without this, `attributes` means nothing */
    LAPSE_FRAME_AMENDED = 8,        /* it has more attributes than those */
};

/* The low halves of two addresses that tell one call of a traced function from another: see functions/calls.h. */
struct lapse_call {
    uint32_t return_address;
    uint32_t place;
};

struct lapse_frame {
    uint64_t ticks;
    uint64_t tag;
    union {
        struct {
            uint32_t label;
            uint32_t flags;
        };
        uint64_t label_and_flags; /* to set both with one store */
    };
    union {
        struct lapse_extent attributes;
        struct lapse_call call;
    };
};

struct lapse_scope_stack {
    struct lapse_frame *top; /* `frames` itself is a blank that matches no end, so there always is one */
    struct lapse_frame *ceiling;
    uint64_t last_token;
    uint32_t *levels; /* the open pushes of each domain */
    struct lapse_frame *frames;
    uint32_t hidden_count;
    uint64_t excess_count; /* scopes that were begun past the limit of depth, and have no frame */
};

enum { LAPSE_FIRST_FRAMES = 64 };

/* `frames` has LAPSE_FIRST_FRAMES. Stacks with different `number`s give different tokens. */
void lapse_scope_stack_init(struct lapse_scope_stack *stack, struct lapse_frame *frames, uint32_t *levels,
                            uint64_t number);

/* Makes room for more frames. Returns false at LAPSE_MAX_DEPTH, or if memory has run out. */
bool lapse_scope_stack_grow(struct lapse_scope_stack *stack);

/* For a new stream: what is open still matches its end, but that is not written. */
void lapse_scope_stack_hide_all(struct lapse_scope_stack *stack);

/* For a new thread. */
void lapse_scope_stack_clear(struct lapse_scope_stack *stack);

/* The innermost frame with that tag, or NULL. */
struct lapse_frame *lapse_scope_stack_find(const struct lapse_scope_stack *stack, uint64_t tag);

/* A frame's position as a reader counts it: from the top, and without hidden frames. */
uint64_t lapse_scope_stack_position(const struct lapse_scope_stack *stack, const struct lapse_frame *frame);

void lapse_scope_stack_remove(struct lapse_scope_stack *stack, struct lapse_frame *frame);

LAPSE_INLINE uint64_t tag_kind(uint64_t tag)
{
    return tag & LAPSE_TAG_KIND;
}

LAPSE_INLINE uint64_t tag_value(uint64_t tag)
{
    return tag & ~(LAPSE_TAG_KIND | LAPSE_TAG_SLOW);
}

#endif
