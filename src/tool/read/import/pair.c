/* Gives each end to its begin, one group at a time: the scopes of a thread, or the ranges of one id. */
#include "tool/read/import/import.h"

#include "format/compiler.h"

#include <string.h>

struct pairing {
    struct import *import;
    uint64_t first_id;
    GPtrArray *open;      /* copies of the group's open begins */
    GHashTable *attached; /* for an open begin that has any, a GPtrArray of the flows' points at it */
    GQueue waiting;       /* copies of the early ends of this moment that found nothing open */
};

static void pass_on_points(struct pairing *pairing, const struct imported_record *begin, int64_t reach_ns)
{
    GPtrArray *points = g_hash_table_lookup(pairing->attached, begin);
    for (guint i = 0; points && i < points->len; i++) {
        struct imported_record *point = points->pdata[i];
        point->group = point->id;
        point->duration_ns = reach_ns;
        record_sorter_add(&pairing->import->flow_points, point, record_attributes(point));
    }
    g_hash_table_remove(pairing->attached, begin);
}

/* Keeps a begin, which it frees, and its end unless that is NULL. */
static void keep(struct pairing *pairing, struct imported_record *begin, const struct imported_record *end)
{
    struct import *import = pairing->import;
    bool is_scope = begin->kind == RECORD_BEGIN || begin->flags & RECORD_CROSSES;
    begin->reach_ns = 0;
    if (is_scope) {
        begin->kind = RECORD_BEGIN;
        begin->duration_ns = end ? end->time_ns - begin->time_ns : NEVER_ENDS;
        begin->reach_ns = import->ties_need_order ? begin->duration_ns : 0;
        bool has_cpu = end && begin->flags & end->flags & RECORD_HAS_CPU && end->cpu_ns >= begin->cpu_ns;
        begin->cpu_ns = has_cpu ? end->cpu_ns - begin->cpu_ns : 0;
        begin->flags &= has_cpu ? ~0U : ~(unsigned)RECORD_HAS_CPU;
    } else {
        begin->id = pairing->first_id + begin->serial;
    }
    if (g_hash_table_size(pairing->attached))
        pass_on_points(pairing, begin, begin->reach_ns);
    if (end) {
        struct imported_record bare = *end;
        bare.kind = is_scope ? RECORD_END : RECORD_RANGE_END;
        bare.id = begin->id;
        bare.reach_ns = bare.attribute_bytes = 0;
        import_keep(import, &bare, NULL);
        begin->flags |= end->flags & (RECORD_OPEN | RECORD_LOST | RECORD_CLIPPED | RECORD_RUNNING);
    }
    if (end && end->attribute_bytes) {
        size_t bytes = sizeof *begin + begin->attribute_bytes;
        begin = g_realloc(begin, bytes + end->attribute_bytes);
        memcpy((uint8_t *)begin + bytes, record_attributes(end), end->attribute_bytes);
        begin->attribute_bytes += end->attribute_bytes;
    }
    import_keep(import, begin, record_attributes(begin));
    g_free(begin);
}

static bool close_match(struct pairing *pairing, const struct imported_record *end)
{
    int index = import_find_begin(pairing->import, pairing->open, end);
    if (index >= 0)
        keep(pairing, g_ptr_array_steal_index(pairing->open, (guint)index), end);
    return index >= 0;
}

/* An early end that found nothing open gets another try, at its place in the file among the records of its time.
 * This tries those that stand before `next`, or all if that is NULL. */
static void retry_ends(struct pairing *pairing, const struct imported_record *next)
{
    for (struct imported_record *end; (end = g_queue_peek_head(&pairing->waiting));) {
        if (next && next->time_ns == end->time_ns && (next->flags & RECORD_EARLY || next->serial < end->serial))
            return;
        pairing->import->model->problems[PROBLEM_UNMATCHED_ENDS] +=
            !close_match(pairing, end) && import_needs_begin(pairing->import, end);
        g_free(g_queue_pop_head(&pairing->waiting));
    }
}

/* The point came straight after its begin. */
static void attach(struct pairing *pairing, const struct imported_record *point)
{
    LAPSE_ASSERT(pairing->open->len > 0);
    void *begin = pairing->open->pdata[pairing->open->len - 1];
    GPtrArray *points = g_hash_table_lookup(pairing->attached, begin);
    if (!points)
        g_hash_table_insert(pairing->attached, begin, points = g_ptr_array_new_with_free_func(g_free));
    g_ptr_array_add(points, record_copy(point));
}

static void pair_record(void *context, const struct imported_record *record)
{
    struct pairing *pairing = context;
    if (pairing->waiting.length)
        retry_ends(pairing, record);
    if (record->kind == RECORD_BEGIN || record->kind == RECORD_RANGE_START)
        g_ptr_array_add(pairing->open, record_copy(record));
    else if (is_flow_point(record))
        attach(pairing, record);
    else if (close_match(pairing, record))
        return;
    else if (record->flags & RECORD_EARLY)
        g_queue_push_tail(&pairing->waiting, record_copy(record));
    else
        pairing->import->model->problems[PROBLEM_UNMATCHED_ENDS] += import_needs_begin(pairing->import, record);
}

static void end_group(void *context)
{
    struct pairing *pairing = context;
    retry_ends(pairing, NULL);
    while (pairing->open->len)
        keep(pairing, g_ptr_array_steal_index(pairing->open, pairing->open->len - 1), NULL);
}

void import_pair_edges(struct import *import, uint64_t first_id)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_autoptr(GHashTable) attached = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    struct pairing pairing = { import, first_id, open, attached, G_QUEUE_INIT };
    import_read_groups(import, &import->edges, pair_record, end_group, &pairing);
}
