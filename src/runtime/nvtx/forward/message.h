/* A note's name, in the forms that NVTX takes. */
#ifndef LAPSE_NVTX_FORWARD_MESSAGE_H
#define LAPSE_NVTX_FORWARD_MESSAGE_H

#include "runtime/annotate/text.h"
#include "runtime/nvtx/forward/tool.h"

#include <string.h>

/* Terminated, in `scratch` if it has to be copied. */
static inline const char *lapse_message_text(const struct lapse_event *note, struct lapse_scratch *scratch)
{
    if (!note->name)
        return lapse_record_label_name(note->label);
    char *text = lapse_scratch_reserve(scratch, note->name_bytes + 1);
    if (!text)
        return "";
    text[note->name_bytes] = '\0';
    return memcpy(text, note->name, note->name_bytes);
}

/* Fills in `message`, and returns its `enum nvtx_message_tag`. */
static inline int32_t lapse_message_fill(union nvtx_message *message, const struct lapse_annotation *annotation,
                                         struct lapse_tool_handle domain, struct lapse_scratch *scratch)
{
    message->registered = annotation->string ? lapse_tool_string(annotation->string, domain) : NULL;
    if (message->registered)
        return NVTX_ABI_MESSAGE_REGISTERED;
    message->narrow = lapse_message_text(&annotation->note, scratch);
    return NVTX_ABI_MESSAGE_NARROW;
}

#endif
