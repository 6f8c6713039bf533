/* The label of each static key, by the key's address. */
#ifndef LAPSE_OPENUSD_KEYS_H
#define LAPSE_OPENUSD_KEYS_H

#include "format/compiler.h"
#include "runtime/openusd/abi.h"
#include "runtime/record/events.h"

/* A hash table with linear probing. A place is never given up, so it needs no lock. */
enum { USD_KEY_BITS = 14 };

struct usd_known_key {
    const struct usd_key *_Atomic key;
    _Atomic lapse_label label; /* 0 until it has been made */
};

extern LAPSE_HIDDEN struct usd_known_key lapse_usd_known_keys[1 << USD_KEY_BITS];

static inline struct usd_known_key *lapse_usd_key_place(const struct usd_key *key, uint32_t probe)
{
    uint64_t hash = (uintptr_t)key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - USD_KEY_BITS);
    return &lapse_usd_known_keys[(hash + probe) % (1 << USD_KEY_BITS)];
}

lapse_label lapse_usd_label_slowly(const struct usd_key *key);

static inline lapse_label lapse_usd_label(const struct usd_key *key)
{
    const struct usd_known_key *known = lapse_usd_key_place(key, 0);
    lapse_label label = known->key == key ? known->label : 0;
    return LAPSE_LIKELY(label) ? label : lapse_usd_label_slowly(key);
}

/* Takes the loader's count of unloaded objects, before a new object's code runs. That may reuse a key's address. */
void lapse_usd_note_unloads(uint64_t count);

#endif
