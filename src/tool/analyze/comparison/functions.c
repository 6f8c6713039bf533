#include "tool/analyze/comparison/functions.h"

#include "tool/analyze/sample_profile.h"

#include <math.h>

enum { STANDARD_ERRORS = 3 };

/* Sums over the runs of a side. */
struct function_sums {
    double self_samples;
    double self_ns;
    double self_squares;   /* of each run's `self_ns` */
    double count_variance; /* of `self_ns`, if samples fall at random */
    double total_ns;
};

struct compared_function {
    char *name;
    char *module;
    struct function_sums sides[SIDES];
    struct function_figures run; /* of the one being added, in which several functions may have this name */
};

struct function_comparison {
    GHashTable *functions; /* by their name and module */
    unsigned runs[SIDES];
};

static void free_function(void *item)
{
    struct compared_function *function = item;
    g_free(function->name);
    g_free(function->module);
    g_free(function);
}

struct function_comparison *function_comparison_new(void)
{
    struct function_comparison *comparison = g_new0(struct function_comparison, 1);
    comparison->functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_function);
    return comparison;
}

void function_comparison_free(struct function_comparison *comparison)
{
    g_hash_table_unref(comparison->functions);
    g_free(comparison);
}

static struct compared_function *find_function(struct function_comparison *comparison,
                                               const struct sampled_function *sampled)
{
    g_autofree char *key = g_strconcat(path_leaf(sampled->module), "/", sampled->name, NULL);
    struct compared_function *function = g_hash_table_lookup(comparison->functions, key);
    if (!function) {
        function = g_new0(struct compared_function, 1);
        function->name = g_strdup(sampled->name);
        function->module = g_strdup(path_leaf(sampled->module));
        g_hash_table_insert(comparison->functions, g_steal_pointer(&key), function);
    }
    return function;
}

static void end_run(G_GNUC_UNUSED void *key, void *item, void *side)
{
    struct compared_function *function = item;
    struct function_sums *sums = &function->sides[*(enum side *)side];
    double samples = (double)function->run.self.samples, self_ns = (double)function->run.self.cpu_ns;
    sums->self_samples += samples;
    sums->self_ns += self_ns;
    sums->self_squares += self_ns * self_ns;
    sums->count_variance += samples ? self_ns * self_ns / samples : 0;
    sums->total_ns += (double)function->run.total.cpu_ns;
    function->run = (struct function_figures){ 0 };
}

bool function_comparison_add(struct function_comparison *comparison, enum side side, struct selection *selection,
                             GError **error)
{
    if (!selection_has_samples(selection))
        return true;
    uint64_t matched = selection->matched; /* by the walk of the scopes */
    struct sample_profile *profile = sample_profile_of(selection, false, error);
    selection->matched = MAX(selection->matched, matched);
    if (!profile)
        return false;
    const struct model *model = trace_model(selection->trace);
    for (uint32_t id = 0; id < profile->function_count; id++) {
        if (!profile->functions[id].total.samples ||
            (selection->filter.excluded_names && patterns_match_function(selection->filter.excluded_names, model, id)))
            continue;
        struct compared_function *function = find_function(comparison, function_at(profile->call_stacks, id));
        sample_sum_add(&function->run.self, profile->functions[id].self);
        sample_sum_add(&function->run.total, profile->functions[id].total);
    }
    g_hash_table_foreach(comparison->functions, end_run, &side);
    comparison->runs[side]++;
    sample_profile_free(profile);
    return true;
}

/* Of the side's mean. */
static double variance_of(const struct function_sums *sums, double runs)
{
    double between_runs = runs > 1 ? (sums->self_squares - sums->self_ns * sums->self_ns / runs) / (runs - 1) : 0;
    return MAX(sums->count_variance / runs, between_runs) / runs;
}

static struct function_change judge(const struct function_comparison *comparison,
                                    const struct compared_function *function)
{
    struct function_change change = { .name = function->name, .module = function->module };
    double variance = 0;
    for (enum side side = SIDE_OLD; side < SIDES; side++) {
        const struct function_sums *sums = &function->sides[side];
        change.self_samples[side] = sums->self_samples / comparison->runs[side];
        change.self_ns[side] = sums->self_ns / comparison->runs[side];
        change.total_ns[side] = sums->total_ns / comparison->runs[side];
        variance += variance_of(sums, comparison->runs[side]);
    }
    change.noise_ns = STANDARD_ERRORS * sqrt(variance);
    double growth_ns = change.self_ns[SIDE_NEW] - change.self_ns[SIDE_OLD];
    change.verdict = !growth_ns                           ? VERDICT_SAME
                     : fabs(growth_ns) <= change.noise_ns ? VERDICT_NOISE
                     : !change.total_ns[SIDE_OLD]         ? VERDICT_APPEARED
                     : !change.total_ns[SIDE_NEW]         ? VERDICT_WENT
                     : growth_ns > 0                      ? VERDICT_SLOWER
                                                          : VERDICT_FASTER;
    return change;
}

static gint compare_changes(gconstpointer left, gconstpointer right)
{
    const struct function_change *a = left, *b = right;
    int order =
        COMPARE(fabs(b->self_ns[SIDE_NEW] - b->self_ns[SIDE_OLD]), fabs(a->self_ns[SIDE_NEW] - a->self_ns[SIDE_OLD]));
    order = order ? order : strcmp(a->name, b->name);
    return order ? order : strcmp(a->module, b->module);
}

GArray *function_comparison_judge(const struct function_comparison *comparison)
{
    if (!comparison->runs[SIDE_OLD] || !comparison->runs[SIDE_NEW])
        return NULL;
    GArray *changes = g_array_new(false, false, sizeof(struct function_change));
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, comparison->functions);
    for (void *function; g_hash_table_iter_next(&iterator, NULL, &function);) {
        struct function_change change = judge(comparison, function);
        g_array_append_val(changes, change);
    }
    g_array_sort(changes, compare_changes);
    return changes;
}
