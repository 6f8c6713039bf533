/* Does what each line of its input says, and answers "ok", so that a test decides exactly what has happened when.
 *
 *   begin NAME, end, sleep MS, burn MS                on the main thread
 *   calls NAME COUNT, marks NAME COUNT                empty scopes, or marks
 *   unique NAME COUNT                                 empty scopes, each with a number after its name
 *   start NAME, stop                                  a range. Another thread stops it
 *   ranges NAME COUNT                                 that many, which another thread stops
 *   span, close                                       the span server/session, which is never entered
 *   threads NAME COUNT                                that many threads in turn, with one scope each
 *   fork NAME MS                                      a child that spends that long in a scope
 *   flood NAME                                        a thread that records empty scopes until the end
 *   detach                                            a child takes over, as in daemon()
 *   pause, resume, die
 */
#include <lapse/lapse.h>
#include <lapse/recording.h>
#include <lapse/span.h>

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { NAME_BYTES = 256, BATCH = 100 };

static lapse_range ranges[BATCH];

static void sleep_for(long ms)
{
    nanosleep(&(struct timespec){ ms / 1000, ms % 1000 * 1000000 }, NULL);
}

static long cpu_ms(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static void *call(void *name)
{
    lapse_push(LAPSE_GLOBAL, name);
    lapse_pop(LAPSE_GLOBAL);
    return NULL;
}

static void *flood(void *name)
{
    while (name)
        call(name);
    return NULL;
}

static void *stop_ranges(void *count)
{
    for (long i = 0; i < *(long *)count; i++)
        lapse_range_end(ranges[i]);
    return NULL;
}

static void on_a_thread(void *(*work)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, argument) || pthread_join(thread, NULL))
        abort();
}

static void repeat(const char *verb, char *name, long count)
{
    char numbered[2 * NAME_BYTES];
    for (long i = 0; i < count; i++) {
        if (!strcmp(verb, "calls")) {
            call(name);
        } else if (!strcmp(verb, "marks")) {
            lapse_mark(LAPSE_GLOBAL, name);
        } else if (!strcmp(verb, "unique")) {
            snprintf(numbered, sizeof numbered, "%s%ld", name, i);
            call(numbered);
        } else if (!strcmp(verb, "threads")) {
            on_a_thread(call, name);
        } else if (!strcmp(verb, "ranges")) {
            ranges[i % BATCH] = lapse_range_start(LAPSE_GLOBAL, name);
            if (i % BATCH == BATCH - 1 || i == count - 1)
                on_a_thread(stop_ranges, &(long){ i % BATCH + 1 });
        } else {
            abort();
        }
    }
}

static void in_a_child(const char *name, long ms)
{
    pid_t child = fork();
    if (!child) {
        lapse_push(LAPSE_GLOBAL, name);
        sleep_for(ms);
        lapse_pop(LAPSE_GLOBAL);
        _exit(0);
    }
    waitpid(child, NULL, 0);
}

static void obey(const char *verb, char *name, long number)
{
    static lapse_span *span;
    static char flooded[NAME_BYTES];
    pthread_t thread;
    if (!strcmp(verb, "begin"))
        lapse_push(LAPSE_GLOBAL, name);
    else if (!strcmp(verb, "end"))
        lapse_pop(LAPSE_GLOBAL);
    else if (!strcmp(verb, "sleep"))
        sleep_for(strtol(name, NULL, 10));
    else if (!strcmp(verb, "burn"))
        for (long until = cpu_ms() + strtol(name, NULL, 10); cpu_ms() < until;)
            continue;
    else if (!strcmp(verb, "start"))
        ranges[0] = lapse_range_start(LAPSE_GLOBAL, name);
    else if (!strcmp(verb, "stop"))
        on_a_thread(stop_ranges, &(long){ 1 });
    else if (!strcmp(verb, "span"))
        span = LAPSE_SPAN("server", "session");
    else if (!strcmp(verb, "close"))
        lapse_span_close(span);
    else if (!strcmp(verb, "fork"))
        in_a_child(name, number);
    else if (!strcmp(verb, "flood"))
        pthread_create(&thread, NULL, flood, memcpy(flooded, name, NAME_BYTES));
    else if (!strcmp(verb, "pause"))
        lapse_recording_disable();
    else if (!strcmp(verb, "resume"))
        lapse_recording_enable();
    else if (!strcmp(verb, "detach") && fork())
        _exit(0);
    else if (!strcmp(verb, "detach"))
        lapse_mark(LAPSE_GLOBAL, "detached");
    else if (!strcmp(verb, "die"))
        raise(SIGKILL);
    else
        repeat(verb, name, number);
}

int main(void)
{
    for (char line[2 * NAME_BYTES]; fgets(line, sizeof line, stdin);) {
        char verb[NAME_BYTES] = "", name[NAME_BYTES] = "", number[NAME_BYTES] = "1";
        if (sscanf(line, "%255s %255s %255s", verb, name, number) > 0)
            obey(verb, name, strtol(number, NULL, 10));
        puts("ok");
        fflush(stdout);
    }
    return 0;
}
