/* Turns NVTX's attributes into the recorder's event. What is wrong with it is counted and left out.
 * The event may point into `scratch`, so record it before that goes out of scope. */
#ifndef LAPSE_NVTX_INJECT_EVENT_H
#define LAPSE_NVTX_INJECT_EVENT_H

#include "runtime/nvtx/inject/catalog.h"

#include <string.h>

/* Copies as much of one of NVTX's size-prefixed structs as the caller has, and zeroes the rest. It may be NULL. */
void lapse_inject_copy_sized(void *copy, size_t copy_bytes, const void *original);

static inline struct lapse_event lapse_event_named(struct lapse_event_domain target, const char *name)
{
    return (struct lapse_event){ .label = target.unnamed, .name = name, .name_bytes = lapse_text_bytes(name) };
}

struct lapse_event lapse_event_of_message(struct lapse_event_domain target, int32_t tag, union nvtx_message message,
                                          struct lapse_scratch *scratch);

void lapse_inject_read_attributes(struct lapse_event *event, struct lapse_event_domain target,
                                  const struct nvtx_event *attributes, struct lapse_scratch *scratch);

/* Gives the event the blobs' fields, and their message, category and colour if they have any.
 * Returns what lapse_inject_decode() does. */
struct lapse_payload *lapse_event_add_blobs(struct lapse_event *event, struct lapse_event_domain target,
                                            const struct nvtx_blob *blobs, size_t count, struct lapse_scratch *scratch);

/* Sets the parts of an event that need no memory. Returns false if there is more to do, or a tag is unknown. */
static inline bool lapse_event_add_plain(struct lapse_event *event, const struct nvtx_event *attributes)
{
    event->category = attributes->category;
    event->has_color = attributes->color_tag == NVTX_ABI_COLOR_ARGB;
    event->color = event->has_color ? attributes->color : 0;

    const union nvtx_payload *payload = &attributes->payload;
    switch (attributes->payload_tag) {
    case NVTX_ABI_PAYLOAD_NONE:
        break;
    case NVTX_ABI_PAYLOAD_U64:
        event->payload = (struct lapse_value){ .type = LAPSE_TYPE_U64, .as.u64 = payload->u64 };
        break;
    case NVTX_ABI_PAYLOAD_I64:
        event->payload = (struct lapse_value){ .type = LAPSE_TYPE_I64, .as.i64 = payload->i64 };
        break;
    case NVTX_ABI_PAYLOAD_F64:
        event->payload = (struct lapse_value){ .type = LAPSE_TYPE_F64, .as.f64 = payload->f64 };
        break;
    case NVTX_ABI_PAYLOAD_U32:
        event->payload = (struct lapse_value){ .type = LAPSE_TYPE_U32, .as.u64 = payload->u32 };
        break;
    case NVTX_ABI_PAYLOAD_I32:
        event->payload = (struct lapse_value){ .type = LAPSE_TYPE_I32, .as.i64 = payload->i32 };
        break;
    case NVTX_ABI_PAYLOAD_F32:
        event->payload = (struct lapse_value){ .type = LAPSE_TYPE_F32, .as.f64 = payload->f32 };
        break;
    default:
        return false;
    }
    return (uint32_t)attributes->color_tag <= NVTX_ABI_COLOR_ARGB;
}

#endif
