#include "tool/analyze/scope_samples.h"

struct sampled_place {
    void *place;
    uint32_t label;  /* of its first sample's scope, or NO_ID */
    uint32_t common; /* the longest stack that all of its whole stacks stand on */
    int64_t samples; /* in those */
    uint32_t number;
};

struct placed_stack {
    uint64_t number_and_stack;
    const struct sampled_place *place;
    struct sample_sum sum;
};

struct scope_samples {
    const struct model *model;
    GHashTable *places;
    GHashTable *stacks;
    GPtrArray *in_order; /* of the placed stacks */
};

struct scope_samples *scope_samples_new(const struct model *model)
{
    struct scope_samples *all = g_new(struct scope_samples, 1);
    *all = (struct scope_samples){ model, g_hash_table_new_full(NULL, NULL, NULL, g_free), keyed_table_new(g_free),
                                   g_ptr_array_new() };
    return all;
}

void scope_samples_free(struct scope_samples *all)
{
    g_ptr_array_unref(all->in_order);
    g_hash_table_unref(all->stacks);
    g_hash_table_unref(all->places);
    g_free(all);
}

/* Callers have lower ids, so the higher of two is never beneath the other. */
static uint32_t common_callers(const struct call_stacks *stacks, uint32_t one, uint32_t other)
{
    while (one != other && one != NO_STACK && other != NO_STACK) {
        uint32_t *higher = one > other ? &one : &other;
        *higher = stack_at(stacks, *higher)->callers;
    }
    return one == other ? one : NO_STACK;
}

void scope_samples_add(struct scope_samples *all, void *place, const struct stack_sample *sample)
{
    struct sampled_place *own = g_hash_table_lookup(all->places, place);
    if (!own) {
        own = g_new(struct sampled_place, 1);
        *own = (struct sampled_place){ place, sample->scope ? sample->scope->label : NO_ID, NO_STACK, 0,
                                       g_hash_table_size(all->places) };
        g_hash_table_insert(all->places, place, own);
    }
    struct placed_stack *stack =
        keyed_table_ensure(all->stacks, key_of_pair(own->number, sample->stack), sizeof *stack);
    bool is_whole = !stack_at(all->model->call_stacks, sample->stack)->is_cut;
    if (!stack->place)
        g_ptr_array_add(all->in_order, stack);
    if (!stack->place && is_whole)
        own->common =
            own->samples ? common_callers(all->model->call_stacks, own->common, sample->stack) : sample->stack;
    stack->place = own;
    sample_sum_add(&stack->sum, sample_sum_of(sample));
    own->samples = add_durations(own->samples, is_whole ? sample->weight : 0);
}

/* For each stack, the samples that have it or stand on it. */
static int64_t *count_samples_through(const struct scope_samples *all)
{
    const struct call_stacks *stacks = all->model->call_stacks;
    int64_t *through = g_new0(int64_t, stacks->stacks->len + 1);
    for (guint i = 0; i < all->in_order->len; i++) {
        const struct placed_stack *stack = all->in_order->pdata[i];
        uint32_t id = (uint32_t)stack->number_and_stack;
        through[id] = add_durations(through[id], stack->sum.samples);
    }
    for (uint32_t id = stacks->stacks->len; id-- > 0;) {
        uint32_t callers = stack_at(stacks, id)->callers;
        if (callers != NO_STACK)
            through[callers] = add_durations(through[callers], through[id]);
    }
    return through;
}

/* The compiler and the debug information may spell a file's folder differently. */
static bool holds_site(const struct call_stacks *stacks, uint32_t frame_id, const struct label *site)
{
    const struct sampled_frame *frame = frame_at(stacks, frame_id);
    uint32_t first_line = function_at(stacks, frame->function)->line;
    return first_line && first_line <= site->line && site->line <= frame->line &&
           g_str_equal(path_leaf(frame->file), path_leaf(site->file));
}

/* How many of the outermost frames lie outside the place's scope. */
static size_t count_outer_frames(const struct scope_samples *all, const struct sampled_place *place, uint32_t stack,
                                 const int64_t *through)
{
    const struct call_stacks *stacks = all->model->call_stacks;
    if (place->label == NO_ID)
        return 0;
    size_t count = 0;
    for (uint32_t id = stack; id != NO_STACK; id = stack_at(stacks, id)->callers) {
        const struct call_stack *level = stack_at(stacks, id);
        const char *name = function_at(stacks, level->function)->name;
        if (holds_site(stacks, level->frame, model_label(all->model, place->label)))
            return level->depth - 1;
        if (g_str_equal(name, "main") || g_str_equal(name, "start_thread"))
            count = level->depth - 1;
    }
    uint32_t shared = stack_at(stacks, stack)->is_cut ? NO_STACK : place->common;
    while (shared != NO_STACK && through[shared] <= place->samples)
        shared = stack_at(stacks, shared)->callers;
    count = MAX(count, shared == NO_STACK ? 0 : stack_at(stacks, shared)->depth);
    return MIN(count, stack_at(stacks, stack)->depth - 1U);
}

void scope_samples_visit(const struct scope_samples *all, sampled_path_visitor *visit, void *context)
{
    const struct call_stacks *stacks = all->model->call_stacks;
    g_autofree int64_t *through = count_samples_through(all);
    g_autoptr(GArray) path = g_array_new(false, false, sizeof(uint32_t));
    for (guint i = 0; i < all->in_order->len; i++) {
        const struct placed_stack *placed = all->in_order->pdata[i];
        uint32_t stack = (uint32_t)placed->number_and_stack;
        size_t count = stack_at(stacks, stack)->depth - count_outer_frames(all, placed->place, stack, through);
        uint32_t *functions = (uint32_t *)g_array_set_size(path, (guint)count)->data;
        for (size_t level = count; level-- > 0; stack = stack_at(stacks, stack)->callers)
            functions[level] = stack_at(stacks, stack)->function;
        visit(context, placed->place->place, functions, count, placed->sum);
    }
}
