/* The category, colour and fields of an imported event, packed to follow its record. */
#ifndef LAPSE_READ_IMPORT_ATTRIBUTES_H
#define LAPSE_READ_IMPORT_ATTRIBUTES_H

#include "format/format.h"
#include "tool/read/event.h"
#include "tool/read/import/interned.h"

/* The fields of the event that is being read. */
struct pending_fields {
    struct string_table *strings;
    GString *bytes;
    uint32_t count;
};

/* The most fields that a record unpacks to: those of a begin and of its end. */
enum { MAX_UNPACKED_FIELDS = 2 * LAPSE_MAX_FIELDS };

void pending_init(struct pending_fields *pending, struct string_table *strings);
void pending_clear(struct pending_fields *pending);

void pending_reset(struct pending_fields *pending);
void pending_add(struct pending_fields *pending, const struct interned *key, const struct lapse_value *value);
/* Returns how many `fields` it filled in. They are valid until the next field is added. */
uint32_t pending_unpack(const struct pending_fields *pending, struct lapse_field *fields);

/* Returns the packed attributes, which are valid until the pending fields change, and sets their size. */
const void *attributes_pack(struct pending_fields *pending, const struct interned *category, uint32_t color,
                            uint32_t *bytes);

/* The bytes are a begin's, perhaps followed by its end's, whose fields replace any with the same key. There is at least
 * one. `fields` has room for MAX_UNPACKED_FIELDS, and their strings point into the bytes. */
struct attributes attributes_unpack(const struct string_table *strings, const uint8_t *bytes, size_t count,
                                    struct lapse_field *fields);

#endif
