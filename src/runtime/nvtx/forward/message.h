/* An event's name, payload and fields, in the forms that NVTX takes. */
#ifndef LAPSE_NVTX_FORWARD_MESSAGE_H
#define LAPSE_NVTX_FORWARD_MESSAGE_H

#include "runtime/nvtx/forward/tool.h"
#include "runtime/support/scratch.h"

#include <string.h>

/* Terminated, in `scratch` if it has to be copied. */
static inline const char *lapse_message_text(const struct lapse_event *event, struct lapse_scratch *scratch)
{
    if (!event->name)
        return lapse_record_label_name(event->label);
    char *text = lapse_scratch_reserve(scratch, event->name_bytes + 1);
    if (!text)
        return "";
    text[event->name_bytes] = '\0';
    return memcpy(text, event->name, event->name_bytes);
}

/* Fills in `message`, and returns its `enum nvtx_message_tag`. */
static inline int32_t lapse_message_fill(union nvtx_message *message, const struct lapse_annotation *annotation,
                                         struct lapse_tool_handle domain, struct lapse_scratch *scratch)
{
    message->registered = annotation->string ? lapse_tool_string(annotation->string, domain) : NULL;
    if (message->registered)
        return NVTX_ABI_MESSAGE_REGISTERED;
    message->narrow = lapse_message_text(&annotation->event, scratch);
    return NVTX_ABI_MESSAGE_NARROW;
}

/* Packs fields as a blob of NVTX's payload extension, under a schema that is registered once for each list of keys and
 * types. Returns false if there is no valid field, or the tool has no such extension. The blob's data lies in
 * `scratch`. */
bool lapse_fields_pack(struct nvtx_blob *blob, struct lapse_domain *domain, const struct lapse_field *fields,
                       size_t count, struct lapse_scratch *scratch);

/* Fills in `number` with its type kept, and returns its `enum nvtx_payload_tag`, which is 0 if it is no number. */
int32_t lapse_number_fill(union nvtx_payload *number, const struct lapse_value *value);

#endif
