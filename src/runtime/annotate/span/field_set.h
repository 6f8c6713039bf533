/* A span's fields as they stand now, with copies of their strings, for the layers that need them after the call. */
#ifndef LAPSE_ANNOTATE_SPAN_FIELD_SET_H
#define LAPSE_ANNOTATE_SPAN_FIELD_SET_H

#include "runtime/support/text.h"

/* All zero is empty. The caller keeps other threads out. */
struct lapse_field_set {
    struct lapse_field *fields; /* in the order that their keys first came; each has a key and a known type */
    size_t count, capacity;
};

/* Adds the field, or replaces the one with its key. It is left out if it is invalid, or if there is no room. */
void lapse_field_set_put(struct lapse_field_set *set, const struct lapse_field *field);
void lapse_field_set_free(struct lapse_field_set *set);

#endif
