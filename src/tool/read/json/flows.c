/* Pairs the points of imported flows, in time order, and gives each flow an id of its own.
 *
 * "s", "t" and "f" events start, continue and end a flow. A scope with a "bind_id" starts one with "flow_out", ends it
 * with "flow_in", and continues it with both. Several scopes may take in the same one, which makes a flow for each. */
#include "tool/read/json/import.h"
#include "tool/read/keys.h"

/* What is known of one id as the file spells it. Writers reuse ids, even while they are open. */
struct flow_key {
    uint64_t hash;
    GPtrArray *starts;                 /* the open ones. For a "bind_id", only the latest */
    struct imported_record *early_end; /* an end that came before any start */
    uint32_t points;
    bool is_taken_in; /* the latest "flow_out" has had a "flow_in" */
};

struct flow_pairing {
    struct import *import;
    GArray *added_starts; /* of struct imported_record */
    uint64_t serial;
};

static void free_key(void *key)
{
    g_ptr_array_unref(((struct flow_key *)key)->starts);
    g_free(key);
}

/* The id is a hash, so that the flows of files that are converted apart and merged later stay distinct. */
static void number_flow(struct flow_pairing *pairing, const struct imported_record *start)
{
    struct imported_flow_point *point = import_flow_point(pairing->import, start);
    uint64_t parts[] = { point->id, (uint64_t)start->time_ns, pairing->serial++ };
    point->id = hash_text(0, (const char *)parts, sizeof parts) | 1;
}

static void join(const struct flow_pairing *pairing, const struct imported_record *record,
                 const struct imported_record *start)
{
    import_flow_point(pairing->import, record)->id = import_flow_point(pairing->import, start)->id;
}

static void count_unknown(const struct flow_pairing *pairing, struct imported_record *record)
{
    pairing->import->model->problems[PROBLEM_UNKNOWN_FLOWS]++;
    record->kind = RECORD_NOTHING;
}

static void pair_bound(struct flow_pairing *pairing, struct flow_key *key, struct imported_record *record)
{
    if (record->kind == RECORD_FLOW_START || (record->kind == RECORD_FLOW_STEP && !key->starts->len)) {
        record->kind = RECORD_FLOW_START;
        number_flow(pairing, record);
        g_ptr_array_set_size(key->starts, 0);
        g_ptr_array_add(key->starts, record);
        key->is_taken_in = false;
        return;
    }
    if (!key->starts->len) {
        count_unknown(pairing, record);
        return;
    }
    struct imported_record source = *(struct imported_record *)key->starts->pdata[0];
    if (key->is_taken_in) {
        source.kind = RECORD_FLOW_START;
        import_add_flow_point(pairing->import, &source, *import_flow_point(pairing->import, &source));
        number_flow(pairing, &source);
        g_array_append_val(pairing->added_starts, source);
    }
    join(pairing, record, &source);
    key->is_taken_in = record->kind == RECORD_FLOW_END;
    if (record->kind == RECORD_FLOW_STEP)
        key->starts->pdata[0] = record;
}

static void pair_point(struct flow_pairing *pairing, struct flow_key *key, struct imported_record *record)
{
    if (record->kind == RECORD_FLOW_START) {
        number_flow(pairing, record);
        g_ptr_array_add(key->starts, record);
    } else if (key->starts->len) {
        int named = import_find_begin(pairing->import, key->starts, record);
        guint index = named < 0 ? key->starts->len - 1 : (guint)named;
        join(pairing, record, key->starts->pdata[index]);
        if (record->kind == RECORD_FLOW_END)
            g_ptr_array_remove_index(key->starts, index);
    } else if (record->kind == RECORD_FLOW_END && !key->points) {
        key->early_end = record;
    } else {
        count_unknown(pairing, record);
    }
    key->points++;
}

/* An id that has just one end and then one start is a flow between two clocks that disagree, such as a GPU's. */
static void pair_early_end(G_GNUC_UNUSED void *unused, void *item, void *pairing)
{
    const struct flow_key *key = item;
    if (key->early_end && key->points == 2 && key->starts->len)
        join(pairing, key->early_end, key->starts->pdata[0]);
    else if (key->early_end)
        count_unknown(pairing, key->early_end);
}

void import_pair_flows(struct import *import)
{
    g_autoptr(GHashTable) keys = keyed_table_new(free_key);
    g_autoptr(GArray) added_starts = g_array_new(false, false, sizeof(struct imported_record));
    struct flow_pairing pairing = { import, added_starts, 0 };
    const struct imported_record *scope = NULL;
    for (struct imported_record *record = import->records; record < import->records + import->count; record++) {
        if (!is_flow_point(record)) {
            scope = record;
            continue;
        }
        struct flow_key *key = keyed_table_ensure(keys, import_flow_point(import, record)->id, sizeof *key);
        key->starts = key->starts ? key->starts : g_ptr_array_new();
        /* A bound point follows its scope's begin, and sorts just after it if they reach equally far. */
        if (record->flags & RECORD_BOUND && scope && scope->kind == RECORD_BEGIN)
            record->duration_ns = scope->duration_ns;
        (record->flags & RECORD_BOUND ? pair_bound : pair_point)(&pairing, key, record);
        if (!key->starts->len && !key->early_end)
            g_hash_table_remove(keys, key);
    }
    g_hash_table_foreach(keys, pair_early_end, &pairing);
    for (guint i = 0; i < added_starts->len; i++)
        import_add(import, &g_array_index(added_starts, struct imported_record, i));
    import->ties_need_order |= added_starts->len > 0;
}
