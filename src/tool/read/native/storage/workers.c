/* A queue, and threads that start as it fills. GLib's pool can't block signals, or let the caller help. */
#include "tool/read/native/storage/workers.h"

#include "tool/read/memory.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>

/* A thread's memory is its stack, its allocator's arena, and the largest block that it may be expanding. */
enum { MOST_THREADS = 8, THREAD_MEMORY_BYTES = 144 << 20 };

struct workers {
    pthread_mutex_t lock; /* guards `queue`, `is_stopping`, and each job's link and flags */
    pthread_cond_t submitted;
    pthread_cond_t done;
    GQueue queue;
    bool is_stopping;
    unsigned thread_count;
    unsigned most_threads;
    pthread_t threads[MOST_THREADS];
    struct loader loader; /* the caller's */
};

unsigned workers_thread_count(void)
{
    cpu_set_t cores;
    long count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : MOST_THREADS;
    const char *setting = g_getenv("LAPSE_READER_THREADS");
    long wanted = setting ? strtol(setting, NULL, 10) : 0;
    return (unsigned)MIN(wanted > 0 ? wanted : count, MOST_THREADS);
}

struct workers *workers_new(void)
{
    struct workers *workers = g_new0(struct workers, 1);
    pthread_mutex_init(&workers->lock, NULL);
    pthread_cond_init(&workers->submitted, NULL);
    pthread_cond_init(&workers->done, NULL);
    workers->most_threads = workers_thread_count() - 1;
    return workers;
}

void workers_free(struct workers *workers)
{
    pthread_mutex_lock(&workers->lock);
    workers->is_stopping = true;
    pthread_cond_broadcast(&workers->submitted);
    pthread_mutex_unlock(&workers->lock);
    for (unsigned i = 0; i < workers->thread_count; i++)
        pthread_join(workers->threads[i], NULL);
    loader_clear(&workers->loader);
    pthread_cond_destroy(&workers->done);
    pthread_cond_destroy(&workers->submitted);
    pthread_mutex_destroy(&workers->lock);
    g_free(workers);
}

/* Called with the lock, which it lets go meanwhile. */
static void run_job(struct workers *workers, struct block_job *job, struct loader *loader)
{
    g_queue_unlink(&workers->queue, &job->link);
    job->is_started = true;
    pthread_mutex_unlock(&workers->lock);
    job->run(job, loader);
    pthread_mutex_lock(&workers->lock);
    job->is_done = true;
    pthread_cond_signal(&workers->done);
}

static void *work(void *context)
{
    struct workers *workers = context;
    struct loader loader = { 0 };
    char signal_stack[SIGNAL_STACK_BYTES];
    memory_guard_thread(signal_stack);
    pthread_mutex_lock(&workers->lock);
    while (!workers->is_stopping) {
        if (workers->queue.head)
            run_job(workers, workers->queue.head->data, &loader);
        else
            pthread_cond_wait(&workers->submitted, &workers->lock);
    }
    pthread_mutex_unlock(&workers->lock);
    loader_clear(&loader);
    return NULL;
}

void workers_submit(struct workers *workers, struct block_job *job)
{
    *job = (struct block_job){ .run = job->run, .link.data = job };
    pthread_mutex_lock(&workers->lock);
    g_queue_push_tail_link(&workers->queue, &job->link);
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_signal(&workers->submitted);
    g_autoptr(GError) unused = NULL;
    if (workers->thread_count == workers->most_threads ||
        !memory_allows((workers->thread_count + 1) * (size_t)THREAD_MEMORY_BYTES, &unused))
        return;
    /* The reader may be a guest in someone's program, so a worker takes none of its signals. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    workers->thread_count += pthread_create(&workers->threads[workers->thread_count], NULL, work, workers) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

void workers_wait(struct workers *workers, struct block_job *job)
{
    pthread_mutex_lock(&workers->lock);
    while (!job->is_done) {
        if (workers->queue.head)
            run_job(workers, job->is_started ? workers->queue.head->data : job, &workers->loader);
        else
            pthread_cond_wait(&workers->done, &workers->lock);
    }
    pthread_mutex_unlock(&workers->lock);
}
