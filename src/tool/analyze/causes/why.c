/* A survey ranks the names, a second pass finds their typical calls, and a third profiles every call of theirs, since
 * only its end tells whether it was slow. */
#include "tool/analyze/causes/why.h"

#include "tool/analyze/causes/typical.h"
#include "tool/analyze/summary.h"

/* A call is slow past SURE_SLOWDOWN times the median. Unless those have SURE_SHARE of the excess, so is one from the
 * 99th percentile on, if it is past LEAST_SLOWDOWN. */
#define LEAST_SLOWDOWN 1.1
#define SURE_SLOWDOWN 2.0
#define SURE_SHARE 0.9
/* Of a name's excess, for a cause to be notable, or a scope to be listed. */
#define LEAST_CAUSE_SHARE 0.01
#define LEAST_SCOPE_SHARE 0.05

enum { MOST_LISTED_CAUSES = 100, MOST_NOTABLE_CAUSES = 8 };

struct summed_cause {
    uint64_t key[2]; /* its node and kind, and its lock */
    struct cause cause;
};

struct studied_name {
    uint64_t key; /* its class and name */
    struct slow_name *result;
    double estimate_ns; /* of its excess, from the survey */
    const struct peers *peers;
    struct profile *sum; /* of its slow calls */
    GHashTable *causes;
};

static void free_slow_name(void *item)
{
    struct slow_name *name = item;
    g_clear_pointer(&name->causes, g_array_unref);
    g_clear_pointer(&name->differences, g_array_unref);
    g_clear_pointer(&name->fields, g_array_unref);
    g_clear_pointer(&name->tally, field_tally_free);
    g_free(name);
}

static void clear_studied(void *item)
{
    struct studied_name *studied = item;
    g_clear_pointer(&studied->result, free_slow_name);
    g_clear_pointer(&studied->causes, g_hash_table_unref);
    profile_unref(studied->sum);
}

static double excess_above_ns(const struct peers *calls, double limit_ns, int64_t typical_ns)
{
    double excess_ns = 0;
    struct bucket bucket;
    for (size_t cursor = 0; distribution_next_bucket(&calls->durations, &cursor, &bucket);)
        if ((double)bucket.high_ns > limit_ns)
            excess_ns += (double)bucket.count * (double)(bucket.high_ns - typical_ns);
    return excess_ns;
}

static int64_t slow_limit_ns(const struct peers *peers)
{
    int64_t typical_ns = peers_typical_ns(peers);
    double sure_ns = SURE_SLOWDOWN * (double)typical_ns;
    /* Percentiles are within 1%, and the call at this one should count. */
    double tail_ns = 0.99 * (double)distribution_percentile_ns(&peers->durations, 0.99);
    double limit_ns = CLAMP(tail_ns, LEAST_SLOWDOWN * (double)typical_ns, sure_ns);
    if (excess_above_ns(peers, sure_ns, typical_ns) > SURE_SHARE * excess_above_ns(peers, limit_ns, typical_ns))
        limit_ns = sure_ns;
    return limit_ns < (double)INT64_MAX ? (int64_t)limit_ns : INT64_MAX;
}

/* Whether a name's lives are the same as its turns, as when each span is entered once for all its life. */
static bool repeats_turns(const struct survey *survey, const struct peers *lives)
{
    const struct peers *turns = survey_peers(survey, PEERS_OUTERMOST, lives->name);
    const struct peers *inner = survey_peers(survey, PEERS_RECURSIVE, lives->name);
    struct summary_row calls = { .durations = turns ? turns->durations : (struct distribution){ 0 } };
    calls.durations.count += inner ? inner->durations.count : 0;
    calls.durations.sum_ns = add_durations(calls.durations.sum_ns, inner ? inner->durations.sum_ns : 0);
    return lives_repeat_turns(&(struct summary_row){ .durations = lives->durations }, &calls);
}

static int compare_estimates(gconstpointer left, gconstpointer right)
{
    const struct studied_name *a = left, *b = right;
    return a->estimate_ns != b->estimate_ns ? COMPARE(b->estimate_ns, a->estimate_ns) : COMPARE(a->key, b->key);
}

/* `chosen` has the calls that pass the filters, and `all` those that say what is typical. */
static GArray *rank_names(const struct survey *chosen, const struct survey *all)
{
    GArray *names = g_array_new(false, false, sizeof(struct studied_name));
    g_array_set_clear_func(names, clear_studied);
    static const enum peer_class classes[] = { PEERS_OUTERMOST, PEERS_RANGE, PEERS_SPAN_LIFE };
    for (const enum peer_class *class = classes; class < classes + G_N_ELEMENTS(classes); class ++) {
        for (uint32_t name = 0; name < chosen->peers[*class]->len; name++) {
            const struct peers *calls = survey_peers(chosen, *class, name), *peers = survey_peers(all, *class, name);
            if (!calls || !peers || (*class == PEERS_SPAN_LIFE && repeats_turns(all, peers)))
                continue;
            struct studied_name studied = { key_of_pair(*class, name), .peers = peers };
            studied.estimate_ns = excess_above_ns(calls, (double)slow_limit_ns(peers), peers_typical_ns(peers));
            if (studied.estimate_ns > 0)
                g_array_append_val(names, studied);
        }
    }
    g_array_sort(names, compare_estimates);
    return names;
}

static gboolean is_same_cause(gconstpointer left, gconstpointer right)
{
    return !memcmp(left, right, sizeof(((struct summed_cause *)NULL)->key));
}

static void start_study(struct studied_name *studied, const struct model *model)
{
    const struct peers *peers = studied->peers;
    bool is_life = studied->key >> 32 == PEERS_SPAN_LIFE;
    studied->result = g_new(struct slow_name, 1);
    *studied->result = (struct slow_name){ .name = peers->name,
                                           .timing = is_life ? TIMING_SPAN_LIFE : TIMING_CALL,
                                           .kind = peers->kind,
                                           .typical_ns = peers_typical_ns(peers),
                                           .p99_ns = distribution_percentile_ns(&peers->durations, 0.99),
                                           .limit_ns = slow_limit_ns(peers),
                                           .tally = field_tally_new(model) };
    studied->sum = profile_new(peers->name);
    studied->sum->timing = studied->result->timing;
    studied->causes = g_hash_table_new_full(key_hash, is_same_cause, g_free, NULL);
}

static struct studied_name *find_studied(GHashTable *index, enum timing timing, const struct instance *instance)
{
    return g_hash_table_lookup(index, &(uint64_t){ key_of_pair(peer_class_of(timing, instance), instance->name) });
}

static void *choose_call(void *index, const struct instance *call)
{
    return find_studied(index, TIMING_CALL, call);
}

static void add_cause(GHashTable *sums, const struct cause *cause, uint32_t node)
{
    struct summed_cause first = { { key_of_pair(cause->kind, node), cause->lock },
                                  { cause->kind, node, .lock = cause->lock } };
    struct summed_cause *sum = g_hash_table_lookup(sums, &first);
    if (!sum)
        g_hash_table_add(sums, sum = g_memdup2(&first, sizeof first));
    sum->cause.slow_calls++;
    sum->cause.excess_ns += cause->excess_ns;
    sum->cause.crowded_ns += cause->crowded_ns;
    sum->cause.calls += cause->calls;
    sum->cause.typical_calls += cause->typical_calls;
    sum->cause.page_faults += cause->page_faults;
    sum->cause.lock_ns += cause->lock_ns;
}

static void take_call(void *index, enum timing timing, const struct instance *instance, const struct profile *profile,
                      void *state)
{
    struct studied_name *studied = state ? state : find_studied(index, timing, instance);
    if (!studied || !instance_has_ended(instance))
        return;
    struct slow_name *result = studied->result;
    int64_t length_ns = instance->end_ns - instance->start_ns;
    result->calls++;
    field_tally_add(result->tally, instance->label, instance->attributes, length_ns > result->limit_ns);
    if (length_ns <= result->limit_ns)
        return;
    result->slow_calls++;
    result->excess_ns = add_durations(result->excess_ns, length_ns - result->typical_ns);
    g_autofree uint32_t *nodes = profile_add(studied->sum, 0, profile, true);
    g_autoptr(GArray) causes = peers_compare(studied->peers, profile);
    for (guint i = 0; i < causes->len; i++) {
        const struct cause *cause = &g_array_index(causes, struct cause, i);
        add_cause(studied->causes, cause, nodes[cause->node]);
    }
}

static int compare_causes(gconstpointer left, gconstpointer right)
{
    const struct summed_cause *a = left, *b = right;
    if (a->cause.excess_ns != b->cause.excess_ns)
        return COMPARE(b->cause.excess_ns, a->cause.excess_ns);
    return a->key[0] != b->key[0] ? COMPARE(a->key[0], b->key[0]) : COMPARE(a->key[1], b->key[1]);
}

static GArray *list_causes(const struct studied_name *studied, const struct whereabouts *whereabouts)
{
    GArray *causes = causes_new();
    g_autoptr(GList) sums = g_list_sort(g_hash_table_get_values(studied->causes), compare_causes);
    for (const GList *link = sums; link && causes->len < MOST_LISTED_CAUSES; link = link->next) {
        struct cause cause = ((struct summed_cause *)link->data)->cause;
        bool is_large = cause.excess_ns >= LEAST_CAUSE_SHARE * (double)studied->result->excess_ns;
        studied->result->notable_causes += !causes->len || (is_large && causes->len < MOST_NOTABLE_CAUSES);
        cause_resolve(&cause, studied->sum, whereabouts);
        g_array_append_val(causes, cause);
    }
    return causes;
}

/* Of each node of the slow calls' sum. */
static struct scope_difference *measure_differences(const struct studied_name *studied)
{
    const struct profile *slow = studied->sum, *typical = studied->peers->sum;
    struct scope_difference *scopes = g_new(struct scope_difference, slow->paths.count);
    g_autofree uint32_t *twins = g_new(uint32_t, slow->paths.count);
    twins[0] = 0;
    for (uint32_t node = 0; node < slow->paths.count; node++) {
        const struct path_node *path = &slow->paths.nodes[node];
        if (node)
            twins[node] = !typical || twins[path->parent] == NO_ID
                              ? NO_ID
                              : path_tree_find(&typical->paths, twins[path->parent], path->name);
        const struct profile_figures *own = profile_at(slow, node);
        scopes[node] = (struct scope_difference){ path->name, node ? scopes[path->parent].depth + 1 : 0, node,
                                                  .slow_ns = own->total_ns / profile_at(slow, 0)->calls,
                                                  .slow_calls = own->calls / profile_at(slow, 0)->calls };
        if (!typical || twins[node] == NO_ID)
            continue;
        scopes[node].typical_ns = profile_at(typical, twins[node])->total_ns / profile_at(typical, 0)->calls;
        scopes[node].typical_calls = profile_at(typical, twins[node])->calls / profile_at(typical, 0)->calls;
    }
    scopes[0].typical_ns = (double)studied->result->typical_ns;
    return scopes;
}

static int compare_differences(gconstpointer left, gconstpointer right)
{
    const struct scope_difference *a = left, *b = right;
    double in_a = a->slow_ns - a->typical_ns, in_b = b->slow_ns - b->typical_ns;
    return in_a != in_b ? COMPARE(in_a, in_b) : COMPARE(b->node, a->node);
}

/* The scopes that have a notable cause or much of the excess, and those around them. */
static GArray *list_differences(const struct studied_name *studied)
{
    const struct path_tree *paths = &studied->sum->paths;
    const GArray *causes = studied->result->causes;
    g_autofree struct scope_difference *scopes = measure_differences(studied);
    g_autofree bool *is_listed = g_new0(bool, paths->count);
    for (guint i = 0; i < studied->result->notable_causes; i++)
        is_listed[g_array_index(causes, struct cause, i).node] = true;
    double least_ns = LEAST_SCOPE_SHARE * (scopes[0].slow_ns - scopes[0].typical_ns);
    for (uint32_t node = paths->count; --node > 0;) {
        is_listed[node] |=
            !profile_is_lock(studied->sum, node) && scopes[node].slow_ns - scopes[node].typical_ns >= least_ns;
        is_listed[paths->nodes[node].parent] |= is_listed[node];
    }
    GArray *listed = g_array_new(false, false, sizeof *scopes);
    g_autoptr(GArray) pending = g_array_append_vals(g_array_new(false, false, sizeof *scopes), scopes, 1);
    while (pending->len) {
        guint rest = pending->len - 1;
        struct scope_difference scope = g_array_index(pending, struct scope_difference, rest);
        g_array_append_val(listed, scope);
        g_array_set_size(pending, rest);
        for (uint32_t child = paths->nodes[scope.node].first_child; child != NO_ID;
             child = paths->nodes[child].next_sibling)
            if (is_listed[child])
                g_array_append_val(pending, scopes[child]);
        qsort(&g_array_index(pending, struct scope_difference, rest), pending->len - rest, sizeof *scopes,
              compare_differences);
    }
    return listed;
}

static int compare_results(gconstpointer left, gconstpointer right)
{
    return COMPARE((*(struct slow_name *const *)right)->excess_ns, (*(struct slow_name *const *)left)->excess_ns);
}

static GPtrArray *collect_results(GArray *names, const struct whereabouts *whereabouts)
{
    GPtrArray *results = g_ptr_array_new_with_free_func(free_slow_name);
    for (guint i = 0; i < names->len; i++) {
        struct studied_name *studied = &g_array_index(names, struct studied_name, i);
        if (!studied->result->slow_calls)
            continue;
        studied->result->causes = list_causes(studied, whereabouts);
        studied->result->differences = list_differences(studied);
        studied->result->fields = field_tally_findings(studied->result->tally);
        g_ptr_array_add(results, g_steal_pointer(&studied->result));
    }
    g_ptr_array_sort(results, compare_results);
    return results;
}

static GPtrArray *study_names(GArray *names, struct survey *survey, const struct selection *selection, GError **error)
{
    g_autoptr(GHashTable) index = keyed_table_new(NULL);
    g_autoptr(GArray) wanted = g_array_new(false, true, 1);
    for (guint i = 0; i < names->len; i++) {
        struct studied_name *studied = &g_array_index(names, struct studied_name, i);
        start_study(studied, trace_model(selection->trace));
        peers_need(survey_peers(survey, (enum peer_class)(studied->key >> 32), studied->peers->name));
        *ARRAY_ITEM(wanted, uint8_t, studied->peers->name) |= 1 << studied->result->timing;
        g_hash_table_add(index, studied);
    }
    if (!survey_profile(survey, selection, error))
        return NULL;
    struct profile_request request = { index,
                                       selection->filter,
                                       wanted,
                                       choose_call,
                                       take_call,
                                       .needs_attributes = true,
                                       .whereabouts = survey->has_locks ? whereabouts_new() : NULL };
    /* These names have passed, and the walk is quicker with no filter. */
    request.filter.names = request.filter.domains = request.filter.excluded_names = NULL;
    bool is_done = !names->len || profile_calls(selection, &request, error);
    GPtrArray *results = is_done ? collect_results(names, request.whereabouts) : NULL;
    g_clear_pointer(&request.whereabouts, whereabouts_free);
    return results;
}

GPtrArray *find_slow_names(struct selection *selection, size_t top, size_t *others, GError **error)
{
    g_autoptr(call_survey) chosen = survey_new();
    g_autoptr(call_survey) wider = NULL;
    struct visitor visitor = survey_visitor(chosen);
    if (!walk(selection, &visitor, error) || !survey_unchosen(&wider, selection, error))
        return NULL;
    g_autoptr(GArray) names = rank_names(chosen, wider ? wider : chosen);
    *others = names->len - MIN(top, names->len);
    g_array_set_size(names, names->len - (guint)*others);
    return study_names(names, wider ? wider : chosen, selection, error);
}
