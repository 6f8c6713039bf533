/* Labels, marks, counters and the names of contexts. */
#include "runtime/embedded/buffer.h"
#include "runtime/embedded/lane.h"

/* The most that a label entry takes, apart from its texts. */
enum { LABEL_BYTES = 4 + 4 + 2 + 2 + 5 + 1 };

static struct lapse_embedded *const state = &lapse_embedded;

lapse_label lapse_embedded_label(uint32_t domain, const char *name, size_t name_bytes, const char *file, uint32_t line,
                                 uint32_t level)
{
    if (!lapse_embedded_enter(0))
        return 0;
    /* Folders are left out, as they would fill the buffer. */
    size_t file_bytes = 0;
    for (const char *at = file; at && *at; at++, file_bytes++) {
        if (*at == '/') {
            file = at + 1;
            file_bytes = (size_t)-1;
        }
    }
    name_bytes = lapse_embedded_fit(name, name_bytes);
    file_bytes = lapse_embedded_fit(file, file_bytes);
    lapse_label label = 0;
    if (lapse_buffer_open_entry(LAPSE_ENTRY_LABEL, LABEL_BYTES + name_bytes + file_bytes)) {
        label = ++state->last_label;
        lapse_buffer_put_word(label);
        lapse_buffer_put_word(domain);
        lapse_buffer_put_text(name, name_bytes);
        lapse_buffer_put_text(file, file_bytes);
        lapse_buffer_put_word(line);
        lapse_buffer_put_word(level);
        lapse_buffer_close_entry();
    }
    lapse_embedded_leave();
    return label;
}

#ifndef LAPSE_TIER_HEAP
/* The core-only tier has no table of labels, so each call defines a new one, which its call site caches. */
lapse_label lapse_record_label(uint32_t domain, const char *name, size_t name_bytes, const char *file, uint32_t line,
                               uint32_t level) __attribute__((alias("lapse_embedded_label")));
#endif

bool lapse_embedded_enter_event(lapse_label label)
{
    if (!lapse_recording_is_enabled() || !lapse_embedded_enter(1))
        return false;
    if (label)
        return true;
    state->dropped++;
    lapse_embedded_leave();
    return false;
}

void lapse_record_mark(const struct lapse_event *event)
{
    if (lapse_embedded_enter_event(event->label)) {
        lapse_lane_record(LAPSE_RECORD_MARK, event, event->label, NULL);
        lapse_embedded_leave();
    }
}

/* A set and an add have the same layout. */
LAPSE_NOINLINE static void count(lapse_label label, enum lapse_record_kind kind, double amount)
{
    if (lapse_embedded_enter_event(label)) {
        lapse_lane_record(kind, NULL, label, NULL);
        LAPSE_BUFFER_PUT_REST(LAPSE_RECORD_SET, lapse_wire_real(amount));
        lapse_embedded_leave();
    }
}

void lapse_record_counter_set(lapse_label label, double value)
{
    count(label, LAPSE_RECORD_SET, value);
}

void lapse_record_counter_add(lapse_label label, double delta)
{
    count(label, LAPSE_RECORD_ADD, delta);
}

void lapse_record_thread_name(uint64_t kernel_id, const char *name, size_t name_bytes)
{
    if (!lapse_embedded_enter(0))
        return;
    unsigned index = kernel_id ? lapse_embedded_context((uint32_t)kernel_id) : state->context;
    if (index < LAPSE_MAX_CONTEXTS) {
        struct lapse_context *context = &state->contexts[index];
        context->name_bytes = (uint8_t)lapse_embedded_cut(name, name_bytes, sizeof context->name);
        lapse_put_bytes((uint8_t *)context->name, name, context->name_bytes);
        lapse_lane_rename(index);
    }
    lapse_embedded_leave();
}
