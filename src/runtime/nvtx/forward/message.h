/* An event's name, in the forms that NVTX takes. */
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

#endif
