/* What one event's blobs decode to, and the steps that build it up. */
#ifndef LAPSE_NVTX_INJECT_FIELDS_H
#define LAPSE_NVTX_INJECT_FIELDS_H

#include "format/format.h"
#include "runtime/nvtx/inject/schema.h"

#include <lapse/base.h>

enum { LAPSE_MAX_KEY_BYTES = 255, LAPSE_MAX_DIGITS = 20 };

/* Writes a number in decimal at the end of `room`, and returns its first digit. snprintf() may allocate, and is not
 * safe in a signal handler. */
static inline const char *lapse_digits(char room[LAPSE_MAX_DIGITS], uint64_t number)
{
    char *first = room + LAPSE_MAX_DIGITS;
    do
        *--first = (char)('0' + number % 10);
    while (number /= 10);
    return first;
}

/* The entry that a field came from. */
struct lapse_origin {
    uint64_t flags;
    uint64_t type;
    const struct lapse_semantics *semantics; /* or NULL */
};

struct lapse_stamp {
    bool is_given;
    int64_t time;
    const struct lapse_semantics *semantics; /* or NULL */
};

/* When and where the entries, hidden ones too, say that the event happened. Numbers are 0 where none does. */
struct lapse_circumstances {
    struct lapse_stamp start; /* or the only one */
    struct lapse_stamp end;
    uint64_t scope;         /* the value of an entry */
    uint64_t implied_scope; /* from the semantics of any entry */
    uint64_t process;
    uint64_t thread;
    uint64_t range;
};

static inline bool lapse_is_stamp(uint64_t flags)
{
    return (flags & NVTX_ABI_ENTRY_ROLE_MASK) == NVTX_ABI_ENTRY_TIMESTAMP;
}

struct lapse_fields {
    const char *message; /* from the entry that is flagged as one, or NULL */
    uint32_t category;
    uint32_t color;
    bool has_color;
    bool is_cut; /* something was left out for a limit */
    struct lapse_circumstances circumstances;
    size_t count;
    size_t key_bytes;
    size_t text_bytes;
    char key[LAPSE_MAX_KEY_BYTES + 1]; /* the path to the value in hand, such as "points[2].x" */
    struct lapse_field list[LAPSE_MAX_FIELDS];
    struct lapse_origin origins[LAPSE_MAX_FIELDS];
    char text[2 * LAPSE_MAX_TEXT_BYTES]; /* holds the keys and the strings */
};

void lapse_fields_clear(struct lapse_fields *fields);

/* These lengthen the key. To shorten it again, restore `key_bytes`. A member with no name goes by its index. */
void lapse_fields_enter_member(struct lapse_fields *fields, const char *name, size_t index);
void lapse_fields_enter_element(struct lapse_fields *fields, uint64_t index);

/* Adds a value under the present key, or takes it as the message, category or colour if `member` says so. */
void lapse_fields_add(struct lapse_fields *fields, const struct lapse_member *member, struct lapse_value value);

/* Each of these makes a value, for lapse_fields_add(). */

/* UTF-8, UTF-16 or UTF-32, up to the first zero or `count` units. */
struct lapse_value lapse_fields_text(struct lapse_fields *fields, const uint8_t *units, size_t unit_bytes,
                                     size_t count);
struct lapse_value lapse_fields_hex(struct lapse_fields *fields, const uint8_t *bytes, size_t count);
/* The enumerator's name, or names such as "READ|WRITE", or else the number. */
struct lapse_value lapse_fields_enumerator(struct lapse_fields *fields, const struct lapse_schema *enumeration,
                                           uint64_t number);

#endif
