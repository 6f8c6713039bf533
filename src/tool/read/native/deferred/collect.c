/* Threads that the program names by kernel id are looked up among those that the join has met so far. */
#include "tool/read/native/deferred/collect.h"

#include "tool/read/keys.h"
#include "tool/read/native/catalog/catalog.h"
#include "tool/read/native/deferred/halves.h"

#include <string.h>

struct collecting {
    struct deferred_events *deferred;
    struct model *model;
    /* From a process and a track's name, or a kernel id, to a thread + 1. */
    GHashTable *by_track;
    GHashTable *by_kernel_id;
    uint32_t threads_seen;
};

static uint32_t add_named_thread(struct model *model, uint32_t process, const char *name)
{
    uint32_t thread = model_add_thread(model, process);
    model_thread(model, thread)->name = model_text(model, name, strlen(name));
    return thread;
}

static uint32_t thread_of_track(struct collecting *collecting, uint32_t process, uint32_t label)
{
    struct model *model = collecting->model;
    uint32_t name = model_label(model, label)->name;
    void *key = number_key(key_of_pair(process, name));
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(collecting->by_track, key));
    if (!found) {
        found = add_named_thread(model, process, model_name(model, name)->text) + 1;
        g_hash_table_insert(collecting->by_track, key, GUINT_TO_POINTER(found));
    }
    return found - 1;
}

static uint32_t thread_of_kernel_id(struct collecting *collecting, uint32_t process, uint32_t kernel_id)
{
    struct model *model = collecting->model;
    while (collecting->threads_seen < model->threads->len) {
        const struct thread *thread = model_thread(model, collecting->threads_seen++);
        g_hash_table_insert(collecting->by_kernel_id, number_key(key_of_pair(thread->process, (uint32_t)thread->tid)),
                            GUINT_TO_POINTER(collecting->threads_seen));
    }
    void *key = number_key(key_of_pair(process, kernel_id));
    uint32_t found = GPOINTER_TO_UINT(g_hash_table_lookup(collecting->by_kernel_id, key));
    if (found)
        return found - 1;
    uint32_t id = model_add_thread(model, process);
    model_thread(model, id)->tid = kernel_id;
    model_thread(model, id)->is_main = kernel_id == model_process(model, process)->pid;
    return id;
}

static uint32_t thread_of(struct collecting *collecting, const struct event *event)
{
    uint32_t process = model_thread(collecting->model, event->thread)->process;
    if (event->kind == EVENT_COUNTER_SET || event->kind == EVENT_COUNTER_ADD) {
        uint32_t *thread = &collecting->deferred->sample_threads[process];
        if (*thread == NO_ID)
            *thread = add_named_thread(collecting->model, process, "deferred samples");
        return *thread;
    }
    if (event->id != NO_ID)
        return thread_of_track(collecting, process, (uint32_t)event->id);
    return event->position ? thread_of_kernel_id(collecting, process, event->position) : event->thread;
}

void deferred_collect(struct deferred_events *deferred, struct source *join, struct model *model)
{
    uint64_t problems[PROBLEM_KINDS];
    memcpy(problems, model->problems, sizeof problems);
    deferred->sample_threads = g_new(uint32_t, model->processes->len);
    for (guint i = 0; i < model->processes->len; i++)
        deferred->sample_threads[i] = NO_ID;

    struct sorter *sorter = &deferred->sorter;
    struct collecting collecting = { deferred, model, number_table_new(NULL), number_table_new(NULL), 0 };
    struct halves *halves = halves_new(model, deferred->problems);
    join->rewind(join, INT64_MIN, INT64_MAX);
    const struct event *events;
    for (size_t count; !sorter->error && (count = join->read(join, &events, &sorter->error));) {
        for (size_t i = 0; i < count; i++) {
            if (!(events[i].flags & EVENT_DEFERRED))
                continue;
            struct event placed = events[i];
            placed.thread = thread_of(&collecting, &placed);
            if (placed.flags & EVENT_HALF && !halves_pair(halves, &placed))
                continue;
            sorter_add(sorter, &placed);
            deferred->earliest_ns = MIN(deferred->earliest_ns, placed.time_ns);
        }
    }
    halves_free(halves);
    sorter_finish(sorter);
    g_hash_table_unref(collecting.by_track);
    g_hash_table_unref(collecting.by_kernel_id);
    memcpy(model->problems, problems, sizeof problems);
}

void deferred_clear(struct deferred_events *deferred)
{
    sorter_clear(&deferred->sorter);
    g_free(deferred->sample_threads);
}
