/* Keeps track of which threads are alive, joins the streams that record one thread, and keeps its stack. */
#include "tool/read/native/pass.h"

#include <string.h>

/* On all the threads of a process together. */
enum { MOST_OPEN_SCOPES = 4 * LAPSE_MAX_DEPTH };

void strand_free(void *item)
{
    struct strand *strand = item;
    g_slist_free_full(strand->views, g_free);
    g_free(strand->scopes);
    g_free(strand);
}

void view_leave_lane(struct view *view)
{
    struct cursor *cursor = view->cursor;
    if (!cursor)
        return;
    g_queue_unlink(&cursor->views, &view->link);
    if (cursor->view == view)
        cursor->view = NULL;
    view->cursor = NULL;
}

static struct view *view_in(const struct strand *strand, const struct stream *stream)
{
    for (const GSList *link = strand->views; link; link = link->next)
        if (((struct view *)link->data)->stream == stream)
            return link->data;
    return NULL;
}

/* The model's thread. One that another stream has alive under the same kernel id is the same thread. */
static uint32_t identify(struct pass *pass, struct stream *stream, uint64_t number, uint64_t tid)
{
    uint32_t known = GPOINTER_TO_UINT(g_hash_table_lookup(stream->threads, number_key(number)));
    if (known)
        return known - 1;
    const struct strand *alive = tid ? g_hash_table_lookup(pass->strands_by_tid, number_key(tid)) : NULL;
    uint32_t id = alive && !view_in(alive, stream) ? alive->thread : model_add_thread(pass->model, pass->process);
    struct thread *thread = model_thread(pass->model, id);
    thread->tid = (int64_t)tid;
    thread->is_main = tid && thread->tid == model_process(pass->model, pass->process)->pid;
    g_hash_table_insert(stream->threads, number_key(number), GUINT_TO_POINTER(id + 1));
    return id;
}

static struct strand *strand_of(struct pass *pass, uint32_t id)
{
    struct strand *strand = g_hash_table_lookup(pass->strands, number_key(id));
    if (strand)
        return strand;
    strand = g_new0(struct strand, 1);
    strand->thread = id;
    struct thread *thread = model_thread(pass->model, id);
    void *tid = number_key((uint64_t)thread->tid);
    g_hash_table_insert(pass->strands, number_key(id), strand);
    g_hash_table_insert(pass->strands_by_tid, tid, strand);
    const char *name = g_hash_table_lookup(pass->promised_names, tid);
    if (name) {
        g_hash_table_remove(pass->promised_names, tid);
        thread->name = name;
        strand->is_named = true;
    }
    return strand;
}

static struct view *attach(struct pass *pass, struct cursor *cursor, uint64_t number, uint64_t tid)
{
    struct strand *strand = strand_of(pass, identify(pass, cursor->stream, number, tid));
    struct view *view = view_in(strand, cursor->stream);
    if (!view) {
        view = g_new(struct view, 1);
        *view = (struct view){ .strand = strand, .stream = cursor->stream, .link.data = view };
        strand->views = g_slist_prepend(strand->views, view);
    }
    if (view->cursor != cursor) {
        view_leave_lane(view);
        view->cursor = cursor;
        g_queue_push_tail_link(&cursor->views, &view->link);
    }
    view->number = cursor->thread_number = number;
    return cursor->view = view;
}

struct view *thread_view(struct pass *pass, struct cursor *cursor)
{
    return G_LIKELY(cursor->view) ? cursor->view : attach(pass, cursor, cursor->thread_number, 0);
}

/* Each block repeats the name that its writer knows, which must not undo a renaming from another thread. */
void thread_switch(struct pass *pass, struct cursor *cursor, const struct lapse_record *record)
{
    struct view *view = attach(pass, cursor, record->values[0].number, record->values[1].number);
    if (!record->values[2].number)
        return;
    const char *name = model_text(pass->model, record->values[2].text, record->values[2].number);
    if (view->name ? name != view->name : !view->strand->is_named)
        model_thread(pass->model, view->strand->thread)->name = name;
    view->name = name;
}

void thread_rename(struct pass *pass, const struct lapse_record *record)
{
    const char *name = model_text(pass->model, record->values[1].text, record->values[1].number);
    struct strand *strand = g_hash_table_lookup(pass->strands_by_tid, number_key(record->values[0].number));
    if (strand) {
        model_thread(pass->model, strand->thread)->name = name;
        strand->is_named = true;
    } else {
        g_hash_table_insert(pass->promised_names, number_key(record->values[0].number), (void *)name);
    }
}

void thread_end(struct pass *pass, struct cursor *cursor)
{
    struct view *view = cursor->view;
    if (!view)
        return;
    struct strand *strand = view->strand;
    view_leave_lane(view);
    strand->views = g_slist_remove(strand->views, view);
    g_free(view);
    for (uint32_t i = strand->depth; i-- > 0;) {
        struct scope *scope = &strand->scopes[i];
        bool is_placeholder = scope->extra & ~SCOPE_IS_TURN;
        if (scope->owner == cursor->stream && (strand->views || is_placeholder))
            scope_remove(pass, cursor, strand, scope, is_placeholder ? EVENT_DISCARD : EVENT_ABANDON);
    }
    if (strand->views)
        return;
    emit(pass, cursor, strand->thread, EVENT_THREAD_END);
    void *tid = number_key((uint64_t)model_thread(pass->model, strand->thread)->tid);
    if (g_hash_table_lookup(pass->strands_by_tid, tid) == strand)
        g_hash_table_remove(pass->strands_by_tid, tid);
    pass->scope_capacity -= strand->capacity;
    g_hash_table_remove(pass->strands, number_key(strand->thread));
}

static bool grow_stack(struct pass *pass, const struct cursor *cursor, struct strand *strand)
{
    uint32_t more = MAX(strand->capacity, 8);
    if (strand->depth >= LAPSE_MAX_DEPTH)
        return pass_refuse(pass, cursor, "more nested scopes", LAPSE_MAX_DEPTH);
    if (pass->scope_capacity + more > 2 * (size_t)MOST_OPEN_SCOPES)
        return pass_refuse(pass, cursor, "a process with more open scopes", MOST_OPEN_SCOPES);
    pass->scope_capacity += more;
    strand->capacity += more;
    strand->scopes = g_renew(struct scope, strand->scopes, strand->capacity);
    return true;
}

struct event *scope_begin(struct pass *pass, struct cursor *cursor, struct strand *strand, struct scope scope)
{
    if (strand->depth == strand->capacity && !grow_stack(pass, cursor, strand))
        return NULL;
    strand->scopes[strand->depth++] = scope;
    struct event *event = emit(pass, cursor, strand->thread, EVENT_BEGIN);
    event->label = scope.label;
    return event;
}

struct scope *scope_at(const struct strand *strand, const struct stream *stream, uint64_t position)
{
    for (uint32_t i = strand->depth; i-- > 0;) {
        struct scope *scope = &strand->scopes[i];
        uint32_t width = scope->owner != stream ? 0 : MAX(scope->extra & ~SCOPE_IS_TURN, 1);
        if (position < width)
            return scope;
        position -= width;
    }
    return NULL;
}

void scope_remove(struct pass *pass, struct cursor *cursor, struct strand *strand, struct scope *scope,
                  enum event_kind kind)
{
    uint32_t position = (uint32_t)(strand->scopes + --strand->depth - scope);
    if (position)
        memmove(scope, scope + 1, position * sizeof *scope);
    emit(pass, cursor, strand->thread, kind)->position = position;
}
