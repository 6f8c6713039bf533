/* A run is a series of *pages*. A page is its length, in eight bytes, and then whole records, each padded to eight. */
#include "tool/read/import/sorter.h"

#include "format/compiler.h"
#include "tool/read/native/storage/buffer.h"

#include <string.h>

enum { LOAD_BYTES = 4 << 20, PAGE_BYTES = 16 << 10, MOST_RUNS = 256 };

struct record_run {
    uint64_t start; /* offsets in the spool */
    uint64_t end;
};

struct run_reader {
    const struct imported_record *record; /* in `page` */
    struct record_run unread;
    struct buffer page;
};

struct run_writer {
    const struct record_sorter *sorter;
    GByteArray *page;
    struct record_run run;
};

static size_t padded_bytes(const struct imported_record *record)
{
    return sizeof *record + ((size_t)record->attribute_bytes + 7) / 8 * 8;
}

static const struct imported_record *record_after(const struct imported_record *record)
{
    return (const void *)((const uint8_t *)record + padded_bytes(record));
}

LAPSE_INLINE bool precedes(const struct imported_record *a, const struct imported_record *b, enum record_order order)
{
    if (order == ORDER_BY_GROUP && a->group != b->group)
        return a->group < b->group;
    if (a->time_ns != b->time_ns)
        return a->time_ns < b->time_ns;
    if (order == ORDER_BY_TIME && a->reach_ns != b->reach_ns)
        return a->reach_ns > b->reach_ns;
    if (order == ORDER_BY_GROUP && (a->flags ^ b->flags) & RECORD_EARLY)
        return a->flags & RECORD_EARLY;
    return a->serial < b->serial;
}

/* A merge sort that, unlike qsort(), takes little time over what is nearly in order, as most files are.
 * `spare` has room for half of `count`. */
// NOLINTNEXTLINE(misc-no-recursion)
static void sort(const struct imported_record **left, size_t count, const struct imported_record **spare,
                 enum record_order order)
{
    const struct imported_record **right = left + count / 2;
    const struct imported_record **end = left + count;
    if (count > 3)
        sort(left, count / 2, spare, order);
    if (count > 2)
        sort(right, count - count / 2, spare, order);
    if (count < 2 || !precedes(*right, right[-1], order))
        return;
    while (!precedes(*right, *left, order))
        left++;
    const struct imported_record **spare_end = mempcpy(spare, left, (size_t)(right - left) * sizeof(void *));
    while (spare < spare_end)
        *left++ = right < end && precedes(*right, *spare, order) ? *right++ : *spare++;
}

static struct run_writer start_run(const struct record_sorter *sorter)
{
    return (struct run_writer){ sorter, g_byte_array_sized_new(2 * PAGE_BYTES), { 0, 0 } };
}

static void write_page(struct run_writer *writer)
{
    const struct record_sorter *sorter = writer->sorter;
    uint64_t bytes = writer->page->len;
    uint64_t start = spool_append(sorter->spool, &bytes, sizeof bytes, sorter->error);
    writer->run.start = writer->run.end ? writer->run.start : start;
    writer->run.end = spool_append(sorter->spool, writer->page->data, bytes, sorter->error) + bytes;
    g_byte_array_set_size(writer->page, 0);
}

static void write_record(struct run_writer *writer, const struct imported_record *record)
{
    if (writer->page->len >= PAGE_BYTES)
        write_page(writer);
    g_byte_array_append(writer->page, (const guint8 *)record, (guint)padded_bytes(record));
}

static struct record_run end_run(struct run_writer *writer)
{
    write_page(writer);
    g_byte_array_unref(writer->page);
    return writer->run;
}

static void write_load(struct record_sorter *sorter)
{
    size_t count = sorter->load_count;
    g_autofree const struct imported_record **sorted = g_new(const struct imported_record *, count + count / 2);
    for (size_t i = 0; i < count; i++)
        sorted[i] = i ? record_after(sorted[i - 1]) : (const void *)sorter->load;
    sort(sorted, count, sorted + count, sorter->order);
    struct run_writer writer = start_run(sorter);
    for (size_t i = 0; i < count; i++)
        write_record(&writer, sorted[i]);
    struct record_run run = end_run(&writer);
    g_array_append_val(sorter->runs, run);
    sorter->load_bytes = sorter->load_count = 0;
}

void record_sorter_init(struct record_sorter *sorter, enum record_order order, struct spool *spool, GError **error)
{
    *sorter =
        (struct record_sorter){ order, spool, error, .runs = g_array_new(false, false, sizeof(struct record_run)) };
}

void record_sorter_clear(struct record_sorter *sorter)
{
    g_clear_pointer(&sorter->load, g_free);
    g_clear_pointer(&sorter->runs, g_array_unref);
}

void record_sorter_add(struct record_sorter *sorter, const struct imported_record *record, const void *attributes)
{
    size_t bytes = padded_bytes(record);
    if (sorter->load_count && sorter->load_bytes + bytes > LOAD_BYTES)
        write_load(sorter);
    if (sorter->load_bytes + bytes > sorter->load_capacity) {
        sorter->load_capacity =
            MAX(sorter->load_bytes + bytes, CLAMP(2 * sorter->load_capacity, PAGE_BYTES, LOAD_BYTES));
        sorter->load = g_realloc(sorter->load, sorter->load_capacity);
    }
    uint8_t *place = sorter->load + sorter->load_bytes;
    memset(place + bytes - 8, 0, 8); /* the padding */
    memcpy(place, record, sizeof *record);
    if (record->attribute_bytes)
        memcpy(place + sizeof *record, attributes, record->attribute_bytes);
    sorter->load_bytes += bytes;
    sorter->load_count++;
    sorter->count++;
}

/* Returns false at the run's end, or after an error. */
static bool read_page(const struct record_sorter *sorter, struct run_reader *run)
{
    uint64_t bytes = 0;
    if (run->unread.start < run->unread.end)
        spool_read(sorter->spool, &bytes, sizeof bytes, run->unread.start, sorter->error);
    if (bytes)
        spool_read(sorter->spool, buffer_reset(&run->page, bytes), bytes, run->unread.start + sizeof bytes,
                   sorter->error);
    run->unread.start += sizeof bytes + bytes;
    run->record = (const void *)run->page.bytes;
    return bytes && !*sorter->error;
}

static void sift_down(struct record_reader *reader, size_t at)
{
    struct run_reader *heap = reader->heap;
    enum record_order order = reader->sorter->order;
    for (size_t child; (child = 2 * at + 1) < reader->count; at = child) {
        child += child + 1 < reader->count && precedes(heap[child + 1].record, heap[child].record, order);
        if (!precedes(heap[child].record, heap[at].record, order))
            break;
        struct run_reader lower = heap[at];
        heap[at] = heap[child];
        heap[child] = lower;
    }
}

static void open_runs(struct record_reader *reader, const struct record_sorter *sorter, guint count)
{
    *reader = (struct record_reader){ sorter, g_new(struct run_reader, count), 0 };
    for (guint i = 0; i < count; i++) {
        struct run_reader run = { .unread = g_array_index(sorter->runs, struct record_run, i) };
        if (read_page(sorter, &run))
            reader->heap[reader->count++] = run;
        else
            buffer_clear(&run.page);
    }
    for (size_t at = reader->count / 2; at-- > 0;)
        sift_down(reader, at);
}

void record_reader_open(struct record_reader *reader, const struct record_sorter *sorter)
{
    open_runs(reader, sorter, sorter->runs->len);
}

void record_reader_close(struct record_reader *reader)
{
    while (reader->count)
        buffer_clear(&reader->heap[--reader->count].page);
    g_clear_pointer(&reader->heap, g_free);
}

const struct imported_record *record_reader_peek(const struct record_reader *reader)
{
    return reader->count ? reader->heap->record : NULL;
}

void record_reader_step(struct record_reader *reader)
{
    LAPSE_ASSERT(reader->count > 0);
    struct run_reader *run = reader->heap;
    run->record = record_after(run->record);
    if ((const uint8_t *)run->record == run->page.bytes + run->page.length && !read_page(reader->sorter, run)) {
        buffer_clear(&run->page);
        *run = reader->heap[--reader->count];
    }
    sift_down(reader, 0);
}

/* Reading takes a page for each run, so past MOST_RUNS the oldest are merged into one. */
void record_sorter_finish(struct record_sorter *sorter)
{
    if (sorter->load_count)
        write_load(sorter);
    g_clear_pointer(&sorter->load, g_free);
    while (sorter->runs->len > MOST_RUNS) {
        guint count = MIN(sorter->runs->len - MOST_RUNS + 1, MOST_RUNS);
        struct record_reader reader;
        struct run_writer writer = start_run(sorter);
        for (open_runs(&reader, sorter, count); reader.count; record_reader_step(&reader))
            write_record(&writer, record_reader_peek(&reader));
        record_reader_close(&reader);
        struct record_run run = end_run(&writer);
        g_array_append_val(g_array_remove_range(sorter->runs, 0, count), run);
    }
}
