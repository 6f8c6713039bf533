#include "tool/analyze/slow_functions.h"

#include "tool/analyze/causes/cause.h"
#include "tool/analyze/causes/passes.h"
#include "tool/analyze/sample_profile.h"

/* A function is named if it has this fraction of the excess that all of them have. */
enum { LEAST_PART = 10 };

/* The scopes of one name in a slow call. */
struct suspect {
    const struct slow_call *call;
    uint32_t name; /* NO_ID for all that ran on a range's thread */
    int64_t scopes;
    GHashTable *stacks; /* of struct stack_sum */
};

struct stack_sum {
    uint64_t stack;
    struct sample_sum sum;
};

/* The suspects of one name on one thread, by their start. */
struct suspect_list {
    uint64_t thread_and_name;
    GPtrArray *suspects;
    guint first; /* those before it have ended */
};

/* The scopes of one name that are in no suspect. */
struct usual_scopes {
    uint64_t name;
    int64_t scopes;
    int64_t longest_ns; /* what a scope runs after this long is not usual, though it is in no suspect */
    struct sample_profile *profile;
};

struct suspect_search {
    GPtrArray *suspects;
    GHashTable *lists;
    GHashTable *usual;
};

static void free_suspect(void *item)
{
    g_hash_table_unref(((struct suspect *)item)->stacks);
    g_free(item);
}

static void free_list(void *item)
{
    g_ptr_array_unref(((struct suspect_list *)item)->suspects);
    g_free(item);
}

static void free_usual(void *item)
{
    sample_profile_free(((struct usual_scopes *)item)->profile);
    g_free(item);
}

static const struct cause *largest_cause_on_cpu(const struct slow_call *call)
{
    for (guint i = 0; call->causes && i < call->causes->len; i++) {
        const struct cause *cause = &g_array_index(call->causes, struct cause, i);
        if (cause->kind == CAUSE_ON_CPU || cause->kind == CAUSE_UNDIVIDED || cause->kind == CAUSE_UNMEASURED ||
            cause->kind == CAUSE_SOME_FAULTS)
            return cause->path && cause->path->len ? cause : NULL;
    }
    return NULL;
}

static gint compare_starts(gconstpointer left, gconstpointer right)
{
    return COMPARE((*(struct suspect *const *)left)->call->instance.start_ns,
                   (*(struct suspect *const *)right)->call->instance.start_ns);
}

static void list_suspects(struct suspect_search *search, const GPtrArray *calls, const struct model *model)
{
    for (guint i = 0; calls && i < calls->len; i++) {
        const struct slow_call *call = calls->pdata[i];
        const struct cause *cause = largest_cause_on_cpu(call);
        if (!cause || call->instance.end_thread != call->instance.thread || instance_track(&call->instance) != NO_ID)
            continue;
        uint32_t name =
            instance_nests(&call->instance) ? g_array_index(cause->path, uint32_t, cause->path->len - 1) : NO_ID;
        struct suspect suspect = { call, name, 0, keyed_table_new(g_free) };
        g_ptr_array_add(search->suspects, g_memdup2(&suspect, sizeof suspect));
    }
    g_ptr_array_sort(search->suspects, compare_starts);
    for (guint i = 0; i < search->suspects->len; i++) {
        struct suspect *suspect = search->suspects->pdata[i];
        struct suspect_list *list =
            keyed_table_ensure(search->lists, key_of_pair(suspect->call->instance.thread, suspect->name), sizeof *list);
        g_ptr_array_add(list->suspects = list->suspects ? list->suspects : g_ptr_array_new(), suspect);
        struct usual_scopes *usual = keyed_table_ensure(search->usual, suspect->name, sizeof *usual);
        usual->profile = usual->profile ? usual->profile : sample_profile_new(model);
        usual->longest_ns = MAX(usual->longest_ns, add_durations(suspect->call->typical_ns, suspect->call->typical_ns));
    }
}

/* Counts a sample, or with none the begin of a scope, in each suspect that holds it. Returns whether any does. */
static bool count_in_suspects(struct suspect_search *search, uint32_t thread, uint32_t name, int64_t time_ns,
                              const struct stack_sample *sample)
{
    struct suspect_list *list = g_hash_table_lookup(search->lists, &(uint64_t){ key_of_pair(thread, name) });
    bool is_held = false;
    for (guint i = list ? list->first : 0; list && i < list->suspects->len; i++) {
        struct suspect *suspect = list->suspects->pdata[i];
        if (suspect->call->instance.start_ns > time_ns)
            break;
        if (suspect->call->instance.end_ns <= time_ns) {
            list->first += i == list->first;
            continue;
        }
        is_held = true;
        suspect->scopes += !sample;
        if (sample)
            sample_sum_add(
                &((struct stack_sum *)keyed_table_ensure(suspect->stacks, sample->stack, sizeof(struct stack_sum)))
                     ->sum,
                sample_sum_of(sample));
    }
    return is_held;
}

static void count_scope(void *context, struct instance *instance)
{
    struct suspect_search *search = context;
    struct usual_scopes *usual = g_hash_table_lookup(search->usual, &(uint64_t){ instance->name });
    if (usual && instance_nests(instance))
        usual->scopes += !count_in_suspects(search, instance->thread, instance->name, instance->start_ns, NULL);
}

static void count_sample(void *context, const struct stack_sample *sample)
{
    struct suspect_search *search = context;
    count_in_suspects(search, sample->thread, NO_ID, sample->time_ns, sample);
    struct usual_scopes *usual =
        sample->scope ? g_hash_table_lookup(search->usual, &(uint64_t){ sample->scope->name }) : NULL;
    if (usual && !count_in_suspects(search, sample->thread, sample->scope->name, sample->time_ns, sample) &&
        sample->time_ns - sample->scope->start_ns <= usual->longest_ns)
        sample_profile_add(usual->profile, sample);
}

/* Of one function, in a suspect. */
struct own_time {
    uint64_t function;
    struct sample_sum sum;
    const struct stack_sum *commonest;
};

static uint32_t find_entry(const struct sample_profile *usual, uint32_t stack)
{
    const struct call_stacks *all = usual->call_stacks;
    uint32_t entry = NO_ID;
    for (stack = stack_at(all, stack)->callers; stack != NO_STACK && !stack_at(all, stack)->is_cut;
         stack = stack_at(all, stack)->callers)
        if (usual->functions[stack_at(all, stack)->function].total.samples <
            usual->all.samples - usual->all.samples / 2)
            entry = stack_at(all, stack)->function;
    return entry;
}

static gint compare_excesses(gconstpointer left, gconstpointer right)
{
    const struct slow_function *a = left, *b = right;
    return a->excess_ns != b->excess_ns ? COMPARE(b->excess_ns, a->excess_ns) : COMPARE(a->function, b->function);
}

static GHashTable *own_times_of(const struct suspect *suspect, const struct call_stacks *all)
{
    GHashTable *times = keyed_table_new(g_free);
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, suspect->stacks);
    for (void *item; g_hash_table_iter_next(&iterator, &item, NULL);) {
        const struct stack_sum *stack = item;
        struct own_time *own = keyed_table_ensure(times, stack_at(all, (uint32_t)stack->stack)->function, sizeof *own);
        sample_sum_add(&own->sum, stack->sum);
        if (!own->commonest || stack->sum.samples > own->commonest->sum.samples)
            own->commonest = stack;
    }
    return times;
}

static GArray *judge_suspect(const struct suspect *suspect, const struct usual_scopes *usual)
{
    g_autoptr(GHashTable) times = own_times_of(suspect, usual->profile->call_stacks);
    GArray *found = g_array_new(false, false, sizeof(struct slow_function));
    double scale = usual->scopes ? (double)suspect->scopes / (double)usual->scopes : 0;
    int64_t all_ns = 0;
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, times);
    for (void *item; g_hash_table_iter_next(&iterator, &item, NULL);) {
        const struct own_time *own = item;
        double usual_ns = scale * (double)usual->profile->functions[own->function].self.cpu_ns;
        if (usual_ns >= (double)own->sum.cpu_ns)
            continue;
        struct slow_function function = { (uint32_t)own->function,
                                          find_entry(usual->profile, (uint32_t)own->commonest->stack), own->sum.samples,
                                          own->sum.cpu_ns - (int64_t)usual_ns };
        all_ns = add_durations(all_ns, function.excess_ns);
        g_array_append_val(found, function);
    }
    g_array_sort(found, compare_excesses);
    /* Where no function stands out, the first still says what kind of work it was. */
    while (found->len > 1 && g_array_index(found, struct slow_function, found->len - 1).excess_ns < all_ns / LEAST_PART)
        g_array_set_size(found, found->len - 1);
    return found;
}

static void finish_usual(G_GNUC_UNUSED void *key, void *usual, G_GNUC_UNUSED void *context)
{
    sample_profile_finish(((struct usual_scopes *)usual)->profile, false);
}

GHashTable *slow_functions_find(const GPtrArray *calls, const struct selection *selection, GError **error)
{
    g_autoptr(GPtrArray) suspects = g_ptr_array_new_with_free_func(free_suspect);
    g_autoptr(GHashTable) lists = keyed_table_new(free_list);
    g_autoptr(GHashTable) usual = keyed_table_new(free_usual);
    struct suspect_search search = { suspects, lists, usual };
    if (selection_has_samples(selection))
        list_suspects(&search, calls, trace_model(selection->trace));
    struct filter window = filter_window(&selection->filter);
    struct visitor visitor = { &search, .begin = count_scope, .sample = count_sample, .ignores_attributes = true };
    if (suspects->len && !walk_aside(selection, &window, &visitor, error))
        return NULL;
    g_hash_table_foreach(usual, finish_usual, NULL);
    GHashTable *found = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < suspects->len; i++) {
        const struct suspect *suspect = suspects->pdata[i];
        g_hash_table_insert(found, (void *)suspect->call,
                            judge_suspect(suspect, g_hash_table_lookup(usual, &(uint64_t){ suspect->name })));
    }
    return found;
}
