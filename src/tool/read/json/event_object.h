/* Reads the tokens of one event object, whose keys come in any order, into a `struct parsed_event`. */
#ifndef LAPSE_READ_JSON_EVENT_OBJECT_H
#define LAPSE_READ_JSON_EVENT_OBJECT_H

#include "tool/read/import/arguments.h"
#include "tool/read/json/tokens.h"

struct event_object {
    struct argument_reader arguments; /* which holds the event */
    GString *id_text;
    int key; /* the last one of the event itself */
    enum dialect_key own_key;
};

void event_object_init(struct event_object *object, struct import *import);
void event_object_clear(struct event_object *object);

/* `level` is 0 for the object's own keys and values, 1 for those within them, and so on. */
void event_object_read(struct event_object *object, const struct json_token *token, unsigned level);

#endif
