/* Reads the tokens of one event object into a `struct parsed_event`. */
#ifndef LAPSE_READ_JSON_EVENT_OBJECT_H
#define LAPSE_READ_JSON_EVENT_OBJECT_H

#include "tool/read/json/phases.h"
#include "tool/read/json/tokens.h"

/* A container within "args". */
struct argument_level {
    size_t path_bytes; /* of its own path */
    uint32_t items;
    bool is_array;
};

struct event_object {
    struct import *import;
    struct parsed_event parsed;
    GString *id_text;
    GString *path;    /* the key of the next field */
    int key;          /* the last one of the event itself */
    int argument_key; /* the last one directly in "args" */
    struct argument_level levels[JSON_MAX_DEPTH + 1];
};

/* `object` starts as zeros. */
void event_object_init(struct event_object *object, struct import *import);
void event_object_clear(struct event_object *object);

void event_object_start(struct event_object *object);
/* `level` is 0 for the object's own keys and values, 1 for those within them, and so on. */
void event_object_read(struct event_object *object, const struct json_token *token, unsigned level);

#endif
