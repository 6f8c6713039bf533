/* A track that has a name stands for something that does one thing at a time, such as a queue, and becomes a thread.
 * One with none was made for a single async event. Lapse's export has named tracks for async events too. */
#include "tool/read/perfetto/tracks.h"

#include "tool/read/keys.h"

enum { MOST_ANCESTORS = 64 };

void tracks_init(struct perfetto_tracks *tracks, struct import *import)
{
    *tracks = (struct perfetto_tracks){ import, keyed_table_new(g_free) };
}

void tracks_clear(struct perfetto_tracks *tracks)
{
    g_hash_table_unref(tracks->by_id);
}

static void name_task(struct import *import, const struct interned *pid, const struct interned *tid, const char *name)
{
    if (name && *name)
        import_task(import, pid, tid)->name = strings_intern_text(&import->strings, name)->text;
}

static const struct interned *name_process(struct import *import, int64_t pid, const char *name)
{
    const struct interned *id = strings_intern_number(&import->strings, pid);
    name_task(import, id, NULL, name);
    return id;
}

static const struct interned *read_process(struct import *import, const Perfetto__Process *process)
{
    return name_process(import, process->pid,
                        process->name        ? process->name
                        : process->n_command ? *process->command
                                             : NULL);
}

static const struct interned *name_thread(struct import *import, int64_t pid, int64_t tid, const char *name)
{
    const struct interned *id = strings_intern_number(&import->strings, tid);
    name_task(import, name_process(import, pid, NULL), id, name);
    return id;
}

static void read_track(struct perfetto_tracks *tracks, const Perfetto__Track *described)
{
    struct import *import = tracks->import;
    struct perfetto_track *track = keyed_table_ensure(tracks->by_id, described->id, sizeof *track);
    const Perfetto__Thread *thread = described->thread;
    if (described->title_case && *described->name)
        track->name = strings_intern_text(&import->strings, described->name);
    if (described->has_parent)
        track->parent = described->parent;
    if (described->process)
        track->pid = read_process(import, described->process);
    if (thread) {
        const char *name = thread->name ? thread->name : track->name ? track->name->text : NULL;
        track->pid = name_process(import, thread->pid, NULL);
        track->tid = name_thread(import, thread->pid, thread->tid, name);
        track->is_thread = true;
    }
    if (described->counter) {
        track->is_counter = true;
        track->is_thread_clock = described->counter->builtin_type != 0;
        track->is_incremental = described->counter->is_incremental;
        track->multiplier = described->counter->multiplier;
    }
}

void tracks_read(struct perfetto_tracks *tracks, const Perfetto__Outline *packet)
{
    struct import *import = tracks->import;
    const Perfetto__ProcessTree *tree = packet->process_tree;
    if (packet->track)
        read_track(tracks, packet->track);
    if (packet->process)
        read_process(import, packet->process);
    if (packet->thread)
        name_thread(import, packet->thread->pid, packet->thread->tid, packet->thread->name);
    for (size_t i = 0; tree && i < tree->n_processes; i++)
        name_process(import, tree->processes[i]->pid,
                     tree->processes[i]->n_command ? *tree->processes[i]->command : NULL);
    for (size_t i = 0; tree && i < tree->n_threads; i++)
        name_thread(import, tree->threads[i]->pid, tree->threads[i]->tid, tree->threads[i]->name);
}

static void place(struct perfetto_tracks *tracks, struct perfetto_track *track)
{
    struct import *import = tracks->import;
    bool is_free_standing = !track->pid;
    const struct perfetto_track *ancestor = track;
    for (int i = 0; i < MOST_ANCESTORS && ancestor && !ancestor->pid && ancestor->parent; i++)
        ancestor = g_hash_table_lookup(tracks->by_id, &ancestor->parent);
    track->is_placed = true;
    track->pid = ancestor ? ancestor->pid : NULL;
    track->tid = ancestor ? ancestor->tid : NULL;
    if (!is_free_standing || !track->name || track->is_counter || import->is_own)
        return;
    g_autofree char *tid = g_strdup_printf("track %" G_GUINT64_FORMAT, track->id);
    track->pid = track->pid ? track->pid : name_process(import, 0, NULL);
    track->tid = strings_intern_text(&import->strings, tid);
    track->is_thread = true;
    name_task(import, track->pid, track->tid, track->name->text);
}

struct perfetto_track *tracks_get(struct perfetto_tracks *tracks, uint64_t id)
{
    struct perfetto_track *track = keyed_table_ensure(tracks->by_id, id, sizeof *track);
    if (!track->is_placed)
        place(tracks, track);
    return track;
}
