/* Finds, shrinks and writes the timeline's rows. */
#include "tool/output/page/rows.h"

#include "tool/output/page/list.h"
#include "tool/read/keys.h"

enum {
    /* A row's entry in "series", and its unfinished run in base64. */
    ROW_OVERHEAD_BYTES = 48 + SERIES_MAX_RUN_BYTES / 3 * 4,
    BASE64_STEP_BYTES = 48 << 10,
};

struct row {
    uint64_t key; /* its id, packed */
    struct row_id id;
    struct series series;
};

static struct row *row_at(const struct rows *rows, guint index)
{
    return g_ptr_array_index(rows->all, index);
}

static void free_row(gpointer row)
{
    series_clear(&((struct row *)row)->series);
    g_free(row);
}

void rows_init(struct rows *rows, size_t allowance_bytes)
{
    *rows = (struct rows){
        .all = g_ptr_array_new_with_free_func(free_row),
        .by_id = keyed_table_new(NULL),
        .most = allowance_bytes / ROW_OVERHEAD_BYTES,
    };
}

void rows_clear(struct rows *rows)
{
    g_hash_table_unref(rows->by_id);
    g_ptr_array_unref(rows->all);
}

struct series *rows_find(struct rows *rows, struct row_id id)
{
    uint64_t key = key_of_pair(id.owner * ROW_KINDS + id.kind, id.key);
    struct row **recent = &rows->recent[key_hash(&key) % RECENT_ROWS];
    if (*recent && (*recent)->key == key)
        return &(*recent)->series;
    struct row *row = g_hash_table_lookup(rows->by_id, &key);
    if (!row) {
        if (rows->all->len >= rows->most)
            return NULL;
        row = g_new(struct row, 1);
        *row = (struct row){ key, id, .series.is_counter = id.kind == ROW_COUNTER };
        g_ptr_array_add(rows->all, row);
        g_hash_table_add(rows->by_id, row);
    }
    *recent = row;
    return &row->series;
}

size_t rows_bytes(const struct rows *rows)
{
    return rows->grain.bytes / 3 * 4 + 4 + (size_t)rows->all->len * ROW_OVERHEAD_BYTES;
}

/* The smallest grain above the present one that would save an eighth of the bytes, going by `savings`. */
static int64_t next_grain_ns(const struct grain *grain)
{
    size_t saved = 0;
    int64_t best_ns = grain->ns < INT64_MAX / 2 ? MAX(grain->ns * 2, 1) : INT64_MAX;
    for (int power = 0; power < 64 && saved < grain->bytes / 8; power++) {
        saved += grain->savings[power];
        if (grain->savings[power])
            best_ns = MAX(best_ns, power < 63 ? INT64_C(1) << power : INT64_MAX);
    }
    return best_ns;
}

void rows_shrink(struct rows *rows, size_t allowance_bytes, uint64_t span_ns)
{
    bool is_coarsest = false;
    while (!is_coarsest && rows_bytes(rows) > allowance_bytes / 8 * 7) {
        rows_finish(rows);
        is_coarsest = (uint64_t)rows->grain.ns > span_ns || rows->grain.ns == INT64_MAX;
        rows->grain = (struct grain){
            .ns = is_coarsest ? rows->grain.ns : next_grain_ns(&rows->grain),
            .is_bare = is_coarsest || rows->grain.is_bare,
        };
        for (guint i = 0; i < rows->all->len; i++)
            series_coarsen(&row_at(rows, i)->series, &rows->grain);
    }
}

void rows_finish(struct rows *rows)
{
    for (guint i = 0; i < rows->all->len; i++)
        series_finish(&row_at(rows, i)->series, &rows->grain);
}

void rows_append(const struct rows *rows, json_writer *json)
{
    struct bounded_list list = list_open(json, "series", SIZE_MAX);
    for (guint i = 0; i < rows->all->len; i++) {
        const struct row *row = row_at(rows, i);
        WRITE_NUMBERS(list_open_item(&list), row->id.kind, row->id.owner, row->id.key, row->series.pieces);
        list_close_item(&list);
    }
    json_close(json, ']');
}

void rows_write(const struct rows *rows, FILE *out)
{
    char text[BASE64_STEP_BYTES / 3 * 4 + 8];
    int state = 0;
    int carried = 0;
    for (guint i = 0; i < rows->all->len; i++) {
        const struct series *series = &row_at(rows, i)->series;
        for (size_t done = 0; done < series->size; done += BASE64_STEP_BYTES) {
            size_t bytes = MIN(series->size - done, BASE64_STEP_BYTES);
            fwrite(text, 1, g_base64_encode_step(series->bytes + done, bytes, FALSE, text, &state, &carried), out);
        }
    }
    fwrite(text, 1, g_base64_encode_close(FALSE, text, &state, &carried), out);
}
