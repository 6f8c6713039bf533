/* The categories, colours and fields of imported events, packed so that they take less room than their JSON did. */
#ifndef LAPSE_READ_JSON_ATTRIBUTES_H
#define LAPSE_READ_JSON_ATTRIBUTES_H

#include "format/format.h"
#include "tool/read/event.h"
#include "tool/read/json/words.h"

struct attribute_store {
    struct words *words;
    GString *kept;
    GString *draft; /* the fields of the event being read */
    uint32_t draft_count;
    bool is_full;
};

/* The most fields that one set unpacks to: those of a begin and of its end. */
enum { MAX_UNPACKED_FIELDS = 2 * LAPSE_MAX_FIELDS };

void attributes_init(struct attribute_store *store, struct words *words);
void attributes_clear(struct attribute_store *store);

void attributes_start_draft(struct attribute_store *store);
void attributes_add_field(struct attribute_store *store, const struct word *key, const struct lapse_value *value);
/* Returns how many `fields` it filled in. They are valid until the draft changes. */
uint32_t attributes_unpack_draft(const struct attribute_store *store, struct lapse_field *fields);

/* Keeps the draft, and returns a reference to it; 0 stands for no attributes. Returns `likely` if that is the same. */
uint32_t attributes_keep(struct attribute_store *store, const struct word *category, uint32_t color, uint32_t likely);
/* Those of a begin together with those of its end, whose fields replace any with the same key. */
uint32_t attributes_join(struct attribute_store *store, uint32_t begin, uint32_t end);

/* `reference` is not 0, and `fields` has room for MAX_UNPACKED_FIELDS. */
struct attributes attributes_unpack(const struct attribute_store *store, uint32_t reference,
                                    struct lapse_field *fields);

#endif
