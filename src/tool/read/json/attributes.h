/* The categories, colours and fields of imported events, packed so that they take less room than their JSON did. */
#ifndef LAPSE_READ_JSON_ATTRIBUTES_H
#define LAPSE_READ_JSON_ATTRIBUTES_H

#include "format/format.h"
#include "tool/read/event.h"
#include "tool/read/json/interned.h"

struct attribute_store {
    struct string_table *strings;
    GString *kept;
    GString *pending; /* the fields of the event being read */
    uint32_t pending_count;
    bool is_full;
};

/* The most fields that one set unpacks to: those of a begin and of its end. */
enum { MAX_UNPACKED_FIELDS = 2 * LAPSE_MAX_FIELDS };

void attributes_init(struct attribute_store *store, struct string_table *strings);
void attributes_clear(struct attribute_store *store);

void attributes_start_event(struct attribute_store *store);
void attributes_add_field(struct attribute_store *store, const struct interned *key, const struct lapse_value *value);
/* Returns how many `fields` it filled in. They are valid until the next field is added. */
uint32_t attributes_unpack_pending(const struct attribute_store *store, struct lapse_field *fields);

/* Keeps the pending fields, and returns a reference to it; 0 stands for no attributes. If the reference `likely` holds
 * the same attributes, it is returned and nothing is stored. */
uint32_t attributes_keep(struct attribute_store *store, const struct interned *category, uint32_t color,
                         uint32_t likely);
/* Those of a begin together with those of its end, whose fields replace any with the same key. */
uint32_t attributes_join(struct attribute_store *store, uint32_t begin, uint32_t end);

/* `reference` is not 0, and `fields` has room for MAX_UNPACKED_FIELDS. */
struct attributes attributes_unpack(const struct attribute_store *store, uint32_t reference,
                                    struct lapse_field *fields);

#endif
