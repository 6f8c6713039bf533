/* Reads NVTX's attributes. Only the size and the type tags are trusted: Python leaves garbage in unused members. */
#include "runtime/nvtx/inject/event.h"

#include "runtime/nvtx/inject/scalar.h"
#include "runtime/nvtx/inject/scopes.h"

void lapse_inject_copy_sized(void *copy, size_t copy_bytes, const void *original)
{
    size_t bytes = original ? lapse_scalar_bits((const char *)original + offsetof(struct nvtx_event, size), 2) : 0;
    if (bytes >= copy_bytes) {
        memcpy(copy, original, copy_bytes);
        return;
    }
    lapse_record_mistake(LAPSE_MISTAKE_BAD_ATTRIBUTE);
    memset(copy, 0, copy_bytes);
    /* Each of these structs ends with its message, which is left out unless it is whole. */
    size_t whole_members = copy_bytes - sizeof(union nvtx_message);
    if (original)
        memcpy(copy, original, bytes < whole_members ? bytes : whole_members);
}

static struct lapse_event event_of_registered(struct lapse_event_domain target, nvtx_string handle)
{
    const struct lapse_string_slot *string = lapse_inject_string(handle);
    lapse_label label = string ? string->label : 0;
    if (string && string->domain_id == target.id)
        return (struct lapse_event){ .label = label };
    if (handle)
        lapse_record_mistake(label ? LAPSE_MISTAKE_FOREIGN_STRING : LAPSE_MISTAKE_BAD_HANDLE);
    return lapse_event_named(target, label ? lapse_record_label_name(label) : NULL);
}

struct lapse_event lapse_event_of_message(struct lapse_event_domain target, int32_t tag, union nvtx_message message,
                                          struct lapse_scratch *scratch)
{
    switch (tag) {
    case NVTX_ABI_MESSAGE_NONE:
        return lapse_event_named(target, NULL);
    case NVTX_ABI_MESSAGE_NARROW:
        return lapse_event_named(target, message.narrow);
    case NVTX_ABI_MESSAGE_WIDE:
        return lapse_event_named(target, lapse_scratch_narrow(scratch, message.wide));
    case NVTX_ABI_MESSAGE_REGISTERED:
        return event_of_registered(target, message.registered);
    default:
        lapse_record_mistake(LAPSE_MISTAKE_BAD_ATTRIBUTE);
        return lapse_event_named(target, NULL);
    }
}

void lapse_inject_read_attributes(struct lapse_event *event, struct lapse_event_domain target,
                                  const struct nvtx_event *attributes, struct lapse_scratch *scratch)
{
    struct nvtx_event copy;
    lapse_inject_copy_sized(&copy, sizeof copy, attributes);
    if (attributes && attributes->size < offsetof(struct nvtx_event, message_tag))
        copy.payload_tag = NVTX_ABI_PAYLOAD_NONE;
    if (attributes && attributes->size < offsetof(struct nvtx_event, payload_tag))
        copy.color_tag = NVTX_ABI_COLOR_NONE;

    *event = lapse_event_of_message(target, copy.message_tag, copy.message, scratch);
    bool has_blobs = copy.payload_tag == NVTX_ABI_PAYLOAD_BLOBS;
    if (has_blobs)
        copy.payload_tag = NVTX_ABI_PAYLOAD_NONE;
    if (!lapse_event_add_plain(event, &copy))
        lapse_record_mistake(LAPSE_MISTAKE_BAD_ATTRIBUTE);
    if (has_blobs)
        lapse_event_add_blobs(event, target, (const struct nvtx_blob *)(uintptr_t)copy.payload.u64,
                              (size_t)copy.blob_count, scratch);
}

/* The id of a registered scope means nothing outside the process. */
static void spell_out_scopes(struct lapse_event_domain target, struct lapse_fields *fields)
{
    for (size_t i = 0; i < fields->count; i++) {
        struct lapse_value *value = &fields->list[i].value;
        if (fields->origins[i].type == NVTX_ABI_TYPE_SCOPE && value->as.u64 >= NVTX_ABI_FIRST_CHOSEN_ID) {
            const char *path = lapse_record_label_name(lapse_inject_scope_path(target, value->as.u64));
            *value = (struct lapse_value){ .type = LAPSE_TYPE_STRING, .as.string = path };
        }
    }
}

struct lapse_payload *lapse_event_add_blobs(struct lapse_event *event, struct lapse_event_domain target,
                                            const struct nvtx_blob *blobs, size_t count, struct lapse_scratch *scratch)
{
    struct lapse_payload *payload = lapse_inject_decode(target, blobs, count, scratch);
    if (!payload)
        return NULL;
    struct lapse_fields *fields = &payload->fields;
    if (fields->circumstances.scope)
        spell_out_scopes(target, fields);
    event->fields = fields->list;
    event->field_count = fields->count;
    if (fields->message) {
        event->name = fields->message;
        event->name_bytes = strlen(fields->message);
    }
    if (fields->category)
        event->category = fields->category;
    if (fields->has_color) {
        event->color = fields->color;
        event->has_color = true;
    }
    return payload;
}
