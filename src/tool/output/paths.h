/* A path of names through the call tree, for people and for programs at once. */
#ifndef LAPSE_OUTPUT_PATHS_H
#define LAPSE_OUTPUT_PATHS_H

#include "tool/output/labels.h"

/* Appends "outer > inner" to `text`, and an array of the names to `json`. */
static inline void describe_path(const struct model *model, const uint32_t *names, size_t count, GString *text,
                                 json_writer *json)
{
    json_open(json, NULL, '[');
    for (size_t i = 0; i < count; i++) {
        append_name(g_string_append(text, i ? " > " : ""), model, names[i]);
        json_string(json, NULL, model_name(model, names[i])->text);
    }
    json_close(json, ']');
}

#endif
