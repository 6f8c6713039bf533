/* Times the case that the arguments name against the floor, two bare readings of the processor's counter:
 *
 *     PROGRAM CASE THREADS ITERATIONS ROUNDS
 *
 * Each round times the floor on one thread, and then the case on each of the threads at once. It prints the medians
 * over the rounds, in nanoseconds an iteration, and the time of all the floors. A round is long enough to pay its share
 * of the writing. */
#ifndef LAPSE_BENCH_MEASURE_H
#define LAPSE_BENCH_MEASURE_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The barrier stops the compiler from moving a test out of the loop. */
#define CASE(name, ...)                         \
    static void name(long iterations)           \
    {                                           \
        for (long i = 0; i < iterations; i++) { \
            __VA_ARGS__;                        \
            __asm__ volatile("" ::: "memory");  \
        }                                       \
    }

struct bench_case {
    const char *name;
    void (*run)(long iterations);
};

enum { NAMES = 64, NAME_BYTES = 16, MOST_ROUNDS = 101, MOST_THREADS = 8, FLOOR_ITERATIONS = 500000 };
static char names[NAMES][NAME_BYTES + 1];

static inline void read_counter(void)
{
#ifdef __aarch64__
    __asm__ volatile("isb; mrs x9, cntvct_el0" ::: "x9");
#else
    __asm__ volatile("rdtsc" ::: "eax", "edx");
#endif
}

CASE(floor_case, read_counter(), read_counter())

static struct {
    const struct bench_case *chosen;
    long iterations;
    long rounds;
    pthread_barrier_t barrier;
} plan;

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Nanoseconds for the two readings. */
static double time_floor(void)
{
    double start_ns = now_ns();
    floor_case(FLOOR_ITERATIONS);
    return (now_ns() - start_ns) / FLOOR_ITERATIONS;
}

/* Until the slowest thread has finished. */
static double run_round(void)
{
    pthread_barrier_wait(&plan.barrier);
    double start_ns = now_ns();
    plan.chosen->run(plan.iterations);
    pthread_barrier_wait(&plan.barrier);
    return (now_ns() - start_ns) / (double)plan.iterations;
}

static void *run_rounds(void *unused)
{
    for (long round = 0; round < plan.rounds; round++)
        run_round();
    return unused;
}

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median(double *values)
{
    qsort(values, (size_t)plan.rounds, sizeof *values, compare_doubles);
    return values[plan.rounds / 2];
}

/* `cases` ends with one that has no name. */
__attribute__((unused)) static int measure(const struct bench_case *cases, int count, char **arguments)
{
    while (count == 5 && cases->name && strcmp(cases->name, arguments[1]) != 0)
        cases++;
    if (count != 5 || !cases->name)
        return 2;
    long threads = strtol(arguments[2], NULL, 10);
    plan.chosen = cases;
    plan.iterations = strtol(arguments[3], NULL, 10);
    plan.rounds = strtol(arguments[4], NULL, 10);
    if (threads < 1 || threads > MOST_THREADS || plan.rounds < 1 || plan.rounds > MOST_ROUNDS)
        return 2;
    for (int i = 0; i < NAMES; i++)
        snprintf(names[i], sizeof names[i], "run-time name %02d", i);
    pthread_barrier_init(&plan.barrier, NULL, (unsigned)threads);
    pthread_t others[MOST_THREADS];
    for (long i = 1; i < threads; i++)
        pthread_create(&others[i], NULL, run_rounds, NULL);

    double floors[MOST_ROUNDS], costs[MOST_ROUNDS], ratios[MOST_ROUNDS], own_ns = 0;
    for (long round = 0; round < plan.rounds; round++) {
        floors[round] = time_floor();
        own_ns += floors[round] * FLOOR_ITERATIONS;
        costs[round] = run_round();
        ratios[round] = costs[round] / floors[round];
    }
    for (long i = 1; i < threads; i++)
        pthread_join(others[i], NULL);
    printf("{\"floor_ns\": %.3f, \"ns\": %.3f, \"ratio\": %.4f, \"floors_ns\": %.0f}\n", median(floors), median(costs),
           median(ratios), own_ns);
    return 0;
}

#endif
