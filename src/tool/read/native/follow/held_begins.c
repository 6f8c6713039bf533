#include "tool/read/native/follow/held_begins.h"

struct held_begin {
    uint32_t bytes; /* with its attributes */
    uint32_t depth; /* of the thread's stack before it */
    uint64_t id;    /* of a range or a span, or 0 */
    uint64_t ticks;
};

void held_begins_init(struct held_begins *held)
{
    *held = (struct held_begins){ g_byte_array_new(), g_array_new(FALSE, FALSE, sizeof(struct held_begin)) };
}

void held_begins_clear(struct held_begins *held)
{
    g_byte_array_unref(held->bytes);
    g_array_unref(held->begins);
}

void held_begins_forget(struct held_begins *held)
{
    g_byte_array_set_size(held->bytes, 0);
    g_array_set_size(held->begins, 0);
}

void held_begins_check(struct held_begins *held, struct call_tracker *calls, struct lapse_cursor *in,
                       size_t committed_bytes, uint64_t *committed_ticks)
{
    guint kept = 0, kept_bytes = 0, permanent = 0, permanent_bytes = 0;
    for (; kept < held->begins->len; kept++) {
        const struct held_begin *begin = &g_array_index(held->begins, struct held_begin, kept);
        if (begin->bytes > (size_t)(in->end - in->at) ||
            memcmp(in->at, held->bytes->data + kept_bytes, begin->bytes) != 0)
            break;
        in->at += begin->bytes;
        in->ticks = begin->ticks;
        kept_bytes += begin->bytes;
        if (kept_bytes <= committed_bytes) {
            permanent = kept + 1;
            permanent_bytes = kept_bytes;
            *committed_ticks = begin->ticks;
        }
    }
    for (guint i = held->begins->len; i-- > kept;) {
        const struct held_begin *begin = &g_array_index(held->begins, struct held_begin, i);
        calls_take_back(calls, begin->depth, begin->id);
    }
    g_array_set_size(held->begins, kept);
    g_byte_array_set_size(held->bytes, kept_bytes);
    if (permanent) {
        g_array_remove_range(held->begins, 0, permanent);
        g_byte_array_remove_range(held->bytes, 0, permanent_bytes);
    }
}

void held_begins_add(struct held_begins *held, struct call_tracker *calls, struct lapse_cursor in)
{
    struct lapse_record record;
    for (const uint8_t *start = in.at; lapse_get_record(&in, &record);) {
        if (record.flags & LAPSE_ATTRIBUTE)
            continue;
        bool is_life = record.kind == LAPSE_RECORD_RANGE_START || record.kind == LAPSE_RECORD_SPAN_NEW;
        if (!is_life && record.kind != LAPSE_RECORD_BEGIN && record.kind != LAPSE_RECORD_SPAN_ENTER)
            return;
        struct held_begin begin = { (uint32_t)(in.at - start), calls->thread.depth,
                                    is_life ? record.values[1].number : 0, record.ticks };
        g_array_append_val(held->begins, begin);
        g_byte_array_append(held->bytes, start, begin.bytes);
        calls_follow_held(calls, &record);
        start = in.at;
    }
}
