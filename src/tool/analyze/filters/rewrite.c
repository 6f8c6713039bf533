/* Copies each batch, and changes the copy. */
#include "tool/analyze/filters/rewrite.h"

#include "tool/read/keys.h"

#include <math.h>

/* A counter's total in one process, under the name that it was recorded with. */
struct recorded_total {
    uint64_t process_and_name;
    double total;
};

struct rewrite {
    struct trace *trace;
    struct model *model;
    renamer *rules;
    GArray *labels;    /* of uint32_t, by the reader's label: the new one plus 1, or 0 until it is met */
    GArray *stacks;    /* of uint32_t, by the reader's call stack: the new one */
    GArray *processes; /* of int64_t: the shift of each; empty if none is shifted */
    GArray *events;
    GArray *edges;
    GHashTable *totals;
    int64_t own_end_ns;
    bool is_model_shifted;
};

/* A renamed function has no place of its own, so that those of a module that get one name are one function. */
static uint32_t renamed_function(struct model *model, renamer *rules, uint32_t id)
{
    struct sampled_function function = *function_at(model->call_stacks, id);
    g_autoptr(GString) text = g_string_new(function.name);
    renamer_apply(rules, text);
    const char *name = model_text(model, text->str, text->len);
    if (g_str_equal(name, function.name))
        return id;
    return call_stacks_add_function(model->call_stacks, (struct sampled_function){ name, function.module, "", 0 });
}

static GArray *rename_stacks(struct model *model, renamer *rules)
{
    struct call_stacks *all = model->call_stacks;
    GArray *stacks = g_array_new(false, false, sizeof(uint32_t));
    uint32_t function_count = rules ? all->functions->len : 0, stack_count = rules ? all->stacks->len : 0;
    g_autofree uint32_t *functions = g_new(uint32_t, function_count + 1);
    for (uint32_t id = 0; id < function_count; id++)
        functions[id] = renamed_function(model, rules, id);
    for (uint32_t id = 0; id < stack_count; id++) {
        struct call_stack stack = *stack_at(all, id);
        struct sampled_frame frame = *frame_at(all, stack.frame);
        frame.function = functions[frame.function];
        uint32_t callers = stack.callers == NO_STACK ? NO_STACK : g_array_index(stacks, uint32_t, stack.callers);
        uint32_t renamed = call_stacks_push(all, callers, call_stacks_add_frame(all, frame));
        g_array_append_val(stacks, renamed);
    }
    return stacks;
}

struct rewrite *rewrite_new(struct trace *trace, renamer *rules)
{
    struct rewrite *rewrite = g_new(struct rewrite, 1);
    *rewrite = (struct rewrite){
        .trace = trace,
        .model = trace_model(trace),
        .rules = rules,
        .labels = g_array_new(false, true, sizeof(uint32_t)),
        .stacks = rename_stacks(trace_model(trace), rules),
        .processes = g_array_new(false, true, sizeof(int64_t)),
        .events = g_array_new(false, false, sizeof(struct event)),
        .edges = g_array_new(false, false, sizeof(struct scope_edge)),
        .totals = keyed_table_new(g_free),
    };
    return rewrite;
}

/* The reader updates the model's times as it goes, so they are its own while it runs, and shifted otherwise. */
static void shift_model(struct rewrite *rewrite, bool is_shifted)
{
    if (!rewrite->processes->len || rewrite->is_model_shifted == is_shifted)
        return;
    rewrite->is_model_shifted = is_shifted;
    struct model *model = rewrite->model;
    if (is_shifted)
        rewrite->own_end_ns = model->end_ns;
    model->end_ns = is_shifted ? 0 : rewrite->own_end_ns; /* the processes' last times cover it */
    model_shift_times(model, rewrite->processes, is_shifted ? 1 : -1);
}

void rewrite_free(struct rewrite *rewrite)
{
    shift_model(rewrite, false);
    g_array_unref(rewrite->labels);
    g_array_unref(rewrite->stacks);
    g_array_unref(rewrite->processes);
    g_array_unref(rewrite->events);
    g_array_unref(rewrite->edges);
    g_hash_table_unref(rewrite->totals);
    g_free(rewrite);
}

void rewrite_shift(struct rewrite *rewrite, uint32_t process, int64_t shift_ns)
{
    shift_model(rewrite, false);
    *ARRAY_ITEM(rewrite->processes, int64_t, process) = shift_ns;
}

void rewrite_rewind(struct rewrite *rewrite, int64_t from_ns, int64_t to_ns)
{
    int64_t least_ns = 0;
    int64_t most_ns = 0;
    for (uint32_t id = 0; id < rewrite->processes->len; id++) {
        int64_t shift_ns = g_array_index(rewrite->processes, int64_t, id);
        least_ns = MIN(least_ns, shift_ns);
        most_ns = MAX(most_ns, shift_ns);
    }
    shift_model(rewrite, false);
    g_hash_table_remove_all(rewrite->totals);
    /* Checkpoints don't say which of the counters that get one name was set last. */
    trace_rewind(rewrite->trace, rewrite->rules ? INT64_MIN : gap_time_moved(from_ns, -most_ns),
                 gap_time_moved(to_ns, -least_ns));
}

static uint32_t add_renamed_label(struct rewrite *rewrite, uint32_t id)
{
    const struct label *label = model_label(rewrite->model, id);
    const struct name *name = model_name(rewrite->model, label->name);
    g_autoptr(GString) text = g_string_new(name->text);
    renamer_apply(rewrite->rules, text);
    uint32_t renamed = model_add_name(rewrite->model, name->domain, text->str, text->len);
    return model_add_label(rewrite->model, renamed, label->file, label->line, label->level);
}

/* The events that have no label may hold any number there. */
static uint32_t renamed_label(struct rewrite *rewrite, uint32_t id)
{
    if (id >= rewrite->model->labels->len)
        return id;
    uint32_t *known = ARRAY_ITEM(rewrite->labels, uint32_t, id);
    if (!*known)
        *known = add_renamed_label(rewrite, id) + 1;
    return *known - 1;
}

/* A restated total is that of one recorded name. As a delta, it leaves alone what other names add to the new one. */
static void follow_counter(struct rewrite *rewrite, struct event *event)
{
    uint64_t key = key_of_pair(model_thread(rewrite->model, event->thread)->process,
                               model_label(rewrite->model, event->label)->name);
    struct recorded_total *own = keyed_table_ensure(rewrite->totals, key, sizeof *own);
    double before = own->total;
    if (event->kind == EVENT_COUNTER_ADD) {
        own->total += isfinite(event->value) ? event->value : 0;
        return;
    }
    own->total = event->value;
    if (event->flags & EVENT_RESTATED && isfinite(own->total - before)) {
        event->kind = EVENT_COUNTER_ADD;
        event->value = own->total - before;
    }
}

static void rename_events(struct rewrite *rewrite, struct event *events, size_t count)
{
    guint edge_count = 0;
    for (size_t i = 0; i < count; i++)
        edge_count += events[i].kind == EVENT_SCOPES ? events[i].position : 0;
    struct scope_edge *edges = (void *)g_array_set_size(rewrite->edges, edge_count)->data;
    for (struct event *event = events; event < events + count; event++) {
        if (event->kind == EVENT_COUNTER_SET || event->kind == EVENT_COUNTER_ADD)
            follow_counter(rewrite, event);
        if (event->kind == EVENT_SAMPLE)
            event->id = g_array_index(rewrite->stacks, uint32_t, event->id);
        if (event->kind != EVENT_SCOPES) {
            event->label = renamed_label(rewrite, event->label);
            continue;
        }
        for (uint32_t i = 0; i < event->position; i++)
            edges[i] = (struct scope_edge){ event->edges[i].offset_ns, renamed_label(rewrite, event->edges[i].label) };
        event->edges = edges;
        edges += event->position;
    }
}

static void shift_events(const struct rewrite *rewrite, struct event *events, size_t count)
{
    for (struct event *event = events; event < events + count; event++) {
        uint32_t process = model_thread(rewrite->model, event->thread)->process;
        if (process < rewrite->processes->len)
            event->time_ns += g_array_index(rewrite->processes, int64_t, process);
        if (event->kind != EVENT_INTERVAL)
            event->time_ns = MAX(event->time_ns, 0);
    }
}

size_t rewrite_read(struct rewrite *rewrite, const struct event **events, GError **error)
{
    shift_model(rewrite, false);
    size_t count = trace_read(rewrite->trace, events, error);
    shift_model(rewrite, true);
    if (!count)
        return 0;
    struct event *copy = (void *)g_array_append_vals(g_array_set_size(rewrite->events, 0), *events, (guint)count)->data;
    if (rewrite->rules)
        rename_events(rewrite, copy, count);
    if (rewrite->processes->len)
        shift_events(rewrite, copy, count);
    *events = copy;
    return count;
}
