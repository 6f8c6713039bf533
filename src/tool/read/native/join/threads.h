/* The threads of a process that are alive, and which lane is writing for each.
 *
 * A process may hold several copies of the library, as when a program that links it also calls NVTX. Each has its own
 * stream and its own numbers for threads. Their records of one kernel id are joined into one thread, with one stack. */
#ifndef LAPSE_READ_NATIVE_JOIN_THREADS_H
#define LAPSE_READ_NATIVE_JOIN_THREADS_H

#include "tool/read/id_table.h"
#include "tool/read/native/join/stack.h"

struct live_thread {
    struct id_entry entry; /* by the model's thread */
    bool is_named;         /* by the program, rather than by the kernel */
    struct scope_stack stack;
    GSList *writers;
};

/* A thread as one stream knows it. */
struct thread_writer {
    struct live_thread *thread;
    const struct stream *stream;
    uint64_t number;
    const char *name;          /* the last that a thread record gave */
    struct lane_writers *lane; /* that last had its records, or NULL */
    GList link;                /* in that lane's `all` */
    bool is_restated;          /* by the checkpoint that is being read */
};

/* Zero-initialise it. On bare metal, all threads share one lane. */
struct lane_writers {
    struct thread_writer *current; /* NULL before the first thread record, and after a thread's end */
    uint64_t last_number;
    GQueue all;
};

struct thread_table {
    GHashTable *known; /* the distinct_id() of a number to the model's thread + 1. It lasts from reading to reading */
    struct id_table alive;
    GHashTable *alive_by_tid;   /* the latest of those with each kernel id */
    GHashTable *promised_names; /* a kernel id to the name of the next thread that has it */
    size_t stack_capacity;
};

void threads_init(struct thread_table *threads);
/* Forgets the threads of a process. */
void threads_reset(struct thread_table *threads);
void threads_clear(struct thread_table *threads);

/* Makes the current stream's thread of that number the lane's. */
struct thread_writer *threads_attach(struct thread_table *threads, struct lane_writers *lane, struct emitter *emitter,
                                     uint64_t number, uint64_t tid);
void threads_detach(struct thread_writer *writer);

/* These follow a record of kind THREAD, THREAD_NAME and THREAD_END. */
void threads_switch(struct thread_table *threads, struct lane_writers *lane, struct emitter *emitter,
                    const struct lapse_record *record);
void threads_rename(struct thread_table *threads, struct model *model, const struct lapse_record *record);
void threads_end(struct thread_table *threads, struct lane_writers *lane, struct emitter *emitter);

/* Makes a thread the emitter's current one, and returns its stack. */
static inline struct scope_stack *thread_select(const struct thread_writer *writer, struct emitter *emitter)
{
    emitter->thread = (uint32_t)writer->thread->entry.id;
    return &writer->thread->stack;
}

#endif
