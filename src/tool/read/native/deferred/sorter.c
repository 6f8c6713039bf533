/* Attributes are spooled apart, as the struct, its fields and then their strings. Categories and keys belong to the
 * model, so their pointers are spooled as they are. */
#include "tool/read/native/deferred/sorter.h"

#include "tool/read/keys.h"

#include <stdlib.h>
#include <string.h>

enum { LOAD_EVENTS = 1 << 16, WINDOW_EVENTS = 64 };

/* Some events in the spool. */
struct sorted_run {
    uint64_t offset;
    uint32_t count;
};

struct run_cursor {
    struct sorted_run unread;
    struct sorted_event *window; /* those that were read last */
    uint32_t next;
    uint32_t end;
};

void sorter_clear(struct sorter *sorter)
{
    g_clear_error(&sorter->error);
    spool_clear(&sorter->events);
    spool_clear(&sorter->attributes);
    for (guint i = 0; sorter->runs && i < sorter->runs->len; i++)
        if (sorter->runs->pdata[i])
            g_array_unref(sorter->runs->pdata[i]);
    g_clear_pointer(&sorter->runs, g_ptr_array_unref);
    g_clear_pointer(&sorter->load, g_array_unref);
    g_clear_pointer(&sorter->spare, g_byte_array_unref);
}

static int compare_events(const void *left, const void *right)
{
    const struct sorted_event *a = left, *b = right;
    if (a->thread != b->thread)
        return COMPARE(a->thread, b->thread);
    if (a->start_ns != b->start_ns)
        return COMPARE(a->start_ns, b->start_ns);
    if (a->end_ns != b->end_ns)
        return COMPARE(b->end_ns, a->end_ns);
    return COMPARE(a->order, b->order);
}

static void add_run(struct sorter *sorter, const struct sorted_event *events, uint32_t count)
{
    uint32_t thread = events->thread;
    if (thread >= sorter->runs->len)
        g_ptr_array_set_size(sorter->runs, (int)thread + 1);
    if (!sorter->runs->pdata[thread])
        sorter->runs->pdata[thread] = g_array_new(false, false, sizeof(struct sorted_run));
    struct sorted_run run = { spool_append(&sorter->events, events, count * sizeof *events, &sorter->error), count };
    g_array_append_val(sorter->runs->pdata[thread], run);
}

static void spool_load(struct sorter *sorter)
{
    g_array_sort(sorter->load, compare_events);
    const struct sorted_event *events = (const struct sorted_event *)sorter->load->data;
    for (uint32_t first = 0, end = 0; first < sorter->load->len; first = end) {
        while (end < sorter->load->len && events[end].thread == events[first].thread)
            end++;
        add_run(sorter, events + first, end - first);
    }
    g_array_set_size(sorter->load, 0);
}

static void spool_attributes(struct sorter *sorter, const struct attributes *attributes, struct sorted_event *event)
{
    GByteArray *packed = g_byte_array_set_size(sorter->spare, 0);
    const struct lapse_field *fields = attributes->fields;
    g_byte_array_append(packed, (const guint8 *)attributes, sizeof *attributes);
    g_byte_array_append(packed, (const guint8 *)fields, attributes->field_count * (guint)sizeof *fields);
    for (uint32_t i = 0; i < attributes->field_count; i++)
        if (fields[i].value.type == LAPSE_TYPE_STRING)
            g_byte_array_append(packed, (const guint8 *)fields[i].value.as.string, fields[i].value.string_bytes + 1);
    event->attributes_bytes = packed->len;
    event->attributes_offset = spool_append(&sorter->attributes, packed->data, packed->len, &sorter->error);
}

struct attributes *sorter_attributes(struct sorter *sorter, const struct sorted_event *event)
{
    if (!event->attributes_bytes)
        return NULL;
    struct attributes *attributes = g_malloc(event->attributes_bytes);
    spool_read(&sorter->attributes, attributes, event->attributes_bytes, event->attributes_offset, &sorter->error);
    struct lapse_field *fields = (struct lapse_field *)(attributes + 1);
    const char *text = (const char *)(fields + attributes->field_count);
    for (uint32_t i = 0; i < attributes->field_count; i++) {
        if (fields[i].value.type == LAPSE_TYPE_STRING) {
            fields[i].value.as.string = text;
            text += fields[i].value.string_bytes + 1;
        }
    }
    attributes->fields = fields;
    return attributes;
}

void sorter_add(struct sorter *sorter, const struct event *event)
{
    if (!sorter->count++) {
        sorter->load = g_array_new(false, false, sizeof(struct sorted_event));
        sorter->runs = g_ptr_array_new();
        sorter->spare = g_byte_array_new();
    }
    bool is_scope = event->kind == EVENT_BEGIN, has_length = is_scope || event->kind == EVENT_INTERVAL;
    struct sorted_event sorted = {
        .start_ns = event->time_ns,
        .end_ns = event->time_ns + (has_length ? event->duration_ns : 0),
        .amount = has_length ? 0 : event->value,
        .order = is_scope && !(event->flags & EVENT_PARENTS_FIRST) ? -sorter->count : sorter->count,
        .label = event->label,
        .thread = event->thread,
        .kind = event->kind,
    };
    if (event->attributes)
        spool_attributes(sorter, event->attributes, &sorted);
    if (g_array_append_val(sorter->load, sorted)->len == LOAD_EVENTS)
        spool_load(sorter);
}

void sorter_finish(struct sorter *sorter)
{
    if (sorter->load)
        spool_load(sorter);
    g_clear_pointer(&sorter->load, g_array_unref);
}

/* A run's first window holds one event, so that the many runs which are yet to be reached take little memory. */
static void refill(struct run_cursor *cursor, struct sorter *sorter)
{
    uint32_t count = cursor->window ? MIN(cursor->unread.count, WINDOW_EVENTS) : 1;
    cursor->window = g_renew(struct sorted_event, cursor->window, count);
    spool_read(&sorter->events, cursor->window, count * sizeof *cursor->window, cursor->unread.offset, &sorter->error);
    cursor->unread.offset += count * sizeof *cursor->window;
    cursor->unread.count -= count;
    cursor->next = 0;
    cursor->end = count;
}

static int compare_cursors(const void *left, const void *right)
{
    const struct run_cursor *a = left, *b = right;
    return compare_events(&a->window[a->next], &b->window[b->next]);
}

void sorted_queue_open(struct sorted_queue *queue, struct sorter *sorter, uint32_t thread)
{
    const GArray *runs = sorter->runs && thread < sorter->runs->len ? sorter->runs->pdata[thread] : NULL;
    *queue = (struct sorted_queue){ 0 };
    if (!runs)
        return;
    queue->heap = g_new0(struct run_cursor, runs->len);
    for (; queue->count < runs->len; queue->count++) {
        queue->heap[queue->count].unread = g_array_index(runs, struct sorted_run, queue->count);
        refill(&queue->heap[queue->count], sorter);
    }
    qsort(queue->heap, queue->count, sizeof *queue->heap, compare_cursors); /* a sorted array is a heap */
}

void sorted_queue_close(struct sorted_queue *queue)
{
    while (queue->count)
        g_free(queue->heap[--queue->count].window);
    g_clear_pointer(&queue->heap, g_free);
}

const struct sorted_event *sorted_queue_peek(const struct sorted_queue *queue)
{
    return queue->count ? &queue->heap->window[queue->heap->next] : NULL;
}

void sorted_queue_pop(struct sorted_queue *queue, struct sorter *sorter)
{
    struct run_cursor *heap = queue->heap, moved = heap[0];
    if (++moved.next == moved.end && moved.unread.count) {
        refill(&moved, sorter);
    } else if (moved.next == moved.end) {
        g_free(moved.window);
        moved = heap[--queue->count];
    }
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < queue->count; at = child) {
        child += child + 1 < queue->count && compare_cursors(&heap[child + 1], &heap[child]) < 0;
        if (compare_cursors(&moved, &heap[child]) < 0)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}
