/* Reads NVTX's attributes. Only the size and the type tags are trusted: Python leaves garbage in unused members. */
#include "runtime/nvtx/inject/note.h"

#include "runtime/nvtx/inject/catalog.h"
#include "runtime/nvtx/inject/scalar.h"

void lapse_note_copy_sized(void *copy, size_t copy_bytes, const void *original)
{
    size_t bytes = original ? lapse_scalar_bits((const char *)original + offsetof(struct nvtx_event, size), 2) : 0;
    if (bytes >= copy_bytes) {
        memcpy(copy, original, copy_bytes);
        return;
    }
    lapse_record_mistake(LAPSE_MISTAKE_BAD_ATTRIBUTE);
    memset(copy, 0, copy_bytes);
    /* Each of these structs ends with its message, and part of a pointer is worse than none. */
    size_t whole_members = copy_bytes - sizeof(union nvtx_message);
    if (original)
        memcpy(copy, original, bytes < whole_members ? bytes : whole_members);
}

static struct lapse_event note_of_registered(struct lapse_place place, nvtx_string handle)
{
    uint32_t domain = 0;
    lapse_label label = lapse_inject_string(handle, &domain);
    if (label && domain == place.domain)
        return (struct lapse_event){ .label = label };
    if (handle)
        lapse_record_mistake(label ? LAPSE_MISTAKE_FOREIGN_STRING : LAPSE_MISTAKE_BAD_HANDLE);
    return lapse_note_named(place, label ? lapse_record_label_name(label) : NULL);
}

struct lapse_event lapse_note_of_message(struct lapse_place place, int32_t tag, union nvtx_message message,
                                         struct lapse_scratch **scratch)
{
    switch (tag) {
    case NVTX_ABI_MESSAGE_NONE:
        return lapse_note_named(place, NULL);
    case NVTX_ABI_MESSAGE_NARROW:
        return lapse_note_named(place, message.narrow);
    case NVTX_ABI_MESSAGE_WIDE:
        return lapse_note_named(place, lapse_inject_narrow(scratch, message.wide));
    case NVTX_ABI_MESSAGE_REGISTERED:
        return note_of_registered(place, message.registered);
    default:
        lapse_record_mistake(LAPSE_MISTAKE_BAD_ATTRIBUTE);
        return lapse_note_named(place, NULL);
    }
}

void lapse_note_of_event(struct lapse_event *note, struct lapse_place place, const struct nvtx_event *event,
                         struct lapse_scratch **scratch)
{
    struct nvtx_event copy;
    lapse_note_copy_sized(&copy, sizeof copy, event);
    if (event && event->size < offsetof(struct nvtx_event, message_tag))
        copy.payload_tag = NVTX_ABI_PAYLOAD_NONE;
    if (event && event->size < offsetof(struct nvtx_event, payload_tag))
        copy.color_tag = NVTX_ABI_COLOR_NONE;

    *note = lapse_note_of_message(place, copy.message_tag, copy.message, scratch);
    bool has_blobs = copy.payload_tag == NVTX_ABI_PAYLOAD_BLOBS;
    if (has_blobs)
        copy.payload_tag = NVTX_ABI_PAYLOAD_NONE;
    if (!lapse_note_add_plain(note, &copy))
        lapse_record_mistake(LAPSE_MISTAKE_BAD_ATTRIBUTE);
    if (has_blobs)
        lapse_note_add_blobs(note, place, (const struct nvtx_blob *)(uintptr_t)copy.payload.u64,
                             (size_t)copy.blob_count, scratch);
}

void lapse_note_add_blobs(struct lapse_event *note, struct lapse_place place, const struct nvtx_blob *blobs,
                          size_t count, struct lapse_scratch **scratch)
{
    const struct lapse_fields *fields = lapse_inject_decode(place, blobs, count, scratch);
    if (!fields)
        return;
    note->fields = fields->list;
    note->field_count = fields->count;
    if (fields->message) {
        note->name = fields->message;
        note->name_bytes = strlen(fields->message);
    }
    if (fields->category)
        note->category = fields->category;
    if (fields->has_color) {
        note->color = fields->color;
        note->has_color = true;
    }
}
