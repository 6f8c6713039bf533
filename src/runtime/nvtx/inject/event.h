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

    static const uint8_t types[] = {
        [NVTX_ABI_PAYLOAD_U64] = LAPSE_TYPE_U64, [NVTX_ABI_PAYLOAD_I64] = LAPSE_TYPE_I64,
        [NVTX_ABI_PAYLOAD_F64] = LAPSE_TYPE_F64, [NVTX_ABI_PAYLOAD_U32] = LAPSE_TYPE_U32,
        [NVTX_ABI_PAYLOAD_I32] = LAPSE_TYPE_I32, [NVTX_ABI_PAYLOAD_F32] = LAPSE_TYPE_F32,
    };
    uint32_t tag = (uint32_t)attributes->payload_tag;
    if (tag >= LAPSE_COUNT(types))
        return false;
    const union nvtx_payload *payload = &attributes->payload;
    event->payload = (struct lapse_value){ .type = types[tag], .as.u64 = payload->u64 };
    if (LAPSE_UNLIKELY(tag == NVTX_ABI_PAYLOAD_F32))
        event->payload.as.f64 = payload->f32;
    else if (tag >= NVTX_ABI_PAYLOAD_U32)
        event->payload.as.i64 = tag == NVTX_ABI_PAYLOAD_U32 ? (int64_t)payload->u32 : payload->i32;
    return (uint32_t)attributes->color_tag <= NVTX_ABI_COLOR_ARGB;
}

#endif
