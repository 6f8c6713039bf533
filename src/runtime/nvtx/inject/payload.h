/* The schema decoder: turns an event's blobs into fields.
 *
 * It reads nothing outside a blob's stated size, except through a pointer that the schema says to follow: a string, or
 * an entry marked for deep copy. Its time, stack and memory are bounded whatever the schemas say. */
#ifndef LAPSE_NVTX_INJECT_PAYLOAD_H
#define LAPSE_NVTX_INJECT_PAYLOAD_H

#include "runtime/nvtx/inject/fields.h"

enum { LAPSE_MAX_PAYLOAD_BLOBS = 256, LAPSE_MAX_PAYLOAD_NESTING = 8, LAPSE_MAX_ARRAY_FIELDS = 256 };

struct lapse_payload {
    bool is_bad; /* some part could not be decoded; `fields` has the rest */
    struct lapse_fields fields;
    /* The decoder's own: the number in each member of the schemas that are open, for lengths and selectors. */
    uint64_t numbers[LAPSE_MAX_PAYLOAD_NESTING][LAPSE_MAX_SCHEMA_MEMBERS];
};

/* Overwrites `payload`. What it then points to lasts as long as it and the catalog's schemas do. */
void lapse_payload_decode(struct lapse_payload *payload, const struct lapse_catalog *catalog,
                          const struct nvtx_blob *blobs, size_t count);

#endif
