/* Gives each thread the look that is nearest to its process's end. A process that is running gets looks of its own
 * here, among the trace's entries, so that a packed copy has them too. */
#include "tool/read/native/catalog/look.h"
#include "tool/read/native/catalog/steps.h"

#include <stdlib.h>
#include <string.h>

/* A pid from another host or namespace names some other process, which has not mapped the stream's file. */
static bool is_written_here(const struct stream *stream)
{
    g_autofree char *path = g_strdup_printf("/proc/%" G_GINT64_FORMAT "/maps", stream->identity.pid);
    g_autofree char *name = g_path_get_basename(stream->path);
    g_autofree char *maps = NULL;
    return g_file_get_contents(path, &maps, NULL, NULL) && strstr(maps, name);
}

static void look_at_writer(G_GNUC_UNUSED void *birth_id, void *item, void *entries)
{
    const struct stream *stream = item;
    if (!stream->running || stream->identity.finished || !is_written_here(stream))
        return;
    g_autoptr(GArray) looks = look_at_process(stream->identity.pid, stream->birth_id);
    for (guint i = 0; i < looks->len; i++)
        look_append(entries, &g_array_index(looks, struct look_entry, i));
}

static void keep_if_nearer(struct process *process, const struct stream *stream, const struct look_entry *look)
{
    struct thread_look seen = { stream_time_of_wall(stream, look->wall_ns), (int64_t)MIN(look->cpu_ns, LONGEST_NS),
                                (int64_t)MIN(look->queued_ns, LONGEST_NS), look->is_runnable };
    process->looks = process->looks ?: g_hash_table_new_full(NULL, NULL, NULL, g_free);
    const struct thread_look *kept = g_hash_table_lookup(process->looks, number_key(look->tid));
    if (!kept || llabs(seen.time_ns - process->last_ns) < llabs(kept->time_ns - process->last_ns))
        g_hash_table_insert(process->looks, number_key(look->tid), g_memdup2(&seen, sizeof seen));
}

void looks_apply(struct catalog *catalog, GHashTable *latest)
{
    g_hash_table_foreach(latest, look_at_writer, catalog->trace_entries);
    struct lapse_cursor in = manifest_entries(catalog);
    struct lapse_cursor values;
    for (unsigned type; (type = lapse_get_entry(&in, &values));)
        if (type == LAPSE_ENTRY_LOOK)
            look_read(catalog->looks, &values);
    for (guint i = 0; i < catalog->looks->len; i++) {
        const struct look_entry *look = &g_array_index(catalog->looks, struct look_entry, i);
        const struct stream *stream = g_hash_table_lookup(latest, number_key(look->birth_id));
        if (stream && stream->last_sync.wall_ns)
            keep_if_nearer(model_process(catalog->model, stream->process), stream, look);
    }
    g_array_set_size(catalog->looks, 0);
}
