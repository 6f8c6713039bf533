/* Emits scopes nested three deep, for the reading side:
 *
 *     nested SCOPES [NAMES [THREADS [PROCESSES]]]
 *
 * Built with -pg and TRACE_DISABLE, its three functions are the same scopes for uftrace. */
#include <lapse/trace.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static long sizes[] = { 0, 0, 1, 1 };
enum { SCOPES, NAMES, THREADS, PROCESSES };

__attribute__((noinline)) static void inner(long round)
{
    char name[32] = "inner";
    if (sizes[NAMES])
        snprintf(name, sizeof name, "inner %ld", round % sizes[NAMES]);
    TRACE_SCOPE_DYNAMIC(name);
    __asm__ volatile("");
}

__attribute__((noinline)) static void middle(long round)
{
    TRACE_FUNCTION();
    inner(round);
    __asm__ volatile("");
}

__attribute__((noinline)) static void outer(long round)
{
    TRACE_FUNCTION();
    middle(round);
    __asm__ volatile("");
}

static void *emit(void *unused)
{
    for (long round = sizes[SCOPES] / 3 / sizes[THREADS] / sizes[PROCESSES]; round > 0; round--)
        outer(round);
    return unused;
}

int main(int count, char **arguments)
{
    for (int i = 1; i < count && i <= PROCESSES + 1; i++)
        sizes[i - 1] = strtol(arguments[i], NULL, 10);
    for (long process = 1; process < sizes[PROCESSES] && fork(); process++)
        wait(NULL);
    pthread_t *threads = calloc((size_t)sizes[THREADS], sizeof *threads);
    for (long i = 0; i < sizes[THREADS]; i++)
        pthread_create(&threads[i], NULL, emit, NULL);
    for (long i = 0; i < sizes[THREADS]; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return 0;
}
