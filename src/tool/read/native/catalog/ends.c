/* Works out how each process ended, from its birth id and from the deaths that `lapse record` saw.
 *
 * An exec keeps the birth id. So of the processes that share one, all but the latest were replaced, and only the latest
 * can be the one that died. */
#include "tool/read/native/catalog/steps.h"

struct seen_death {
    uint64_t birth_id;
    uint64_t wall_ns;
    int exit_status;
    int signal;
    int64_t fatal_tid;
    bool follows_exec;
};

static struct seen_death read_death(struct lapse_cursor *values)
{
    struct seen_death death;
    death.birth_id = lapse_get_number(values);
    death.wall_ns = lapse_get_number(values);
    death.exit_status = (int)(lapse_get_number(values) & 0xFFFF) - 1;
    death.signal = (int)(lapse_get_number(values) & 0xFF);
    death.fatal_tid = (int64_t)(lapse_get_number(values) & UINT32_MAX);
    death.follows_exec = lapse_get_number(values);
    return death;
}

/* Each rank's `lapse record` may have seen the same death. The one that was its parent knows the most. */
static void apply_death(struct process *process, const struct stream *stream, const struct seen_death *death)
{
    if (process->end == PROCESS_EXEC || process->exit_status >= 0 || process->fatal_tid)
        return;
    if (death->follows_exec) {
        process->end = PROCESS_EXEC;
        return;
    }
    process->exit_status = death->exit_status;
    process->signal = MAX(process->signal, death->signal);
    process->fatal_tid = death->fatal_tid;
    process->end = process->signal ? PROCESS_ABRUPT : process->exit_status >= 0 ? PROCESS_EXITED : PROCESS_UNKNOWN;
    /* A child may still hold the lock by which a reader tells that a stream is being written. */
    process->running = false;
    if (process->finished || !death->wall_ns || !stream->last_sync.wall_ns)
        return;
    process->last_ns = MAX(process->last_ns, stream_time_of_wall(stream, death->wall_ns));
}

void ends_describe(struct catalog *catalog)
{
    struct model *model = catalog->model;
    g_autoptr(GHashTable) latest = number_table_new(NULL); /* from a birth id to a stream */
    for (guint i = 0; i < catalog->streams->len; i++) {
        struct stream *stream = catalog->streams->pdata[i];
        const struct stream *last = g_hash_table_lookup(latest, number_key(stream->birth_id));
        if (stream->birth_id && (!last || last->first_sync.wall_ns <= stream->first_sync.wall_ns))
            g_hash_table_insert(latest, number_key(stream->birth_id), stream);
    }
    for (guint i = 0; i < catalog->streams->len; i++) {
        const struct stream *stream = catalog->streams->pdata[i];
        const struct stream *last = g_hash_table_lookup(latest, number_key(stream->birth_id));
        struct process *process = model_process(model, stream->process);
        /* The first release told neither births nor deaths, and called every end without a finish abrupt. */
        process->end = !stream->has_birth                         ? PROCESS_ABRUPT
                       : last && last->process != stream->process ? PROCESS_EXEC
                                                                  : PROCESS_UNKNOWN;
    }
    struct lapse_cursor in = manifest_entries(catalog);
    struct lapse_cursor values;
    for (unsigned type; (type = lapse_get_entry(&in, &values));) {
        if (type != LAPSE_ENTRY_DEATH)
            continue;
        struct seen_death death = read_death(&values);
        const struct stream *stream = g_hash_table_lookup(latest, number_key(death.birth_id));
        if (stream)
            apply_death(model_process(model, stream->process), stream, &death);
    }
    looks_apply(catalog, latest);
}
