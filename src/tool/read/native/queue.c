/* Orders the cursors that wait. Equal times are routine, so a tie goes to the record that the other may depend on. */
#include "tool/read/native/pass.h"

enum { MOST_RECORDS_AHEAD = 256 };

enum rank { RANK_SETUP, RANK_INNERMOST_END, RANK_CAUSE, RANK_EFFECT, RANK_OUTER_END };

static enum rank rank_of(const struct cursor *cursor)
{
    switch (cursor->waiting_code) {
    case LAPSE_RECORD_CHECKPOINT:
    case LAPSE_RECORD_THREAD:
        return RANK_SETUP;
    case LAPSE_RECORD_END: {
        const struct strand *strand = cursor->view ? cursor->view->strand : NULL;
        bool is_innermost = strand && strand->depth && strand->scopes[strand->depth - 1].owner == cursor->stream;
        return is_innermost ? RANK_INNERMOST_END : RANK_OUTER_END;
    }
    case LAPSE_RECORD_LOCK:
        return cursor->waiting_value == LAPSE_STEP_SUCCESS || cursor->waiting_value == LAPSE_STEP_DESTROY ? RANK_EFFECT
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

/* The length of the scope that the cursor is about to begin, or the most there is if its end is not close by. */
static uint64_t coming_scope_ticks(const struct cursor *cursor)
{
    struct lapse_cursor in = cursor->in;
    struct lapse_record record;
    uint64_t ticks = 0;
    uint64_t depth = 0;
    for (int i = 0; i < MOST_RECORDS_AHEAD && lapse_get_record(&in, &record); i++) {
        ticks += depth ? record.dt : 0;
        if (record.kind == LAPSE_RECORD_BEGIN || record.kind == LAPSE_RECORD_SPAN_ENTER)
            depth++;
        else if (record.kind == LAPSE_RECORD_END && record.values[0].number < depth &&
                 record.values[0].number == --depth)
            return ticks;
    }
    return UINT64_MAX;
}

static bool is_instant(enum lapse_record_kind code)
{
    return code == LAPSE_RECORD_MARK || code == LAPSE_RECORD_SET || code == LAPSE_RECORD_ADD;
}

/* Where a record goes beside an instant of the same time, which is taken to be inside the scope. */
static int place_by_instant(enum lapse_record_kind code)
{
    return (code == LAPSE_RECORD_END) - (code == LAPSE_RECORD_BEGIN || code == LAPSE_RECORD_SPAN_ENTER);
}

static int compare(const struct cursor *a, const struct cursor *b)
{
    if (a->waiting_ns != b->waiting_ns)
        return a->waiting_ns < b->waiting_ns ? -1 : 1;
    bool is_one_thread = a->view && b->view && a->view->strand == b->view->strand;
    int places = place_by_instant(a->waiting_code) - place_by_instant(b->waiting_code);
    if (is_one_thread && places && (is_instant(a->waiting_code) || is_instant(b->waiting_code)))
        return places;
    if (is_one_thread && a->waiting_code == LAPSE_RECORD_BEGIN && b->waiting_code == LAPSE_RECORD_BEGIN) {
        uint64_t first = coming_scope_ticks(a);
        uint64_t second = coming_scope_ticks(b);
        return (first < second) - (first > second);
    }
    return (int)rank_of(a) - (int)rank_of(b);
}

static bool goes_before(const struct cursor *a, const struct cursor *b)
{
    int order = compare(a, b);
    return order ? order < 0 : a->order < b->order;
}

bool queue_allows(const struct pass *pass, const struct cursor *cursor)
{
    return compare(cursor, pass->queue->pdata[0]) <= 0;
}

void queue_push(struct pass *pass, struct cursor *cursor)
{
    g_ptr_array_add(pass->queue, cursor);
    void **heap = pass->queue->pdata;
    size_t at = pass->queue->len - 1;
    for (; at && goes_before(cursor, heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = cursor;
}

struct cursor *queue_pop(struct pass *pass)
{
    if (!pass->queue->len)
        return NULL;
    struct cursor *first = g_ptr_array_steal_index_fast(pass->queue, 0);
    void **heap = pass->queue->pdata;
    size_t count = pass->queue->len;
    for (size_t at = 0, child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && goes_before(heap[child + 1], heap[child]);
        if (!goes_before(heap[child], heap[at]))
            break;
        void *parent = heap[at];
        heap[at] = heap[child];
        heap[child] = parent;
    }
    return first;
}
