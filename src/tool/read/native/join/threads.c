/* Follows the records that start, name and end threads. */
#include "tool/read/native/join/threads.h"

void threads_init(struct thread_table *threads)
{
    *threads = (struct thread_table){ .known = number_table_new(NULL),
                                      .alive_by_tid = number_table_new(NULL),
                                      .promised_names = number_table_new(NULL) };
}

static void clear_thread(G_GNUC_UNUSED void *context, void *item)
{
    struct live_thread *thread = item;
    g_slist_free_full(thread->writers, g_free);
    stack_clear(&thread->stack);
}

void threads_reset(struct thread_table *threads)
{
    id_table_clear(&threads->alive, clear_thread, NULL);
    g_hash_table_remove_all(threads->alive_by_tid);
    g_hash_table_remove_all(threads->promised_names);
    LAPSE_ASSERT(threads->stack_capacity == 0);
}

void threads_clear(struct thread_table *threads)
{
    g_hash_table_unref(threads->known);
    g_hash_table_unref(threads->alive_by_tid);
    g_hash_table_unref(threads->promised_names);
}

void threads_detach(struct thread_writer *writer)
{
    if (!writer->lane)
        return;
    g_queue_unlink(&writer->lane->all, &writer->link);
    if (writer->lane->current == writer)
        writer->lane->current = NULL;
    writer->lane = NULL;
}

static struct thread_writer *writer_in(const struct live_thread *thread, const struct stream *stream)
{
    for (const GSList *link = thread->writers; link; link = link->next)
        if (((struct thread_writer *)link->data)->stream == stream)
            return link->data;
    return NULL;
}

/* Gives a thread the losses that its stream lists under its number. */
static void add_listed_losses(struct thread *thread, const struct stream *stream, uint64_t number)
{
    const struct listed_gap *listed = (const struct listed_gap *)stream->listed_gaps->data;
    guint first = 0;
    for (guint high = stream->listed_gaps->len; first < high;) {
        guint middle = first + (high - first) / 2;
        if (listed[middle].thread < number)
            first = middle + 1;
        else
            high = middle;
    }
    for (guint i = first; number && i < stream->listed_gaps->len && listed[i].thread == number; i++) {
        struct gap gap = listed_gap_times(stream, &listed[i]);
        gaps_add(&thread->losses, gap.start_ns, gap.end_ns);
    }
}

/* The model's thread. One that another stream has alive under the same kernel id is the same thread. */
static uint32_t identify(struct thread_table *threads, const struct emitter *emitter, uint64_t number, uint64_t tid)
{
    const struct stream *stream = emitter->stream;
    void *key = number_key(distinct_id(stream, number));
    uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(threads->known, key));
    if (known)
        return known - 1;
    const struct live_thread *alive = tid ? g_hash_table_lookup(threads->alive_by_tid, number_key(tid)) : NULL;
    uint32_t id = alive && !writer_in(alive, stream) ? (uint32_t)alive->entry.id
                                                     : model_add_thread(emitter->model, stream->process);
    struct thread *thread = model_thread(emitter->model, id);
    thread->tid = (int64_t)tid;
    thread->first_ns = thread->first_ns ? thread->first_ns : emitter->time_ns;
    add_listed_losses(thread, stream, number);
    thread->is_main = tid && thread->tid == model_process(emitter->model, stream->process)->pid;
    g_hash_table_insert(threads->known, key, GUINT_TO_POINTER(id + 1));
    return id;
}

static struct live_thread *bring_to_life(struct thread_table *threads, struct model *model, uint32_t id)
{
    struct live_thread *thread = id_table_add(&threads->alive, id, sizeof *thread);
    thread->stack.process_capacity = &threads->stack_capacity;
    void *tid = number_key((uint64_t)model_thread(model, id)->tid);
    g_hash_table_insert(threads->alive_by_tid, tid, thread);
    void *name;
    thread->is_named = g_hash_table_steal_extended(threads->promised_names, tid, NULL, &name);
    if (thread->is_named)
        model_thread(model, id)->name = name;
    return thread;
}

struct thread_writer *threads_attach(struct thread_table *threads, struct lane_writers *lane, struct emitter *emitter,
                                     uint64_t number, uint64_t tid)
{
    uint32_t id = identify(threads, emitter, number, tid);
    struct live_thread *thread = id_table_find(&threads->alive, id);
    if (!thread)
        thread = bring_to_life(threads, emitter->model, id);
    struct thread_writer *writer = writer_in(thread, emitter->stream);
    if (!writer) {
        writer = g_new(struct thread_writer, 1);
        *writer = (struct thread_writer){ .thread = thread, .stream = emitter->stream, .link.data = writer };
        thread->writers = g_slist_prepend(thread->writers, writer);
    }
    if (writer->lane != lane) {
        threads_detach(writer);
        writer->lane = lane;
        g_queue_push_tail_link(&lane->all, &writer->link);
    }
    writer->number = lane->last_number = number;
    return lane->current = writer;
}

/* Each block repeats the name that its writer knows, which must not undo a renaming from another thread. */
void threads_switch(struct thread_table *threads, struct lane_writers *lane, struct emitter *emitter,
                    const struct lapse_record *record)
{
    const struct lapse_wire_value *values = record->values;
    struct thread_writer *writer = threads_attach(threads, lane, emitter, values[0].number, values[1].number);
    if (!values[2].number)
        return;
    const char *name = model_text(emitter->model, values[2].text, values[2].number);
    if (writer->name ? name != writer->name : !writer->thread->is_named)
        model_thread(emitter->model, (uint32_t)writer->thread->entry.id)->name = name;
    writer->name = name;
}

void threads_rename(struct thread_table *threads, struct model *model, const struct lapse_record *record)
{
    void *tid = number_key(record->values[0].number);
    const char *name = model_text(model, record->values[1].text, record->values[1].number);
    struct live_thread *thread = g_hash_table_lookup(threads->alive_by_tid, tid);
    if (thread) {
        model_thread(model, (uint32_t)thread->entry.id)->name = name;
        thread->is_named = true;
    } else {
        g_hash_table_insert(threads->promised_names, tid, (void *)name);
    }
}

/* The thread ends with the last of its streams. Until then, each abandons just its own scopes. */
void threads_end(struct thread_table *threads, struct lane_writers *lane, struct emitter *emitter)
{
    struct thread_writer *writer = lane->current;
    if (!writer)
        return;
    struct live_thread *thread = writer->thread;
    struct scope_stack *stack = thread_select(writer, emitter);
    threads_detach(writer);
    thread->writers = g_slist_remove(thread->writers, writer);
    g_free(writer);
    for (uint32_t i = stack->count; i-- > 0;) {
        struct open_scope *scope = &stack->scopes[i];
        if (scope_is_of(scope, emitter->stream) && (thread->writers || scope->kind == SCOPE_PLACEHOLDER))
            stack_end(stack, emitter, scope, scope->kind == SCOPE_PLACEHOLDER ? EVENT_DISCARD : EVENT_ABANDON);
    }
    if (thread->writers)
        return;
    emit(emitter, EVENT_THREAD_END);
    void *tid = number_key((uint64_t)model_thread(emitter->model, emitter->thread)->tid);
    if (g_hash_table_lookup(threads->alive_by_tid, tid) == thread)
        g_hash_table_remove(threads->alive_by_tid, tid);
    stack_clear(stack);
    id_table_remove(&threads->alive, thread);
}
