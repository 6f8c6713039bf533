/* Layers: the program's own listeners to spans and events. Include <lapse/span.h> instead.
 *
 * A filter is a list such as "db=debug,net=off,warn". A target also covers those below it, such as "db.pool", and the
 * longest that matches decides. A level alone is for all other targets, which are otherwise off. */
#ifndef LAPSE_LAYER_H
#define LAPSE_LAYER_H

#include <lapse/attributes.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Opaque, and not an address. */
typedef struct lapse_span lapse_span;

enum lapse_level { LAPSE_LEVEL_TRACE = 1, LAPSE_LEVEL_DEBUG, LAPSE_LEVEL_INFO, LAPSE_LEVEL_WARN, LAPSE_LEVEL_ERROR };

/* What a callback is told. It and its fields last for the call, and its other strings as long as the process. Later
 * versions append members. */
struct lapse_layer_call {
    void *context; /* the layer's */
    const char *target;
    const char *name;
    const char *file;
    uint32_t line;
    uint32_t level; /* an `enum lapse_level` */

    /* All zero for an event. */
    lapse_span *span;
    uint64_t id;   /* never used for another span of the process */
    void *storage; /* the layer's own bytes on the span, zero at first, and aligned for any ordinary type */

    /* For on_new and on_event: the given parent if this layer has seen it, or else the thread's innermost entered span
     * that it has seen. Both are zero if there is none. */
    uint64_t parent_id;
    void *parent_storage;

    /* For on_new, on_record and on_event. Mind each string's `string_bytes`. */
    const struct lapse_field *fields;
    size_t field_count;
};

typedef void lapse_layer_callback(const struct lapse_layer_call *call);

/* Zero always means the default. Append only.
 *
 * Callbacks run on the thread that made the call, with no lock held, so they may run at once, even for one span. They
 * must return. They may make spans and events of their own, which reach every layer that is not running them. */
struct lapse_layer {
    size_t size LAPSE_DEFAULT_(sizeof(struct lapse_layer)); /* set by LAPSE_LAYER(); 0 is this layout */
    const char *filter LAPSE_DEFAULT_({});                  /* default: all that LAPSE_FILTER lets through */
    void *context LAPSE_DEFAULT_({});
    size_t storage_bytes LAPSE_DEFAULT_({}); /* at most 64 KiB */
    lapse_layer_callback *on_new LAPSE_DEFAULT_({});
    lapse_layer_callback *on_record LAPSE_DEFAULT_({});
    lapse_layer_callback *on_enter LAPSE_DEFAULT_({});
    lapse_layer_callback *on_exit LAPSE_DEFAULT_({});
    lapse_layer_callback *on_close LAPSE_DEFAULT_({}); /* after the span's last exit, and its storage's last use */
    lapse_layer_callback *on_event LAPSE_DEFAULT_({});
};
#define LAPSE_LAYER(...)                                \
    {                                                   \
        .size = sizeof(struct lapse_layer), __VA_ARGS__ \
    }

/* Adds a layer for the rest of the process, so its code must stay loaded. It sees the spans that are created from now
 * on. Neither `layer` nor its filter is used after the call returns. Any thread may call this.
 * Returns 0, LAPSE_ERROR_BAD_FILTER, LAPSE_ERROR_BAD_ATTRIBUTE, or after 16 layers, LAPSE_ERROR_TOO_MANY_LAYERS. */
LAPSE_API int lapse_layer_add(const struct lapse_layer *layer);

/* Adds the layer that writes a readable log to standard error, as LAPSE_LOG=FILTER does. `filter` may be NULL. */
LAPSE_API int lapse_layer_add_log(const char *filter);

#ifdef __cplusplus
}
#endif

#endif
