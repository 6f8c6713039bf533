/* Counters on scopes. Carrying each sample up to the root would cost the depth of the tree every time. So a run of
 * samples of one kind waits in `pending`, and goes up in one sweep when the other kind comes, or at the end. */
#include "tool/analyze/counters.h"

#include <math.h>
#include <string.h>

#define NO_SAMPLES ((struct tally){ .set_ns = INT64_MIN })

/* A counter in one process. */
struct standing {
    double total;
    int64_t time_ns;
};

struct ledger {
    struct counter counter;
    GHashTable *shares;    /* of struct entry, by node */
    GHashTable *standings; /* by process */
    GPtrArray *roots;      /* of struct entry */
    GPtrArray *waiting;    /* the entries with something pending at or below them, parents first */
    struct entry *recent_entry;
    bool is_adding; /* what is pending is deltas */
    bool was_set;
};

/* A share, in a tree of the counter's own. */
struct entry {
    struct share share;
    struct tally pending;
    struct entry *parent;
    struct entry *first_child;
    struct entry *last_child;
    struct entry *next_sibling;
    bool is_waiting;
};

struct counters {
    GPtrArray *ledgers; /* by name id; NULL where that is no counter's */
    GPtrArray *scratch;
};

static void ledger_free(void *item)
{
    struct ledger *ledger = item;
    if (!ledger)
        return;
    g_hash_table_destroy(ledger->shares);
    g_hash_table_destroy(ledger->standings);
    g_ptr_array_unref(ledger->roots);
    g_ptr_array_unref(ledger->waiting);
    g_free(ledger);
}

struct counters *counters_new(void)
{
    struct counters *counters = g_new(struct counters, 1);
    *counters = (struct counters){ g_ptr_array_new_with_free_func(ledger_free), g_ptr_array_new() };
    return counters;
}

void counters_free(struct counters *counters)
{
    if (!counters)
        return;
    g_ptr_array_unref(counters->ledgers);
    g_ptr_array_unref(counters->scratch);
    g_free(counters);
}

static struct ledger *ledger_of(struct counters *counters, uint32_t name)
{
    if (name >= counters->ledgers->len)
        g_ptr_array_set_size(counters->ledgers, (int)name + 1);
    struct ledger *ledger = g_ptr_array_index(counters->ledgers, name);
    if (!ledger) {
        ledger = g_ptr_array_index(counters->ledgers, name) = g_new(struct ledger, 1);
        *ledger = (struct ledger){
            .counter = { .name = name, .min = NAN, .max = NAN },
            .shares = g_hash_table_new_full(NULL, NULL, NULL, g_free),
            .standings = g_hash_table_new_full(NULL, NULL, NULL, g_free),
            .roots = g_ptr_array_new(),
            .waiting = g_ptr_array_new(),
        };
    }
    return ledger;
}

static struct entry *add_entry(struct ledger *ledger, struct entry *parent, const struct tree_node *node)
{
    struct entry *entry = g_new(struct entry, 1);
    *entry = (struct entry){ .share = { node, NO_SAMPLES, NO_SAMPLES }, .parent = parent, .pending = NO_SAMPLES };
    g_hash_table_insert(ledger->shares, (void *)node, entry);
    if (parent) {
        *(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = entry;
        parent->last_child = entry;
    } else {
        g_ptr_array_add(ledger->roots, entry);
    }
    return entry;
}

/* Makes the node's entry if need be, and those above it. */
static struct entry *entry_of(struct ledger *ledger, const struct tree_node *node, GPtrArray *missing)
{
    if (ledger->recent_entry && ledger->recent_entry->share.node == node)
        return ledger->recent_entry;
    struct entry *entry = NULL;
    for (; node && !(entry = g_hash_table_lookup(ledger->shares, node)); node = node->parent)
        g_ptr_array_add(missing, (void *)node);
    while (missing->len)
        entry = add_entry(ledger, entry, g_ptr_array_remove_index(missing, missing->len - 1));
    return ledger->recent_entry = entry;
}

static void mark_waiting(struct ledger *ledger, struct entry *entry, GPtrArray *above)
{
    for (; entry && !entry->is_waiting; entry = entry->parent) {
        entry->is_waiting = true;
        g_ptr_array_add(above, entry);
    }
    while (above->len)
        g_ptr_array_add(ledger->waiting, g_ptr_array_remove_index(above, above->len - 1));
}

/* Applies a run of samples of one kind. Processes are read one after another, so a value may come late. */
static void apply(struct tally *tally, const struct tally *run, bool is_adding)
{
    tally->samples += run->samples;
    if (is_adding) {
        tally->amount += run->amount;
    } else if (run->set_ns > tally->set_ns || (run->set_ns == tally->set_ns && run->set_order > tally->set_order)) {
        tally->amount = run->amount;
        tally->set_ns = run->set_ns;
        tally->set_order = run->set_order;
    }
}

static void sweep(struct ledger *ledger)
{
    for (guint i = ledger->waiting->len; i-- > 0;) {
        struct entry *entry = g_ptr_array_index(ledger->waiting, i);
        apply(&entry->share.total, &entry->pending, ledger->is_adding);
        if (entry->parent)
            apply(&entry->parent->pending, &entry->pending, ledger->is_adding);
        entry->pending = NO_SAMPLES;
        entry->is_waiting = false;
    }
    g_ptr_array_set_size(ledger->waiting, 0);
}

static void widen(struct counter *counter, double total)
{
    counter->min = fmin(counter->min, total);
    counter->max = fmax(counter->max, total);
}

static struct standing *standing_of(struct ledger *ledger, uint32_t process)
{
    struct standing *standing = g_hash_table_lookup(ledger->standings, GUINT_TO_POINTER(process));
    if (!standing) {
        standing = g_new0(struct standing, 1);
        g_hash_table_insert(ledger->standings, GUINT_TO_POINTER(process), standing);
    }
    return standing;
}

void counters_add(struct counters *counters, const struct counter_sample *sample, uint32_t process,
                  const struct tree_node *node)
{
    struct ledger *ledger = ledger_of(counters, sample->at.name);
    *standing_of(ledger, process) = (struct standing){ sample->total, sample->at.time_ns };
    widen(&ledger->counter, sample->total);
    if (!node)
        return;
    if (sample->is_delta != ledger->is_adding)
        sweep(ledger);
    ledger->is_adding = sample->is_delta;
    ledger->was_set |= !sample->is_delta;

    struct tally one = { sample->amount, 1, sample->at.time_ns, ++ledger->counter.samples };
    struct entry *entry = entry_of(ledger, node, counters->scratch);
    apply(&entry->share.self, &one, sample->is_delta);
    apply(&entry->pending, &one, sample->is_delta);
    mark_waiting(ledger, entry, counters->scratch);
}

static double last_value(const struct ledger *ledger)
{
    struct standing latest = { .time_ns = INT64_MIN };
    double sum = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, ledger->standings);
    for (void *item; g_hash_table_iter_next(&each, NULL, &item);) {
        const struct standing *standing = item;
        sum += standing->total;
        if (standing->time_ns >= latest.time_ns)
            latest = *standing;
    }
    return ledger->was_set ? latest.total : sum;
}

void counters_finish(struct counters *counters)
{
    for (guint i = 0; i < counters->ledgers->len; i++) {
        struct ledger *ledger = g_ptr_array_index(counters->ledgers, i);
        if (!ledger)
            continue;
        sweep(ledger);
        ledger->counter.last = last_value(ledger);
        widen(&ledger->counter, ledger->counter.last);
    }
}

static int compare_counters(gconstpointer left, gconstpointer right, void *model)
{
    const struct name *one = model_name(model, (*(struct counter *const *)left)->name);
    const struct name *other = model_name(model, (*(struct counter *const *)right)->name);
    int order = strcmp(model_domain(model, one->domain), model_domain(model, other->domain));
    return order ? order : strcmp(one->text, other->text);
}

GPtrArray *counters_sorted(const struct counters *counters, const struct model *model)
{
    GPtrArray *sorted = g_ptr_array_new();
    for (guint i = 0; i < counters->ledgers->len; i++)
        if (g_ptr_array_index(counters->ledgers, i))
            g_ptr_array_add(sorted, g_ptr_array_index(counters->ledgers, i));
    g_ptr_array_sort_with_data(sorted, compare_counters, (void *)model);
    return sorted;
}

const struct share *counter_share(const struct counter *counter, const struct tree_node *node)
{
    return g_hash_table_lookup(((const struct ledger *)counter)->shares, node);
}

static struct entry *next_entry(struct entry *entry)
{
    if (entry->first_child)
        return entry->first_child;
    while (entry && !entry->next_sibling)
        entry = entry->parent;
    return entry ? entry->next_sibling : NULL;
}

GPtrArray *counter_shares(const struct counter *counter)
{
    const GPtrArray *roots = ((const struct ledger *)counter)->roots;
    GPtrArray *shares = g_ptr_array_new();
    for (guint i = 0; i < roots->len; i++)
        for (struct entry *entry = g_ptr_array_index(roots, i); entry; entry = next_entry(entry))
            g_ptr_array_add(shares, &entry->share);
    return shares;
}
