/* Binary heaps. Equal times are routine, so a tie goes to the record that the other may depend on. */
#include "tool/read/native/join/queue.h"

enum { MOST_RECORDS_AHEAD = 256 };

enum tie_rank { RANK_SETUP, RANK_INNERMOST_END, RANK_CAUSE, RANK_EFFECT, RANK_OUTER_END };

static enum tie_rank rank_of(const struct lane_state *lane)
{
    const struct thread_writer *writer = lane->writers.current;
    const struct scope_stack *stack = writer ? &writer->thread->stack : NULL;
    switch (lane->next.kind) {
    case LAPSE_RECORD_CHECKPOINT:
    case LAPSE_RECORD_THREAD:
        return RANK_SETUP;
    case LAPSE_RECORD_END:
        return stack && stack->count && scope_is_of(&stack->scopes[stack->count - 1], writer->stream)
                   ? RANK_INNERMOST_END
                   : RANK_OUTER_END;
    case LAPSE_RECORD_LOCK:
        return lane->next.lock_step == LAPSE_STEP_SUCCESS || lane->next.lock_step == LAPSE_STEP_DESTROY ? RANK_EFFECT
                                                                                                        : RANK_CAUSE;
    case LAPSE_RECORD_RANGE_END:
    case LAPSE_RECORD_SPAN_AMEND:
    case LAPSE_RECORD_SPAN_ENTER:
        return RANK_EFFECT;
    case LAPSE_RECORD_SPAN_CLOSE:
    case LAPSE_RECORD_THREAD_END:
        return RANK_OUTER_END;
    default:
        return RANK_CAUSE;
    }
}

/* When the scope that the cursor is about to begin will end, or INT64_MAX if its end is not close by. */
static int64_t coming_scope_end_ns(const struct lane_cursor *cursor)
{
    uint64_t depth = 0;
    uint32_t edge = cursor->next_edge;
    int budget = MOST_RECORDS_AHEAD;
    for (const uint8_t *item = cursor->batch->at; item < cursor->batch->end && budget-- > 0; item += item_bytes(item)) {
        const struct lapse_record *record = (const struct lapse_record *)item;
        if (item_is_run(item)) {
            const struct scope_run *run = (const struct scope_run *)item;
            for (; edge < run->count && budget-- > 0; edge++)
                if ((run->edges[edge].label == NO_ID ? --depth : ++depth) == 0)
                    return run->base_ns + run->edges[edge].offset_ns;
            edge = 0;
        } else if (record->kind == LAPSE_RECORD_BEGIN || record->kind == LAPSE_RECORD_SPAN_ENTER) {
            depth++;
        } else if (record->kind == LAPSE_RECORD_END && record->values[0].number < depth &&
                   record->values[0].number == --depth) {
            return timebase_ns(&cursor->stream->timebase, record->ticks);
        }
    }
    return INT64_MAX;
}

static bool is_instant(enum lapse_record_kind kind)
{
    return kind == LAPSE_RECORD_MARK || kind == LAPSE_RECORD_SET || kind == LAPSE_RECORD_ADD;
}

/* Where a record goes beside an instant of the same time, which is taken to be inside the scope. */
static int place_by_instant(enum lapse_record_kind kind)
{
    return (kind == LAPSE_RECORD_END) - (kind == LAPSE_RECORD_BEGIN || kind == LAPSE_RECORD_SPAN_ENTER);
}

static LAPSE_NOINLINE int break_tie(const struct lane_state *a, const struct lane_state *b)
{
    bool is_one_thread =
        a->writers.current && b->writers.current && a->writers.current->thread == b->writers.current->thread;
    int places = place_by_instant(a->next.kind) - place_by_instant(b->next.kind);
    if (is_one_thread && places && (is_instant(a->next.kind) || is_instant(b->next.kind)))
        return places;
    /* Of two scopes that begin together, the one that ends later is the outer. */
    if (is_one_thread && a->next.kind == LAPSE_RECORD_BEGIN && b->next.kind == LAPSE_RECORD_BEGIN) {
        int64_t first = coming_scope_end_ns(&a->cursor);
        int64_t second = coming_scope_end_ns(&b->cursor);
        return (first < second) - (first > second);
    }
    return (int)rank_of(a) - (int)rank_of(b);
}

int queue_compare(const struct lane_state *a, const struct lane_state *b)
{
    return a->next.time_ns == b->next.time_ns ? break_tie(a, b) : a->next.time_ns < b->next.time_ns ? -1 : 1;
}

/* The lanes of a process are in one array, whose order settles what nothing else does. */
static bool goes_before(const struct lane_state *a, const struct lane_state *b)
{
    int order = queue_compare(a, b);
    return order ? order < 0 : a < b;
}

static struct lane_state *first_of_all(const struct lane_queue *queue)
{
    bool is_minor = !queue->counts[0] || (queue->counts[1] && goes_before(queue->heaps[1][0], queue->heaps[0][0]));
    return queue->counts[is_minor] ? queue->heaps[is_minor][0] : NULL;
}

struct lane_state *queue_rival(const struct lane_queue *queue, const struct lane_state *lane, bool is_shared)
{
    return is_shared || lane->is_minor ? first_of_all(queue) : queue->counts[1] ? queue->heaps[1][0] : NULL;
}

void queue_push(struct lane_queue *queue, struct lane_state *lane)
{
    struct lane_state **heap = queue->heaps[lane->is_minor];
    size_t at = queue->counts[lane->is_minor]++;
    for (; at && goes_before(lane, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = lane;
}

struct lane_state *queue_pop(struct lane_queue *queue)
{
    struct lane_state *first = first_of_all(queue);
    if (!first)
        return NULL;
    struct lane_state **heap = queue->heaps[first->is_minor];
    size_t count = --queue->counts[first->is_minor];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && goes_before(heap[child + 1], heap[child]);
        if (!goes_before(heap[child], heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    return first;
}
