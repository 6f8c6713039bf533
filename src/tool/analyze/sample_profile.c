/* A walk only adds up each stack's samples. The figures then come from going up each of those stacks once. */
#include "tool/analyze/sample_profile.h"

#include <string.h>

/* A figure for a pair of ids, with the last stack that added to it. */
struct pair_sum {
    uint64_t key;
    uint32_t last_stack; /* plus 1 */
    int64_t self_samples;
    int64_t total_samples;
};

struct detail_tables {
    GHashTable *calls; /* by function and caller */
    GHashTable *lines; /* by the `source_line` of a frame */
};

struct sample_profile *sample_profile_new(const struct model *model)
{
    struct sample_profile *profile = g_new0(struct sample_profile, 1);
    profile->call_stacks = model->call_stacks;
    profile->stacks = g_array_new(false, true, sizeof(struct sample_sum));
    return profile;
}

static void free_lists(GArray **lists, uint32_t count)
{
    for (uint32_t i = 0; lists && i < count; i++)
        g_clear_pointer(&lists[i], g_array_unref);
    g_free(lists);
}

void sample_profile_free(struct sample_profile *profile)
{
    if (!profile)
        return;
    free_lists(profile->callers, profile->function_count);
    free_lists(profile->lines, profile->function_count);
    g_free(profile->functions);
    g_array_unref(profile->stacks);
    g_free(profile);
}

void sample_profile_add(void *context, const struct stack_sample *sample)
{
    struct sample_profile *profile = context;
    sample_sum_add(&profile->all, sample_sum_of(sample));
    sample_sum_add(ARRAY_ITEM(profile->stacks, struct sample_sum, sample->stack), sample_sum_of(sample));
}

static struct pair_sum *count_pair(GHashTable *pairs, uint64_t key, uint32_t stack, int64_t samples)
{
    struct pair_sum *pair = keyed_table_ensure(pairs, key, sizeof *pair);
    if (pair->last_stack != stack + 1)
        pair->total_samples = add_durations(pair->total_samples, samples);
    pair->last_stack = stack + 1;
    return pair;
}

/* `level` is `stack` itself, or one of those that it stands on. */
static void count_details(const struct call_stacks *all, struct detail_tables *details, uint32_t stack, uint32_t level,
                          int64_t samples)
{
    const struct call_stack *inner = stack_at(all, level);
    if (inner->callers != NO_STACK)
        count_pair(details->calls, key_of_pair(inner->function, stack_at(all, inner->callers)->function), stack,
                   samples);
    if (!frame_at(all, inner->frame)->line)
        return;
    struct pair_sum *line = count_pair(details->lines, frame_at(all, inner->frame)->source_line, stack, samples);
    if (level == stack)
        line->self_samples = add_durations(line->self_samples, samples);
}

static gint compare_callers(gconstpointer left, gconstpointer right)
{
    const struct caller_figures *a = left, *b = right;
    return a->samples != b->samples ? COMPARE(b->samples, a->samples) : COMPARE(a->caller, b->caller);
}

static gint compare_lines(gconstpointer left, gconstpointer right)
{
    const struct line_figures *a = left, *b = right;
    if (a->self_samples != b->self_samples)
        return COMPARE(b->self_samples, a->self_samples);
    if (a->total_samples != b->total_samples)
        return COMPARE(b->total_samples, a->total_samples);
    return a->line != b->line ? COMPARE(a->line, b->line) : strcmp(a->file, b->file);
}

static void append_to(GArray **list, const void *item, guint item_bytes)
{
    *list = g_array_append_vals(*list ? *list : g_array_new(false, false, item_bytes), item, 1);
}

static void list_details(struct sample_profile *profile, const struct detail_tables *details)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, details->calls);
    for (void *item; g_hash_table_iter_next(&iterator, &item, NULL);) {
        const struct pair_sum *call = item;
        append_to(&profile->callers[call->key >> 32],
                  &(struct caller_figures){ (uint32_t)call->key, call->total_samples }, sizeof(struct caller_figures));
    }
    g_hash_table_iter_init(&iterator, details->lines);
    for (void *item; g_hash_table_iter_next(&iterator, &item, NULL);) {
        const struct pair_sum *line = item;
        const struct sampled_frame *frame = frame_at(profile->call_stacks, (uint32_t)line->key);
        append_to(&profile->lines[frame->function],
                  &(struct line_figures){ frame->file, frame->line, line->self_samples, line->total_samples },
                  sizeof(struct line_figures));
    }
    for (uint32_t function = 0; function < profile->function_count; function++) {
        if (profile->callers[function])
            g_array_sort(profile->callers[function], compare_callers);
        if (profile->lines[function])
            g_array_sort(profile->lines[function], compare_lines);
    }
}

void sample_profile_finish(struct sample_profile *profile, bool has_details)
{
    const struct call_stacks *all = profile->call_stacks;
    uint32_t count = profile->function_count = all->functions->len;
    profile->functions = g_new0(struct function_figures, count + 1);
    profile->callers = g_new0(GArray *, count + 1);
    profile->lines = g_new0(GArray *, count + 1);
    g_autofree uint32_t *last_stacks = g_new0(uint32_t, count + 1); /* that added to each total, plus 1 */
    g_autoptr(GHashTable) calls = keyed_table_new(g_free);
    g_autoptr(GHashTable) lines = keyed_table_new(g_free);
    struct detail_tables details = { calls, lines };
    for (uint32_t stack = 0; stack < profile->stacks->len; stack++) {
        struct sample_sum sum = g_array_index(profile->stacks, struct sample_sum, stack);
        if (!sum.samples)
            continue;
        sample_sum_add(&profile->functions[stack_at(all, stack)->function].self, sum);
        for (uint32_t level = stack; level != NO_STACK; level = stack_at(all, level)->callers) {
            uint32_t function = stack_at(all, level)->function;
            if (last_stacks[function] != stack + 1)
                sample_sum_add(&profile->functions[function].total, sum);
            last_stacks[function] = stack + 1;
            profile->functions[function].is_ever_called |= !frame_at(all, stack_at(all, level)->frame)->is_inlined;
            if (has_details)
                count_details(all, &details, stack, level, sum.samples);
        }
    }
    list_details(profile, &details);
}

struct sample_profile *sample_profile_of(struct selection *selection, bool has_details, GError **error)
{
    struct sample_profile *profile = sample_profile_new(trace_model(selection->trace));
    if (!walk(selection,
              &(struct visitor){ .context = profile, .sample = sample_profile_add, .ignores_attributes = true },
              error)) {
        sample_profile_free(profile);
        return NULL;
    }
    sample_profile_finish(profile, has_details);
    return profile;
}
