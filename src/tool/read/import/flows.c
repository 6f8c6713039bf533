/* Pairs the points of imported flows, one id at a time, and gives each flow an id of its own. Writers reuse ids, even
 * while they are open.
 *
 * "s", "t" and "f" events start, continue and end a flow. A scope with a "bind_id" starts one with "flow_out", ends it
 * with "flow_in", and continues it with both. Several scopes may take in the same one, which makes a flow for each.
 * The events that have one of Perfetto's `flow_ids` form a flow from the first to the last. */
#include "tool/read/import/import.h"

/* What is known of one id as the file spells it. The records are copies. */
struct flow_pairing {
    struct import *import;
    GPtrArray *starts;                 /* the open ones. For a "bind_id", only the latest */
    struct imported_record *early_end; /* an end that came before any start */
    struct imported_record *last_link; /* a step, unless it proves to be the last */
    uint64_t points;                   /* from that one on */
    bool is_taken_in;                  /* the latest "flow_out" has had a "flow_in" */
    uint64_t serial;
};

/* The id is a hash, so that the flows of files that are converted apart and merged later stay distinct. */
static uint64_t new_flow(struct flow_pairing *pairing, const struct imported_record *start, uint64_t group)
{
    uint64_t parts[] = { group, (uint64_t)start->time_ns, pairing->serial++ };
    return hash_text(0, (const char *)parts, sizeof parts) | 1;
}

static void keep(const struct flow_pairing *pairing, const struct imported_record *point, enum record_kind kind,
                 uint64_t flow)
{
    struct imported_record paired = *point;
    paired.kind = kind;
    paired.reach_ns = point->duration_ns;
    paired.id = flow;
    import_keep(pairing->import, &paired, record_attributes(point));
}

/* Keeps the point, and adds it to the starts, in which `group` is the flow's id. */
static void keep_open(struct flow_pairing *pairing, const struct imported_record *point, enum record_kind kind,
                      uint64_t flow)
{
    keep(pairing, point, kind, flow);
    struct imported_record *start = record_copy(point);
    start->group = flow;
    g_ptr_array_add(pairing->starts, start);
}

static void start_flow(struct flow_pairing *pairing, const struct imported_record *point)
{
    keep_open(pairing, point, RECORD_FLOW_START, new_flow(pairing, point, point->group));
}

static uint64_t flow_at(const struct flow_pairing *pairing, guint index)
{
    return ((const struct imported_record *)pairing->starts->pdata[index])->group;
}

static void count_unknown(const struct flow_pairing *pairing, const struct imported_record *point)
{
    pairing->import->model->problems[PROBLEM_UNKNOWN_FLOWS] += import_needs_begin(pairing->import, point);
}

static void pair_bound(struct flow_pairing *pairing, const struct imported_record *point)
{
    if (point->kind == RECORD_FLOW_START || (point->kind == RECORD_FLOW_STEP && !pairing->starts->len)) {
        g_ptr_array_set_size(pairing->starts, 0);
        start_flow(pairing, point);
        pairing->is_taken_in = false;
        return;
    }
    if (!pairing->starts->len) {
        count_unknown(pairing, point);
        return;
    }
    uint64_t flow = flow_at(pairing, 0);
    if (pairing->is_taken_in) {
        flow = new_flow(pairing, point, point->group);
        keep(pairing, pairing->starts->pdata[0], RECORD_FLOW_START, flow);
    }
    pairing->is_taken_in = point->kind == RECORD_FLOW_END;
    if (point->kind == RECORD_FLOW_END) {
        keep(pairing, point, RECORD_FLOW_END, flow);
    } else {
        g_ptr_array_set_size(pairing->starts, 0);
        keep_open(pairing, point, RECORD_FLOW_STEP, flow);
    }
}

/* Keeps the link that was held back, if there is one. */
static void keep_last_link(struct flow_pairing *pairing, enum record_kind kind)
{
    if (pairing->last_link)
        keep(pairing, pairing->last_link, kind, pairing->last_link->group);
    g_clear_pointer(&pairing->last_link, g_free);
}

static void pair_linked(struct flow_pairing *pairing, const struct imported_record *point)
{
    keep_last_link(pairing, RECORD_FLOW_STEP);
    if (!pairing->starts->len && point->kind == RECORD_FLOW_END) {
        count_unknown(pairing, point);
    } else if (!pairing->starts->len) {
        start_flow(pairing, point);
    } else if (point->kind == RECORD_FLOW_END) {
        keep(pairing, point, RECORD_FLOW_END, flow_at(pairing, 0));
        g_ptr_array_set_size(pairing->starts, 0);
    } else {
        pairing->last_link = record_copy(point);
        pairing->last_link->group = flow_at(pairing, 0);
    }
}

static void pair_plain(struct flow_pairing *pairing, const struct imported_record *point)
{
    if (point->kind == RECORD_FLOW_START) {
        start_flow(pairing, point);
    } else if (pairing->starts->len) {
        int named = import_find_begin(pairing->import, pairing->starts, point);
        guint index = named < 0 ? pairing->starts->len - 1 : (guint)named;
        keep(pairing, point, point->kind, flow_at(pairing, index));
        if (point->kind == RECORD_FLOW_END)
            g_ptr_array_remove_index(pairing->starts, index);
    } else if (point->kind == RECORD_FLOW_END && !pairing->early_end) {
        pairing->early_end = record_copy(point);
    } else {
        count_unknown(pairing, point);
    }
    pairing->points += pairing->early_end != NULL;
}

static void pair_point(void *pairing, const struct imported_record *point)
{
    if (point->flags & RECORD_LINKED)
        pair_linked(pairing, point);
    else if (point->flags & RECORD_BOUND)
        pair_bound(pairing, point);
    else
        pair_plain(pairing, point);
}

/* An id whose last points are an end and then a start is a flow between two clocks that disagree, such as a GPU's. */
static void end_group(void *context)
{
    struct flow_pairing *pairing = context;
    keep_last_link(pairing, RECORD_FLOW_END);
    if (pairing->early_end && pairing->points == 2 && pairing->starts->len)
        keep(pairing, pairing->early_end, RECORD_FLOW_END, flow_at(pairing, 0));
    else if (pairing->early_end)
        count_unknown(pairing, pairing->early_end);
    g_clear_pointer(&pairing->early_end, g_free);
    g_ptr_array_set_size(pairing->starts, 0);
    pairing->points = 0;
}

void import_pair_flows(struct import *import)
{
    g_autoptr(GPtrArray) starts = g_ptr_array_new_with_free_func(g_free);
    struct flow_pairing pairing = { .import = import, .starts = starts };
    import_read_groups(import, &import->flow_points, pair_point, end_group, &pairing);
}
