/* Turns what NVTX says of an event into the recorder's note. What is wrong with it is counted and left out.
 * A note may point into `*scratch`, so record it before that is given back. */
#ifndef LAPSE_NVTX_INJECT_NOTE_H
#define LAPSE_NVTX_INJECT_NOTE_H

#include "runtime/nvtx/inject/names.h"
#include "runtime/nvtx/inject/text.h"

/* Copies as much of one of NVTX's size-prefixed structs as the caller has, and zeroes the rest. It may be NULL. */
void lapse_note_copy_sized(void *copy, size_t copy_bytes, const void *original);

static inline struct lapse_event lapse_note_named(struct lapse_place place, const char *name)
{
    return (struct lapse_event){ .label = place.unnamed, .name = name, .name_bytes = lapse_inject_length(name) };
}

struct lapse_event lapse_note_of_message(struct lapse_place place, int32_t tag, union nvtx_message message,
                                         struct lapse_scratch **scratch);

void lapse_note_of_event(struct lapse_event *note, struct lapse_place place, const struct nvtx_event *event,
                         struct lapse_scratch **scratch);

/* Gives the note the blobs' fields, and their message, category and colour if they have any. */
void lapse_note_add_blobs(struct lapse_event *note, struct lapse_place place, const struct nvtx_blob *blobs,
                          size_t count, struct lapse_scratch **scratch);

/* Sets the parts of a note that need no memory. Returns false if there is more to do, or a tag is unknown. */
static inline bool lapse_note_add_plain(struct lapse_event *note, const struct nvtx_event *event)
{
    note->category = event->category;
    note->has_color = event->color_tag == NVTX_ABI_COLOR_ARGB;
    note->color = note->has_color ? event->color : 0;

    const union nvtx_payload *payload = &event->payload;
    switch (event->payload_tag) {
    case NVTX_ABI_PAYLOAD_NONE:
        break;
    case NVTX_ABI_PAYLOAD_U64:
        note->payload = (struct lapse_value){ .type = LAPSE_TYPE_U64, .as.u64 = payload->u64 };
        break;
    case NVTX_ABI_PAYLOAD_I64:
        note->payload = (struct lapse_value){ .type = LAPSE_TYPE_I64, .as.i64 = payload->i64 };
        break;
    case NVTX_ABI_PAYLOAD_F64:
        note->payload = (struct lapse_value){ .type = LAPSE_TYPE_F64, .as.f64 = payload->f64 };
        break;
    case NVTX_ABI_PAYLOAD_U32:
        note->payload = (struct lapse_value){ .type = LAPSE_TYPE_U32, .as.u64 = payload->u32 };
        break;
    case NVTX_ABI_PAYLOAD_I32:
        note->payload = (struct lapse_value){ .type = LAPSE_TYPE_I32, .as.i64 = payload->i32 };
        break;
    case NVTX_ABI_PAYLOAD_F32:
        note->payload = (struct lapse_value){ .type = LAPSE_TYPE_F32, .as.f64 = payload->f32 };
        break;
    default:
        return false;
    }
    return (uint32_t)event->color_tag <= NVTX_ABI_COLOR_ARGB;
}

#endif
