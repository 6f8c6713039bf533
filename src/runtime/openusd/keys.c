#include "runtime/openusd/keys.h"

#include "runtime/annotate/macros/site.h"

/* A key that finds no place within this many is named afresh each time. */
enum { MOST_PROBES = 256 };

struct usd_known_key lapse_usd_known_keys[1 << USD_KEY_BITS];

static lapse_label make_label(const struct usd_key *key)
{
    return lapse_site_make_label(&(struct lapse_site){
        .name = key->name, .function = key->signature ? key->function : NULL, .signature = key->signature });
}

lapse_label lapse_usd_label_slowly(const struct usd_key *key)
{
    for (uint32_t probe = 0; probe < MOST_PROBES; probe++) {
        struct usd_known_key *known = lapse_usd_key_place(key, probe);
        const struct usd_key *owner = known->key;
        if (owner == key || (!owner && (atomic_compare_exchange_strong(&known->key, &owner, key) || owner == key))) {
            lapse_label label = known->label;
            if (!label)
                known->label = label = make_label(key);
            return label;
        }
    }
    return make_label(key);
}

void lapse_usd_note_unloads(uint64_t count)
{
    static uint64_t noted_count;
    for (size_t i = 0; count != noted_count && i < LAPSE_COUNT(lapse_usd_known_keys); i++)
        if (lapse_usd_known_keys[i].label)
            lapse_usd_known_keys[i].label = 0;
    noted_count = count;
}
