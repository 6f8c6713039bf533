/* Each key's calls are counted by value, and those with numbers also in buckets some 6% wide. Every value and every
 * boundary between buckets is a candidate, so the test of significance allows for how many were tried. */
#include "tool/analyze/causes/fields.h"

#include "tool/analyze/groups.h"
#include "tool/read/keys.h"

#include <math.h>
#include <string.h>

enum { MOST_KEYS = 64, MOST_VALUES = 20000, LEAST_SLOW_CALLS = 3, BUCKET_SHIFT = 48 };

#define FALSE_FINDINGS 1e-3 /* the chance of any, for a name whose fields don't matter */
#define LEAST_COVER 0.2     /* of the slow calls */
#define LEAST_RISK 3        /* how many times as often the calls that meet a condition must be slow */

struct call_counts {
    uint64_t all;
    uint64_t slow;
};

struct value_row {
    struct group group;
    struct call_counts counts;
};

struct number_bucket {
    uint64_t key; /* rises with the numbers */
    struct call_counts counts;
    struct lapse_value least;
    struct lapse_value most;
};

struct tallied_key {
    const char *key;
    char *group_key;
    struct groups values;
    bool has_values; /* false once there have been too many */
    GHashTable *buckets;
    uint64_t last_call; /* a key that repeats in one call counts once, with its last value */
};

struct field_tally {
    const struct model *model;
    GHashTable *keys; /* by the interned key */
    struct call_counts counts;
};

static void free_key(void *item)
{
    struct tallied_key *key = item;
    if (key->has_values)
        groups_clear(&key->values);
    g_hash_table_unref(key->buckets);
    g_free(key->group_key);
    g_free(key);
}

struct field_tally *field_tally_new(const struct model *model)
{
    struct field_tally *tally = g_new(struct field_tally, 1);
    *tally = (struct field_tally){ .model = model, .keys = g_hash_table_new_full(NULL, NULL, NULL, free_key) };
    return tally;
}

void field_tally_free(struct field_tally *tally)
{
    g_hash_table_unref(tally->keys);
    g_free(tally);
}

/* NaN if the value is no number. */
static double number_of(const struct lapse_value *value)
{
    if (value->type == LAPSE_TYPE_I32 || value->type == LAPSE_TYPE_I64)
        return (double)value->as.i64;
    if (value->type == LAPSE_TYPE_U32 || value->type == LAPSE_TYPE_U64)
        return (double)value->as.u64;
    return value->type == LAPSE_TYPE_F32 || value->type == LAPSE_TYPE_F64 ? value->as.f64 : NAN;
}

static void count_call(struct call_counts *counts, bool is_slow)
{
    counts->all++;
    counts->slow += is_slow;
}

static void count_number(GHashTable *buckets, const struct lapse_value *value, bool is_slow)
{
    double number = number_of(value) + 0.0; /* which makes -0 positive */
    if (!isfinite(number))
        return;
    uint64_t bits;
    memcpy(&bits, &number, sizeof bits);
    bits = number < 0 ? ~bits : bits | UINT64_C(1) << 63;
    struct number_bucket *bucket = keyed_table_ensure(buckets, bits >> BUCKET_SHIFT, sizeof *bucket);
    if (!bucket->counts.all || number < number_of(&bucket->least))
        bucket->least = *value;
    if (!bucket->counts.all || number > number_of(&bucket->most))
        bucket->most = *value;
    count_call(&bucket->counts, is_slow);
}

/* NULL if there are too many. */
static struct tallied_key *key_of(struct field_tally *tally, const char *text)
{
    struct tallied_key *key = g_hash_table_lookup(tally->keys, text);
    if (key || g_hash_table_size(tally->keys) >= MOST_KEYS)
        return key;
    key = g_new(struct tallied_key, 1);
    *key = (struct tallied_key){ text, g_strconcat("field:", text, NULL), .has_values = true,
                                 .buckets = keyed_table_new(g_free) };
    groups_init(&key->values, tally->model, key->group_key, sizeof(struct value_row), NULL);
    g_hash_table_insert(tally->keys, (void *)text, key);
    return key;
}

void field_tally_add(struct field_tally *tally, uint32_t label, const struct attributes *attributes, bool is_slow)
{
    count_call(&tally->counts, is_slow);
    for (uint32_t i = attributes ? attributes->field_count : 0; i-- > 0;) {
        const struct lapse_field *field = &attributes->fields[i];
        struct tallied_key *key = key_of(tally, field->key);
        if (!key || key->last_call == tally->counts.all)
            continue;
        key->last_call = tally->counts.all;
        count_number(key->buckets, &field->value, is_slow);
        if (!key->has_values)
            continue;
        struct value_row *row = groups_row(&key->values, label, &(struct attributes){ .field_count = 1, field });
        count_call(&row->counts, is_slow);
        if (!(key->has_values = key->values.rows->len <= MOST_VALUES))
            groups_clear(&key->values);
    }
}

/* Of those counts, if each call is slow with the chance that fits them best. */
static double log_likelihood(double all, double slow)
{
    return (slow ? slow * log(slow / all) : 0) + (slow < all ? (all - slow) * log(1 - slow / all) : 0);
}

struct field_search {
    struct call_counts counts; /* of all calls */
    struct slow_field best;    /* of the key in hand */
    uint64_t tried;
};

static void try_condition(struct field_search *search, const char *relation, const struct lapse_value *value,
                          struct call_counts within)
{
    double all = (double)within.all, slow = (double)within.slow;
    double others = (double)search->counts.all - all, slow_others = (double)search->counts.slow - slow;
    search->tried += within.all >= LEAST_SLOW_CALLS;
    if (within.slow < LEAST_SLOW_CALLS || slow < LEAST_COVER * (double)search->counts.slow || !others ||
        slow / all < LEAST_RISK * slow_others / others)
        return;
    double evidence = log_likelihood(all, slow) + log_likelihood(others, slow_others) -
                      log_likelihood(all + others, slow + slow_others);
    if (evidence > search->best.evidence)
        search->best = (struct slow_field){ search->best.key, relation, *value, within.all, within.slow, evidence };
}

static int compare_buckets(gconstpointer left, gconstpointer right)
{
    return COMPARE(((const struct number_bucket *)left)->key, ((const struct number_bucket *)right)->key);
}

static void try_bounds(struct field_search *search, GHashTable *buckets)
{
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_values(buckets), compare_buckets);
    for (int is_rising = 0; is_rising < 2; is_rising++) {
        struct call_counts within = { 0 };
        for (GList *link = is_rising ? sorted : g_list_last(sorted); link; link = is_rising ? link->next : link->prev) {
            const struct number_bucket *bucket = link->data;
            within.all += bucket->counts.all;
            within.slow += bucket->counts.slow;
            try_condition(search, is_rising ? "<=" : ">=", is_rising ? &bucket->most : &bucket->least, within);
        }
    }
}

static int compare_findings(gconstpointer left, gconstpointer right)
{
    const struct slow_field *a = left, *b = right;
    return a->evidence != b->evidence ? COMPARE(b->evidence, a->evidence) : strcmp(a->key, b->key);
}

GArray *field_tally_findings(const struct field_tally *tally)
{
    GArray *findings = g_array_new(false, false, sizeof(struct slow_field));
    struct field_search search = { .counts = tally->counts };
    g_autoptr(GList) keys = g_hash_table_get_values(tally->keys);
    for (const GList *link = keys; link; link = link->next) {
        const struct tallied_key *key = link->data;
        search.best = (struct slow_field){ .key = key->key };
        for (guint i = 0; key->has_values && i < key->values.rows->len; i++) {
            const struct value_row *row = key->values.rows->pdata[i];
            try_condition(&search, "=", &row->group.value, row->counts);
        }
        try_bounds(&search, key->buckets);
        g_array_append_val(findings, search.best);
    }
    g_array_sort(findings, compare_findings);
    double needed = log((double)MAX(search.tried, 1) / FALSE_FINDINGS);
    guint kept = 0;
    while (kept < findings->len && g_array_index(findings, struct slow_field, kept).evidence > needed)
        kept++;
    return g_array_set_size(findings, kept);
}
