/* An array with holes. Positions below the top go through a ranking, which is made and extended only when needed. */
#include "tool/read/native/join/stack.h"

#include "tool/read/memory.h"
#include "tool/read/ranks.h"

/* On all the threads of a process together. */
enum { MOST_OPEN_SCOPES = 4 * LAPSE_MAX_DEPTH };

/* Counts one stream's scopes, or with no stream, all that the events have opened. */
struct stack_ranking {
    const struct stream *stream;
    struct ranks ranks;
    struct stack_ranking *next;
};

static void forget_rankings(struct scope_stack *stack)
{
    for (struct stack_ranking *ranking; (ranking = stack->rankings); g_free(ranking)) {
        stack->rankings = ranking->next;
        g_free(ranking->ranks.sums);
    }
}

void stack_clear(struct scope_stack *stack)
{
    forget_rankings(stack);
    *stack->process_capacity -= stack->capacity;
    g_free(stack->scopes);
}

static uint32_t weight_of(const struct open_scope *scope, const struct stream *stream)
{
    if (!stream)
        return scope->kind != SCOPE_HOLE;
    return !scope_is_of(scope, stream) ? 0 : scope->kind == SCOPE_PLACEHOLDER ? scope->width : 1;
}

static const struct ranks *ranks_of(struct scope_stack *stack, const struct stream *stream)
{
    struct stack_ranking *ranking = stack->rankings;
    while (ranking && ranking->stream != stream)
        ranking = ranking->next;
    if (!ranking) {
        ranking = g_new(struct stack_ranking, 1);
        *ranking = (struct stack_ranking){ .stream = stream, .next = stack->rankings };
        stack->rankings = ranking;
    }
    while (ranking->ranks.count < stack->count)
        ranks_append(&ranking->ranks, weight_of(&stack->scopes[ranking->ranks.count], stream));
    stack->plain_from = stack->count;
    return &ranking->ranks;
}

static bool make_room(struct scope_stack *stack, struct emitter *emitter)
{
    if (stack->holes > stack->count / 2) {
        uint32_t kept = 0;
        for (uint32_t i = 0; i < stack->count; i++)
            if (stack->scopes[i].kind != SCOPE_HOLE)
                stack->scopes[kept++] = stack->scopes[i];
        stack->count = stack->plain_from = kept;
        stack->holes = 0;
        forget_rankings(stack);
        return true;
    }
    uint32_t more = MAX(stack->capacity, 8);
    if (*stack->process_capacity + more > 2 * (size_t)MOST_OPEN_SCOPES)
        return emitter_refuse(emitter, "a process with more open scopes", MOST_OPEN_SCOPES);
    if (!memory_allows((stack->capacity + (size_t)more) * OPEN_SCOPE_MEMORY_BYTES, &emitter->error))
        return false;
    *stack->process_capacity += more;
    stack->capacity += more;
    stack->scopes = g_renew(struct open_scope, stack->scopes, stack->capacity);
    return true;
}

struct event *stack_begin(struct scope_stack *stack, struct emitter *emitter, enum open_scope_kind kind, uint32_t label,
                          int64_t start_ns)
{
    if (stack->count - stack->holes >= LAPSE_MAX_DEPTH) {
        emitter_refuse(emitter, "more nested scopes", LAPSE_MAX_DEPTH);
        return NULL;
    }
    if (stack->count == stack->capacity && !make_room(stack, emitter))
        return NULL;
    if (stack->count && !scope_is_of(&stack->scopes[stack->count - 1], emitter->stream))
        stack->plain_from = stack->count;
    stack->scopes[stack->count++] = (struct open_scope){ start_ns, { label }, kind, emitter->stream->index };
    if (kind != SCOPE_PLAIN)
        stack->plain_from = stack->count;
    struct event *event = emit(emitter, EVENT_BEGIN);
    event->label = label;
    event->time_ns = start_ns;
    return event;
}

uint32_t stack_follow_run(struct scope_stack *stack, const struct stream *stream, const struct scope_run *run,
                          uint32_t first, uint64_t limit_ns, uint64_t *ends)
{
    if (stack->count && !scope_is_of(&stack->scopes[stack->count - 1], stream))
        stack->plain_from = stack->count;
    const int64_t floor = stack->plain_from;
    const int64_t ceiling = MIN(stack->capacity, LAPSE_MAX_DEPTH + stack->holes);
    LAPSE_ASSERT(floor <= stack->count && (!floor || stack->scopes[floor - 1].kind != SCOPE_HOLE));
    /* As a rule the whole run fits, and the decoder has measured it. */
    uint32_t end = run->count;
    int64_t depth = (int64_t)stack->count + run->depths.last;
    int64_t least = (int64_t)stack->count + run->depths.least;
    if (first || least < floor || (int64_t)stack->count + run->depths.most > ceiling ||
        run->edges[end - 1].offset_ns >= limit_ns) {
        depth = least = stack->count;
        for (end = first; end < run->count && run->edges[end].offset_ns < limit_ns; end++) {
            int64_t next = run->edges[end].label == NO_ID ? depth - 1 : depth + 1;
            if (next < floor || next > ceiling)
                break;
            depth = next;
            least = MIN(least, depth);
        }
    }
    *ends += (uint64_t)(end - first + stack->count - depth) / 2;
    stack->count = (uint32_t)depth;
    /* Only the begins that are still open go on the stack. Looking back from the end finds them, innermost first. */
    int64_t unmatched_ends = 0;
    for (const struct scope_edge *edge = run->edges + end; depth > least;) {
        unmatched_ends += (--edge)->label == NO_ID ? 1 : -1;
        if (unmatched_ends < 0) {
            stack->scopes[--depth] =
                (struct open_scope){ run->base_ns + edge->offset_ns, { edge->label }, SCOPE_PLAIN, stream->index };
            unmatched_ends = 0;
        }
    }
    return end - first;
}

struct open_scope *stack_find(struct scope_stack *stack, const struct stream *stream, uint64_t position)
{
    if (stack->count && position < weight_of(&stack->scopes[stack->count - 1], stream))
        return &stack->scopes[stack->count - 1];
    const struct ranks *ranks = ranks_of(stack, stream);
    uint32_t total = ranks_total(ranks, ranks->count);
    return position < total ? &stack->scopes[ranks_find(ranks, total - 1 - (uint32_t)position)] : NULL;
}

uint32_t stack_position(struct scope_stack *stack, const struct open_scope *scope)
{
    uint32_t through = (uint32_t)(scope - stack->scopes) + 1;
    LAPSE_ASSERT(through <= stack->count && scope->kind != SCOPE_HOLE);
    if (!stack->holes || through == stack->count)
        return stack->count - through;
    return stack->count - stack->holes - ranks_total(ranks_of(stack, NULL), through);
}

struct event *stack_end(struct scope_stack *stack, struct emitter *emitter, struct open_scope *scope,
                        enum event_kind kind)
{
    struct event *event = emit(emitter, kind);
    event->position = stack_position(stack, scope);
    const struct open_scope ended = *scope;
    scope->kind = SCOPE_HOLE;
    for (stack->holes++; stack->count && stack->scopes[stack->count - 1].kind == SCOPE_HOLE; stack->count--)
        stack->holes--;
    stack->plain_from = event->position ? stack->count : MIN(stack->plain_from, stack->count);
    for (struct stack_ranking *ranking = stack->rankings; ranking; ranking = ranking->next) {
        ranking->ranks.count = MIN(ranking->ranks.count, stack->count);
        ranks_subtract(&ranking->ranks, (uint32_t)(scope - stack->scopes), weight_of(&ended, ranking->stream));
    }
    return event;
}

void stack_narrow(struct scope_stack *stack, struct emitter *emitter, struct open_scope *placeholder)
{
    LAPSE_ASSERT(placeholder->kind == SCOPE_PLACEHOLDER && placeholder->width);
    placeholder->width--;
    for (struct stack_ranking *ranking = stack->rankings; ranking; ranking = ranking->next)
        if (ranking->stream && scope_is_of(placeholder, ranking->stream))
            ranks_subtract(&ranking->ranks, (uint32_t)(placeholder - stack->scopes), 1);
    if (!placeholder->width)
        stack_end(stack, emitter, placeholder, EVENT_DISCARD);
}
