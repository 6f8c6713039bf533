/* For a test program that plays the scenario which its first argument names. */
#ifndef LAPSE_TESTS_SCENARIO_H
#define LAPSE_TESTS_SCENARIO_H

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort()))
#define COUNT(array) (sizeof(array) / sizeof *(array))

struct scenario {
    const char *name;
    void (*play)(void);
    const struct scenario *next;
};

static const struct scenario *scenarios;
static char **arguments; /* those after the scenario's name */

#define SCENARIO(name)                                           \
    static void name(void);                                      \
    __attribute__((constructor)) static void add_##name(void)    \
    {                                                            \
        static struct scenario scenario = { #name, name, NULL }; \
        scenario.next = scenarios;                               \
        scenarios = &scenario;                                   \
    }                                                            \
    static void name(void)

static inline long number_argument(int index)
{
    CHECK(arguments[index]);
    return strtol(arguments[index], NULL, 10);
}

static inline pthread_t start_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, argument) == 0);
    return thread;
}

static inline void join_thread(pthread_t thread)
{
    CHECK(pthread_join(thread, NULL) == 0);
}

static inline void on_threads(int count, void *(*work)(void *), void *argument)
{
    pthread_t threads[64];
    for (int i = 0; i < count; i++)
        threads[i] = start_thread(work, argument);
    for (int i = 0; i < count; i++)
        join_thread(threads[i]);
}

int main(int count, char **words)
{
    const struct scenario *scenario = scenarios;
    while (count > 1 && scenario && strcmp(scenario->name, words[1]) != 0)
        scenario = scenario->next;
    CHECK(count > 1 && scenario);
    arguments = words + 2;
    scenario->play();
    return 0;
}

#endif
