/* --align: moves each clock so that its first mark of a name comes at the same time as the others'.
 *
 * The processes of one host in one input share a true clock, so they move together, and keep their distances. The
 * trace's first event stays at its time, though it may be another event afterwards. */
#include "tool/analyze/filters/prepared.h"

struct clock_times {
    uint32_t process; /* the first that has it */
    int64_t first_ns;
    int64_t mark_ns; /* INT64_MAX if it has none */
};

struct process_times {
    bool has_events;
    bool has_mark;
    int64_t first_ns;
    int64_t mark_ns;
};

enum { NAME_UNSEEN, NAME_OTHER, NAME_WANTED };

static bool is_the_mark(const struct selection *selection, GArray *names, const struct event *mark)
{
    const struct model *model = trace_model(selection->trace);
    uint32_t name = model_label(model, mark->label)->name;
    uint8_t *state = ARRAY_ITEM(names, uint8_t, name);
    if (*state == NAME_UNSEEN) {
        g_ptr_array_add(selection->prepared->alignment.marks, (void *)model_name(model, name)->text);
        bool matches = patterns_match_name((const char *const[]){ selection->filter.align, NULL }, model, name);
        *state = matches ? NAME_WANTED : NAME_OTHER;
    }
    return *state == NAME_WANTED;
}

static bool find_times(const struct selection *selection, GArray *processes, GError **error)
{
    const struct model *model = trace_model(selection->trace);
    g_autoptr(GArray) names = g_array_new(false, true, sizeof(uint8_t));
    const struct event *events;
    GError *failure = NULL;
    selection_rewind(selection, INT64_MIN, INT64_MAX);
    for (size_t count; (count = selection_read(selection, &events, &failure));) {
        for (const struct event *event = events; event < events + count; event++) {
            struct process_times *times =
                ARRAY_ITEM(processes, struct process_times, model_thread(model, event->thread)->process);
            times->first_ns = MAX(MIN(times->has_events ? times->first_ns : INT64_MAX, event->time_ns), 0);
            times->has_events = true;
            if (event->kind != EVENT_MARK || !is_the_mark(selection, names, event))
                continue;
            selection->prepared->alignment.is_repeated |= times->has_mark;
            times->mark_ns = times->has_mark ? MIN(times->mark_ns, event->time_ns) : event->time_ns;
            times->has_mark = true;
        }
    }
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}

static struct clock_times *clock_of(GHashTable *clocks, const struct model *model, uint32_t id)
{
    const struct process *process = model_process(model, id);
    g_autofree char *key = g_strdup_printf("%u %s", process->input, process->host);
    struct clock_times *clock = g_hash_table_lookup(clocks, key);
    if (!clock) {
        clock = g_memdup2(&(struct clock_times){ id, INT64_MAX, INT64_MAX }, sizeof *clock);
        g_hash_table_insert(clocks, g_steal_pointer(&key), clock);
    }
    return clock;
}

bool align_clocks(struct selection *selection, GError **error)
{
    const struct model *model = trace_model(selection->trace);
    struct alignment *alignment = &selection->prepared->alignment;
    alignment->marks = g_ptr_array_new();
    alignment->unmarked = g_array_new(false, false, sizeof(uint32_t));
    g_autoptr(GArray) processes = g_array_new(false, true, sizeof(struct process_times));
    if (!find_times(selection, processes, error))
        return false;

    g_autoptr(GHashTable) clocks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    int64_t first_ns = INT64_MAX;
    for (uint32_t id = 0; id < model->processes->len; id++) {
        const struct process_times *times = ARRAY_ITEM(processes, struct process_times, id);
        struct clock_times *clock = clock_of(clocks, model, id);
        clock->first_ns = MIN(clock->first_ns, times->has_events ? times->first_ns : INT64_MAX);
        clock->mark_ns = MIN(clock->mark_ns, times->has_mark ? times->mark_ns : INT64_MAX);
        first_ns = MIN(first_ns, clock->first_ns);
    }
    int64_t longest_lead_ns = 0;
    for (uint32_t id = 0; id < model->processes->len; id++) {
        const struct clock_times *clock = clock_of(clocks, model, id);
        if (clock->mark_ns != INT64_MAX) {
            longest_lead_ns = MAX(longest_lead_ns, clock->mark_ns - clock->first_ns);
            alignment->marked += clock->process == id;
        } else if (clock->process == id && clock->first_ns != INT64_MAX) {
            g_array_append_val(alignment->unmarked, id);
        }
    }
    for (uint32_t id = 0; id < model->processes->len; id++) {
        int64_t mark_ns = clock_of(clocks, model, id)->mark_ns;
        bool moves = mark_ns != INT64_MAX && alignment->marked > 1;
        rewrite_shift(selection->prepared->rewrite, id, moves ? first_ns + longest_lead_ns - mark_ns : 0);
    }
    return true;
}
