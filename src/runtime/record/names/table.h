/* A table from a number and a text to an entry that lasts as long as the process.
 * Finding takes no lock, since a table that is outgrown stays readable. Adding needs the recorder's lock. */
#ifndef LAPSE_RECORD_NAMES_TABLE_H
#define LAPSE_RECORD_NAMES_TABLE_H

#include "format/format.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

/* `head`, `tail` and `bytes` determine a text of up to 16 bytes, so most comparisons go no further. */
struct lapse_name_key {
    uint64_t number;
    uint64_t head;
    uint64_t tail;
    size_t bytes;
    const char *text;
};

struct lapse_name {
    struct lapse_name_key key; /* its text is a terminated copy */
    uint32_t value;
};

struct lapse_name_table {
    size_t mask;
    unsigned shift; /* leaves as many bits of a hash as `mask` has */
    struct lapse_name *_Atomic slots[];
};
extern LAPSE_HIDDEN struct lapse_name_table *_Atomic lapse_names;

LAPSE_INLINE uint64_t name_word(const char *text, size_t bytes)
{
    uint64_t word = 0;
    memcpy(&word, text, bytes);
    return word;
}

LAPSE_INLINE struct lapse_name_key name_key(uint64_t number, const char *text, size_t bytes)
{
    struct lapse_name_key key = { .number = number, .bytes = bytes, .text = text };
    if (bytes >= 8) {
        key.head = name_word(text, 8);
        key.tail = name_word(text + bytes - 8, 8);
    } else if (bytes >= 4) {
        key.head = name_word(text, 4);
        key.tail = name_word(text + bytes - 4, 4);
    } else if (bytes) {
        key.head = name_word(text, 1) | name_word(text + bytes / 2, 1) << 8;
        key.tail = name_word(text + bytes - 1, 1);
    }
    return key;
}

LAPSE_INLINE uint64_t name_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0x9E3779B97F4A7C15U;
    return hash ^ hash >> 32;
}

LAPSE_INLINE uint64_t name_hash(const struct lapse_name_key *key)
{
    uint64_t hash = name_mix((key->number + ((uint64_t)key->bytes << 40)) * 0xD6E8FEB86659FD93U, key->head);
    for (size_t at = 8; at + 8 < key->bytes; at += 8)
        hash = name_mix(hash, name_word(key->text + at, 8));
    return (hash ^ key->tail) * 0x9E3779B97F4A7C15U;
}

LAPSE_INLINE bool name_is(const struct lapse_name *name, const struct lapse_name_key *key)
{
    const struct lapse_name_key *known = &name->key;
    if (known->head != key->head || known->tail != key->tail || known->number != key->number ||
        known->bytes != key->bytes)
        return false;
    for (size_t at = 8; at + 8 < key->bytes; at += 8)
        if (name_word(known->text + at, 8) != name_word(key->text + at, 8))
            return false;
    return true;
}

/* It uses the hash's top bits, since only those depend on every byte. */
LAPSE_INLINE size_t name_first_slot(const struct lapse_name_table *table, const struct lapse_name_key *key)
{
    return (size_t)(name_hash(key) >> table->shift);
}

/* The acquires pair with the releases in lapse_name_publish(): whoever finds an entry sees all of it. */
LAPSE_INLINE struct lapse_name *name_find(const struct lapse_name_key *key)
{
    struct lapse_name_table *table = atomic_load_explicit(&lapse_names, memory_order_acquire);
    if (LAPSE_UNLIKELY(!table))
        return NULL;
    for (size_t i = name_first_slot(table, key);; i++) {
        struct lapse_name *name = atomic_load_explicit(&table->slots[i & table->mask], memory_order_acquire);
        if (!name || LAPSE_LIKELY(name_is(name, key)))
            return name;
    }
}

/* Makes a zeroed object of `bytes` that starts with an entry for `key`, and room for it in the table. Or NULL. */
void *lapse_name_make(const struct lapse_name_key *key, size_t bytes);
void lapse_name_publish(struct lapse_name *name);

#endif
