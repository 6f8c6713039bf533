/* A pipeline server. Each request is a span that passes through three threads, which parse its numbers, sort them and
 * write the reply, and that waits in a queue before each. `lapse report --view spans` shows how long it waits.
 * A flow follows each request too, for `--view flows` and for arrows between the threads in Perfetto.
 *
 *   server [REQUESTS [A_SECOND [NUMBERS]]]    by default 1000, as fast as it can, of 500 numbers each
 *
 * Every tenth request is 40 times as large. */
#include <lapse/lapse.h>
#include <lapse/span.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { DIGITS = 11, LARGE_TO_SMALL = 40, STAGES = 3, BATCHES_A_SECOND = 200 };

struct request {
    lapse_span *span;
    lapse_flow flow;
    char *text;
    long *numbers;
    int count;
};

/* A pipe carries the addresses of its requests. */
struct stage {
    const char *name;
    void (*work)(struct request *request);
    int queue[2];
    struct stage *next;
};

static void parse(struct request *request)
{
    LAPSE_SCOPED_SPAN("work", "parse");
    char *at = request->text;
    for (int i = 0; i < request->count; i++)
        request->numbers[i] = strtol(at, &at, 10);
}

static int compare(const void *a, const void *b)
{
    return (*(const long *)a > *(const long *)b) - (*(const long *)a < *(const long *)b);
}

static void sort(struct request *request)
{
    LAPSE_SCOPED_SPAN("work", "sort", LAPSE_FIELD("color", "tomato"), LAPSE_FIELD("numbers", request->count));
    qsort(request->numbers, (size_t)request->count, sizeof *request->numbers, compare);
}

static void write_numbers(struct request *request)
{
    char *at = request->text;
    for (int i = 0; i < request->count; i++)
        at += snprintf(at, DIGITS + 1, "%ld ", request->numbers[i]);
}

static void reply(struct request *request)
{
    LAPSE_SCOPED_SPAN("work", "reply");
    write_numbers(request);
    LAPSE_EVENT_AT(LAPSE_LEVEL_DEBUG, "server", "replied", LAPSE_FIELD("median", request->numbers[request->count / 2]));
}

static void send_to(struct stage *stage, struct request *request)
{
    if (write(stage->queue[1], &request, sizeof(void *)) < 0)
        abort();
}

static void *serve(void *argument)
{
    struct stage *stage = argument;
    lapse_thread_name(stage->name);
    for (struct request *request; read(stage->queue[0], &request, sizeof(void *)) > 0;) {
        lapse_span_enter(request->span);
        stage->work(request);
        if (stage->next)
            lapse_flow_step(request->flow);
        else
            lapse_flow_end(request->flow);
        lapse_span_exit(request->span);
        if (stage->next) {
            send_to(stage->next, request);
            continue;
        }
        lapse_span_close(request->span);
        free(request);
    }
    return NULL;
}

static struct request *receive(int id, int small)
{
    int count = id % 10 ? small : LARGE_TO_SMALL * small;
    struct request *request = malloc(sizeof *request + (size_t)count * (sizeof(long) + DIGITS) + 1);
    if (!request)
        abort();
    *request = (struct request){ .numbers = (long *)(request + 1), .count = count };
    request->text = (char *)(request->numbers + count);
    for (int i = 0; i < count; i++)
        request->numbers[i] = random();
    write_numbers(request);
    request->flow = lapse_flow_start(LAPSE_GLOBAL, count == small ? "small request" : "large request");
    request->span = LAPSE_SPAN("server", "request", LAPSE_FIELD("payload", id),
                               LAPSE_FIELD("category", count == small ? "small" : "large"));
    return request;
}

/* Requests arrive in batches, on a schedule that a late one doesn't shift. */
static void await_arrival(struct timespec start, long id, long rate)
{
    if (rate <= 0 || id % (rate / BATCHES_A_SECOND + 1))
        return;
    long long ns = start.tv_nsec + id * 1000000000LL / rate;
    struct timespec due = { start.tv_sec + (time_t)(ns / 1000000000), (long)(ns % 1000000000) };
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
}

int main(int count, char **arguments)
{
    int requests = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 1000;
    long rate = count > 2 ? strtol(arguments[2], NULL, 10) : 0;
    int numbers = count > 3 ? (int)strtol(arguments[3], NULL, 10) : 500;
    if (numbers < 1 || numbers > 1000000) {
        fputs("A request has from 1 to 1000000 numbers.\n", stderr);
        return 2;
    }
    struct stage stages[STAGES] = { { .name = "parser", .work = parse, .next = &stages[1] },
                                    { .name = "sorter", .work = sort, .next = &stages[2] },
                                    { .name = "writer", .work = reply } };
    pthread_t threads[STAGES];
    for (int i = 0; i < STAGES; i++)
        if (pipe(stages[i].queue) || pthread_create(&threads[i], NULL, serve, &stages[i]))
            return 1;
    struct timespec start;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int id = 0; id < requests; id++) {
        await_arrival(start, id, rate);
        send_to(&stages[0], receive(id, numbers));
    }
    for (int i = 0; i < STAGES; i++) {
        close(stages[i].queue[1]);
        pthread_join(threads[i], NULL);
    }
    printf("Served %d requests.\n", requests);
    return 0;
}
