/* At its begin a call's end is not known, and recursive calls may share all else, so picks are kept by their start. */
#include "tool/analyze/causes/picks.h"

/* How many more calls than were picked may be followed at once for one start. Each costs a profile. */
enum { SPARE_CANDIDATES = 16 };

enum { SIEVE_BITS = 1 << 16 };

struct pick {
    int64_t end_ns;
    void *owner; /* NULL once it is taken */
    bool is_outermost;
};

struct picked_start {
    struct call_identity start;
    GArray *picks;
    guint open;
};

static guint hash_start(gconstpointer item)
{
    const struct call_identity *call = item;
    return key_hash(&(uint64_t){ (uint64_t)call->start_ns + 31 * key_of_pair(call->thread, call->label) });
}

static gboolean is_same_start(gconstpointer left, gconstpointer right)
{
    const struct call_identity *a = left, *b = right;
    return a->start_ns == b->start_ns && a->label == b->label && a->thread == b->thread && a->kind == b->kind &&
           a->timing == b->timing;
}

static size_t sieve_bit(const struct call_identity *call)
{
    return hash_start(call) % SIEVE_BITS;
}

static void free_start(void *start)
{
    g_array_unref(((struct picked_start *)start)->picks);
    g_free(start);
}

struct picks picks_new(void)
{
    return (struct picks){ g_hash_table_new_full(hash_start, is_same_start, free_start, NULL),
                           g_array_new(false, true, 1), g_malloc0(SIEVE_BITS / 8) };
}

void picks_clear(struct picks *picks)
{
    g_hash_table_unref(picks->starts);
    g_array_unref(picks->names);
    g_free(picks->sieve);
}

static inline struct picked_start *find_start(const struct picks *picks, const struct call_identity *call)
{
    size_t bit = sieve_bit(call);
    return picks->sieve[bit / 8] >> bit % 8 & 1 ? g_hash_table_lookup(picks->starts, call) : NULL;
}

void picks_add(struct picks *picks, const struct call_identity *call, uint32_t name, void *owner)
{
    struct picked_start *start = find_start(picks, call);
    if (!start) {
        start = g_new(struct picked_start, 1);
        *start = (struct picked_start){ *call, g_array_new(false, false, sizeof(struct pick)), 0 };
        g_hash_table_add(picks->starts, start);
        picks->sieve[sieve_bit(call) / 8] |= 1 << sieve_bit(call) % 8;
    }
    g_array_append_vals(start->picks, &(struct pick){ call->end_ns, owner, call->is_outermost }, 1);
    *ARRAY_ITEM(picks->names, uint8_t, name) |= 1 << call->timing;
}

bool picks_may_hold(struct picks *picks, const struct instance *call)
{
    struct call_identity key = { call->start_ns, .label = call->label, call->thread, call->kind, TIMING_CALL };
    struct picked_start *start = find_start(picks, &key);
    if (!start || start->open >= start->picks->len + SPARE_CANDIDATES)
        return false;
    start->open++;
    return true;
}

void *picks_take(struct picks *picks, enum timing timing, const struct instance *instance)
{
    struct call_identity key = identity_of(timing, instance);
    struct picked_start *start = find_start(picks, &key);
    if (!start)
        return NULL;
    start->open -= timing == TIMING_CALL;
    /* Backwards, because of equal calls the innermost is ranked last, and ends first. */
    for (guint i = start->picks->len; instance_has_ended(instance) && i-- > 0;) {
        struct pick *pick = &g_array_index(start->picks, struct pick, i);
        if (pick->owner && pick->end_ns == key.end_ns && !(pick->is_outermost && start->open))
            return g_steal_pointer(&pick->owner);
    }
    return NULL;
}
