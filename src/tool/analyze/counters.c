/* Counters on scopes. Carrying each sample up to the root would cost the depth of the tree every time. So consecutive
 * deltas, or consecutive values, collect in `pending`, and go up in one sweep when the other kind comes, or at the end.
 */
#include "tool/analyze/counters.h"

#include <math.h>
#include <string.h>

#define NO_SAMPLES ((struct counter_sum){ .set_ns = INT64_MIN })

/* What a counter's samples say in one of their fields. */
struct counter_trait {
    char *text; /* of the first that said anything */
    bool varies;
};

/* A counter in one process. */
struct process_value {
    uint64_t process;
    double total;
    int64_t time_ns;
};

struct counter_state {
    struct counter_figures counter;
    GHashTable *shares;         /* of struct share_node, by node */
    GHashTable *process_values; /* by process */
    GPtrArray *roots;           /* of struct share_node */
    GPtrArray *waiting;         /* the entries with something pending at or below them, parents first */
    struct share_node *recent_entry;
    struct counter_trait unit;
    struct counter_trait scope;
    bool is_adding; /* what is pending is deltas */
    bool was_set;
};

/* A share, linked to the counter's other shares as their nodes are in the call tree. */
struct share_node {
    struct counter_share share;
    struct counter_sum pending;
    struct share_node *parent;
    struct share_node *first_child;
    struct share_node *last_child;
    struct share_node *next_sibling;
    bool is_waiting;
};

struct counters {
    GPtrArray *states; /* by name id; NULL where that is no counter's */
    GPtrArray *scratch;
};

static void state_free(void *item)
{
    struct counter_state *state = item;
    if (!state)
        return;
    g_hash_table_destroy(state->shares);
    g_hash_table_destroy(state->process_values);
    g_ptr_array_unref(state->roots);
    g_ptr_array_unref(state->waiting);
    g_free(state->unit.text);
    g_free(state->scope.text);
    g_free(state);
}

struct counters *counters_new(void)
{
    struct counters *counters = g_new(struct counters, 1);
    *counters = (struct counters){ g_ptr_array_new_with_free_func(state_free), g_ptr_array_new() };
    return counters;
}

void counters_free(struct counters *counters)
{
    if (!counters)
        return;
    g_ptr_array_unref(counters->states);
    g_ptr_array_unref(counters->scratch);
    g_free(counters);
}

static struct counter_state *state_of(struct counters *counters, uint32_t name)
{
    if (name >= counters->states->len)
        g_ptr_array_set_size(counters->states, (int)name + 1);
    struct counter_state *state = g_ptr_array_index(counters->states, name);
    if (!state) {
        state = g_ptr_array_index(counters->states, name) = g_new(struct counter_state, 1);
        *state = (struct counter_state){
            .counter = { .name = name, .min = NAN, .max = NAN },
            .shares = g_hash_table_new_full(NULL, NULL, NULL, g_free),
            .process_values = keyed_table_new(g_free),
            .roots = g_ptr_array_new(),
            .waiting = g_ptr_array_new(),
        };
    }
    return state;
}

static struct share_node *add_entry(struct counter_state *state, struct share_node *parent,
                                    const struct tree_node *node)
{
    struct share_node *entry = g_new(struct share_node, 1);
    *entry = (struct share_node){ .share = { node, NO_SAMPLES, NO_SAMPLES }, .parent = parent, .pending = NO_SAMPLES };
    g_hash_table_insert(state->shares, (void *)node, entry);
    if (parent) {
        *(parent->last_child ? &parent->last_child->next_sibling : &parent->first_child) = entry;
        parent->last_child = entry;
    } else {
        g_ptr_array_add(state->roots, entry);
    }
    return entry;
}

/* Makes the node's entry if need be, and those above it. */
static struct share_node *entry_of(struct counter_state *state, const struct tree_node *node, GPtrArray *missing)
{
    if (state->recent_entry && state->recent_entry->share.node == node)
        return state->recent_entry;
    struct share_node *entry = NULL;
    for (; node && !(entry = g_hash_table_lookup(state->shares, node)); node = node->parent)
        g_ptr_array_add(missing, (void *)node);
    while (missing->len)
        entry = add_entry(state, entry, g_ptr_array_remove_index(missing, missing->len - 1));
    return state->recent_entry = entry;
}

static void mark_waiting(struct counter_state *state, struct share_node *entry, GPtrArray *above)
{
    for (; entry && !entry->is_waiting; entry = entry->parent) {
        entry->is_waiting = true;
        g_ptr_array_add(above, entry);
    }
    while (above->len)
        g_ptr_array_add(state->waiting, g_ptr_array_remove_index(above, above->len - 1));
}

/* Applies a run of samples of one kind. Processes are read one after another, so a value may come late. */
static void apply(struct counter_sum *sum, const struct counter_sum *run, bool is_adding)
{
    sum->samples += run->samples;
    if (is_adding) {
        sum->amount += run->amount;
    } else if (run->set_ns > sum->set_ns || (run->set_ns == sum->set_ns && run->set_order > sum->set_order)) {
        sum->amount = run->amount;
        sum->set_ns = run->set_ns;
        sum->set_order = run->set_order;
    }
}

static void sweep(struct counter_state *state)
{
    for (guint i = state->waiting->len; i-- > 0;) {
        struct share_node *entry = g_ptr_array_index(state->waiting, i);
        apply(&entry->share.total, &entry->pending, state->is_adding);
        if (entry->parent)
            apply(&entry->parent->pending, &entry->pending, state->is_adding);
        entry->pending = NO_SAMPLES;
        entry->is_waiting = false;
    }
    g_ptr_array_set_size(state->waiting, 0);
}

static void widen(struct counter_figures *counter, double total)
{
    counter->min = fmin(counter->min, total);
    counter->max = fmax(counter->max, total);
}

/* Returns the text that all agree on, or NULL. */
static const char *note_trait(struct counter_trait *trait, const char *text)
{
    if (!trait->text)
        trait->text = g_strdup(text);
    trait->varies |= strcmp(trait->text, text) != 0;
    return trait->varies ? NULL : trait->text;
}

static void note_traits(struct counter_state *state, const struct attributes *attributes)
{
    for (uint32_t i = 0; attributes && i < attributes->field_count; i++) {
        const struct lapse_field *field = &attributes->fields[i];
        if (field->value.type == LAPSE_TYPE_STRING && g_str_equal(field->key, "unit"))
            state->counter.unit = note_trait(&state->unit, field->value.as.string);
        else if (field->value.type == LAPSE_TYPE_STRING && g_str_equal(field->key, "scope"))
            state->counter.scope = note_trait(&state->scope, field->value.as.string);
    }
}

void counters_add(void *context, const struct counter_sample *sample, uint32_t process, const struct tree_node *node)
{
    struct counters *counters = context;
    struct counter_state *state = state_of(counters, sample->at.name);
    struct process_value *value = keyed_table_ensure(state->process_values, process, sizeof *value);
    *value = (struct process_value){ process, sample->total, sample->at.time_ns };
    widen(&state->counter, sample->total);
    note_traits(state, sample->at.attributes);
    if (!node)
        return;
    if (sample->is_delta != state->is_adding)
        sweep(state);
    state->is_adding = sample->is_delta;
    state->was_set |= !sample->is_delta;

    struct counter_sum one = { sample->amount, 1, sample->at.time_ns, ++state->counter.samples };
    struct share_node *entry = entry_of(state, node, counters->scratch);
    apply(&entry->share.self, &one, sample->is_delta);
    apply(&entry->pending, &one, sample->is_delta);
    mark_waiting(state, entry, counters->scratch);
}

static double last_value(const struct counter_state *state)
{
    struct process_value latest = { .time_ns = INT64_MIN };
    double sum = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, state->process_values);
    for (void *item; g_hash_table_iter_next(&each, NULL, &item);) {
        const struct process_value *value = item;
        sum += value->total;
        if (value->time_ns >= latest.time_ns)
            latest = *value;
    }
    return state->was_set ? latest.total : sum;
}

/* Whether a change to some counter may have gone unseen. Any process may have made one. Checkpoints restate the totals
 * after a loss, but nothing makes up for a pause, even one before the window. */
static bool may_lack_changes(const struct selection *selection)
{
    const struct model *model = trace_model(selection->trace);
    const struct filter *filter = &selection->filter;
    for (uint32_t id = 0; id < model->processes->len; id++) {
        const struct process *process = model_process(model, id);
        if (patterns_match_process(filter->processes, model, id) &&
            (gaps_meet(&process->pauses, INT64_MIN, filter->to_ns) ||
             gaps_meet(&process->losses, filter->from_ns, filter->to_ns)))
            return true;
    }
    return false;
}

void counters_finish(struct counters *counters, const struct selection *selection)
{
    bool is_clipped = may_lack_changes(selection);
    for (guint i = 0; i < counters->states->len; i++) {
        struct counter_state *state = g_ptr_array_index(counters->states, i);
        if (!state)
            continue;
        sweep(state);
        state->counter.is_clipped = is_clipped;
        state->counter.last = last_value(state);
        widen(&state->counter, state->counter.last);
    }
}

static int compare_counters(gconstpointer left, gconstpointer right, void *model)
{
    const struct name *one = model_name(model, (*(struct counter_figures *const *)left)->name);
    const struct name *other = model_name(model, (*(struct counter_figures *const *)right)->name);
    int order = strcmp(model_domain(model, one->domain), model_domain(model, other->domain));
    return order ? order : strcmp(one->text, other->text);
}

GPtrArray *counters_sorted(const struct counters *counters, const struct model *model)
{
    GPtrArray *sorted = g_ptr_array_new();
    for (guint i = 0; i < counters->states->len; i++)
        if (g_ptr_array_index(counters->states, i))
            g_ptr_array_add(sorted, g_ptr_array_index(counters->states, i));
    g_ptr_array_sort_with_data(sorted, compare_counters, (void *)model);
    return sorted;
}

const struct counter_share *counter_share(const struct counter_figures *counter, const struct tree_node *node)
{
    return g_hash_table_lookup(((const struct counter_state *)counter)->shares, node);
}

static struct share_node *next_entry(struct share_node *entry)
{
    if (entry->first_child)
        return entry->first_child;
    while (entry && !entry->next_sibling)
        entry = entry->parent;
    return entry ? entry->next_sibling : NULL;
}

GPtrArray *counter_shares(const struct counter_figures *counter)
{
    const GPtrArray *roots = ((const struct counter_state *)counter)->roots;
    GPtrArray *shares = g_ptr_array_new();
    for (guint i = 0; i < roots->len; i++)
        for (struct share_node *entry = g_ptr_array_index(roots, i); entry; entry = next_entry(entry))
            g_ptr_array_add(shares, &entry->share);
    return shares;
}
