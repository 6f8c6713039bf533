/* Uses much of Lapse on several threads. It has no race, unless it is given an argument. */
#include <lapse/flow.h>
#include <lapse/lapse.h>
#include <lapse/lock.h>
#include <lapse/span.h>
#include <lapse/trace.h>

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 4, ROUNDS = 3000 };

static const char path[] = "/a/path/that/is/long/enough/to/be/copied/by/memcpy";
static int races;
static atomic_int has_raced;
static volatile int raced_on;

static void *work(void *number)
{
    /* The second thread comes after the first by a way that orders nothing. */
    while (races && (intptr_t)number == 1 && !atomic_load_explicit(&has_raced, memory_order_relaxed))
        continue;
    lapse_thread_name("worker");
    for (int i = 0; i < ROUNDS; i++) {
        char name[80];
        snprintf(name, sizeof name, "a name that is long enough for a call: %d", i % 500);
        LAPSE_SCOPE_WITH("request", LAPSE_FIELD("path", (const char *)path));
        TRACE_SCOPE_DYNAMIC(name);
        TRACE_COUNTER_DELTA_DYNAMIC(name, 1);
        lapse_domain *domain = lapse_domain_create(i % 2 ? "odd domain" : "even domain");
        lapse_range_end(LAPSE_RANGE_START(domain, .string = lapse_string_register(domain, name),
                                          .category = lapse_category_register(domain, name)));
        lapse_span *span = LAPSE_SPAN("db", "query", LAPSE_FIELD("text", (const char *)name));
        lapse_span_enter(span);
        lapse_span_exit(span);
        lapse_span_close(span);
        lapse_lock_destroy(lapse_lock_create(domain, name));
        lapse_flow_end(lapse_flow_start(domain, name));
        if (i == ROUNDS / 2 && !races && lapse_recording_snapshot("snapshot.lapse") != 0)
            abort();
    }
    if (races && (intptr_t)number < 2)
        raced_on++;
    if (!number)
        atomic_store_explicit(&has_raced, 1, memory_order_relaxed);
    return NULL;
}

int main(int count, char **arguments)
{
    (void)arguments;
    races = count > 1;
    for (int round = 0; round < 2; round++) {
        pthread_t threads[THREADS];
        for (intptr_t i = 0; i < THREADS; i++)
            pthread_create(&threads[i], NULL, work, (void *)i);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    return 0;
}
