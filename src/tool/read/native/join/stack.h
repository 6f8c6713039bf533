/* One thread's stack of open scopes. It lets the join check every end, and find what a gap has closed.
 *
 * Each stream that records the thread counts positions among its own scopes alone, and events count them among all.
 * A scope that ends below the top leaves a hole, so ending one takes logarithmic time at worst. */
#ifndef LAPSE_READ_NATIVE_JOIN_STACK_H
#define LAPSE_READ_NATIVE_JOIN_STACK_H

#include "tool/read/native/join/emitter.h"

enum open_scope_kind {
    SCOPE_PLAIN,
    SCOPE_TURN,        /* of a span */
    SCOPE_PLACEHOLDER, /* stands for the scopes that a checkpoint left out */
    SCOPE_HOLE,
};

struct open_scope {
    int64_t start_ns;
    union {
        uint32_t label;
        uint32_t width; /* of a placeholder: how many of its scopes are still open */
    };
    uint32_t kind : 2;
    uint32_t stream : 30; /* its index */
};

struct scope_stack {
    struct open_scope *scopes; /* the top one is never a hole */
    uint32_t count;
    uint32_t holes;
    uint32_t capacity;
    /* From this slot up, every scope is plain, of one stream, and in none of `rankings`. A run may change only those.
     */
    uint32_t plain_from;
    struct stack_ranking *rankings;
    size_t *process_capacity; /* of all the stacks of its process, which has a limit */
};

void stack_clear(struct scope_stack *stack);

/* Opens a scope of the current stream. Returns its EVENT_BEGIN, or NULL if the stack is past its limit. */
struct event *stack_begin(struct scope_stack *stack, struct emitter *emitter, enum open_scope_kind kind, uint32_t label,
                          int64_t start_ns);

/* Follows a run's edges from `first` on, as far as they need nothing more and their offsets are below `limit_ns`.
 * Returns how many it followed, and adds the ends among them to `ends`. */
uint32_t stack_follow_run(struct scope_stack *stack, const struct stream *stream, const struct scope_run *run,
                          uint32_t first, uint64_t limit_ns, uint64_t *ends);

/* The scope at that position among the stream's own, or NULL. */
struct open_scope *stack_find(struct scope_stack *stack, const struct stream *stream, uint64_t position);
/* Its position among all. */
uint32_t stack_position(struct scope_stack *stack, const struct open_scope *scope);

/* Removes a scope, and returns the event of that kind which says so. No other scope moves. */
struct event *stack_end(struct scope_stack *stack, struct emitter *emitter, struct open_scope *scope,
                        enum event_kind kind);
/* One of a placeholder's scopes has ended. With the last, the placeholder is discarded. */
void stack_narrow(struct scope_stack *stack, struct emitter *emitter, struct open_scope *placeholder);

static inline bool scope_is_of(const struct open_scope *scope, const struct stream *stream)
{
    return scope->kind != SCOPE_HOLE && scope->stream == stream->index;
}

#endif
