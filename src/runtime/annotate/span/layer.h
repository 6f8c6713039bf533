/* The layers that the program has added. Each has a bit of the gate, and a fixed place in every span's storage. */
#ifndef LAPSE_ANNOTATE_SPAN_LAYER_H
#define LAPSE_ANNOTATE_SPAN_LAYER_H

#include "runtime/annotate/span/span.h"

enum lapse_hook {
    LAPSE_HOOK_NEW,
    LAPSE_HOOK_RECORD,
    LAPSE_HOOK_ENTER,
    LAPSE_HOOK_EXIT,
    LAPSE_HOOK_CLOSE,
    LAPSE_HOOK_EVENT,
};

/* What has happened to a span or at an event, to be passed to each layer that wants it. */
struct lapse_layer_message {
    enum lapse_hook hook;
    const struct lapse_span_metadata *site;
    const struct lapse_live_span *span;   /* NULL for an event */
    const struct lapse_live_span *parent; /* a given one, or NULL */
    bool inherits_parent;                 /* the parent is whatever the thread has entered */
    const struct lapse_field *fields;
    size_t field_count;
};

/* In these, a set of layers is their gate bits. Other bits are ignored. */

uint32_t lapse_layers_accepting(uint32_t layers, const char *target, uint32_t level);
size_t lapse_layers_storage_bytes(uint32_t layers);

/* Runs their callbacks, and keeps errno. */
void lapse_layers_notify(struct lapse_span_thread *thread, uint32_t layers, const struct lapse_layer_message *message);

#endif
