/* A run is a series of *pages*. A page is its length, in eight bytes, and then whole records, each padded to eight.
 * The first page holds one record, so that the many runs which are yet to be reached take little memory. */
#include "tool/read/sorting/record_sorter.h"

#include "format/compiler.h"
#include "tool/read/native/storage/buffer.h"

#include <string.h>

enum { LOAD_BYTES = 4 << 20, PAGE_BYTES = 16 << 10, MOST_RUNS = 256 };

struct record_run {
    uint64_t start; /* offsets in the spool */
    uint64_t end;
};

struct run_reader {
    const uint8_t *record; /* in `page` */
    struct record_run unread;
    struct buffer page;
};

struct run_writer {
    const struct record_sorter *sorter;
    GByteArray *page;
    struct record_run run;
};

static uint32_t tail_bytes(const struct record_order *order, const void *record)
{
    return *(const uint32_t *)((const uint8_t *)record + order->tail_bytes_offset);
}

static size_t padded_bytes(const struct record_order *order, const void *record)
{
    return order->head_bytes + ((size_t)tail_bytes(order, record) + 7) / 8 * 8;
}

static const uint8_t *record_after(const struct record_order *order, const uint8_t *record)
{
    return record + padded_bytes(order, record);
}

/* A merge sort that, unlike qsort(), takes little time over what is nearly in order, as most files are.
 * `spare` has room for half of `count`. */
// NOLINTNEXTLINE(misc-no-recursion)
static void sort(const uint8_t **left, size_t count, const uint8_t **spare, const struct record_order *order)
{
    const uint8_t **right = left + count / 2;
    const uint8_t **end = left + count;
    if (count > 3)
        sort(left, count / 2, spare, order);
    if (count > 2)
        sort(right, count - count / 2, spare, order);
    if (count < 2 || !order->precedes(*right, right[-1]))
        return;
    while (left < right && !order->precedes(*right, *left))
        left++;
    const uint8_t **spare_end = mempcpy(spare, left, (size_t)(right - left) * sizeof(void *));
    while (spare < spare_end)
        *left++ = right < end && order->precedes(*right, *spare) ? *right++ : *spare++;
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

static void write_record(struct run_writer *writer, const uint8_t *record)
{
    if (writer->page->len >= (writer->run.end ? PAGE_BYTES : 1))
        write_page(writer);
    g_byte_array_append(writer->page, record, (guint)padded_bytes(writer->sorter->order, record));
}

static struct record_run end_run(struct run_writer *writer)
{
    write_page(writer);
    g_byte_array_unref(writer->page);
    return writer->run;
}

static GArray *runs_of(struct record_sorter *sorter, uint32_t part)
{
    while (sorter->parts->len <= part)
        g_ptr_array_add(sorter->parts, g_array_new(false, false, sizeof(struct record_run)));
    return sorter->parts->pdata[part];
}

static void write_load(struct record_sorter *sorter)
{
    const struct record_order *order = sorter->order;
    size_t count = sorter->load_count;
    g_autofree const uint8_t **sorted = g_new(const uint8_t *, count + count / 2);
    for (size_t i = 0; i < count; i++)
        sorted[i] = i ? record_after(order, sorted[i - 1]) : sorter->load;
    sort(sorted, count, sorted + count, order);
    for (size_t i = 0; i < count;) {
        uint32_t part = order->part_of ? order->part_of(sorted[i]) : 0;
        struct run_writer writer = start_run(sorter);
        for (; i < count && (!order->part_of || order->part_of(sorted[i]) == part); i++)
            write_record(&writer, sorted[i]);
        struct record_run run = end_run(&writer);
        g_array_append_val(runs_of(sorter, part), run);
    }
    sorter->load_bytes = sorter->load_count = 0;
}

void record_sorter_init(struct record_sorter *sorter, const struct record_order *order, struct spool *spool,
                        GError **error)
{
    *sorter = (struct record_sorter){ order, spool, error,
                                      .parts = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref) };
}

void record_sorter_clear(struct record_sorter *sorter)
{
    g_clear_pointer(&sorter->load, g_free);
    g_clear_pointer(&sorter->parts, g_ptr_array_unref);
}

void record_sorter_add(struct record_sorter *sorter, const void *head, const void *tail)
{
    const struct record_order *order = sorter->order;
    size_t bytes = padded_bytes(order, head);
    if (sorter->load_count && sorter->load_bytes + bytes > LOAD_BYTES)
        write_load(sorter);
    if (sorter->load_bytes + bytes > sorter->load_capacity) {
        sorter->load_capacity =
            MAX(sorter->load_bytes + bytes, CLAMP(2 * sorter->load_capacity, PAGE_BYTES, LOAD_BYTES));
        sorter->load = g_realloc(sorter->load, sorter->load_capacity);
    }
    uint8_t *place = sorter->load + sorter->load_bytes;
    memset(place + bytes - 8, 0, 8); /* the padding */
    memcpy(place, head, order->head_bytes);
    if (tail_bytes(order, head))
        memcpy(place + order->head_bytes, tail, tail_bytes(order, head));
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
    run->record = run->page.bytes;
    return bytes && !*sorter->error;
}

static void sift_down(struct record_reader *reader, size_t at)
{
    struct run_reader *heap = reader->heap;
    const struct record_order *order = reader->sorter->order;
    for (size_t child; (child = 2 * at + 1) < reader->count; at = child) {
        child += child + 1 < reader->count && order->precedes(heap[child + 1].record, heap[child].record);
        if (!order->precedes(heap[child].record, heap[at].record))
            break;
        struct run_reader lower = heap[at];
        heap[at] = heap[child];
        heap[child] = lower;
    }
}

static void open_runs(struct record_reader *reader, const struct record_sorter *sorter, const GArray *runs, guint count)
{
    *reader = (struct record_reader){ sorter, g_new(struct run_reader, count), 0 };
    for (guint i = 0; i < count; i++) {
        struct run_reader run = { .unread = g_array_index(runs, struct record_run, i) };
        if (read_page(sorter, &run))
            reader->heap[reader->count++] = run;
        else
            buffer_clear(&run.page);
    }
    for (size_t at = reader->count / 2; at-- > 0;)
        sift_down(reader, at);
}

void record_reader_open(struct record_reader *reader, const struct record_sorter *sorter, uint32_t part)
{
    const GArray *runs = sorter->parts && part < sorter->parts->len ? sorter->parts->pdata[part] : NULL;
    open_runs(reader, sorter, runs, runs ? runs->len : 0);
}

void record_reader_close(struct record_reader *reader)
{
    while (reader->count)
        buffer_clear(&reader->heap[--reader->count].page);
    g_clear_pointer(&reader->heap, g_free);
}

const void *record_reader_peek(const struct record_reader *reader)
{
    return reader->count ? reader->heap->record : NULL;
}

void record_reader_step(struct record_reader *reader)
{
    LAPSE_ASSERT(reader->count > 0);
    struct run_reader *run = reader->heap;
    run->record = record_after(reader->sorter->order, run->record);
    if (run->record == run->page.bytes + run->page.length && !read_page(reader->sorter, run)) {
        buffer_clear(&run->page);
        *run = reader->heap[--reader->count];
    }
    sift_down(reader, 0);
}

/* Reading takes a page for each run, so past MOST_RUNS the oldest are merged into one. */
static void limit_runs(const struct record_sorter *sorter, GArray *runs)
{
    while (runs->len > MOST_RUNS) {
        guint count = MIN(runs->len - MOST_RUNS + 1, MOST_RUNS);
        struct record_reader reader;
        struct run_writer writer = start_run(sorter);
        for (open_runs(&reader, sorter, runs, count); reader.count; record_reader_step(&reader))
            write_record(&writer, record_reader_peek(&reader));
        record_reader_close(&reader);
        struct record_run run = end_run(&writer);
        g_array_append_val(g_array_remove_range(runs, 0, count), run);
    }
}

void record_sorter_finish(struct record_sorter *sorter)
{
    if (sorter->load_count)
        write_load(sorter);
    g_clear_pointer(&sorter->load, g_free);
    for (guint part = 0; sorter->parts && part < sorter->parts->len; part++)
        limit_runs(sorter, sorter->parts->pdata[part]);
}
