#include "tool/sample/sampler.h"

#include "tool/sample/perf/events.h"

#include <signal.h>

enum {
    SUBMITTING_PERIOD_US = 50000,
    SAMPLES_OF_CHANCE = 8, /* a run may lack this many, and a tenth, by chance and in starting and ending */
};

struct sampler {
    struct sample_source *source;
    struct sample_writer *writer;
    struct namer *namer;
    struct tasks *tasks;
    GThread *thread;
    GAsyncQueue *stop; /* any item in it ends the thread */
};

static void *drain_until_stopped(void *argument)
{
    struct sampler *sampler = argument;
    struct sample_source *source = sampler->source;
    int64_t submitted_us = 0;
    while (!g_async_queue_timeout_pop(sampler->stop, (uint64_t)source->patience_ms * 1000)) {
        source->drain(source, sampler->tasks, false);
        tasks_tidy(sampler->tasks);
        if (g_get_monotonic_time() >= submitted_us + SUBMITTING_PERIOD_US) {
            submitted_us = g_get_monotonic_time();
            namer_submit(sampler->namer);
        }
    }
    source->drain(source, sampler->tasks, true);
    return NULL;
}

struct sampler *sampler_start(struct sample_source *source, struct sample_writer *writer, struct capture_watch *capture,
                              uint32_t pid, unsigned *left_out)
{
    sigset_t all, original;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &original);
    struct sampler *sampler = g_new(struct sampler, 1);
    *sampler = (struct sampler){ source, writer, namer_start(writer), .stop = g_async_queue_new() };
    sampler->tasks = tasks_new(sampler->namer, capture);
    if (pid)
        *left_out = perf_events_attach(source, sampler->tasks, pid);
    sampler->thread = g_thread_new("sampler", drain_until_stopped, sampler);
    pthread_sigmask(SIG_SETMASK, &original, NULL);
    return sampler;
}

uint64_t sampler_stop(struct sampler *sampler, uint64_t cpu_ns, GError **error)
{
    g_async_queue_push(sampler->stop, sampler);
    g_thread_join(sampler->thread);
    uint64_t period_ns = sampler->source->period_ns, due = cpu_ns / period_ns;
    sampler->source->close(sampler->source);
    tasks_free(sampler->tasks);
    uint64_t seen = namer_finish(sampler->namer);
    uint64_t missed = due > seen + due / 10 + SAMPLES_OF_CHANCE ? due - seen : 0;
    sample_writer_add_lost(sampler->writer, missed);
    sample_writer_close(sampler->writer, error);
    g_async_queue_unref(sampler->stop);
    g_free(sampler);
    return missed * period_ns;
}
