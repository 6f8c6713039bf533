/* Puts the records in time order, and gives each end to its begin. */
#include "tool/read/json/import.h"
#include "tool/read/keys.h"

#include <string.h>

/* How long a trace may be, about 146 years, so that no sum of two times overflows. */
#define MAX_SPAN_NS (INT64_MAX / 2)

/* Of begins at one time, the longer encloses the shorter. */
static int64_t reach_ns(const struct imported_record *record)
{
    return record->kind == RECORD_BEGIN || is_flow_point(record) ? record->duration_ns : 0;
}

static bool precedes(const struct imported_record *a, const struct imported_record *b, bool by_reach)
{
    return a->time_ns < b->time_ns || (by_reach && a->time_ns == b->time_ns && reach_ns(a) > reach_ns(b));
}

static void merge(struct imported_record *left, struct imported_record *right, const struct imported_record *end,
                  struct imported_record *spare, bool by_reach)
{
    if (!precedes(right, right - 1, by_reach))
        return;
    while (!precedes(right, left, by_reach))
        left++;
    struct imported_record *spare_end = spare + (right - left);
    memcpy(spare, left, (size_t)(right - left) * sizeof *left);
    while (spare < spare_end)
        *left++ = right < end && precedes(right, spare, by_reach) ? *right++ : *spare++;
}

/* A stable merge sort. Unlike GLib's, it needs only half as much room again, and takes little room or time
 * for a file that is nearly in order. `spare` has room for half of `count`, rounded up. */
static void sort(struct imported_record *records, size_t count, struct imported_record *spare,
                 bool by_reach) // NOLINT(misc-no-recursion)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    sort(records, half, spare, by_reach);
    sort(records + half, count - half, spare, by_reach);
    merge(records, records + half, records + count, spare, by_reach);
}

static void sort_records(struct import *import, bool by_reach)
{
    g_autofree struct imported_record *spare = g_try_new(struct imported_record, import->count / 2 + 1);
    if (spare)
        sort(import->records, import->count, spare, by_reach);
    else
        import->excess = "more events than fit in memory";
}

struct pairing {
    struct import *import;
    GPtrArray **scopes; /* the open begins of each task */
    GHashTable *ranges; /* the open starts that share a hash */
    uint64_t next_id;
};

struct open_ranges {
    uint64_t hash;
    GPtrArray *starts;
};

static void free_open_ranges(void *ranges)
{
    g_ptr_array_unref(((struct open_ranges *)ranges)->starts);
    g_free(ranges);
}

static void open_scope(struct pairing *pairing, struct imported_record *begin)
{
    if (!pairing->scopes[begin->thread])
        pairing->scopes[begin->thread] = g_ptr_array_new();
    g_ptr_array_add(pairing->scopes[begin->thread], begin);
}

static void open_range(struct pairing *pairing, struct imported_record *start)
{
    struct open_ranges *ranges = keyed_table_ensure(pairing->ranges, start->id, sizeof *ranges);
    ranges->starts = ranges->starts ? ranges->starts : g_ptr_array_new();
    g_ptr_array_add(ranges->starts, start);
    if (start->flags & RECORD_CROSSES) {
        start->kind = RECORD_BEGIN;
        start->duration_ns = NEVER_ENDS;
    } else {
        start->id = pairing->next_id++;
    }
}

static struct imported_record *take_begin(const struct import *import, GPtrArray *open,
                                          const struct imported_record *end)
{
    int index = import_find_begin(import, open, end);
    return index < 0 ? NULL : g_ptr_array_steal_index(open, (guint)index);
}

static struct imported_record *take_start(struct pairing *pairing, const struct imported_record *end)
{
    uint64_t hash = end->id;
    struct open_ranges *ranges = g_hash_table_lookup(pairing->ranges, &hash);
    struct imported_record *start = ranges ? take_begin(pairing->import, ranges->starts, end) : NULL;
    if (ranges && ranges->starts->len == 0)
        g_hash_table_remove(pairing->ranges, &hash);
    return start;
}

static bool close_match(struct pairing *pairing, struct imported_record *end)
{
    GPtrArray *scopes = pairing->scopes[end->thread];
    struct imported_record *begin = end->kind == RECORD_RANGE_END ? take_start(pairing, end)
                                    : scopes                      ? take_begin(pairing->import, scopes, end)
                                                                  : NULL;
    if (!begin)
        return false;
    begin->attributes = attributes_join(&pairing->import->attributes, begin->attributes, end->attributes);
    begin->flags |= end->flags & (RECORD_OPEN | RECORD_LOST);
    if (begin->kind == RECORD_BEGIN) {
        begin->duration_ns = end->time_ns - begin->time_ns;
        end->kind = RECORD_END;
    } else {
        end->id = begin->id;
    }
    return true;
}

static bool is_end(const struct imported_record *record)
{
    return record->kind == RECORD_END || record->kind == RECORD_RANGE_END;
}

/* Pairs records of one time. Ends go first, unless the file puts them after a begin or they find nothing open. */
static void pair_ties(struct pairing *pairing, struct imported_record *first, const struct imported_record *end)
{
    for (struct imported_record *record = first; record < end; record++) {
        if ((record->flags & RECORD_EARLY) && !close_match(pairing, record))
            record->flags ^= RECORD_EARLY;
    }
    for (struct imported_record *record = first; record < end; record++) {
        if (record->kind == RECORD_BEGIN && !(record->flags & RECORD_COMPLETE))
            open_scope(pairing, record);
        else if (record->kind == RECORD_RANGE_START)
            open_range(pairing, record);
        else if (is_end(record) && !(record->flags & RECORD_EARLY) && !close_match(pairing, record)) {
            pairing->import->model->problems[PROBLEM_UNMATCHED_ENDS]++;
            record->kind = RECORD_NOTHING;
        }
    }
}

static void pair(struct import *import, uint64_t first_id)
{
    struct pairing pairing = { import, g_new0(GPtrArray *, import->tasks->len), keyed_table_new(free_open_ranges),
                               first_id };
    const struct imported_record *end = import->records + import->count;
    for (struct imported_record *first = import->records, *next = first; first < end; first = next) {
        while (next < end && next->time_ns == first->time_ns)
            next++;
        pair_ties(&pairing, first, next);
    }
    for (guint i = 0; i < import->tasks->len; i++)
        g_clear_pointer(&pairing.scopes[i], g_ptr_array_unref);
    g_free(pairing.scopes);
    g_hash_table_unref(pairing.ranges);
}

/* Counts time from the first record, and drops the "C" events if OpenUSD's raw counters replace them. */
static void rebase(struct import *import)
{
    int64_t origin_ns = import->records[0].time_ns;
    for (struct imported_record *record = import->records; record < import->records + import->count; record++) {
        uint64_t time_ns = (uint64_t)record->time_ns - (uint64_t)origin_ns;
        int64_t length_ns = reach_ns(record) == NEVER_ENDS ? 0 : reach_ns(record);
        if (time_ns > MAX_SPAN_NS || length_ns > MAX_SPAN_NS - (int64_t)time_ns)
            import->excess = "times more than 146 years apart (\"ts\" and \"dur\" are in microseconds)";
        record->time_ns = (int64_t)time_ns;
        if (record->kind == RECORD_COUNTER_EVENT)
            record->kind = import->has_raw_counters ? RECORD_NOTHING : RECORD_COUNTER_SET;
    }
}

void import_order(struct import *import, uint64_t first_id)
{
    if (import->count == 0)
        return;
    sort_records(import, false);
    rebase(import);
    if (import->excess)
        return;
    pair(import, first_id);
    import_pair_flows(import);
    if (import->ties_need_order)
        sort_records(import, true);
}
